//! OpenAI's Responses API.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::UNIX_EPOCH,
};

use axum::http::HeaderMap;
use clr_llm::Conversation;
use serde_json::{Value, json};

use super::{Dialect, fill, named_event, new_id, objects_in};

/// How a stream waits for its winner.
///
/// Codex takes only events as a sign of life. But the first event must name the response's id, OpenAI's SDKs
/// refuse a stream whose id changes, and a stored response is of use only under the upstream's id.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    /// The response is not stored, so it takes an id of ours and keeps it.
    UnderOurId,
    /// It begins under an id of ours, and again under the winner's.
    UntilItsId,
    /// With comments, which are enough for OpenAI's SDKs.
    InComments,
}

pub(super) struct Responses {
    wait: Wait,
    /// What stands for the response while there is none.
    pending: Value,
    /// How many events have been sent.
    count: AtomicUsize,
}

/// Numbered events.
struct Events<'a> {
    text: String,
    count: &'a AtomicUsize,
}

impl Events<'_> {
    /// `place` says to which item and part it belongs.
    fn add(&mut self, kind: &str, place: &Value, mut data: Value) {
        for (name, value) in place.as_object().into_iter().flatten() {
            data[name] = value.clone();
        }
        data["type"] = format!("response.{kind}").into();
        data["sequence_number"] = self.count.fetch_add(1, Relaxed).into();
        self.text += &named_event(&data);
    }

    fn add_stage(&mut self, kind: &str, response: &Value) {
        self.add(kind, &Value::Null, json!({"response": response}));
    }

    /// The `field` of `holder`, as one delta and then whole.
    fn add_text(&mut self, kind: &str, place: &Value, holder: &Value, field: &str) {
        let log_probs = holder.get("logprobs").cloned().unwrap_or(json!([]));
        let [mut delta, mut done] = ["delta", field].map(|name| json!({name: holder[field]}));
        if kind == "output_text" {
            (delta["logprobs"], done["logprobs"]) = (log_probs.clone(), log_probs);
        }
        if let Some(name) = holder.get("name") {
            done["name"] = name.clone();
        }
        self.add(&format!("{kind}.delta"), place, delta);
        self.add(&format!("{kind}.done"), place, done);
    }

    fn add_part(&mut self, place: &Value, part: &Value) {
        let (wrapper, text) = match part["type"].as_str().unwrap_or_default() {
            "summary_text" => (
                "reasoning_summary_part",
                Some(("reasoning_summary_text", "text")),
            ),
            "refusal" => ("content_part", Some(("refusal", "refusal"))),
            kind @ ("output_text" | "reasoning_text") => ("content_part", Some((kind, "text"))),
            _ => ("content_part", None),
        };
        let started = emptied(part, &["text", "refusal", "annotations", "logprobs"]);
        self.add(&format!("{wrapper}.added"), place, json!({"part": started}));
        for (index, annotation) in objects_in(&part["annotations"]).enumerate() {
            let added = json!({"annotation_index": index, "annotation": annotation});
            self.add("output_text.annotation.added", place, added);
        }
        if let Some((kind, field)) = text {
            self.add_text(kind, place, part, field);
        }
        self.add(&format!("{wrapper}.done"), place, json!({"part": part}));
    }

    fn add_item(&mut self, index: usize, item: &Value) {
        let mut started = emptied(item, &["content", "summary", "arguments", "input"]);
        if let Some(status) = started.get_mut("status") {
            *status = "in_progress".into();
        }
        let outer = json!({"output_index": index});
        self.add("output_item.added", &outer, json!({"item": started}));
        let place = json!({"output_index": index, "item_id": item["id"]});
        for (list, number) in [("summary", "summary_index"), ("content", "content_index")] {
            for (index, part) in objects_in(&item[list]).enumerate() {
                let mut place = place.clone();
                place[number] = index.into();
                self.add_part(&place, part);
            }
        }
        match item["type"].as_str() {
            Some("function_call") => {
                self.add_text("function_call_arguments", &place, item, "arguments")
            }
            Some("custom_tool_call") => {
                self.add_text("custom_tool_call_input", &place, item, "input")
            }
            _ => {}
        }
        self.add("output_item.done", &outer, json!({"item": item}));
    }
}

/// `object` before the texts and lists of these `names` have come.
fn emptied(object: &Value, names: &[&str]) -> Value {
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(_) if names.contains(&name.as_str()) => (name.clone(), json!("")),
        Value::Array(_) if names.contains(&name.as_str()) => (name.clone(), json!([])),
        _ => (name.clone(), value.clone()),
    };
    object
        .as_object()
        .into_iter()
        .flatten()
        .map(field)
        .collect()
}

impl Responses {
    pub(super) fn new(request: &Conversation, headers: &HeaderMap, model: &str) -> Self {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self {
            wait: match request.field("store") {
                Some(false) => Wait::UnderOurId,
                _ if headers.contains_key("x-stainless-lang") => Wait::InComments,
                _ => Wait::UntilItsId,
            },
            pending: json!({
                "id": new_id("resp_"),
                "object": "response",
                "created_at": now,
                "model": model,
                "status": "in_progress",
                "output": [],
            }),
            count: 0.into(),
        }
    }

    fn more_events(&self) -> Events<'_> {
        Events {
            text: String::new(),
            count: &self.count,
        }
    }

    fn is_under_our_id(&self) -> bool {
        self.wait == Wait::UnderOurId && self.count.load(Relaxed) > 0
    }
}

impl Dialect for Responses {
    fn mend(&self, response: &mut Value) {
        if response["id"].is_null() || self.is_under_our_id() {
            response["id"] = self.pending["id"].clone();
        }
        fill(response, "object", || "response".into());
    }

    fn keep_alive(&self) -> String {
        let kind = match self.count.load(Relaxed) {
            _ if self.wait == Wait::InComments => return ": waiting for the vote\n\n".into(),
            0 => "created",
            _ => "in_progress",
        };
        let mut events = self.more_events();
        events.add_stage(kind, &self.pending);
        events.text
    }

    fn events(&self, response: Value) -> String {
        let mut events = self.more_events();
        let mut started = emptied(&response, &["output", "output_text"]);
        (started["status"], started["usage"], started["clr"]) =
            ("in_progress".into(), Value::Null, Value::Null);
        if !self.is_under_our_id() {
            events.add_stage("created", &started);
        }
        events.add_stage("in_progress", &started);
        for (index, item) in objects_in(&response["output"]).enumerate() {
            events.add_item(index, item);
        }
        let end = if response["status"] == "incomplete" {
            "incomplete"
        } else {
            "completed"
        };
        events.add_stage(end, &response);
        events.text
    }

    fn after_opening(&self, events: String) -> String {
        let id_in = |line: &str| {
            let event: Value = serde_json::from_str(line.strip_prefix("data:")?).ok()?;
            Some(event.pointer("/response/id")?.to_string())
        };
        match events.lines().find_map(id_in) {
            Some(id) if self.is_under_our_id() => {
                events.replace(&id, &self.pending["id"].to_string())
            }
            _ => events,
        }
    }

    /// OpenAI's SDKs raise the first of these, and Codex reads only the second.
    fn error_events(&self, mut body: Value) -> String {
        let mut failed = self.pending.clone();
        (failed["status"], failed["error"]) = ("failed".into(), body["error"].clone());
        fill(&mut failed["error"], "code", || "server_error".into());
        for name in ["code", "message", "param"] {
            body[name] = body["error"][name].clone();
        }
        body["sequence_number"] = self.count.fetch_add(1, Relaxed).into();
        let mut events = self.more_events();
        events.add_stage("failed", &failed);
        named_event(&body) + &events.text
    }
}
