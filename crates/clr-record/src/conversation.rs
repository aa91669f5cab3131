//! What a model is asked: messages and other request fields, kept as they were written.

use indexmap::IndexMap;
use serde::{Serialize, Serializer, de::DeserializeOwned, ser::SerializeMap};
use serde_json::{Value, json, value::RawValue};

use crate::{
    error::Error,
    json::{in_a_record, parse_leniently},
    reply::text_of,
};

/// The body of a chat request. Serde writes it again, with no number or order of keys changed.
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
    messages: Vec<Box<RawValue>>,
    fields: IndexMap<String, Box<RawValue>>,
    is_plain: bool,
}

fn raw(value: &Value) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("a value is always JSON")
}

fn parsed<T: DeserializeOwned>(raw: &RawValue) -> Option<T> {
    parse_leniently(raw.get(), |text| serde_json::from_str(text)).ok()
}

impl Conversation {
    /// A plain question, which may be put into a prompt of ours.
    pub fn asking(question: &str) -> Self {
        Self {
            messages: vec![raw(&json!({"role": "user", "content": question}))],
            fields: IndexMap::new(),
            is_plain: true,
        }
    }

    /// Reads the JSON of a chat request, which needs at least one message.
    pub fn from_request(request: &str) -> Result<Self, Error> {
        let mut fields: IndexMap<String, Box<RawValue>> =
            serde_json::from_str(request).map_err(in_a_record)?;
        let messages = fields.shift_remove("messages");
        let messages: Vec<Box<RawValue>> = messages.as_deref().and_then(parsed).unwrap_or_default();
        if messages.is_empty()
            || !messages
                .iter()
                .all(|message| message.get().starts_with('{'))
        {
            return Err(Error::invalid(
                "`messages` must be a list of one or more objects",
            ));
        }
        Ok(Self {
            messages,
            fields,
            is_plain: false,
        })
    }

    /// Whether it came from [`asking`](Self::asking).
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// A request field other than `messages`; `None` if it is absent, null or no `T`.
    pub fn field<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        parsed::<Option<T>>(self.fields.get(name)?)?
    }

    /// Whether it has this request field, and that is not null.
    pub fn has_field(&self, name: &str) -> bool {
        self.fields
            .get(name)
            .is_some_and(|value| value.get() != "null")
    }

    /// Adds or replaces a request field.
    pub fn set_field(&mut self, name: &str, value: &Value) {
        self.fields.insert(name.into(), raw(value));
    }

    /// Removes a request field, if it is there.
    pub fn remove_field(&mut self, name: &str) {
        self.fields.shift_remove(name);
    }

    /// The messages, as they were written.
    #[doc(hidden)]
    pub fn messages(&self) -> &[Box<RawValue>] {
        &self.messages
    }

    /// The other request fields, as they were written.
    #[doc(hidden)]
    pub fn fields(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.fields
            .iter()
            .map(|(name, value)| (name.as_str(), &**value))
    }

    /// The messages as values.
    #[doc(hidden)]
    pub fn turns(&self) -> Vec<Value> {
        self.messages
            .iter()
            .map(|message| parsed(message).unwrap_or_default())
            .collect()
    }

    /// Its words: a lone message as it is, and several with a role before each.
    pub fn as_text(&self) -> String {
        let turns = self.turns();
        if let [only] = &turns[..] {
            return text_of(&only["content"]);
        }
        let line = |turn: &Value| {
            let role = turn["role"].as_str().unwrap_or("user");
            let text = text_of(&turn["content"]);
            match &turn["tool_calls"] {
                Value::Null => format!("{role}: {text}"),
                calls => format!("{role}: {text} (calls {calls})"),
            }
        };
        turns.iter().map(line).collect::<Vec<_>>().join("\n\n")
    }
}

impl Serialize for Conversation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("messages", &self.messages)?;
        for (name, value) in &self.fields {
            map.serialize_entry(name, value)?;
        }
        map.end()
    }
}
