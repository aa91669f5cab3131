//! The kinds of answer, and what an answer of each is compared by.

use std::str::FromStr;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{found::Form, json::Json};

/// What sort of thing an answer is. It displays and parses as `--answer` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum AnswerKind {
    /// What the reply marks, or the whole of one that is only a value. Two are the same when their
    /// canonical forms are.
    #[default]
    Math,
    /// An option's letter, or one of [`AnswerRules::choices`](crate::AnswerRules::choices).
    Choice,
    /// What the reply marks, or else the whole of a short one. Case, outer punctuation and articles
    /// do not count.
    Text,
    /// A JSON value, bare, fenced or inside prose. Key order, spacing and `1.0` do not count.
    Json,
    /// Calls of tools, by their names and arguments and in any order.
    ToolCall,
    /// The fenced block that holds the program, or code with no fence. Trailing blanks and the style
    /// of line ends do not count.
    Code,
    /// For each reply, the first that it has of: tool calls, nothing but JSON, a marked answer, code,
    /// lines of `Name: value`, and text. Every vote takes this unless its user names another.
    Auto,
}

/// A name that is no [`AnswerKind`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is no kind of answer; the kinds are {kinds}", kinds = names())]
pub struct UnknownKind(String);

fn names() -> String {
    let kinds: Vec<&str> = AnswerKind::VARIANTS.iter().map(Into::into).collect();
    kinds.join(", ")
}

impl FromStr for AnswerKind {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<Self, UnknownKind> {
        let spelled = name.trim().to_lowercase().replace('_', "-");
        let known = Self::VARIANTS
            .iter()
            .find(|kind| <&str>::from(*kind) == spelled);
        known.copied().ok_or_else(|| UnknownKind(name.into()))
    }
}

/// What an answer is compared by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    /// It has yet to be parsed.
    Math(&'a str),
    /// An option, or under `exact` its spelling.
    Label(String),
    /// Its canonical words, or its spelling.
    Words(String),
    /// Its canonical lines.
    Code(String),
    Json(Json),
    /// Lines of `Name: value`, as an object.
    Lines(Json),
    Calls(Vec<Json>),
    /// It is not of the kind sought, and equals only its own spelling.
    Foreign(&'a str),
    /// The reply was stopped in this way before it had an answer.
    Stopped(Form),
}
