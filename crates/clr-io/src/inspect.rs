//! What Inspect's model or agent gave in one epoch of a sample.

use clr_record::Reply;
use serde_json::{Value, json};

use crate::{
    cell::Cell,
    replies::{outline, read_log_probs},
    row::Row,
};

pub(crate) const NO_SAMPLES: &str = "this log of Inspect's has no samples";

/// With several scorers, nothing says which is the grade.
pub(crate) fn grade(epoch: Row<'_>) -> Option<bool> {
    let [only] = &epoch.at("scores")?.items()[..] else {
        return None;
    };
    match &*only.at("value")?.string()? {
        "C" => Some(true),
        "I" => Some(false),
        _ => None,
    }
}

pub(crate) fn reply(epoch: Row<'_>) -> Reply {
    let output = outline(&epoch.at("output").unwrap_or_default());
    let choice = &output["choices"][0];
    let message = &choice["message"];
    let completion = resolved(output["completion"].as_str().unwrap_or_default(), epoch);
    let completion = completion.trim();
    let has_failed = epoch.at("error").is_some_and(|error| !error.is_null());
    if has_failed || message.is_null() && completion.is_empty() {
        return Reply::failed();
    }
    let call = |call: &Value| json!({"name": call["function"], "arguments": call["arguments"]});
    let calls: Vec<Value> = message["tool_calls"]
        .as_array()
        .into_iter()
        .flatten()
        .map(call)
        .collect();
    let choices = json!([{"message": {"content": message["content"], "tool_calls": calls}, "finish_reason": choice["stop_reason"]}]);
    let usage = json!({"completion_tokens": output["usage"]["output_tokens"]});
    let mut reply = Reply::all_in(&choices, &usage)
        .and_then(|mut only| only.pop())
        .unwrap_or_else(Reply::failed);
    if !choice["logprobs"].is_null() {
        let log_probs = epoch.at("output.choices.0.logprobs");
        read_log_probs(&log_probs.unwrap_or_default(), &mut reply);
    }
    reply.content = resolved(&reply.content, epoch);
    // An agent's completion is what it submitted, perhaps after the words of its last message.
    let answers = calls
        .iter()
        .filter_map(|call| call["arguments"]["answer"].as_str());
    let mut submitted = answers.map(|answer| resolved(answer, epoch).trim().to_string());
    match submitted.find(|answer| !answer.is_empty() && completion.ends_with(answer)) {
        Some(answer) => (reply.content, reply.tool_calls) = (answer, None),
        None if completion.is_empty() || completion == reply.content.trim() => {}
        None => (reply.content, reply.tool_calls) = (completion.into(), None),
    }
    reply
}

/// A long text may be kept apart, under its hash.
fn resolved(text: &str, epoch: Row<'_>) -> String {
    let hash = text.strip_prefix("attachment://");
    let kept = hash.and_then(|hash| epoch.at("attachments")?.at(hash));
    (kept.as_ref().and_then(Cell::string)).map_or_else(|| text.into(), String::from)
}
