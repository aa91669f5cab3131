//! The kinds of answer: for each, how one is found in a reply and when two are the same.

pub(crate) mod calls;
mod choice;
pub(crate) mod code;
pub(crate) mod lines;
pub(crate) mod structured;
pub(crate) mod words;

use std::{fmt, str::FromStr};

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{
    Answer,
    extract::{Sought, declining::declines, fences, marked, without_reasoning},
    found::{Found, NoAnswer, Rule},
    json::Json,
    rules::AnswerRules,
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
    /// lines of `Name: value`, and a short text.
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
    /// An option, or under `exact` its spelling.
    Label(String),
    /// Its canonical words.
    Words(String),
    /// Its canonical lines.
    Code(String),
    Json(Json),
    /// Lines of `Name: value`, as an object.
    Lines(Json),
    Calls(Vec<Json>),
    /// It is not of the kind sought, and equals only its own spelling.
    Foreign(&'a str),
}

impl AnswerRules {
    /// The kind that they name or imply.
    pub fn effective_kind(&self) -> AnswerKind {
        match self.kind {
            AnswerKind::Math | AnswerKind::Auto if !self.choices.is_empty() => AnswerKind::Choice,
            AnswerKind::Math if !self.ignored_fields.is_empty() => AnswerKind::Json,
            kind => kind,
        }
    }

    /// The answer in a visible `text`, and in the `tool_calls` that came with it.
    pub(crate) fn search_by_kind(
        &self,
        text: &str,
        tool_calls: Option<&str>,
    ) -> Result<Found, NoAnswer> {
        let kind = self.effective_kind();
        if let (AnswerKind::Choice, Some(calls)) = (kind, tool_calls)
            && let Some(found) = choice::in_calls(calls, &self.choices)
        {
            return Ok(found);
        }
        match (kind, tool_calls) {
            (AnswerKind::ToolCall | AnswerKind::Auto, Some(calls)) => structured::find_calls(calls),
            (_, Some(_)) if text.trim().is_empty() => Err(NoAnswer::OnlyToolCalls),
            (AnswerKind::Math, _) => match marked(text, Sought::Values) {
                Err(NoAnswer::Unmarked) if words::is_only_a_value(text) => words::whole_reply(text),
                marked => marked,
            },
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
            return Key::Label(answer.trim().into());
        }
        let ignored = &self.ignored_fields;
        let kind = match self.effective_kind() {
            AnswerKind::Auto => kind_of(answer),
            kind => kind,
        };
        let key = match kind {
            AnswerKind::Math | AnswerKind::Auto => Some(Key::Math(answer)),
            AnswerKind::Choice => choice::option(answer, &self.choices).map(Key::Label),
            AnswerKind::Text => Some(match lines::form(answer) {
                Some(form) => Key::Lines(structured::without(form, ignored)),
                None => Key::Words(words::form(answer)),
            }),
            AnswerKind::Json => structured::value(answer, ignored).map(Key::Json),
            AnswerKind::ToolCall => structured::calls(answer, ignored).map(Key::Calls),
            AnswerKind::Code => Some(Key::Code(code::form(answer))),
        };
        key.unwrap_or(Key::Foreign(answer.trim()))
    }

    /// What an answer that no reply marked is compared by: its spelling, and never its value as
    /// maths. `3.10` may be a version, and `02134` a postcode.
    pub(crate) fn literal_key(&self, answer: &str) -> Key<'static> {
        match structured::value(answer, &self.ignored_fields) {
            Some(list @ Json::List(_)) => Key::Json(list),
            _ => Key::Words(words::literal(answer)),
        }
    }

    /// What takes part in a vote for a finished reply in which [`search`](Self::search) finds no answer,
    /// for this reason. Giving up is voted on as what a reply does, and of several long replies a
    /// vote can pick the most central. `None` unless answers are `text` or `auto`.
    pub(crate) fn stand_in(&self, text: &str, why: NoAnswer) -> Option<Found> {
        let takes_words = matches!(self.effective_kind(), AnswerKind::Text | AnswerKind::Auto);
        let visible = without_reasoning(text).filter(|_| takes_words && self.pattern.is_none())?;
        let whole = visible.trim();
        match why {
            NoAnswer::GivenUp => Some(Found::new(whole, Rule::Declining)),
            NoAnswer::Unmarked if declines(whole) => Some(Found::new(whole, Rule::Declining)),
            NoAnswer::Unmarked => words::is_long(whole).then(|| Found::new(whole, Rule::Prose)),
            _ => None,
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

fn find_any(text: &str) -> Result<Found, NoAnswer> {
    if structured::is_only_calls(text) {
        return structured::find_calls(text);
    }
    if structured::is_only_a_value(text) {
        return Ok(Found::new(structured::unfenced(text), Rule::Json));
    }
    match (marked(text, Sought::Values), code::program(text)) {
        // Its fences stay on, so that it is compared as code.
        (Ok(found), Ok(block))
            if found.rule == Rule::Bold
                || block.content.contains(&found.answer) && block.content.trim().contains('\n') =>
        {
            Ok(Found::new(block.whole, Rule::Fence))
        }
        (Ok(found), _) if found.rule == Rule::JsonField => {
            structured::find_value(text).or(Ok(found))
        }
        (Err(NoAnswer::Unmarked), Ok(block)) => Ok(Found::new(block.whole, Rule::Fence)),
        (
            Ok(Found {
                rule: Rule::Bold, ..
            })
            | Err(NoAnswer::Unmarked),
            _,
        ) if lines::form(text).is_some() => Ok(Found::new(text.trim(), Rule::Lines)),
        (Err(NoAnswer::Unmarked), Err(NoAnswer::Unmarked)) if code::is_code(text) => {
            Ok(code::unfenced(text))
        }
        (Err(NoAnswer::Unmarked), Err(NoAnswer::Unmarked)) => words::whole_reply(text),
        (marked, _) => marked,
    }
}

/// The kind that an answer is by its looks.
fn kind_of(answer: &str) -> AnswerKind {
    let is_no_maths = || words::is_long(answer) || Answer::parse(answer).is_text();
    if structured::is_only_calls(answer) {
        AnswerKind::ToolCall
    } else if structured::is_only_a_value(answer)
        && (answer.contains(['"', '\'', '`']) || ["{}", "[]"].contains(&answer.trim()))
    {
        AnswerKind::Json
    } else if fences::opening_block(answer).is_some() || code::is_code(answer) && is_no_maths() {
        AnswerKind::Code
    } else if words::is_sentence(answer) && is_no_maths()
        || words::is_prose(answer)
        || lines::form(answer).is_some()
    {
        AnswerKind::Text
    } else {
        AnswerKind::Math
    }
}
