//! The chat request that a row of a questions file stands for.

use clr_record::{Error, numbers::parse_number};
use serde_json::{Map, Value, json};

use crate::record::{Record, is_blank};

/// Objects whose every field is part of the request. `body` is that of a batch's input.
const HOLDERS: [&str; 3] = ["body", "request", "extra_body"];

/// A row's other columns may hold its solution, so only these are sent. First those that are
/// text, and then those whose cells spell JSON.
const TEXT_FIELDS: &[&str] = &[
    "user",
    "reasoning_effort",
    "verbosity",
    "service_tier",
    "prompt_cache_key",
    "safety_identifier",
    "grammar",
    "guided_regex",
    "guided_grammar",
];
const JSON_FIELDS: &[&str] = &[
    "tools",
    "tool_choice",
    "parallel_tool_calls",
    "functions",
    "function_call",
    "response_format",
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "typical_p",
    "max_tokens",
    "max_completion_tokens",
    "min_tokens",
    "stop",
    "stop_token_ids",
    "presence_penalty",
    "frequency_penalty",
    "repetition_penalty",
    "repeat_penalty",
    "logit_bias",
    "logprobs",
    "top_logprobs",
    "seed",
    "store",
    "modalities",
    "web_search_options",
    "chat_template_kwargs",
    "guided_json",
    "guided_choice",
    "structured_outputs",
];

/// Datasets use these names too, for text. Only an object is a request's.
const OBJECT_FIELDS: [&str; 3] = ["reasoning", "thinking", "provider"];

pub(crate) fn is_field(name: &str) -> bool {
    TEXT_FIELDS.contains(&name)
        || JSON_FIELDS.contains(&name)
        || HOLDERS.contains(&name)
        || ["messages", "system", "system_prompt"].contains(&name)
}

/// A record holds numbers as text, and a table holds everything so.
fn as_json(cell: &Value) -> Value {
    let Some(text) = cell.as_str() else {
        return cell.clone();
    };
    match text.to_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        _ => serde_json::from_str(text)
            .unwrap_or_else(|_| parse_number(text).map_or(cell.clone(), Value::from)),
    }
}

fn messages_in(cell: &Value) -> Option<Value> {
    Some(as_json(cell)).filter(|list| list[0]["role"].is_string())
}

/// The JSON of the request; `None` for a plain question, which is in `column`.
pub(crate) fn of_row(record: &Record, column: &str) -> Result<Option<String>, Error> {
    let given = |name: &str| Some(record.get(name)).filter(|value| !is_blank(value));
    let listed = given("messages")
        .map(as_json)
        .or_else(|| messages_in(record.get(column)));
    let system = given("system").or(given("system_prompt"));
    let mut request = Map::new();
    for (name, cell) in record.fields.iter().filter(|(_, cell)| !is_blank(cell)) {
        if JSON_FIELDS.contains(&name.as_str())
            || OBJECT_FIELDS.contains(&name.as_str()) && cell.is_object()
        {
            request.insert(name.clone(), as_json(cell));
        } else if TEXT_FIELDS.contains(&name.as_str()) {
            request.insert(name.clone(), cell.clone());
        }
    }
    let mut held = Map::new();
    for holder in HOLDERS.into_iter().filter_map(given) {
        held.extend(as_json(holder).as_object().cloned().unwrap_or_default());
    }
    // A lone `seed` or `user` column is a dataset's own, and makes no conversation.
    let shapes_the_reply = ["tools", "functions", "response_format"]
        .iter()
        .any(|name| request.contains_key(*name));
    if listed.is_none() && system.is_none() && held.is_empty() && !shapes_the_reply {
        return Ok(None);
    }
    request.extend(held);
    let mut messages = match listed.or(request.remove("messages")) {
        Some(messages) => messages,
        None => json!([{"role": "user", "content": record.text(column)?}]),
    };
    if let (Some(system), Value::Array(turns)) = (system, &mut messages) {
        turns.insert(0, json!({"role": "system", "content": system}));
    }
    request.insert("messages".into(), messages);
    Ok(Some(Value::from(request).to_string()))
}
