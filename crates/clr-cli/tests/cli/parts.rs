//! The vote on answers that seldom match, through `serve` and from files. All replies are invented.

use serde_json::{Value, json};

use crate::{clr, clr_in, mock::*, serve::Served};

/// What `serve` gives for `request` where the samples, in order, get `replies`. Its log must vote the
/// same.
fn voted_on(flags: &str, replies: Vec<String>, mut request: Value) -> Value {
    let mock = Mock::start(move |request| {
        replies[request.body["seed"].as_u64().unwrap() as usize % replies.len()].clone()
    });
    let served = Served::start(&mock, &format!("--log @/log {flags}"), &[]);
    request["seed"] = 0.into();
    let reply = served.chat(request).json();
    let voted = clr_in(&served.folder, "vote @/log --json").ends(0, "");
    assert_eq!(
        voted.lines()[0]["answer"],
        reply["clr"]["answer"],
        "{reply}"
    );
    reply
}

/// On all samples.
pub(crate) fn served_with(flags: &str, replies: Vec<String>, request: Value) -> Value {
    voted_on(&format!("--no-adaptive {flags}"), replies, request)
}

/// With the server's defaults, by which it stops early.
pub(crate) fn served_by_default(replies: impl IntoIterator<Item = String>) -> Value {
    voted_on("", replies.into_iter().collect(), json!({}))
}

pub(crate) fn served(replies: impl IntoIterator<Item = String>) -> Value {
    served_with("", replies.into_iter().collect(), json!({}))
}

pub(crate) fn texts<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Vec<String> {
    texts.into_iter().map(|text| says(text.as_ref())).collect()
}

pub(crate) fn calls(name: &str, arguments: &str) -> String {
    let call =
        json!({"id": "c", "type": "function", "function": {"name": name, "arguments": arguments}});
    completion(json!({"content": null, "tool_calls": [call]}), "tool_calls")
}

pub(crate) fn content(reply: &Value) -> &str {
    reply["choices"][0]["message"]["content"].as_str().unwrap()
}

pub(crate) fn call(reply: &Value) -> &Value {
    &reply["choices"][0]["message"]["tool_calls"][0]["function"]
}

pub(crate) fn problem<T: Into<Value>>(field: &str, samples: impl IntoIterator<Item = T>) -> String {
    let samples: Vec<Value> = samples
        .into_iter()
        .map(|own| json!({field: own.into()}))
        .collect();
    json!({"trajectories": samples}).to_string()
}

pub(crate) fn reason(nth: usize) -> String {
    format!("The customer was charged {nth} times for one order.")
}

#[test]
fn what_most_replies_do_wins_in_whatever_words() {
    let search = |nth| calls("search_kb", &json!({"query": reason(nth)}).to_string());
    let reply = served(
        [calls("escalate", "{}")]
            .into_iter()
            .chain((1..8).map(search)),
    );
    assert_eq!(call(&reply)["name"], "search_kb");
    assert_eq!(
        [&reply["clr"]["votes"], &reply["clr"]["decided_by"]],
        [&json!(1), &json!("parts")]
    );

    let unsure = ["I don't know.".to_string(), "I don't know.".into()];
    let reply = served(texts(unsure.into_iter().chain((2..8).map(reason))));
    assert!(content(&reply).contains("charged"), "{reply}");

    let refusal = |nth| {
        completion(
            json!({"content": null, "refusal": format!("Rule {nth} forbids it.")}),
            "stop",
        )
    };
    let reply = served([says("Paris")].into_iter().chain((1..8).map(refusal)));
    assert!(
        reply["choices"][0]["message"]["refusal"].is_string(),
        "{reply}"
    );
}

#[test]
fn each_field_goes_to_its_majority_and_free_text_does_not_hold_up_the_stop() {
    let billing = |nth| json!({"reason": reason(nth), "category": "billing"}).to_string();
    let technical = json!({"reason": "Bug.", "category": "technical"}).to_string();
    let reply = served(texts([technical].into_iter().chain((1..8).map(billing))));
    assert!(content(&reply).contains("billing"), "{reply}");

    let clr = &served_by_default(texts((0..8).map(billing)))["clr"];
    assert!(
        clr["calls"] == 2 && clr["votes"] == 1 && clr["stopped_by"] == "agreement",
        "{clr}"
    );
    assert!(
        (0.5..1.0).contains(&clr["agreement"].as_f64().unwrap()),
        "{clr}"
    );

    let items = |nth: usize| match nth {
        0 | 1 => json!({"items": []}).to_string(),
        _ => json!({"items": ["nail", nth]}).to_string(),
    };
    assert!(content(&served(texts((0..8).map(items)))).contains("nail"));
}

#[test]
fn lines_of_names_and_values_are_fields() {
    let forms: [fn(&str, &str) -> String; 3] = [
        |category, reason| format!("Category: {category}\nReason: {reason} It is their account."),
        |category, reason| format!("**Reason:** {reason}\n\n**Category:** {category}"),
        |category, reason| {
            format!(
                "[[ ## reasoning ## ]]\n{reason}\n\n[[ ## category ## ]]\n{category}\n\n[[ ## completed ## ]]"
            )
        },
    ];
    for form in forms {
        let replies = texts((0..8).map(|nth| match nth {
            0 => form("technical", "Bug."),
            _ => form("billing", &reason(nth)),
        }));
        let reply = served(replies.clone());
        assert!(content(&reply).contains("billing"), "{reply}");
        let reply = served_with("--choices billing,technical,account", replies, json!({}));
        assert_eq!(reply["clr"]["answer"], "billing");
    }
    let label = |nth| {
        calls(
            "route",
            &json!({"team": "billing", "why": reason(nth)}).to_string(),
        )
    };
    let reply = served_with(
        "--choices billing,technical",
        (0..8).map(label).collect(),
        json!({}),
    );
    assert!(
        reply["clr"]["answer"] == "billing" && reply["clr"]["votes"] == 8,
        "{reply}"
    );
}

#[test]
fn a_reply_that_breaks_the_format_does_not_vote_beside_a_valid_one() {
    let schema =
        json!({"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]});
    let format = json!({"response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}});
    let valid = r#"{"a": "b"}"#;
    for broken in ["Not sure.", r#"{"a": 1}"#, "{'a':'b'}"] {
        let replies = texts([
            broken, broken, valid, broken, broken, broken, broken, broken,
        ]);
        assert_eq!(content(&served_with("", replies, format.clone())), valid);
    }
    let reply = served_with("", texts(["Not sure."]), format);
    assert!(
        reply["clr"]["notes"]
            .to_string()
            .contains("no reply keeps to"),
        "{reply}"
    );

    let tools =
        json!({"tools": [{"type": "function", "function": {"name": "f", "parameters": schema}}]});
    for broken in [calls("f", r#"{"a": "#), calls("f", "{}")] {
        let replies = (0..8).map(|nth| {
            if nth % 3 == 1 {
                calls("f", valid)
            } else {
                broken.clone()
            }
        });
        let reply = served_with("", replies.collect(), tools.clone());
        assert_eq!(call(&reply), &json!({"name": "f", "arguments": valid}));
    }
}

#[test]
fn a_schema_is_never_fetched() {
    let elsewhere = Mock::start(|_| http("200 OK", json!({"type": "array"})));
    let schema = json!({"$ref": format!("{}/schema.json", elsewhere.url)});
    let format =
        json!({"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}});
    let reply = served_with("", texts(["no", "no", "no", "{}"]), format);
    assert_eq!((content(&reply), elsewhere.requests().len()), ("{}", 0));
}

#[test]
fn long_prose_costs_two_calls_and_gives_the_most_central_finished_reply() {
    let essay = |words: &str| format!("{words} shape the land through which they run. ").repeat(9);
    let central = essay("Rivers and streams");
    let reply = served([
        completion(json!({"content": &central[..300]}), "length"),
        says(&essay("Rivers")),
        says(&central),
        says(&essay("Streams")),
    ]);
    assert_eq!(content(&reply), central);
    let essays = ["Rivers", "Streams", "Brooks"].map(essay);
    assert_eq!(served_by_default(texts(essays))["clr"]["calls"], 2);
    assert!(reply["clr"]["notes"].to_string().contains("most central"));

    let filtered = completion(json!({"content": "Riv"}), "content_filter");
    let reply = served_with(
        "--answer math",
        [vec![filtered], texts([&central; 7])].concat(),
        json!({}),
    );
    assert_eq!(content(&reply), central);
}

#[test]
fn what_is_not_marked_as_an_answer_is_not_read_as_maths() {
    for pair in [
        [
            r#"{"answer": "yes", "refund": 9}"#,
            r#"{"answer": "yes", "refund": 590}"#,
        ],
        ["2134", "02134"],
        ["3.1", "3.10"],
        ["B, A, C", "A, B, C"],
    ] {
        let clr = &served(texts(pair))["clr"];
        assert!(clr["votes"] == 4 && clr["samples"] == 8, "{pair:?}: {clr}");
    }
    let clr = &served(texts(["Answer: 3.1", r"\boxed{3.10}"]))["clr"];
    assert!(clr["votes"] == 8 && clr["samples"] == 8, "{clr}");
}

#[test]
fn custom_tools_and_spoken_replies_are_voted_on() {
    let custom = |input: &str| {
        let call =
            json!({"id": "c", "type": "custom", "custom": {"name": "run_sql", "input": input}});
        completion(json!({"content": null, "tool_calls": [call]}), "tool_calls")
    };
    let spoken = |words: &str| {
        completion(
            json!({"content": null, "audio": {"transcript": words}}),
            "stop",
        )
    };
    let ways: [&dyn Fn(&str) -> String; 2] = [&custom, &spoken];
    for way in ways {
        let reply = served((0..8).map(|nth| way(if nth == 0 { "select 2" } else { "select 1" })));
        assert!(
            reply["choices"].to_string().contains("select 1")
                && reply["clr"]["votes"].as_u64() > Some(3),
            "{reply}"
        );
    }
    let item =
        json!({"type": "custom_tool_call", "call_id": "c", "name": "run_sql", "input": "select 1"});
    let response =
        json!({"id": "q", "object": "response", "status": "completed", "output": [item]});
    let run = clr(
        "vote - --json --answer auto",
        format!("{response}\n{response}"),
    );
    assert_eq!(run.field("votes"), json!([2]));
}

#[test]
fn the_program_is_compared_and_not_what_it_prints() {
    let fenced = |name: &str| {
        format!("```python\ndef top(v):\n    return {name}(v)\n```\nIt prints:\n```\n9\n```")
    };
    let unfenced = |name: &str| format!("    return {name}(v)\n");
    let ways: [&dyn Fn(&str) -> String; 2] = [&fenced, &unfenced];
    for way in ways {
        for kind in ["code", "auto"] {
            let run = clr(
                &format!("vote - --json --answer {kind}"),
                problem("text", ["min", "max", "max"].map(way)),
            );
            assert_eq!(
                [run.field("index"), run.field("votes")],
                [json!([1]), json!([2])]
            );
        }
    }
}

#[test]
fn a_stub_wins_neither_by_being_short_nor_by_coming_twice() {
    let program = |name: &str| format!("{name} = sorted(values)\nreturn {name}[len({name}) // 2]");
    let stub = || "return None".to_string();
    for answers in [
        vec![stub(), program("a"), program("b")],
        vec![
            stub(),
            stub(),
            program("a"),
            program("b"),
            program("c"),
            program("d"),
        ],
    ] {
        let run = clr("vote - --json", problem("answer", answers));
        assert!(
            run.field("answer").to_string().contains("sorted"),
            "{}",
            run.out
        );
    }
}

#[test]
fn the_audit_has_each_tally_and_each_removal() {
    let answers = [
        json!({"team": "billing", "urgent": true, "why": "Charged twice for one order."}),
        json!({"team": "billing", "urgent": false, "why": "Charged twice this month."}),
        json!({"team": "billing", "urgent": true, "why": "They were charged twice this month."}),
        json!({"team": "technical", "urgent": true, "why": "A bug."}),
        json!("I don't know."),
    ];
    insta::assert_snapshot!(clr("vote - --audit", problem("answer", answers)).out);
}

#[test]
fn answers_that_all_lack_the_named_field_are_compared_whole() {
    let answers = ["b", "c", "c"].map(|team| json!({"answer": {"team": team}}));
    let input = json!({"gold": {"team": "b"}, "trajectories": answers}).to_string();
    let run = clr("vote - --json --field teem", &input).ends(0, "no answer has the field");
    assert_eq!(run.field("votes"), json!([2]));
    let study = &clr("eval - --json --field teem", &input).lines()[0];
    assert_eq!(study["pass_at_1"], 1.0 / 3.0);

    // Where some have it, lacking it is a value like any other.
    let answers = [json!({"id": 1}), json!({"a": 1}), json!({"b": 1})];
    let run = clr("vote - --json --field id", problem("answer", answers));
    assert_eq!(run.field("votes"), json!([2]));
}

#[test]
fn fields_are_merged_only_on_request() {
    let answers =
        [[9, 2, 3], [1, 9, 3], [1, 2, 9]].map(|[a, b, c]| json!({"a": a, "b": b, "c": c}));
    let merged = r#"{"a":1,"b":2,"c":3}"#;
    let input = json!({"gold": merged, "trajectories": answers.clone().map(|answer| json!({"answer": answer}))}).to_string();
    assert_eq!(clr("vote - --json", &input).field("votes"), json!([1]));
    let line = &clr("vote - --json --merge-fields", &input).lines()[0];
    assert!(
        line["answer"] == merged && line["index"].is_null() && line["votes"] == 0,
        "{line}"
    );
    let evaluation = &clr("eval - --json --merge-fields", &input).lines()[0];
    assert!(evaluation["merged_fields"] == 1.0 && evaluation["oracle"] == 0.0);

    let replies = texts(answers.map(|answer| answer.to_string()));
    let reply = served_with("--k 3", replies, json!({"clr": {"merge_fields": true}}));
    assert!(
        content(&reply) == merged && reply["clr"]["notes"].to_string().contains("merged"),
        "{reply}"
    );
}

#[test]
fn a_field_to_ignore_that_no_answer_has_is_named() {
    let input = [json!({"id": 1}), json!({"team": 1})]
        .map(|answer| problem("answer", [answer]))
        .join("\n");
    let run =
        clr("vote - --ignore-field id --ignore-field Team", input).ends(0, r#"the field "Team""#);
    assert!(!run.err.contains(r#""id""#));
    let reply = served_with("--ignore-field Id", texts([r#"{"id": 1}"#]), json!({}));
    assert!(
        reply["clr"]["notes"][0]
            .as_str()
            .unwrap()
            .contains(r#"the field "Id""#)
    );
}

#[test]
fn verified_claims_outweigh_numbers() {
    let mock = Mock::start(|request| match request.body["seed"].as_u64() {
        _ if request.is_verification() && request.prompt().contains("technical") => {
            says("Claim 1: VALID")
        }
        _ if request.is_verification() => says("Claim 1: REFUTED"),
        nth => {
            let category = if nth < Some(2) {
                "technical"
            } else {
                "billing"
            };
            says(
                &json!({"category": category, "reason": reason(nth.unwrap() as usize)}).to_string(),
            )
        }
    });
    let served = Served::start(&mock, "--k 5 --m 1 --verify claims", &[]);
    let reply = served.chat(json!({"seed": 0})).json();
    assert!(content(&reply).contains("technical"), "{reply}");
}
