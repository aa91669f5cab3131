//! The kinds of answer: for each, how one is found in a reply and when two are the same.

pub(crate) mod any;
pub(crate) mod calls;
mod choice;
mod code;
mod code_lines;
pub(crate) mod lines;
pub(crate) mod structured;
pub(crate) mod words;

use std::str::FromStr;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{
    extract::{Sought, marked},
    found::{Found, NoAnswer},
    json::Json,
    markdown::Markdown,
    reading::Form,
    rules::AnswerRules,
    selection::Selection,
};

/// What sort of thing an answer is. It displays and parses as `--answer` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum AnswerKind {
    /// What the reply marks, or the whole of one that is only a value. Two are the same when their
    /// canonical forms are.
    #[default]
    Math,
    /// An option's letter, or one of [`AnswerRules::choices`].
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

impl AnswerRules {
    /// The kind that they name or imply.
    pub fn effective_kind(&self) -> AnswerKind {
        let names_fields = !(self.fields.is_empty() && self.ignored_fields.is_empty());
        match self.kind {
            AnswerKind::Math | AnswerKind::Auto if !self.choices.is_empty() => AnswerKind::Choice,
            AnswerKind::Math if names_fields => AnswerKind::Json,
            kind => kind,
        }
    }

    /// A user who gives a pattern, or asks for the last number, wants no whole reply.
    pub(crate) fn kind_sought(&self, tool_calls: Option<&str>) -> AnswerKind {
        let wants_a_value = self.pattern.is_some() || self.last_number;
        match self.effective_kind() {
            AnswerKind::Auto if wants_a_value && tool_calls.is_none() => AnswerKind::Math,
            kind => kind,
        }
    }

    /// The answer in a visible `text`, and in the `tool_calls` that came with it.
    pub(crate) fn search_by_kind(
        &self,
        text: &str,
        tool_calls: Option<&str>,
    ) -> Result<Found, NoAnswer> {
        let kind = self.kind_sought(tool_calls);
        if let (AnswerKind::Choice, Some(calls)) = (kind, tool_calls)
            && let Some(found) = choice::in_calls(calls, &self.choices)
        {
            return Ok(found);
        }
        let reply = &Markdown::new(text);
        match (kind, tool_calls) {
            (AnswerKind::ToolCall | AnswerKind::Auto, Some(calls)) => structured::find_calls(calls),
            (_, Some(_)) if text.trim().is_empty() => Err(NoAnswer::OnlyToolCalls),
            (AnswerKind::Math, _) => match marked(reply, Sought::Values) {
                Err(NoAnswer::Unmarked) if words::is_only_a_value(text) => words::whole_reply(text),
                marked => marked,
            },
            (AnswerKind::Choice, _) => choice::find(reply, &self.choices),
            (AnswerKind::Text, _) => words::find(reply),
            (AnswerKind::Json, _) => structured::find_value(reply),
            (AnswerKind::ToolCall, _) => structured::find_calls(text),
            (AnswerKind::Code, _) => code::find(reply),
            (AnswerKind::Auto, _) => any::find(reply),
        }
    }

    pub(crate) fn key<'a>(&self, answer: &'a str, selection: &Selection<'_>) -> Key<'a> {
        match self.effective_kind() {
            _ if self.exact => Key::Label(answer.trim().into()),
            AnswerKind::Choice => choice::option(answer, &self.choices)
                .map_or(Key::Foreign(answer.trim()), Key::Label),
            AnswerKind::Auto => any::key(answer, selection),
            kind => key_of_kind(kind, answer, selection),
        }
    }

    /// Whether a list is itself an answer, and so no list of accepted ones.
    pub(crate) fn answers_are_structured(&self) -> bool {
        matches!(
            self.effective_kind(),
            AnswerKind::Json | AnswerKind::ToolCall
        )
    }
}

fn key_of_kind<'a>(kind: AnswerKind, answer: &'a str, selection: &Selection<'_>) -> Key<'a> {
    let key = match kind {
        AnswerKind::Text => Some(match lines::form(answer) {
            Some(form) => Key::Lines(selection.of_lines(form)),
            None => Key::Words(words::form(answer)),
        }),
        AnswerKind::Json => structured::value(answer).map(|value| Key::Json(selection.of(value))),
        AnswerKind::ToolCall => structured::calls(answer, selection).map(Key::Calls),
        AnswerKind::Code => Some(Key::Code(code::form(answer))),
        AnswerKind::Math | AnswerKind::Choice | AnswerKind::Auto => Some(Key::Math(answer)),
    };
    key.unwrap_or(Key::Foreign(answer.trim()))
}
