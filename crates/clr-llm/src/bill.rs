use crate::journal::{Reply, Stage};

/// What a job has done and paid for, earlier runs of it included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bill {
    /// Problems in the output.
    pub solved: usize,
    /// Problems that failed in this run. Another run tries them again.
    pub failed: usize,
    /// Problems left for another run.
    pub unfinished: usize,
    /// Stage 1.
    pub sampling: StageBill,
    /// Stage 2.
    pub verifying: StageBill,
    /// Calls that came from the journal.
    pub resumed: u64,
    /// Requests that were tried again in this run.
    pub retries: u64,
    /// How many of 2K calls the solved problems did without.
    pub calls_saved: u64,
    /// Samples without an answer, which cast no vote.
    pub without_answer: u64,
    /// Samples with an answer and no usable claim.
    pub without_claims: u64,
    /// Verifications that lacked a usable verdict on some claim.
    pub without_verdicts: u64,
    /// Why the run ended early, if it did.
    pub stopped: Option<Stop>,
}

/// The replies of one stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageBill {
    /// How many there were.
    pub calls: u64,
    /// As the server reported.
    pub prompt_tokens: u64,
    /// As the server reported, or else in words.
    pub completion_tokens: u64,
}

/// Why a run stopped buying.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It reached its cap on calls or tokens.
    Cap,
    /// The caller interrupted it.
    Interrupted,
    /// Nothing could work any more. This holds the server's own message, where it gave one.
    Fatal(String),
}

impl Bill {
    pub(crate) fn add(&mut self, stage: Stage, reply: &Reply) {
        let own = if stage == Stage::Sample {
            &mut self.sampling
        } else {
            &mut self.verifying
        };
        own.calls += 1;
        own.prompt_tokens = own
            .prompt_tokens
            .saturating_add(reply.prompt_tokens.unwrap_or(0));
        own.completion_tokens = own.completion_tokens.saturating_add(reply.length());
    }

    pub(crate) fn tokens(&self) -> u64 {
        [self.sampling, self.verifying]
            .iter()
            .flat_map(|own| [own.prompt_tokens, own.completion_tokens])
            .fold(0, u64::saturating_add)
    }
}
