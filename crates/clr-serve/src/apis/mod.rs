//! What the server must know of each API: what clients need in a reply, and how to stream one.

mod chat;
mod gathering;
mod messages;
mod responses;

use axum::http::HeaderMap;
use clr_llm::{Api, Conversation};
use serde_json::Value;

pub(crate) use gathering::gathered;

/// How one API answers one request.
pub(crate) trait Dialect: Send + Sync {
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

    /// The events of the upstream's own stream, as they can follow an opening.
    fn after_opening(&self, events: String) -> String {
        events
    }

    /// The events that end a stream with the `body` of an error, which has an object `error`.
    fn error_events(&self, body: Value) -> String;
}

pub(crate) fn dialect_of(
    request: &Conversation,
    headers: &HeaderMap,
    model: &str,
) -> Box<dyn Dialect> {
    match request.api() {
        Api::Chat => Box::new(chat::Chat::new(request, model)),
        Api::Responses => Box::new(responses::Responses::new(request, headers, model)),
        Api::Messages => Box::new(messages::Messages),
    }
}

pub(crate) fn new_id(prefix: &str) -> String {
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
