//! The vote on OpenAI's Responses API and on Anthropic's Messages API.

use super::*;
use crate::{mock::*, solve::KEY};

fn city(number: usize) -> &'static str {
    if number == 0 { "Oslo" } else { "Paris" }
}

fn response(number: usize) -> Value {
    json!({
        "id": format!("resp_{number}"), "object": "response", "status": "completed",
        "output": [
            {"id": format!("rs_{number}"), "type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}], "encrypted_content": format!("sealed{number}")},
            {"id": format!("fc_{number}"), "type": "function_call", "call_id": format!("call_{number}"), "name": "weather", "arguments": json!({"city": city(number)}).to_string()},
        ],
        "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
    })
}

fn message(number: usize) -> Value {
    json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Hm.", "signature": format!("signed{number}")},
            {"type": "tool_use", "id": format!("toolu_{number}"), "name": "weather", "input": {"city": city(number)}},
        ],
        "stop_reason": "tool_use", "stop_sequence": null,
        "usage": {"input_tokens": 10, "output_tokens": 5},
    })
}

/// Without `clr`, and the number in its id.
fn as_written(mut reply: Value) -> (Value, usize) {
    reply.as_object_mut().unwrap().remove("clr").unwrap();
    let number = reply["id"]
        .as_str()
        .unwrap()
        .split('_')
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    (reply, number)
}

fn kinds(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("{}\n", event["type"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_response_comes_back_as_it_was_written() {
    let mock = Mock::start(|request| http("200 OK", response(request.number)));
    let served = Served::start(&mock, "", &[]);
    let mut request = json!({"model": "toy", "input": "Where?", "previous_response_id": "resp_a", "tools": [{"type": "function", "name": "weather"}]});
    let (reply, number) = as_written(served.post("/v1/responses", &request).json());
    assert!(number > 0 && reply == response(number), "{reply}");
    assert!(
        mock.requests()
            .iter()
            .filter(|sent| !sent.head.starts_with("DELETE"))
            .all(|sent| sent.head.starts_with("POST /v1/responses ") && sent.body == request)
    );

    request["stream"] = true.into();
    let events = served.post("/v1/responses", &request).events();
    insta::assert_snapshot!(kinds(&events));
    assert!(
        events
            .iter()
            .enumerate()
            .all(|(place, event)| event["sequence_number"] == place)
    );
    let (reply, number) = as_written(events.last().unwrap()["response"].clone());
    assert_eq!(reply, response(number));
}

#[test]
fn a_message_comes_back_as_it_was_written() {
    let mock = Mock::start(|request| http("200 OK", message(request.number)));
    let served = Served::start(&mock, "", &[("OPENAI_API_KEY", KEY)]);
    let mut request: Value = asking(json!({"max_tokens": 9, "system": "Be brief.", "tools": [{"name": "weather", "input_schema": {}}]})).parse().unwrap();
    // Anthropic's clients add `/v1` to a base URL that may have it.
    let (reply, number) = as_written(served.post("/v1/v1/messages", &request).json());
    assert!(number > 0 && reply == message(number), "{reply}");
    for sent in mock.requests() {
        assert!(sent.head.starts_with("POST /v1/messages ") && sent.body == request);
        assert!(
            sent.head.contains(&format!("x-api-key: {KEY}"))
                && sent.head.contains("anthropic-version")
        );
    }

    request["stream"] = true.into();
    let events = served.post("/v1/messages", &request).events();
    insta::assert_snapshot!(kinds(&events));
    let (_, number) = as_written(events[0]["message"].clone());
    assert_eq!(events[3]["delta"]["signature"], format!("signed{number}"));
    assert_eq!(events[6]["delta"]["partial_json"], r#"{"city":"Paris"}"#);
}

#[test]
fn a_reply_that_breaks_the_schema_loses_in_each_api() {
    let schema = json!({"type": "object", "required": ["city"]});
    let format = json!({"format": {"type": "json_schema", "schema": schema}});
    for (path, field) in [("/v1/responses", "text"), ("/v1/messages", "output_config")] {
        let mock = Mock::start(|request| {
            let text = if request.number == 1 {
                r#"{"city": "Oslo"}"#
            } else {
                r#"{"town": "Paris"}"#
            };
            http(
                "200 OK",
                json!({
                    "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}],
                    "content": [{"type": "text", "text": text}],
                }),
            )
        });
        let request = asking(json!({field: format, "input": "Where?"}))
            .parse()
            .unwrap();
        let reply = Served::start(&mock, "", &[]).post(path, &request).json();
        assert!(
            reply["clr"]["answer"].as_str().unwrap().contains("Oslo"),
            "{reply}"
        );
    }
}

#[test]
fn claims_are_checked_in_the_api_of_the_request() {
    let mock = Mock::start(|request| {
        let text = match request.is_verification() {
            true if request.prompt().contains("is: 42") => "Claim 1: VALID",
            true => "Claim 1: REFUTED",
            false if request.number == 0 => "42",
            false => "41",
        };
        http(
            "200 OK",
            json!({"role": "assistant", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}),
        )
    });
    let served = Served::start(&mock, "--k 3 --verify claims", &[]);
    let reply = served.post(
        "/v1/messages",
        &asking(json!({"max_tokens": 9})).parse().unwrap(),
    );
    assert_eq!(reply.json()["content"][0]["text"], "42");
    assert!(
        mock.requests()
            .iter()
            .all(|sent| sent.head.contains("/messages") && sent.body["max_tokens"].is_u64())
    );
}
