//! The kinds of answer: for each, how one is found in a reply and when two are the same.

mod choice;
mod code;
mod structured;
mod words;

use std::{fmt, str::FromStr};

use strum::{Display, IntoStaticStr, VariantArray};

pub use structured::FieldAgreement;
pub(crate) use structured::agreement;

use crate::{
    extract::{Letters, fences, marked},
    found::{Found, NoAnswer, Rule, Search},
    rules::AnswerRules,
};

/// What sort of thing an answer is. It displays and parses as `--answer` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum AnswerKind {
    /// What the reply marks. Two are the same when their canonical forms are.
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
    /// The last fenced block. Trailing blanks and the style of line ends do not count.
    Code,
    /// For each reply, the first that it has of: tool calls, nothing but JSON, a marked answer, a
    /// fenced block, and a short text.
    Auto,
}

/// A name that is no [`AnswerKind`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownKind(String);

impl fmt::Display for UnknownKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds: Vec<&str> = AnswerKind::VARIANTS.iter().map(Into::into).collect();
        write!(
            f,
            "{:?} is no kind of answer; the kinds are {}",
            self.0,
            kinds.join(", ")
        )
    }
}

impl std::error::Error for UnknownKind {}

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
    /// Its canonical form as that kind.
    As(&'static str, String),
    /// It is not of the kind sought, and equals only its own spelling.
    Foreign(&'a str),
}

impl AnswerRules {
    pub(crate) fn effective_kind(&self) -> AnswerKind {
        match self.kind {
            AnswerKind::Math | AnswerKind::Auto if !self.choices.is_empty() => AnswerKind::Choice,
            AnswerKind::Math if !self.ignored_fields.is_empty() => AnswerKind::Json,
            kind => kind,
        }
    }

    /// The answer in a visible `text`, and in the `tool_calls` that came with it.
    pub(crate) fn search_by_kind(&self, text: &str, tool_calls: Option<&str>) -> Search {
        match (self.effective_kind(), tool_calls) {
            (AnswerKind::ToolCall | AnswerKind::Auto, Some(calls)) => structured::find_calls(calls),
            (_, Some(_)) if text.trim().is_empty() => Err(NoAnswer::OnlyToolCalls),
            (AnswerKind::Math, _) => marked(text, Letters::NameOptions),
            (AnswerKind::Choice, _) => choice::find(text, &self.choices),
            (AnswerKind::Text, _) => words::find(text),
            (AnswerKind::Json, _) => structured::find_value(text),
            (AnswerKind::ToolCall, _) => structured::find_calls(text),
            (AnswerKind::Code, _) => code::find(text),
            (AnswerKind::Auto, _) => find_any(text),
        }
    }

    pub(crate) fn key<'a>(&self, answer: &'a str) -> Key<'a> {
        if self.exact {
            return Key::As("exact", answer.trim().into());
        }
        let kind = match self.effective_kind() {
            AnswerKind::Auto => kind_of(answer),
            kind => kind,
        };
        let form = match kind {
            AnswerKind::Math | AnswerKind::Auto => return Key::Math(answer),
            AnswerKind::Choice => choice::option(answer, &self.choices),
            AnswerKind::Text => Some(words::form(answer)),
            AnswerKind::Json => {
                structured::value(answer, &self.ignored_fields).map(|value| value.to_string())
            }
            AnswerKind::ToolCall => structured::calls_form(answer, &self.ignored_fields),
            AnswerKind::Code => Some(code::form(answer)),
        };
        form.map_or(Key::Foreign(answer.trim()), |form| {
            Key::As(kind.into(), form)
        })
    }

    /// Whether a list is itself an answer, and so no list of accepted ones.
    pub(crate) fn answers_are_structured(&self) -> bool {
        matches!(
            self.effective_kind(),
            AnswerKind::Json | AnswerKind::ToolCall
        )
    }
}

fn find_any(text: &str) -> Search {
    let marked = marked(text, Letters::NameOptions);
    let rule = marked.as_ref().map(|found| found.rule);
    if structured::is_only_calls(text) {
        return structured::find_calls(text);
    }
    if rule != Ok(Rule::JsonField) && structured::is_only_a_value(text) {
        return structured::find_value(text);
    }
    let fenced = fences::last_block(text);
    match (marked, fenced) {
        // Its fences stay on, so that it is compared as code.
        (Ok(found), Ok(block))
            if found.rule == Rule::Bold
                || block.content.contains(&found.answer) && block.content.trim().contains('\n') =>
        {
            Ok(Found::new(block.whole, Rule::Fence))
        }
        (Err(NoAnswer::Unmarked), Ok(block)) => Ok(Found::new(block.whole, Rule::Fence)),
        (Err(NoAnswer::Unmarked), Err(NoAnswer::Unmarked)) => words::whole_reply(text),
        (marked, _) => marked,
    }
}

fn kind_of(answer: &str) -> AnswerKind {
    if structured::is_only_calls(answer) {
        AnswerKind::ToolCall
    } else if structured::is_only_a_value(answer) && answer.contains(['"', '\'', '`']) {
        AnswerKind::Json
    } else if fences::opening_block(answer).is_some() {
        AnswerKind::Code
    } else if words::is_prose(answer) {
        AnswerKind::Text
    } else {
        AnswerKind::Math
    }
}
