//! The kinds of answer: for each, how one is found in a reply and when two are the same.

pub(crate) mod any;
pub(crate) mod calls;
mod choice;
mod code;
mod code_lines;
pub(crate) mod lines;
pub(crate) mod structured;
pub(crate) mod words;

use crate::{
    extract::{Sought, marked},
    found::{Found, NoAnswer, Rule},
    kind::{AnswerKind, Key},
    markdown::Markdown,
    rules::AnswerRules,
    selection::Selection,
};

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
            (AnswerKind::Text, _) => find_words(reply),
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

fn find_words(reply: &Markdown<'_>) -> Result<Found, NoAnswer> {
    let text = reply.text;
    match marked(reply, Sought::Words) {
        Err(NoAnswer::Unmarked) if lines::form(text).is_some() => {
            Ok(Found::new(text.trim(), Rule::Lines))
        }
        // Its other fields count as much as its label.
        Ok(label) if label.rule == Rule::Label && lines::form(text).is_some() => {
            Ok(Found::new(label.answer, Rule::Lines).widened_to(text.trim()))
        }
        Err(NoAnswer::Unmarked) => words::whole_reply(text),
        marked => marked,
    }
}
