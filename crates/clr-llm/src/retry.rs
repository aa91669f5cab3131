//! Whether a failed request is tried again, and when.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::failure::{Failure, FailureKind};

/// The wait before the first retry. Each later one is twice as long, with jitter.
const FIRST_WAIT: Duration = Duration::from_millis(500);

/// A longer Retry-After fails the request instead of hanging it.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(600);
const LONGEST_WAIT_OF_A_CALLER: Duration = Duration::from_secs(10);

/// The retries that one request has left.
pub(crate) struct Retries {
    waits: ExponentialBackoff,
    longest_wait: Duration,
    /// Whether a server may get the request twice.
    is_repeatable: bool,
}

impl Retries {
    pub(crate) fn new(most: usize, caller_waits: bool, is_repeatable: bool) -> Self {
        let waits = ExponentialBuilder::new().with_min_delay(FIRST_WAIT);
        Self {
            waits: waits.with_jitter().with_max_times(most).build(),
            longest_wait: match caller_waits {
                true => LONGEST_WAIT_OF_A_CALLER,
                false => LONGEST_WAIT,
            },
            is_repeatable,
        }
    }

    /// How long to wait before the next try; `None` if there is to be none.
    pub(crate) fn wait_after(&mut self, failure: &Failure) -> Option<Duration> {
        let may_help = match failure.kind() {
            FailureKind::Unreachable => true,
            // After a rate limit nothing was done, so even a side effect is still to come.
            FailureKind::Passing => self.is_repeatable || failure.is_a_rate_limit(),
            _ => false,
        };
        let asked = failure.retry_after().unwrap_or_default();
        let usual = self.waits.next()?;
        (may_help && asked <= self.longest_wait).then_some(usual.max(asked))
    }
}
