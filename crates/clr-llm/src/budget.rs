//! What some work may spend, what it has spent, and the means to stop it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clr_record::Usage;
use tokio_util::sync::CancellationToken;

use crate::{
    bill::{Bill, Stop},
    habits::Habits,
    limits::Limits,
    memory::Allowance,
};

/// The caps and the bill of one conversation, or of several that should stop together.
///
/// A cap, or a failure after which no request can work, stops this budget and no other.
#[derive(Debug)]
pub struct Budget {
    max_calls: Option<u64>,
    /// Counted as the bill does, so with those of earlier runs.
    max_tokens: Option<u64>,
    ledger: Mutex<Ledger>,
    pub(crate) allowance: Option<Arc<Allowance>>,
    /// No new request starts after this.
    pub(crate) stopped: CancellationToken,
    /// Requests in flight are dropped after this.
    pub(crate) abandoned: CancellationToken,
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub(crate) bill: Bill,
    /// The latest reason for a retry that nobody has been told of.
    pub(crate) retry_reason: Option<String>,
    pub(crate) habits: Habits,
    sent: u64,
    cost: Option<f64>,
}

impl Budget {
    /// A budget with the caps of `limits`.
    pub fn new(limits: &Limits) -> Self {
        Self::resuming(limits, Bill::default())
    }

    /// What is on the `bill` already does not count against the caps.
    pub(crate) fn resuming(limits: &Limits, bill: Bill) -> Self {
        Self {
            max_calls: limits.max_calls,
            max_tokens: limits
                .max_total_tokens
                .map(|most| most.saturating_add(bill.tokens())),
            ledger: Mutex::new(Ledger {
                bill,
                ..Ledger::default()
            }),
            allowance: None,
            stopped: CancellationToken::new(),
            abandoned: CancellationToken::new(),
        }
    }

    /// The same, with every reply counted against `allowance`. One that finds no room fails.
    #[must_use]
    pub fn within(self, allowance: Arc<Allowance>) -> Self {
        Self {
            allowance: Some(allowance),
            ..self
        }
    }

    /// The requests that have been sent, and the tokens and the cost of those that were answered.
    pub fn usage(&self) -> Usage {
        let ledger = self.ledger();
        let [sampling, verifying] = [ledger.bill.sampling, ledger.bill.verifying];
        let mut usage = Usage::default();
        usage.calls = ledger.sent;
        usage.prompt_tokens = (sampling.prompt_tokens).saturating_add(verifying.prompt_tokens);
        usage.completion_tokens =
            (sampling.completion_tokens).saturating_add(verifying.completion_tokens);
        usage.cost = ledger.cost;
        usage
    }

    /// Adds a `cost`, if it is known.
    pub fn add_cost(&self, cost: Option<f64>) {
        if let Some(cost) = cost {
            *self.ledger().cost.get_or_insert(0.0) += cost;
        }
    }

    /// What has been bought so far.
    pub fn bill(&self) -> Bill {
        self.ledger().bill.clone()
    }

    /// Starts no more requests, and drops those in flight.
    pub fn cancel(&self) {
        self.stop(Stop::Interrupted);
        self.abandoned.cancel();
    }

    /// No code panics while it holds the lock, and the counts would be whole if it did.
    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts no more requests, and gives the reason that stands.
    pub(crate) fn stop(&self, why: Stop) -> Stop {
        let stopped = &mut self.ledger().bill.stopped;
        // A fault that comes to light after the cap matters more than the cap.
        stopped.take_if(|earlier| *earlier == Stop::Cap);
        let standing = stopped.get_or_insert(why).clone();
        self.stopped.cancel();
        standing
    }

    /// Takes back the count of a request that never left this machine.
    pub(crate) fn refund(&self) {
        self.ledger().sent -= 1;
    }

    /// Counts a request that is about to be sent, unless it may not be.
    pub(crate) fn admit(&self) -> Result<(), Stop> {
        let mut ledger = self.ledger();
        if let Some(why) = &ledger.bill.stopped {
            return Err(why.clone());
        }
        let has_calls = self.max_calls.is_none_or(|most| ledger.sent < most);
        let has_tokens = self
            .max_tokens
            .is_none_or(|most| ledger.bill.tokens() < most);
        if has_calls && has_tokens {
            ledger.sent += 1;
            return Ok(());
        }
        drop(ledger);
        Err(self.stop(Stop::Cap))
    }
}
