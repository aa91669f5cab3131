//! From the events of an upstream's stream to the whole reply, as far as a vote reads one.

use clr_llm::Api;
use serde_json::{Value, json};

use super::objects_in;

/// Far above the calls or the blocks of any reply.
const MOST_PARTS: u64 = 4096;

/// The reply in a `stream`; `None` unless that came to its end.
pub(crate) fn gathered(api: Api, stream: &str) -> Option<Value> {
    let data = stream.lines().filter_map(|line| line.strip_prefix("data:"));
    let events = data.filter_map(|json| serde_json::from_str::<Value>(json).ok());
    let mut events = events.filter(Value::is_object);
    match api {
        Api::Chat => of_chunks(events),
        Api::Messages => of_blocks(events),
        Api::Responses => {
            let ends = ["response.completed", "response.incomplete"];
            let mut last = events.rfind(|event| ends.iter().any(|end| event["type"] == *end))?;
            Some(last["response"].take())
        }
    }
}

fn append(whole: &mut Value, more: &Value) {
    match (whole, more.as_str()) {
        (Value::String(text), Some(more)) => text.push_str(more),
        (whole, Some(more)) => *whole = more.into(),
        (_, None) => {}
    }
}

/// Sets those fields of `whole` that `more` gives.
fn update(whole: &mut Value, more: &Value) {
    let fields = more.as_object().into_iter().flatten();
    for (name, value) in fields.filter(|(_, value)| !value.is_null()) {
        whole[name] = value.clone();
    }
}

/// The one of `parts` that has this `index`.
fn part_at(parts: &mut Vec<Value>, index: u64) -> Option<&mut Value> {
    let index = (index < MOST_PARTS).then_some(index as usize)?;
    parts.resize(parts.len().max(index + 1), json!({}));
    parts.get_mut(index)
}

fn of_chunks(chunks: impl Iterator<Item = Value>) -> Option<Value> {
    let (mut reply, mut choice, mut calls) = (json!({}), json!({"message": {}}), Vec::new());
    for chunk in chunks {
        let own = &chunk["choices"][0];
        update(
            &mut reply,
            &json!({"id": chunk["id"], "usage": chunk["usage"], "error": chunk["error"]}),
        );
        update(&mut choice, &json!({"finish_reason": own["finish_reason"]}));
        for name in ["content", "refusal"] {
            append(&mut choice["message"][name], &own["delta"][name]);
        }
        for delta in objects_in(&own["delta"]["tool_calls"]) {
            // Some servers send each call whole, and number none.
            let index = delta["index"].as_u64().unwrap_or(calls.len() as u64);
            let function = &mut part_at(&mut calls, index)?["function"];
            let name = delta["function"]["name"].as_str();
            if let Some(name) = name.filter(|name| !name.is_empty()) {
                function["name"] = name.into();
            }
            append(&mut function["arguments"], &delta["function"]["arguments"]);
        }
    }
    choice["finish_reason"].as_str()?;
    calls.retain(|call| call["function"].is_object());
    if !calls.is_empty() {
        choice["message"]["tool_calls"] = calls.into();
    }
    reply["choices"] = json!([choice]);
    Some(reply)
}

fn of_blocks(events: impl Iterator<Item = Value>) -> Option<Value> {
    let (mut message, mut usage, mut blocks) = (json!({}), json!({}), Vec::new());
    for event in events {
        let (delta, index) = (&event["delta"], event["index"].as_u64().unwrap_or(0));
        match event["type"].as_str() {
            Some("message_start") => {
                update(&mut message, &event["message"]);
                update(&mut usage, &event["message"]["usage"]);
            }
            Some("content_block_start") => {
                update(part_at(&mut blocks, index)?, &event["content_block"])
            }
            Some("content_block_delta") => {
                let block = part_at(&mut blocks, index)?;
                for name in ["text", "partial_json"] {
                    if delta[name].is_string() {
                        append(&mut block[name], &delta[name]);
                    }
                }
            }
            Some("message_delta") => {
                update(&mut message, delta);
                update(&mut usage, &event["usage"]);
            }
            _ => {}
        }
    }
    message["stop_reason"].as_str()?;
    for block in &mut blocks {
        if let Some(Ok(input)) = block["partial_json"].as_str().map(serde_json::from_str) {
            block["input"] = input;
        }
    }
    (message["content"], message["usage"]) = (blocks.into(), usage);
    Some(message)
}
