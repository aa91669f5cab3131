//! What the server must know of each API: which requests have side effects, and how to stream a reply.

mod chat;
mod messages;
mod responses;

use clr_llm::{Api, Conversation};
use serde_json::Value;

/// How one API answers one request.
pub(crate) trait Dialect: Send + Sync {
    /// Whether the request changes state upstream, or lets the provider run tools. It must then be
    /// sent once.
    fn has_side_effects(&self, request: &Conversation) -> bool;

    /// Adds what clients cannot do without, where the upstream left it out.
    fn mend(&self, winner: &mut Value);

    /// What a stream starts with if there is no winner yet.
    fn opening(&self) -> String {
        self.keep_alive()
    }

    /// What a stream sends while it waits.
    fn keep_alive(&self) -> String;

    /// The events of a stream that carries `winner`, after any opening.
    fn events(&self, winner: Value) -> String;

    /// The event that ends a stream with the `body` of an error.
    fn error_event(&self, body: Value) -> String;
}

pub(crate) fn dialect_of(request: &Conversation, model: &str) -> Box<dyn Dialect> {
    match request.api() {
        Api::Chat => Box::new(chat::Chat::new(request, model)),
        Api::Responses => Box::new(responses::Responses),
        Api::Messages => Box::new(messages::Messages),
    }
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}{:024x}", fastrand::u128(..1 << 96))
}

/// `object` must be one, or null.
fn fill(object: &mut Value, name: &str, default: impl FnOnce() -> Value) {
    if object[name].is_null() {
        object[name] = default();
    }
}

/// The objects in `list`, if it is a list.
fn objects_in(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter(|item| item.is_object())
}

/// An event that is named after its `type`.
fn named_event(data: &Value) -> String {
    let name = data["type"].as_str().unwrap_or_default();
    format!("event: {name}\ndata: {data}\n\n")
}

/// Whether the request declares a tool of a type that its client does not run itself. A type that
/// is not known counts as one.
fn has_hosted_tools(request: &Conversation, is_run_by_the_client: fn(&str) -> bool) -> bool {
    #[derive(serde::Deserialize)]
    struct Tool {
        r#type: Option<String>,
    }
    let tools: Vec<Tool> = request.field("tools").unwrap_or_default();
    tools
        .iter()
        .filter_map(|tool| tool.r#type.as_deref())
        .any(|kind| !is_run_by_the_client(kind))
}

fn is_a_function(kind: &str) -> bool {
    ["function", "custom"].contains(&kind)
}

/// Whether the request has one of these fields, with a value that turns something on.
fn turns_on(request: &Conversation, names: &[&str]) -> bool {
    let is_on =
        |value: Value| value != false && value.as_array().is_none_or(|items| !items.is_empty());
    names
        .iter()
        .any(|name| request.field(name).is_some_and(is_on))
}
