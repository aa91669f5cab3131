//! OpenAI's Responses API.

use clr_llm::Conversation;
use serde_json::{Value, json};

use super::{
    Dialect, fill, has_hosted_tools, is_a_function, named_event, new_id, objects_in, turns_on,
};

/// A stored `prompt` may bring hosted tools that the request does not show.
const STATEFUL: [&str; 3] = ["conversation", "background", "prompt"];

pub(super) struct Responses;

/// Numbered events.
#[derive(Default)]
struct Events {
    text: String,
    count: usize,
}

impl Events {
    /// `place` says to which item and part it belongs.
    fn add(&mut self, kind: &str, place: &Value, mut data: Value) {
        for (name, value) in place.as_object().into_iter().flatten() {
            data[name] = value.clone();
        }
        data["type"] = format!("response.{kind}").into();
        data["sequence_number"] = self.count.into();
        self.count += 1;
        self.text += &named_event(&data);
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

impl Dialect for Responses {
    fn has_side_effects(&self, request: &Conversation) -> bool {
        turns_on(request, &STATEFUL) || has_hosted_tools(request, is_a_function)
    }

    fn mend(&self, response: &mut Value) {
        fill(response, "id", || new_id("resp_").into());
        fill(response, "object", || "response".into());
    }

    fn keep_alive(&self) -> String {
        ": waiting for the vote\n\n".into()
    }

    fn events(&self, response: Value) -> String {
        let mut events = Events::default();
        let mut started = emptied(&response, &["output", "output_text"]);
        (started["status"], started["usage"], started["clr"]) =
            ("in_progress".into(), Value::Null, Value::Null);
        for kind in ["created", "in_progress"] {
            events.add(kind, &Value::Null, json!({"response": started}));
        }
        for (index, item) in objects_in(&response["output"]).enumerate() {
            events.add_item(index, item);
        }
        let end = if response["status"] == "incomplete" {
            "incomplete"
        } else {
            "completed"
        };
        events.add(end, &Value::Null, json!({"response": response}));
        events.text
    }

    fn error_event(&self, mut body: Value) -> String {
        for name in ["code", "message", "param"] {
            body[name] = body["error"][name].clone();
        }
        body["sequence_number"] = 0.into();
        named_event(&body)
    }
}
