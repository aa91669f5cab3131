//! The vote on calls of tools, and the check of replies against their schemas. All replies are invented.

use serde_json::{Value, json};

use crate::{clr, mock::*, parts::*, serve::Served};

fn tools(parameters: Value) -> Value {
    json!({"tools": [{"type": "function", "function": {"name": "f", "parameters": parameters}}]})
}

fn several(calls: &[(&str, Value)]) -> String {
    let call = |(name, arguments): &(&str, Value)| json!({"id": "c", "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    completion(
        json!({"content": null, "tool_calls": calls.iter().map(call).collect::<Value>()}),
        "tool_calls",
    )
}

/// The arguments that are served, where the first `count` of eight calls have the `first` ones.
fn winner(parameters: Value, count: usize, [first, rest]: [&Value; 2]) -> (Value, Value) {
    let replies = (0..8).map(|nth| calls("f", &if nth < count { first } else { rest }.to_string()));
    let reply = served_with("", replies.collect(), tools(parameters));
    let arguments = serde_json::from_str(call(&reply)["arguments"].as_str().unwrap());
    (arguments.unwrap(), reply["clr"]["notes"].clone())
}

#[test]
fn what_a_client_would_take_is_valid() {
    let object = |property: Value| json!({"type": "object", "properties": {"a": property}, "$defs": {"s": {"type": "string"}}});
    for (property, common) in [
        (json!({"type": "string", "nullable": true}), Value::Null),
        (
            json!({"type": "STRING", "enum": ["x"], "nullable": true}),
            Value::Null,
        ),
        (json!({"$ref": "#/$defs/s", "nullable": true}), Value::Null),
        (
            json!({"type": "string", "format": "date-time"}),
            json!("2026-01-02T03:04:05"),
        ),
        (json!({"not": {"pattern": "(?=x)"}}), json!("y")),
        (
            json!({"oneOf": [{"pattern": "(?=x)"}, {"pattern": "^y"}]}),
            json!("y"),
        ),
    ] {
        let mut schema = object(property);
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        let common = json!({"a": common});
        assert_eq!(
            winner(schema, 1, [&json!({"a": "x"}), &common]),
            (common, json!([]))
        );
    }
}

#[test]
fn only_the_keyword_that_does_not_compile_is_passed_over() {
    for property in [
        json!({"type": "string", "pattern": "^(?!x)"}),
        json!({"type": "string", "pattern": r"[\w-.]+"}),
        json!({"type": "OBJECT"}),
        json!({"type": "array", "items": [{"type": "string"}]}),
        json!({"type": "str", "required": true, "exclusiveMinimum": true}),
        json!({"$ref": "#/nowhere"}),
        json!("string"),
    ] {
        let schema = json!({"type": "object", "properties": {"odd": property}, "required": ["a"]});
        let (arguments, notes) = winner(schema, 5, [&json!({"b": 1}), &json!({"a": 1})]);
        assert!(
            arguments == json!({"a": 1}) && notes.to_string().contains("5 of 8 samples break"),
            "{property} {notes}"
        );
    }
}

#[test]
fn whether_and_which_tool_is_called_comes_before_how() {
    let refund = |nth: usize| calls("refund", &json!({"id": nth / 8}).to_string());
    let claim = || says("Your refund is on its way.");
    let schema = tools(json!({"required": ["a"]}));
    let reply = served_with(
        "",
        [claim()].into_iter().chain((1..8).map(refund)).collect(),
        schema.clone(),
    );
    assert_eq!(call(&reply)["name"], "refund");

    let replies = [
        vec![claim(); 3],
        vec![calls("f", "{}"); 4],
        vec![calls("f", r#"{"a": 1}"#)],
    ];
    assert_eq!(
        call(&served_with("", replies.concat(), schema))["arguments"],
        r#"{"a": 1}"#
    );

    let denials = [
        "I can't refund this order.",
        "I cannot do that.",
        "I won't, sorry.",
        "That order is past its window.",
        "No refund is due here.",
    ];
    let reply = served((0..3).map(refund).chain(texts(denials)));
    assert!(
        call(&reply).is_null() && reply["clr"]["changed"] == true,
        "{reply}"
    );

    let look_up = |(nth, beside)| {
        several(&[
            ("get_order", json!({"id": u8::from(nth == 0)})),
            (beside, json!({})),
        ])
    };
    let reply = served(
        (0..2).map(refund).chain(
            ["a", "b", "c", "d", "e", "g"]
                .into_iter()
                .enumerate()
                .map(look_up),
        ),
    );
    assert_eq!(
        call(&reply),
        &json!({"name": "get_order", "arguments": r#"{"id":0}"#})
    );
}

#[test]
fn an_argument_that_is_left_out_has_its_default() {
    let unit = json!({"type": "object", "properties": {"unit": {"default": "C"}}});
    let nested = json!({"properties": {"at": {"items": {"anyOf": [{"$ref": "#/$defs/u"}, {"type": "null"}]}}}, "$defs": {"u": unit}});
    let wraps: [fn(Value) -> Value; 2] = [|own| own, |own| json!({"at": [own]})];
    for (schema, wrap) in [unit, nested].into_iter().zip(wraps) {
        let [f, c, none] = [json!({"unit": "F"}), json!({"unit": "C"}), json!({})]
            .map(|own| calls("f", &wrap(own).to_string()));
        let replies = [vec![f; 3], vec![none; 3], vec![c; 2]].concat();
        let reply = served_with("", replies, tools(schema));
        assert_eq!(reply["clr"]["votes"], 5);
        assert_eq!(call(&reply)["arguments"], wrap(json!({})).to_string());
    }
}

#[test]
fn a_call_is_all_that_it_does() {
    let item = |item: Value| json!({"object": "response", "output": [item]});
    type Way<'a> = &'a dyn Fn(&str, usize) -> Value;
    let ways: [Way<'_>; 6] = [
        &|own, nth| {
            item(
                json!({"type": "function_call", "call_id": nth.to_string(), "namespace": own, "name": "delete", "arguments": "{}"}),
            )
        },
        &|own, nth| {
            item(
                json!({"type": "apply_patch_call", "id": nth, "call_id": nth.to_string(), "operation": {"type": "delete_file", "path": own}}),
            )
        },
        &|own, nth| {
            item(
                json!({"type": "shell_call", "call_id": nth.to_string(), "action": {"commands": [own]}}),
            )
        },
        &|own, nth| {
            item(
                json!({"type": "computer_call", "call_id": nth.to_string(), "action": {"type": "type", "text": own}}),
            )
        },
        &|own, nth| json!({"role": "assistant", "content": [{"type": "tool_use", "id": nth, "toolset_name": own, "name": "delete", "input": {}}]}),
        &|own, _| format!("<function=delete><in>{own}</in></function>").into(),
    ];
    for way in ways {
        let row = |(nth, own)| json!({"id": 1, "response": way(own, nth)}).to_string();
        let rows: Vec<String> = ["prod", "staging", "staging", "staging"]
            .into_iter()
            .enumerate()
            .map(row)
            .collect();
        let line = &clr("vote - --json", rows.join("\n")).lines()[0];
        assert!(line["index"] == 1 && line["votes"] == 3, "{line}");
    }
}

#[test]
fn the_arguments_of_calls_are_merged_in_each_api() {
    let arguments = |nth: usize| {
        let [a, b, c] = [[9, 2, 3], [1, 9, 3], [1, 2, 9]][nth];
        json!({"a": a, "b": b, "c": c})
    };
    let mock = Mock::start(move |request| {
        let own = arguments(request.number % 3);
        match request.head.split(' ').nth(1).unwrap() {
            "/v1/messages" => http(
                "200 OK",
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "f", "input": own}]}),
            ),
            "/v1/responses" => http(
                "200 OK",
                json!({"output": [{"type": "function_call", "call_id": "c", "namespace": "n", "name": "f", "arguments": own.to_string()}]}),
            ),
            _ => calls("f", &own.to_string()),
        }
    });
    let served = Served::start(&mock, "--k 3 --merge-fields", &[]);
    let merged = json!({"a": 1, "b": 2, "c": 3});
    let request = json!({"model": "toy", "messages": [{"role": "user", "content": "Which?"}]});
    assert_eq!(
        call(&served.chat(json!({})).json())["arguments"],
        merged.to_string()
    );
    assert_eq!(
        served.post("/v1/messages", &request).json()["content"][0]["input"],
        merged
    );
    assert_eq!(
        served.post("/v1/responses", &request).json()["output"][0]["arguments"],
        merged.to_string()
    );
}
