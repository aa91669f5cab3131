//! A solved conversation, and its winning completion as a client gets it.

use clr_answers::{Form, NoAnswer};
use clr_decide::{Decision, StoppedBy, unmatched_field};
use clr_record::Api;
use serde_json::{Value, json};

use crate::{
    account::add_usage,
    completion::{Completion, Received},
    failure::Failure,
};

const LONG_PROSE: &str = "the replies are long prose, so this is only the most central finished \
    one; nothing shows that it is better";

/// What came of one conversation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Solution {
    /// The samples and the vote.
    pub decision: Decision,
    /// The requests that were sent or found in a journal, to models and scorers, retries included.
    pub calls: u64,
    /// What was said in each refusal to write a sample.
    pub refusals: Vec<String>,
    /// The other requests that brought nothing.
    pub failures: Vec<Failure>,
    /// The completion of the sample to show. A job keeps none.
    pub(crate) completion: Option<Received>,
    /// How many calls there would have been if none were saved.
    pub(crate) most_calls: u64,
    pub(crate) lacks_the_question: bool,
    pub(crate) api: Api,
    pub(crate) usage: Value,
    pub(crate) samples: Tries,
    pub(crate) checks: Tries,
    pub(crate) scores: Tries,
}

/// How often one kind of thing was asked for, and how often in vain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tries {
    made: usize,
    in_vain: usize,
}

impl Tries {
    pub(crate) fn add(&mut self, succeeded: bool) {
        self.made += 1;
        self.in_vain += usize::from(!succeeded);
    }

    /// Such as `7 of 8 samples failed`, if most were in vain.
    fn fault(self, what_happened: &str) -> Option<String> {
        (2 * self.in_vain > self.made)
            .then(|| format!("{} of {} {what_happened}", self.in_vain, self.made))
    }
}

impl Solution {
    /// Why this is not the vote that was asked for: most of its samples, checks or scores failed, or
    /// no sample has an answer. The outcome is then the best that the rest allow.
    pub fn fault(&self) -> Option<String> {
        let fault = self
            .samples
            .fault("samples failed")
            .or(self
                .lacks_an_answer()
                .then(|| "no answer was found in any reply".into()))
            .or(self.checks.fault("checks gave no verdict"))
            .or(self.scores.fault("scores failed"))?;
        let last = self.failures.last().map(ToString::to_string);
        Some(match last.as_ref().or(self.refusals.last()) {
            Some(cause) => format!("{fault}; the last error: {cause}"),
            None => fault,
        })
    }

    fn lacks_an_answer(&self) -> bool {
        let samples = &self.decision.problem.samples;
        samples.iter().all(|sample| sample.answer.is_none())
    }

    /// In sentences, whatever made this less than a clear vote.
    pub fn notes(&self) -> Vec<String> {
        let outcome = &self.decision.outcome;
        let mut notes: Vec<String> = outcome.notes.iter().map(ToString::to_string).collect();
        notes.extend(match outcome.stopped_by {
            Some(StoppedBy::Temperature) => {
                Some("at temperature 0 the samples cannot differ, so only one was drawn".into())
            }
            Some(StoppedBy::Deadline) => {
                Some("the deadline came, and what had arrived decided".into())
            }
            Some(StoppedBy::Cap) => Some("a cap was reached, and what had arrived decided".into()),
            Some(StoppedBy::SideEffects) => {
                Some("the request has side effects, so it was sent only once".into())
            }
            _ => None,
        });
        if let out @ 1.. = self.decision.still_out {
            notes.push(format!(
                "{out} of the samples had not come and were cancelled; `usage` lacks their tokens"
            ));
        }
        if self.lacks_the_question {
            notes.push("the question is stored upstream, so no reply was checked or scored".into());
        }
        let abstention = self.decision.abstention.as_ref();
        let unfamiliar = outcome.unfamiliar.iter().filter(|_| abstention.is_none());
        notes.extend(
            unfamiliar
                .map(|why| format!("the plain vote decided, with no confidence, since {why}")),
        );
        let shown = &self.decision.problem.samples[self.decision.shown];
        if shown.reading.form == Form::Prose {
            notes.push(LONG_PROSE.into());
        }
        if shown.reading.form == Form::BrokenCall {
            notes.push("no reply keeps to the schema of the tool that most replies call".into());
        } else if shown.reading.flaw == Some(NoAnswer::BreaksFormat) && shown.answer.is_some() {
            notes.push("no reply keeps to the request's format or tool schema".into());
        }
        if outcome.closest.is_some() {
            notes.push("the answer was merged field by field, and no sample says just that".into());
        }
        let unmatched = self.decision.unmatched_fields.iter();
        notes.extend(unmatched.map(|path| unmatched_field(path)));
        if let Some(why) = abstention {
            notes.push(format!(
                "{why}, so the vote abstains; this is its likeliest reply"
            ));
        } else if outcome.answered == 0 {
            notes
                .push("no answer was found in any reply, so this is the first finished one".into());
        } else if outcome.tied {
            notes.push("the vote was tied, so length or order decided".into());
        }
        notes.extend(self.checks.fault("checks gave no verdict"));
        if let Some(failure) = self.failures.last() {
            notes.push(format!(
                "{} of the requests failed, and the rest decided: {failure}",
                self.failures.len()
            ));
        }
        if let Some(refusal) = self.refusals.last() {
            notes.push(format!(
                "{} of the samples were refused: {refusal}",
                self.refusals.len()
            ));
        }
        notes
    }

    /// The `clr` object of a completion.
    fn summary(&self) -> Value {
        let Decision {
            outcome, problem, ..
        } = &self.decision;
        let mut summary = json!({
            "answer": outcome.answer,
            "votes": outcome.votes,
            "samples": problem.samples.iter().filter(|sample| !sample.has_failed()).count(),
            "calls": self.calls,
            "decided_by": outcome.decided_by,
            "stopped_by": outcome.stopped_by,
            "tied": outcome.tied,
            "changed": outcome.changed,
            "unverified": outcome.unverified,
            "notes": self.notes(),
            "usage": self.counted(&self.usage),
        });
        if !outcome.fields.is_empty() {
            summary["fields"] = json!(outcome.fields);
        }
        for (name, value) in [
            ("agreement", outcome.agreement),
            ("confidence", outcome.confidence),
            ("cost", outcome.cost),
        ] {
            if let Some(value) = value {
                summary[name] = value.into();
            }
        }
        summary
    }

    /// `usage`, with the counts that clients cannot do without.
    fn counted(&self, usage: &Value) -> Value {
        let names = self.api.token_fields();
        let mut counted: Value = names.into_iter().map(|name| (name, 0)).collect();
        add_usage(&mut counted, usage);
        if self.api != Api::Messages && counted["total_tokens"].as_u64().unwrap_or(0) == 0 {
            let [read, written] = names.map(|name| counted[name].as_u64().unwrap_or(0));
            counted["total_tokens"] = read.saturating_add(written).into();
        }
        counted
    }

    /// Takes out the winning completion as its server sent it, with a `clr` object about the vote.
    /// `usage` has the winner's own tokens, from which clients tell how long a conversation is, and
    /// the cost of all calls. `clr.usage` sums everything. A second call gives `None`, as does a job.
    pub fn take_completion(&mut self) -> Option<Completion> {
        let mut winner = self.completion.take()?.opened();
        let completion = &mut winner.body;
        let outcome = &self.decision.outcome;
        if let (Some(_), Some(merged)) = (outcome.closest, &outcome.answer) {
            self.api.replace_answer(completion, merged);
        }
        let mut usage = self.counted(&completion["usage"]);
        for name in ["cost", "cost_details"] {
            if let Some(sum) = self.usage.get(name) {
                usage[name] = sum.clone();
            }
        }
        (completion["usage"], completion["clr"]) = (usage, self.summary());
        Some(winner)
    }
}
