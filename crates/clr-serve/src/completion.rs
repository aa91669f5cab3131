//! A winning completion in the forms that clients need: whole, or as the events of a stream.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::{Map, Value, json};

use crate::refusal::Refusal;

pub(crate) fn json_response(body: &Value) -> Response {
    (
        [(header::CONTENT_TYPE, "application/json")],
        body.to_string(),
    )
        .into_response()
}

pub(crate) fn new_id(prefix: &str) -> String {
    format!("{prefix}{:024x}", fastrand::u128(..1 << 96))
}

/// The fields that every chunk of a stream repeats.
#[derive(Clone)]
pub(crate) struct Head(Map<String, Value>);

fn fill(object: &mut Value, name: &str, default: impl FnOnce() -> Value) {
    if object[name].is_null() {
        object[name] = default();
    }
}

impl Head {
    pub(crate) fn new(model: &str) -> Self {
        let created = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |since| since.as_secs());
        let fields = [
            ("id", new_id("chatcmpl-").into()),
            ("created", created.into()),
            ("model", model.into()),
        ];
        Self(
            fields
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
        )
    }

    /// That of a completion which has been [mended](Self::mend).
    pub(crate) fn of(completion: &Value) -> Self {
        let names = [
            "id",
            "created",
            "model",
            "system_fingerprint",
            "service_tier",
        ];
        Self(
            names
                .into_iter()
                .filter_map(|name| Some((name.into(), completion.get(name)?.clone())))
                .collect(),
        )
    }

    /// Adds what clients cannot do without, where the upstream left it out.
    pub(crate) fn mend(
        &self,
        completion: &mut Value,
        keeps_log_probs: bool,
    ) -> Result<(), Refusal> {
        if !completion["choices"][0]["message"].is_object() {
            return Err(Refusal::new(
                StatusCode::BAD_GATEWAY,
                "upstream_error",
                "the upstream's reply is no chat completion",
            ));
        }
        for (name, value) in &self.0 {
            fill(completion, name, || value.clone());
        }
        completion["object"] = "chat.completion".into();
        let mut choice = completion["choices"][0].take();
        choice["index"] = 0.into();
        if !keeps_log_probs && choice.get("logprobs").is_some() {
            choice["logprobs"] = Value::Null;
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
        Ok(())
    }

    fn chunk(&self, choices: Vec<Value>) -> Value {
        let mut chunk = Value::from(self.0.clone());
        chunk["object"] = "chat.completion.chunk".into();
        chunk["choices"] = choices.into();
        chunk
    }

    fn delta(&self, delta: Value, finish_reason: Value) -> Value {
        self.chunk(vec![
            json!({"index": 0, "delta": delta, "finish_reason": finish_reason}),
        ])
    }

    /// The role, which must come once and first.
    pub(crate) fn opening(&self) -> String {
        event(&self.delta(json!({"role": "assistant"}), Value::Null))
    }

    /// Some clients give up on a stream that sends only comments.
    pub(crate) fn keep_alive(&self) -> String {
        event(&self.delta(json!({"content": ""}), Value::Null))
    }

    /// Everything after the opening.
    pub(crate) fn rest(&self, mut completion: Value, includes_usage: bool) -> String {
        let mut choice = completion["choices"][0].take();
        let mut delta = choice["message"].take();
        if let Some(fields) = delta.as_object_mut() {
            fields.retain(|name, value| name != "role" && !value.is_null() && *value != json!([]));
        }
        let calls = delta.get_mut("tool_calls").and_then(Value::as_array_mut);
        for (index, call) in calls
            .into_iter()
            .flatten()
            .filter(|call| call.is_object())
            .enumerate()
        {
            call["index"] = index.into();
        }
        let mut content = self.delta(delta, Value::Null);
        if !choice["logprobs"].is_null() {
            content["choices"][0]["logprobs"] = choice["logprobs"].take();
        }
        let mut last = self.delta(json!({}), choice["finish_reason"].take());
        last["clr"] = completion["clr"].clone();
        let mut events = event(&content) + &event(&last);
        if includes_usage {
            let mut usage = self.chunk(Vec::new());
            usage["usage"] = completion["usage"].take();
            usage["clr"] = completion["clr"].take();
            events += &event(&usage);
        }
        events + "data: [DONE]\n\n"
    }
}

pub(crate) fn event(data: &Value) -> String {
    format!("data: {data}\n\n")
}
