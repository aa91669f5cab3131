//! Anthropic's Messages API.

use clr_llm::Conversation;
use serde_json::{Value, json};

use super::{Dialect, fill, has_hosted_tools, named_event, new_id, objects_in, turns_on};

const STATEFUL: [&str; 2] = ["mcp_servers", "container"];
/// How the types of those tools start that Anthropic defines and the client runs.
const CLIENT_TOOLS: [&str; 5] = ["custom", "bash_", "text_editor_", "computer_", "memory_"];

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
                deltas.extend(objects_in(&citations).map(|citation| json!({"type": "citations_delta", "citation": citation})));
            }
            deltas.push(json!({"type": "text_delta", "text": taken("text", json!(""))}));
        }
        Some("thinking") => {
            deltas.push(json!({"type": "thinking_delta", "thinking": taken("thinking", json!(""))}));
            if block["signature"].is_string() {
                deltas.push(json!({"type": "signature_delta", "signature": taken("signature", json!(""))}));
            }
        }
        Some("tool_use") => deltas.push(json!({"type": "input_json_delta", "partial_json": taken("input", json!({})).to_string()})),
        _ => {}
    }
    (start, deltas)
}

impl Dialect for Messages {
    fn has_side_effects(&self, request: &Conversation) -> bool {
        turns_on(request, &STATEFUL)
            || has_hosted_tools(request, |kind| {
                CLIENT_TOOLS.iter().any(|start| kind.starts_with(start))
            })
    }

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
        let last = json!({"type": "message_delta", "delta": ending, "usage": message["usage"], "clr": message["clr"]});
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

    fn error_event(&self, body: Value) -> String {
        named_event(&body)
    }
}
