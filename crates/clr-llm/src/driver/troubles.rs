//! Keeps count of what has gone wrong in one conversation.

use clr_decide::{Item, Purchase};

use crate::{
    calls::Setback,
    failure::{Failure, FailureKind},
    solution::Tries,
};

/// What has gone wrong so far.
#[derive(Default)]
pub(super) struct Troubles {
    /// After this, nothing more is ordered, and what is on its way still reaches the store.
    pub(super) halt: Option<Setback>,
    pub(super) failures: Vec<Failure>,
    /// The samples of a question that the server will never take, with its reasons.
    pub(super) rejections: Vec<(usize, Failure)>,
    pub(super) refusals: Vec<String>,
    pub(super) replies: usize,
    /// Whether a check was left out, because it would not have seen the question.
    pub(super) lacks_the_question: bool,
    pub(super) samples: Tries,
    pub(super) checks: Tries,
    pub(super) scores: Tries,
}

impl Troubles {
    pub(super) fn count_failure(&mut self, purchase: &Purchase, failure: Failure) {
        let Item::Sample(_) = purchase.item() else {
            self.scores.add(false);
            return self.failures.push(failure);
        };
        self.samples.add(false);
        // More replies would be paid for and find no room either.
        if failure.kind() == FailureKind::OutOfMemory {
            self.halt.get_or_insert(Setback::Capped);
        }
        if failure.kind() == FailureKind::Unfit {
            self.rejections.push((purchase.sample(), failure));
        } else {
            self.failures.push(failure);
        }
    }

    /// A sample without claims has nothing to check, and so no check of it can fail.
    pub(super) fn count_check(&mut self, verdicts: &[Option<f32>], claims: &[String]) {
        if !claims.is_empty() {
            self.checks.add(verdicts.iter().any(Option::is_some));
        }
    }
}
