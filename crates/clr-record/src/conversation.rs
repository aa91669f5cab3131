//! What a model is asked: messages and other request fields, kept as they were written.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Serialize, Serializer, de::DeserializeOwned, ser::SerializeMap};
use serde_json::{Value, json, value::RawValue};

use crate::{
    api::Api,
    error::Error,
    json::{in_a_record, parse_leniently},
    problem::end_of,
    reply::text_of,
};

/// The body of a request to a model. Serde writes it again, with no number or order of keys changed.
///
/// ```
/// use clr_record::Conversation;
///
/// let request = r#"{"messages": [{"role": "user", "content": "What is 6 times 7?"}], "top_p": 0.9}"#;
/// let conversation = Conversation::from_request(request)?;
/// assert_eq!(conversation.as_text(), "What is 6 times 7?");
/// assert_eq!(conversation.field("top_p"), Some(0.9));
/// # Ok::<(), clr_record::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Conversation {
    api: Api,
    /// A list, or in the Responses API perhaps a string or nothing. Every request that is made of it
    /// shares these and the fields, which may be large.
    messages: Option<Arc<RawValue>>,
    fields: IndexMap<String, Arc<RawValue>>,
    is_plain: bool,
}

fn raw(value: &Value) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("a value is always JSON")
}

/// A turn's words, with the calls of tools and their results, in any API.
fn words_of(turn: &Value) -> String {
    let is_of_a_tool = |item: &&Value| {
        item["type"]
            .as_str()
            .is_some_and(|kind| kind.contains("tool") || kind.contains("call"))
    };
    let mut words = text_of(&turn["content"]);
    if !turn["tool_calls"].is_null() {
        words += &format!(" (calls {})", turn["tool_calls"]);
    }
    let blocks = turn["content"].as_array().into_iter().flatten();
    words.extend(
        blocks
            .chain([turn])
            .filter(is_of_a_tool)
            .map(|item| format!(" {item}")),
    );
    words
}

/// The words of the last of `turns` that is the user's.
pub fn last_question(mut turns: impl DoubleEndedIterator<Item = Value>) -> Option<String> {
    let turn = turns.rfind(|turn| turn["role"] == "user")?;
    Some(text_of(&turn["content"]))
}

fn parsed<T: DeserializeOwned>(raw: &RawValue) -> Option<T> {
    parse_leniently(raw.get(), |text| serde_json::from_str(text)).ok()
}

impl Conversation {
    /// A plain question, which may be put into a prompt of ours.
    pub fn asking(question: &str) -> Self {
        Self {
            api: Api::Chat,
            messages: Some(raw(&json!([{"role": "user", "content": question}])).into()),
            fields: IndexMap::new(),
            is_plain: true,
        }
    }

    /// Reads the JSON of a chat request, which needs at least one message.
    pub fn from_request(request: &str) -> Result<Self, Error> {
        Self::of_api(Api::Chat, request)
    }

    /// Reads the JSON of a request in any API.
    pub fn of_api(api: Api, request: &str) -> Result<Self, Error> {
        let mut fields: IndexMap<String, &RawValue> =
            serde_json::from_str(request).map_err(in_a_record)?;
        let messages = fields.shift_remove(api.messages_field());
        let list: Vec<&RawValue> = messages
            .and_then(|list| serde_json::from_str(list.get()).ok())
            .unwrap_or_default();
        let are_objects =
            !list.is_empty() && list.iter().all(|message| message.get().starts_with('{'));
        // There the input may be a text, or come from what is stored upstream.
        if !are_objects && api != Api::Responses {
            return Err(Error::invalid(
                "`messages` must be a list of one or more objects",
            ));
        }
        let shared = |value: &RawValue| Arc::from(value.to_owned());
        Ok(Self {
            api,
            messages: messages.map(shared),
            fields: fields
                .into_iter()
                .map(|(name, value)| (name, shared(value)))
                .collect(),
            is_plain: false,
        })
    }

    /// The API that it is written in.
    pub fn api(&self) -> Api {
        self.api
    }

    /// Whether it came from [`asking`](Self::asking).
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// A request field other than `messages`; `None` if it is absent, null or no `T`.
    pub fn field<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        parsed::<Option<T>>(self.fields.get(name)?)?
    }

    /// A request field, as it was written.
    pub fn written_field(&self, name: &str) -> Option<&RawValue> {
        self.fields.get(name).map(|value| &**value)
    }

    /// Whether some of its messages are not here, but stored by the provider.
    pub fn is_partly_stored(&self) -> bool {
        let refers = |messages: &Arc<RawValue>| messages.get().contains(r#""item_reference""#);
        self.has_field("previous_response_id")
            || self.api == Api::Responses && self.messages.as_ref().is_some_and(refers)
    }

    /// Whether it has this request field, and that is not null.
    pub fn has_field(&self, name: &str) -> bool {
        self.fields
            .get(name)
            .is_some_and(|value| value.get() != "null")
    }

    /// Adds or replaces a request field.
    pub fn set_field(&mut self, name: &str, value: &Value) {
        self.fields.insert(name.into(), raw(value).into());
    }

    /// Removes a request field, if it is there.
    pub fn remove_field(&mut self, name: &str) {
        self.fields.shift_remove(name);
    }

    /// The field that holds the messages, as it was written.
    pub fn written_messages(&self) -> Option<&Arc<RawValue>> {
        self.messages.as_ref()
    }

    /// Each message, as it was written. A text in their place is one of the user's.
    pub fn messages(&self) -> Vec<Box<RawValue>> {
        match self.messages.as_deref() {
            Some(text) if text.get().starts_with('"') => vec![raw(
                &json!({"role": "user", "content": parsed::<Value>(text)}),
            )],
            list => list.and_then(parsed).unwrap_or_default(),
        }
    }

    /// The other request fields, as they were written.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Arc<RawValue>)> {
        self.fields
            .iter()
            .map(|(name, value)| (name.as_str(), value))
    }

    /// The size of its messages and fields.
    pub fn bytes(&self) -> usize {
        let parts = self.messages.iter().chain(self.fields.values());
        parts.map(|json| json.get().len()).sum()
    }

    /// The messages as values.
    pub fn turns(&self) -> Vec<Value> {
        match self.messages.as_deref().and_then(parsed) {
            Some(Value::Array(turns)) => turns,
            Some(text @ Value::String(_)) => vec![json!({"role": "user", "content": text})],
            _ => Vec::new(),
        }
    }

    /// The last words of the user's last message.
    pub fn question_end(&self) -> String {
        let messages = self.messages();
        let turns = messages.iter().filter_map(|message| parsed(message));
        end_of(&last_question(turns).unwrap_or_default()).into()
    }

    /// The parts of its messages that are no text, such as pictures.
    pub fn attachments(&self) -> Vec<Value> {
        let of_turn = |mut turn: Value| match turn["content"].take() {
            Value::Array(parts) => parts,
            _ => Vec::new(),
        };
        let parts = self
            .turns()
            .into_iter()
            .filter(|turn| turn["role"] == "user")
            .flat_map(of_turn);
        parts
            .filter(|part| {
                part["type"]
                    .as_str()
                    .is_some_and(|kind| !kind.ends_with("text") && kind != "tool_result")
            })
            .collect()
    }

    /// Its words: a lone message as it is, and several with a role before each.
    pub fn as_text(&self) -> String {
        let system = ["system", "instructions"]
            .into_iter()
            .filter(|_| self.api != Api::Chat)
            .filter_map(|name| self.field::<Value>(name));
        let turns: Vec<Value> = system
            .map(|words| json!({"role": "system", "content": words}))
            .chain(self.turns())
            .collect();
        if let [only] = &turns[..] {
            return text_of(&only["content"]);
        }
        let line = |turn: &Value| {
            format!(
                "{}: {}",
                turn["role"].as_str().unwrap_or("user"),
                words_of(turn)
            )
        };
        turns.iter().map(line).collect::<Vec<_>>().join("\n\n")
    }
}

impl Serialize for Conversation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if let Some(messages) = self.messages.as_deref() {
            map.serialize_entry(self.api.messages_field(), messages)?;
        }
        for (name, value) in &self.fields {
            map.serialize_entry(name, &**value)?;
        }
        map.end()
    }
}
