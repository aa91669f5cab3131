//! What has been bought, and why buying stopped.

use clr_decide::StoppedBy;
use clr_record::Reply;

use crate::{solution::Solution, store::Stage};

/// What a job has done and paid for, earlier runs of it included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bill {
    /// Problems that were decided as asked.
    pub solved: usize,
    /// Problems that got no sample in this run, or that have a [fault](Solution::fault). Those with
    /// any sample are still in the output, and another run tries the failed requests again.
    pub failed: usize,
    /// Problems left for another run.
    pub unfinished: usize,
    /// Stage 1.
    pub sampling: StageBill,
    /// Stage 2, with the calls that draw claims.
    pub verifying: StageBill,
    /// Calls to scorers.
    pub scores: u64,
    /// Calls that came from the journal.
    pub resumed: u64,
    /// Requests that were tried again in this run.
    pub retries: u64,
    /// How many calls the solved problems did without, of K samples and any checks and scores of each.
    pub calls_saved: u64,
    /// Samples without an answer, which cast no vote.
    pub without_answer: u64,
    /// Of those, how many the server or the model refused to write.
    pub refused: u64,
    /// What it said in the latest refusal.
    pub refusal: Option<String>,
    /// Requests that failed in this run. A problem that got no sample counts as one.
    pub lost: u64,
    /// Why the latest of those failed.
    pub loss: Option<String>,
    /// Problems that a deadline or a cap of their own cut short.
    pub cut_short: usize,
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

impl StageBill {
    fn tokens(&self) -> u64 {
        self.prompt_tokens.saturating_add(self.completion_tokens)
    }
}

impl Bill {
    pub(crate) fn add_reply(&mut self, stage: Stage, reply: &Reply) {
        let bill = match stage {
            Stage::Sample => &mut self.sampling,
            Stage::Claims | Stage::Verify => &mut self.verifying,
        };
        bill.calls += 1;
        bill.prompt_tokens = bill
            .prompt_tokens
            .saturating_add(reply.prompt_tokens.unwrap_or(0));
        bill.completion_tokens = bill.completion_tokens.saturating_add(reply.length());
    }

    /// Counts a problem that was decided.
    pub(crate) fn add_solved(&mut self, solution: &Solution) {
        for sample in &solution.decision.problem.samples {
            let has_claims = !sample.claims().is_empty();
            let fell_back = !sample.unchecked.is_empty();
            self.without_answer += u64::from(sample.answer.is_none());
            self.without_claims += u64::from(fell_back && !has_claims);
            self.without_verdicts += u64::from(fell_back && has_claims);
        }
        match solution.fault() {
            Some(_) => self.failed += 1,
            None => self.solved += 1,
        }
        self.calls_saved += solution.most_calls.saturating_sub(solution.calls);
        self.refused += solution.refusals.len() as u64;
        self.refusal = solution.refusals.last().cloned().or(self.refusal.take());
        self.lost += solution.failures.len() as u64;
        self.loss = solution
            .failures
            .last()
            .map(ToString::to_string)
            .or(self.loss.take());
        let stopped_by = solution.decision.outcome.stopped_by;
        self.cut_short += usize::from(matches!(
            stopped_by,
            Some(StoppedBy::Deadline | StoppedBy::Cap)
        ));
    }

    pub(crate) fn tokens(&self) -> u64 {
        self.sampling
            .tokens()
            .saturating_add(self.verifying.tokens())
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Cap => "the cap was reached",
            Self::Interrupted => "it was interrupted",
            Self::Fatal(message) => message,
        })
    }
}
