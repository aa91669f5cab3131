//! Chat completions.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::UNIX_EPOCH,
};

use clr_llm::Conversation;
use serde_json::{Map, Value, json};

use super::{Dialect, fill, new_id};

pub(super) struct Chat {
    /// The id, time and model of a reply that lacks them, or whose stream had to start without it.
    head: Map<String, Value>,
    has_opened: AtomicBool,
    keeps_log_probs: bool,
    includes_usage: bool,
}

fn event(data: &Value) -> String {
    format!("data: {data}\n\n")
}

fn chunk(head: &Map<String, Value>, choices: Vec<Value>) -> Value {
    let mut chunk = Value::from(head.clone());
    chunk["object"] = "chat.completion.chunk".into();
    chunk["choices"] = choices.into();
    chunk
}

fn delta(head: &Map<String, Value>, delta: Value) -> Value {
    chunk(
        head,
        vec![json!({"index": 0, "delta": delta, "finish_reason": null})],
    )
}

/// The role must come once and first.
fn role(head: &Map<String, Value>) -> String {
    event(&delta(head, json!({"role": "assistant"})))
}

fn as_a_delta(mut message: Value) -> Value {
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|name, value| name != "role" && !value.is_null() && *value != json!([]));
    }
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
    for (index, call) in calls
        .into_iter()
        .flatten()
        .filter(|call| call.is_object())
        .enumerate()
    {
        call["index"] = index.into();
    }
    message
}

impl Chat {
    pub(super) fn new(request: &Conversation, model: &str) -> Self {
        let created = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let head = [
            ("id", new_id("chatcmpl-").into()),
            ("created", created.into()),
            ("model", model.into()),
        ];
        Self {
            head: head
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
            has_opened: false.into(),
            keeps_log_probs: request.field("logprobs") == Some(true),
            includes_usage: request
                .field::<Value>("stream_options")
                .is_some_and(|options| options["include_usage"] == true),
        }
    }
}

impl Dialect for Chat {
    fn mend(&self, completion: &mut Value) {
        for (name, value) in &self.head {
            // All chunks of a stream have one id.
            if completion[name].is_null() || name == "id" && self.has_opened.load(Relaxed) {
                completion[name] = value.clone();
            }
        }
        completion["object"] = "chat.completion".into();
        let mut choice = completion["choices"][0].take();
        choice["index"] = 0.into();
        if !self.keeps_log_probs && choice.get("logprobs").is_some() {
            choice["logprobs"] = Value::Null;
        }
        // A filter may have left it out.
        if !choice["message"].is_object() {
            choice["message"] = json!({"content": choice["text"]});
        }
        fill(&mut choice["message"], "role", || "assistant".into());
        let calls = choice["message"]
            .get_mut("tool_calls")
            .and_then(Value::as_array_mut);
        let mut finish_reason = "stop";
        for call in calls.into_iter().flatten().filter(|call| call.is_object()) {
            fill(call, "id", || new_id("call_").into());
            fill(call, "type", || "function".into());
            finish_reason = "tool_calls";
        }
        fill(&mut choice, "finish_reason", || finish_reason.into());
        completion["choices"] = vec![choice].into();
    }

    fn opening(&self) -> String {
        self.has_opened.store(true, Relaxed);
        role(&self.head)
    }

    /// Some clients give up on a stream that sends only comments.
    fn keep_alive(&self) -> String {
        event(&delta(&self.head, json!({"content": ""})))
    }

    fn events(&self, mut completion: Value) -> String {
        let mut choice = completion["choices"][0].take();
        // What is left goes into every chunk, such as `citations`.
        let mut head = completion
            .as_object_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        let [usage, clr, _] =
            ["usage", "clr", "choices"].map(|name| head.remove(name).unwrap_or_default());
        let mut events = if self.has_opened.load(Relaxed) {
            String::new()
        } else {
            role(&head)
        };

        let mut own = |name| {
            choice
                .as_object_mut()
                .and_then(|fields| fields.remove(name))
                .unwrap_or_default()
        };
        let mut content = delta(&head, as_a_delta(own("message")));
        if let log_probs @ Value::Object(_) = own("logprobs") {
            content["choices"][0]["logprobs"] = log_probs;
        }
        choice["delta"] = json!({});
        let mut last = chunk(&head, vec![choice]);
        last["clr"] = clr.clone();
        events += &(event(&content) + &event(&last));
        if self.includes_usage {
            let mut counted = chunk(&head, Vec::new());
            (counted["usage"], counted["clr"]) = (usage, clr);
            events += &event(&counted);
        }
        events + "data: [DONE]\n\n"
    }

    /// The role has been sent, and clients join two into one word.
    fn after_opening(&self, events: String) -> String {
        let without_the_role = |line: &str| {
            let data = line
                .strip_prefix("data:")
                .filter(|data| data.contains(r#""role""#))?;
            let mut chunk: Value = serde_json::from_str(data).ok()?;
            chunk
                .pointer_mut("/choices/0/delta")?
                .as_object_mut()?
                .remove("role");
            Some(format!("data: {chunk}\n"))
        };
        let lines = events.split_inclusive('\n');
        lines
            .map(|line| without_the_role(line).unwrap_or_else(|| line.into()))
            .collect()
    }

    fn error_events(&self, body: Value) -> String {
        event(&body)
    }
}
