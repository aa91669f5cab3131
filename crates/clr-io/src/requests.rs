//! The chat request that a row of a questions file stands for.

use clr_record::{Api, Error, numbers::parse_number, request_fields};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::record::{Record, is_blank};

/// Objects whose every field is part of the request. `body` is that of a batch's input.
const HOLDERS: [&str; 3] = ["body", "request", "extra_body"];

pub(crate) fn is_field(name: &str) -> bool {
    request_fields::TEXT.contains(&name)
        || request_fields::JSON.contains(&name)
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

/// The API of a row's request. Only a line of a server's log can name one.
pub(crate) fn api_of(record: &Record) -> Api {
    let named = Api::deserialize(record.get("api")).ok();
    named.filter(|_| is_logged(record)).unwrap_or_default()
}

pub(crate) fn is_logged(record: &Record) -> bool {
    let has = |name| record.entry(name).is_some();
    // The lines of the first logs have no `usage`.
    has("clr_format") && (record.get("usage").is_object() || has("served") && has("time"))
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
        if request_fields::JSON.contains(&name.as_str())
            || request_fields::OBJECTS.contains(&name.as_str()) && cell.is_object()
        {
            request.insert(name.clone(), as_json(cell));
        } else if request_fields::TEXT.contains(&name.as_str()) {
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
    request.insert(api_of(record).messages_field().into(), messages);
    Ok(Some(Value::from(request).to_string()))
}
