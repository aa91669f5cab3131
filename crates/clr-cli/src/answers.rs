//! What every command that picks answers shares: the options for finding them, and how they are
//! shown.

use clr_decide::{AnswerKind, AnswerRules, Outcome, Pattern};

use crate::output::{cell, percent};

#[derive(clap::Args)]
#[command(next_help_heading = "Answers")]
pub(crate) struct AnswerArgs {
    /// The kind of answer: math, choice, text, json, tool-call, code or auto [default: math, but
    /// auto for conversations]
    #[arg(long, value_name = "KIND")]
    answer: Option<AnswerKind>,
    /// The only answers that count, such as positive,negative,neutral
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    choices: Vec<String>,
    /// A field of JSON answers, or of a tool's arguments, that does not count, such as meta.id
    /// (repeatable)
    #[arg(long, value_name = "PATH")]
    ignore_field: Vec<String>,
    /// Compare answers as strings, for code, labels and actions
    #[arg(long)]
    exact: bool,
    /// Take the last number of a sample that marks no answer
    #[arg(long)]
    last_number: bool,
    /// Find answers with this regular expression first: its last match, or that match's first group
    #[arg(long, value_name = "REGEX")]
    pattern: Option<Pattern>,
}

impl AnswerArgs {
    pub(crate) fn kind(&self) -> Option<AnswerKind> {
        self.answer
    }

    pub(crate) fn rules(&self) -> AnswerRules {
        let mut rules = AnswerRules::default();
        rules.kind = self.answer.unwrap_or_default();
        rules.choices = self
            .choices
            .iter()
            .map(|choice| choice.trim().into())
            .collect();
        rules.ignored_fields = self.ignore_field.clone();
        rules.exact = self.exact;
        rules.last_number = self.last_number;
        rules.pattern = self.pattern.clone();
        rules
    }

    /// The flags that still matter once answers have been found, each after a space.
    pub(crate) fn comparing_flags(&self) -> String {
        let mut flags = String::from(if self.exact { " --exact" } else { "" });
        flags.extend(self.answer.map(|kind| format!(" --answer {kind}")));
        if !self.choices.is_empty() {
            flags += &format!(" --choices {:?}", self.choices.join(","));
        }
        flags.extend(
            self.ignore_field
                .iter()
                .map(|path| format!(" --ignore-field {path:?}")),
        );
        flags
    }
}

pub(crate) fn probability(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(p @ 0.0..=1.0) => Ok(p),
        _ => Err("expected a number from 0 to 1"),
    }
}

pub(crate) fn answer_cell(outcome: &Outcome) -> String {
    cell(outcome.answer.as_deref().unwrap_or("(abstains)"))
}

pub(crate) fn decided_by_cell(outcome: &Outcome) -> String {
    outcome.decided_by.as_deref().unwrap_or("-").into()
}

/// A range, where samples that were not verified leave one.
pub(crate) fn share_cell(outcome: &Outcome) -> String {
    let [least, most] = [outcome.share, outcome.max_share].map(percent);
    if least == most {
        least
    } else {
        format!("{least} to {most}")
    }
}
