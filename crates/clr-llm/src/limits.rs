//! How hard and how long a run tries.

use std::time::Duration;

/// Bounds on one run of a job. They may change when it resumes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Requests in flight, across problems (8). From 1 to 10,000.
    pub concurrency: usize,
    /// The most requests to send, retries included.
    pub max_calls: Option<u64>,
    /// Send no more once replies have reported this many tokens, prompts included.
    pub max_total_tokens: Option<u64>,
    /// How often a request is tried again (6).
    pub retries: usize,
    /// How long one request may take (30 minutes), or a relayed reply be silent.
    pub timeout: Duration,
    /// After this long, a question is decided on what has arrived. For a caller who waits it is the
    /// `timeout` unless it is set, so that retries cannot multiply the wait for a server that hangs.
    pub deadline: Option<Duration>,
    /// After so many requests for one question, it is decided on what has arrived.
    pub max_question_calls: Option<u64>,
    /// After so many tokens for one question, prompts included, it is decided on what has arrived.
    pub max_question_tokens: Option<u64>,
    /// At a job's own caps, decide the open questions on what has arrived, rather than leave them.
    pub votes_at_cap: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: 8,
            max_calls: None,
            max_total_tokens: None,
            retries: 6,
            timeout: Duration::from_secs(1800),
            deadline: None,
            max_question_calls: None,
            max_question_tokens: None,
            votes_at_cap: false,
        }
    }
}

impl Limits {
    /// Where a caller waits. OpenAI's and Anthropic's clients give up after as long.
    pub(crate) fn for_serving() -> Self {
        Self {
            concurrency: 4096,
            retries: 2,
            timeout: Duration::from_secs(600),
            ..Self::default()
        }
    }

    /// Sets the `timeout` that a user gave. Without one, a request may take until the deadline.
    pub fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.timeout = timeout.unwrap_or(self.timeout.max(self.deadline.unwrap_or_default()));
    }
}

#[test]
fn a_request_may_take_until_the_deadline_unless_a_timeout_is_given() {
    for (timeout, deadline, expected) in [
        (None, None, 600),
        (None, Some(5), 600),
        (None, Some(900), 900),
        (Some(30), Some(900), 30),
    ] {
        let mut limits = Limits::for_serving();
        let [timeout, deadline] = [timeout, deadline].map(|own| own.map(Duration::from_secs));
        limits.deadline = deadline;
        limits.set_timeout(timeout);
        assert_eq!(limits.timeout.as_secs(), expected);
    }
}
