//! What one conversation has used, and the replies that it holds.

use std::{collections::HashMap, time::Duration};

use serde_json::Value;
use tokio::time::Instant;

use crate::{completion::Received, failure::Failure, limits::Limits, losers::StoredUpstream};

#[derive(Default)]
pub(crate) struct Account {
    pub(crate) calls: u64,
    pub(crate) tokens: u64,
    /// Summed over all replies, where a caller waits.
    pub(crate) usage: Value,
    /// By sample, where a caller waits.
    pub(crate) completions: HashMap<usize, (Received, Option<StoredUpstream>)>,
    /// How often a call was tried again after a rate limit.
    pub(crate) rate_limit_retries: usize,
    /// When each sample that is on its way was first sent.
    pub(crate) sent: HashMap<usize, Instant>,
    /// The longest that a sample has taken.
    pub(crate) slowest: Option<Duration>,
    /// Whether a refusal of it has been counted among those of its run.
    pub(crate) was_refused: bool,
    /// In a shadow, whether the client's reply is among the samples.
    pub(crate) has_used_the_served: bool,
    /// It stopped the budget.
    pub(crate) fatal: Option<Failure>,
}

impl Account {
    pub(crate) fn is_at_a_cap(&self, limits: &Limits) -> bool {
        let has_reached = |used: u64, most: Option<u64>| most.is_some_and(|most| used >= most);
        has_reached(self.calls, limits.max_question_calls)
            || has_reached(self.tokens, limits.max_question_tokens)
    }

    /// Takes out the completion of this sample, which stays stored upstream if it is.
    pub(crate) fn take_winner(&mut self, sample: usize) -> Option<Received> {
        let (completion, mut stored) = self.completions.remove(&sample)?;
        if let Some(winner) = &mut stored {
            let others = self.completions.values_mut();
            winner.spare_with(others.filter_map(|(_, stored)| stored.as_mut()));
        }
        Some(completion)
    }
}

/// Adds every number in `more` to its like in `sums`, at any depth. Lists, such as Anthropic's
/// `iterations`, are joined.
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
        (Value::Array(items), Value::Array(more)) => items.extend_from_slice(more),
        (Value::Null, _) => *sums = more.clone(),
        _ => {}
    }
}
