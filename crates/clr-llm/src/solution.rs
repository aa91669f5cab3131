//! A solved conversation, and its winning completion as a client gets it.

use clr_decide::{Decision, StoppedBy};
use serde_json::{Map, Value, json};

use crate::failure::Failure;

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
    pub(crate) completion: Value,
    pub(crate) usage: Value,
}

/// Adds every number in `more` to its like in `sums`, at any depth.
pub(crate) fn add_usage(sums: &mut Value, more: &Value) {
    match (&mut *sums, more) {
        (Value::Object(sums), Value::Object(more)) => {
            for (name, value) in more {
                add_usage(sums.entry(name).or_insert(Value::Null), value);
            }
        }
        (Value::Number(sum), Value::Number(value)) => {
            *sums = match sum.as_u64().zip(value.as_u64()) {
                Some((sum, value)) => sum.saturating_add(value).into(),
                None => (sum.as_f64().unwrap_or(0.0) + value.as_f64().unwrap_or(0.0)).into(),
            };
        }
        (Value::Null, _) => *sums = more.clone(),
        _ => {}
    }
}

impl Solution {
    /// In sentences, whatever made this less than a clear vote.
    pub fn notes(&self) -> Vec<String> {
        let outcome = &self.decision.outcome;
        let mut notes: Vec<String> = Vec::new();
        notes.extend(match outcome.stopped_by {
            Some(StoppedBy::Incomparable) => Some(
                "the replies cannot be compared, so there was no vote and this is the first".into(),
            ),
            Some(StoppedBy::Temperature) => {
                Some("at temperature 0 the samples cannot differ, so only one was drawn".into())
            }
            Some(StoppedBy::Deadline) => {
                Some("the deadline came, and what had arrived decided".into())
            }
            Some(StoppedBy::Cap) => Some("a cap was reached, and what had arrived decided".into()),
            _ => None,
        });
        if outcome.answered == 0 && outcome.stopped_by != Some(StoppedBy::Incomparable) {
            notes.push("no answer was found in any reply, so this is the first".into());
        } else if outcome.answer.is_none() && outcome.confidence.is_some() {
            notes.push(
                "the confidence is too low, so the vote abstains; this is its likeliest reply"
                    .into(),
            );
        } else if outcome.tied {
            notes.push("the vote was tied, so length or order decided".into());
        }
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
            "samples": problem.samples.iter().filter(|sample| !sample.failed).count(),
            "calls": self.calls,
            "decided_by": outcome.decided_by,
            "stopped_by": outcome.stopped_by,
            "tied": outcome.tied,
            "notes": self.notes(),
        });
        for (name, value) in [("confidence", outcome.confidence), ("cost", outcome.cost)] {
            if let Some(value) = value {
                summary[name] = value.into();
            }
        }
        summary
    }

    /// Takes out the winning completion as its server sent it, with `usage` summed over every call
    /// and a `clr` object about the vote.
    pub fn take_completion(&mut self) -> Value {
        let mut completion = match self.completion.take() {
            Value::Object(fields) => fields,
            _ => Map::new(),
        };
        let mut usage = json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0});
        add_usage(&mut usage, &self.usage);
        if usage["total_tokens"] == 0 {
            let parts = ["prompt_tokens", "completion_tokens"]
                .map(|name| usage[name].as_u64().unwrap_or(0));
            usage["total_tokens"] = parts[0].saturating_add(parts[1]).into();
        }
        completion.insert("usage".into(), usage);
        completion.insert("clr".into(), self.summary());
        completion.into()
    }
}
