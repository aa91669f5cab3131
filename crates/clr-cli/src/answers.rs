//! What every command that picks answers shares: the options for finding them, and how they are
//! shown.

use clr_decide::{AnswerKind, NoteKind, Outcome, Pattern, PickedBy, Rules};
use clr_vote::DecidedBy;

use crate::output::{cell, percent};

#[derive(clap::Args)]
#[command(next_help_heading = "Answers")]
pub(crate) struct AnswerArgs {
    /// The kind of answer: math, choice, text, json, tool-call, code or auto [default: what the
    /// file says, else auto; math for a plain question to solve]
    #[arg(long, value_name = "KIND")]
    answer: Option<AnswerKind>,
    /// The only answers that count, such as positive,negative,neutral
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    choices: Vec<String>,
    /// A field of JSON answers, or of a tool's arguments, that counts in the vote and in grading. No
    /// other then does (repeatable)
    #[arg(long, value_name = "PATH")]
    field: Vec<String>,
    /// A field of JSON answers, or of a tool's arguments, that does not count, such as meta.id
    /// (repeatable)
    #[arg(long, value_name = "PATH")]
    ignore_field: Vec<String>,
    /// Take a bare list such as "1, 2" in any order, even if the question does not say so
    #[arg(long)]
    any_order: bool,
    /// Build a JSON answer from each field's winner, though no sample may have said just that
    #[arg(long, conflicts_with = "exact")]
    merge_fields: bool,
    /// Compare answers only as whole strings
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
    pub(crate) fn rules(&self) -> Rules {
        let mut rules = Rules::default();
        rules.kind = self.answer;
        rules.choices = self
            .choices
            .iter()
            .map(|choice| choice.trim().into())
            .collect();
        rules.ignored_fields = self.ignore_field.clone();
        rules.fields = self.field.clone();
        rules.exact = self.exact;
        rules.any_order = self.any_order;
        rules.merge_fields = self.merge_fields;
        rules.last_number = self.last_number;
        rules.pattern = self.pattern.clone();
        rules
    }
}

pub(crate) fn probability(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(p @ 0.0..=1.0) => Ok(p),
        _ => Err("expected a number from 0 to 1"),
    }
}

pub(crate) fn answer_cell(outcome: &Outcome) -> String {
    let lacking = match outcome.notes.first().map(|note| note.kind) {
        Some(NoteKind::Blocked) => "(blocked)",
        Some(NoteKind::Unfinished) => "(cut off)",
        _ => "(abstains)",
    };
    cell(outcome.answer.as_deref().unwrap_or(lacking))
}

pub(crate) fn decided_by_cell(outcome: &Outcome) -> String {
    match outcome.decided_by {
        Some(PickedBy::Vote(DecidedBy::Majority)) if outcome.tied => "tie".into(),
        Some(other) => other.to_string(),
        None => "-".into(),
    }
}

pub(crate) fn confidence_cell(outcome: &Outcome) -> String {
    outcome.confidence.map_or("-".into(), percent)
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
