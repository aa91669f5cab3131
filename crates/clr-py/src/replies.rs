//! What models said, in the shapes in which clients and trainers hold it. The command's own reader
//! makes sense of them.

use clr_answers::Opened;
use clr_record::{Reply, Sample, last_question};
use pyo3::{
    prelude::*,
    types::{PyBytes, PyString},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{errors::invalid, values};

/// Half of a surrogate pair, which models do write, becomes a replacement character.
pub(crate) struct Text(pub(crate) String);

impl<'py> FromPyObject<'_, 'py> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(
            object.cast::<PyString>()?.to_string_lossy().into_owned(),
        ))
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

/// Whatever a trainer passes as a completion. What cannot be read is a reply with no answer.
pub(crate) struct Completion {
    pub(crate) text: String,
    /// All of it, unless it was only a text.
    pub(crate) reply: Option<Box<Reply>>,
}

impl<'py> FromPyObject<'_, 'py> for Completion {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let of_text = |text| Ok(Self { text, reply: None });
        if object.is_instance_of::<PyString>() {
            return of_text(object.extract::<Text>()?.0);
        }
        if let Ok(bytes) = object.cast::<PyBytes>() {
            return of_text(String::from_utf8_lossy(bytes.as_bytes()).into_owned());
        }
        let value = values::of(&object).unwrap_or_default();
        let Some(mut reply) = Reply::of_any(&value).or_else(|| without_a_role(&value)) else {
            return of_text(match value {
                Value::Null => String::new(),
                Value::String(text) => text,
                other => other.to_string(),
            });
        };
        Ok(Self {
            text: std::mem::take(&mut reply.content),
            reply: Some(reply.into()),
        })
    }
}

/// TRL's own examples leave the role out.
fn without_a_role(value: &Value) -> Option<Reply> {
    let last = value.as_array().map_or(Some(value), |turns| turns.last())?;
    let mut message = last.as_object()?.clone();
    message.insert("role".into(), "assistant".into());
    Reply::of_any(&message.into())
}

/// An item to vote on that is more than an answer. It crosses as JSON, so that it pickles.
#[derive(Serialize, Deserialize)]
pub(crate) enum Whole {
    Reply(Box<Reply>),
    /// A sample of a problems file.
    Record(Value),
}

/// The JSON of the [`Whole`] that `item` is; `None` if it is an answer itself.
#[pyfunction]
pub(crate) fn whole_sample(
    item: &Bound<'_, PyAny>,
    takes_records: bool,
) -> PyResult<Option<String>> {
    let value = values::of(item).unwrap_or_default();
    let whole = if takes_records && Sample::is_record(&value) {
        Whole::Record(value)
    } else if let Some(mut reply) = Reply::of_any(&value) {
        reply.condense();
        Whole::Reply(reply.into())
    } else {
        return Ok(None);
    };
    serde_json::to_string(&whole).map(Some).map_err(invalid)
}

/// A text as it is, and of a conversation the user's last message.
#[pyfunction]
pub(crate) fn question_in(prompt: &Bound<'_, PyAny>) -> Option<String> {
    match values::of(prompt).ok()? {
        Value::String(text) => Some(text),
        Value::Array(turns) => last_question(turns.into_iter()),
        _ => None,
    }
}

/// `None` if `completion` closes no reasoning, and else whether its template had opened that.
#[pyfunction]
pub(crate) fn closes_reasoning(completion: Completion) -> Option<bool> {
    clr_answers::closed_reasoning(&completion.text).map(|opened| opened == Opened::ByItsTemplate)
}

/// Whether `text` ends inside its reasoning.
#[pyfunction]
pub(crate) fn is_reasoning(text: Text) -> bool {
    clr_answers::without_reasoning(&text.0).is_none()
}
