//! What a sample's program gave on some inputs, and what a scorer says of a sample.

use clr_answers::{AnswerKind, AnswerRules};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{Value, value::RawValue};

use crate::{
    reply::Reply,
    signals::{Misshapen, Signal},
};

/// What a program gave on each of some inputs that all samples of its problem share. Serde gives a list.
///
/// ```
/// let outputs = clr_record::Outputs::parse(r#"[2.0, null, {"b": 1, "a": []}]"#).unwrap();
/// assert!(outputs.iter().eq([Some("2"), None, Some(r#"{"a":[],"b":1}"#)]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outputs(pub(crate) Box<[String]>);

impl Outputs {
    /// Reads a list in JSON or as Python prints it.
    pub fn parse(list: &str) -> Result<Self, Misshapen> {
        let items = clr_answers::canonical_items(list).ok_or(Misshapen)?;
        Ok(Self(items.into()))
    }

    /// Reads a JSON value or a table's cell. `None` is "not run".
    pub fn read(value: &Value) -> Result<Option<Self>, Misshapen> {
        let outputs = match value {
            Value::Null => return Ok(None),
            Value::String(cell) if cell.trim().is_empty() => return Ok(None),
            Value::String(cell) => Self::parse(cell)?,
            list => Self::parse(&list.to_string())?,
        };
        Ok((!outputs.0.is_empty()).then_some(outputs))
    }

    /// Each output as JSON, in a spelling that equal ones share. `None` is a crash.
    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        self.0
            .iter()
            .map(|json| (json != "null").then_some(json.as_str()))
    }
}

impl Serialize for Outputs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(
            self.0
                .iter()
                .map(|json| RawValue::from_string(json.clone()).ok()),
        )
    }
}

impl<'de> Deserialize<'de> for Outputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let list = Value::deserialize(deserializer)?.to_string();
        Self::parse(&list).map_err(|_| D::Error::custom("`outputs` must be a list"))
    }
}

/// Whether `items` are plainly what running `text` gave, and not replies to which it is the gold answer.
/// Either one of them is a value that no reply can be, or `text` is code and none of them is.
pub fn are_outputs_of(items: &[Value], text: &str) -> bool {
    let mut code = AnswerRules::default();
    code.kind = AnswerKind::Code;
    let is_code = |text: &str| code.find(text, false).is_some();
    let is_a_whole_reply = |item: &Value| item["text"].is_string() || Reply::of_any(item).is_some();
    if items.iter().any(is_a_whole_reply) {
        return false;
    }
    let is_a_value = |item: &Value| !item.is_null() && !item.is_string();
    items.iter().any(is_a_value)
        || is_code(text) && !items.iter().filter_map(Value::as_str).any(is_code)
}

/// What a scorer says of one sample. It may have measured nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Score {
    /// The signal that has the scorer's name.
    pub signal: Option<Signal>,
    /// What the sample's program gave.
    pub outputs: Option<Outputs>,
}

impl Score {
    /// Reads a signal, or an object with a `score`, `outputs` or both.
    pub fn read(value: &Value) -> Result<Self, Misshapen> {
        let (signal, outputs) = match value {
            Value::Object(fields)
                if fields.contains_key("score") || fields.contains_key("outputs") =>
            {
                (&value["score"], &value["outputs"])
            }
            signal => (signal, &Value::Null),
        };
        Ok(Self {
            signal: Signal::read(signal)?,
            outputs: Outputs::read(outputs)?,
        })
    }
}
