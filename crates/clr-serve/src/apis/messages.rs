//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Dialect, fill, named_event, new_id, objects_in};

pub(super) struct Messages;

/// A block as it starts, and the deltas that make it whole.
fn in_deltas(block: &Value) -> (Value, Vec<Value>) {
    let mut start = block.clone();
    let mut taken = |name: &str, empty: Value| std::mem::replace(&mut start[name], empty);
    let mut deltas = Vec::new();
    match block["type"].as_str() {
        Some("text") => {
            if block["citations"].is_array() {
                let citations = taken("citations", json!([]));
                deltas.extend(
                    objects_in(&citations)
                        .map(|citation| json!({"type": "citations_delta", "citation": citation})),
                );
            }
            deltas.push(json!({"type": "text_delta", "text": taken("text", json!(""))}));
        }
        Some("thinking") => {
            deltas
                .push(json!({"type": "thinking_delta", "thinking": taken("thinking", json!(""))}));
            if block["signature"].is_string() {
                deltas.push(
                    json!({"type": "signature_delta", "signature": taken("signature", json!(""))}),
                );
            }
        }
        Some("tool_use") => {
            let input = taken("input", json!({})).to_string();
            deltas.push(json!({"type": "input_json_delta", "partial_json": input}));
        }
        Some("compaction") => {
            let mut delta =
                json!({"type": "compaction_delta", "content": taken("content", Value::Null)});
            if block.get("encrypted_content").is_some() {
                delta["encrypted_content"] = taken("encrypted_content", Value::Null);
            }
            deltas.push(delta);
        }
        _ => {}
    }
    (start, deltas)
}

impl Dialect for Messages {
    fn mend(&self, message: &mut Value) {
        fill(message, "id", || new_id("msg_").into());
        fill(message, "type", || "message".into());
        fill(message, "role", || "assistant".into());
    }

    fn keep_alive(&self) -> String {
        named_event(&json!({"type": "ping"}))
    }

    fn events(&self, mut message: Value) -> String {
        let content = std::mem::replace(&mut message["content"], json!([]));
        let mut ending = json!({"stop_reason": message["stop_reason"].take(), "stop_sequence": message["stop_sequence"].take()});
        if let Some(details) = message.get_mut("stop_details") {
            ending["stop_details"] = details.take();
        }
        let mut last = json!({"type": "message_delta", "delta": ending});
        for name in ["usage", "clr", "context_management"] {
            if let Some(value) = message.get(name) {
                last[name] = value.clone();
            }
        }
        // Some clients add the two counts.
        message["usage"]["output_tokens"] = 0.into();
        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, block) in objects_in(&content).enumerate() {
            let (start, deltas) = in_deltas(block);
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": start}),
            );
            events.extend(deltas.into_iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        events.extend([last, json!({"type": "message_stop"})]);
        events.iter().map(named_event).collect()
    }

    fn error_events(&self, body: Value) -> String {
        named_event(&body)
    }
}
