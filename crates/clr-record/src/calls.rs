//! The calls of tools in a reply's body, whatever its API.

use serde_json::{Map, Value, json};

/// The fields of an item that differ between two replies which make the same call.
const BOOKKEEPING: [&str; 7] = [
    "id",
    "call_id",
    "type",
    "status",
    "caller",
    "created_by",
    "pending_safety_checks",
];

/// Whether an item of the Responses API may be a call that the client is to make. Its result would come
/// back under its `call_id`, which the provider's own tools lack.
pub(crate) fn is_a_call(item: &Value) -> bool {
    match item["type"].as_str().unwrap_or_default() {
        "function_call" | "custom_tool_call" => true,
        kind => kind.ends_with("_call") && item["call_id"].is_string(),
    }
}

/// The calls in `output` that have no result there.
pub(crate) fn in_output(output: &[Value]) -> impl Iterator<Item = &Value> {
    let is_a_result =
        |item: &&Value| (item["type"].as_str()).is_some_and(|kind| kind.ends_with("_output"));
    let answered: std::collections::HashSet<&str> = (output.iter().filter(is_a_result))
        .filter_map(|item| item["call_id"].as_str())
        .collect();
    output.iter().filter(move |item| {
        is_a_call(item)
            && item["call_id"]
                .as_str()
                .is_none_or(|id| !answered.contains(id))
    })
}

/// The name of the tool that `call` is to. A built-in one, such as the shell, is named by its type.
pub(crate) fn name_of(call: &Value) -> &str {
    let kind = call["type"].as_str().unwrap_or_default();
    call["name"]
        .as_str()
        .unwrap_or(kind.trim_end_matches("_call"))
}

/// An item as a call with a name and arguments.
pub(crate) fn of_item(item: &Value) -> Value {
    if item["name"].is_string() {
        return item.clone();
    }
    let fields = item.as_object().into_iter().flatten();
    let arguments: Map<String, Value> = fields
        .filter(|(name, value)| !value.is_null() && !BOOKKEEPING.contains(&name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    json!({"name": name_of(item), "arguments": arguments})
}

/// Gives `call` the JSON of other `arguments`, in the place and the form of its own.
pub(crate) fn set_arguments(call: &mut Value, arguments: &str) {
    let value: Value = serde_json::from_str(arguments).unwrap_or_default();
    let is_built_in = !call["name"].is_string();
    let Some(fields) = call.as_object_mut() else {
        return;
    };
    match (fields.get("arguments"), value) {
        (_, Value::Object(own)) if is_built_in => fields.extend(own),
        (Some(Value::String(_)), _) => fields["arguments"] = arguments.into(),
        (Some(_), value) => fields["arguments"] = value,
        (None, value) => drop(fields.insert("input".into(), value)),
    }
}
