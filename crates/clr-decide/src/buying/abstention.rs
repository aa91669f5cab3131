//! Whether a run's answer is withheld, because its caller has set a limit.

use std::fmt;

use clr_answers::Body;

use crate::{outcome::Outcome, prepare::Prepared};

/// Why an answer was withheld under a limit. It displays as a clause.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Abstention {
    /// No sample has an answer.
    NoAnswer,
    /// The confidence is below the caller's limit, or the model's own.
    LowConfidence,
    /// Only this share of the samples agrees with the winner.
    LowShare(f64),
    /// The problem is unlike the training data, for this reason.
    Unfamiliar(String),
}

impl fmt::Display for Abstention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAnswer => f.write_str("no answer was found in any reply"),
            Self::LowConfidence => f.write_str("the confidence is too low"),
            Self::LowShare(share) => write!(f, "only {:.0}% of the samples agree", 100.0 * share),
            Self::Unfamiliar(why) => f.write_str(why),
        }
    }
}

/// The share of the samples that agree with the winner, on its weakest field. Those that are `still_out` count
/// against it, and so does one more if all others failed.
fn weakest_share(prepared: &Prepared, outcome: &Outcome, still_out: usize) -> Option<f64> {
    let ballots = prepared.pool.samples();
    let winner = ballots[outcome.index.or(outcome.closest)?].parts.as_deref();
    let came = ballots.iter().filter(|ballot| !ballot.failed).count();
    let weakest = outcome.fields.values().copied().reduce(f64::min);
    let agreeing = match (weakest, winner) {
        (Some(share), _) => (share * came as f64).round() as usize,
        // Where the arguments are only free text, it is the choice of tools that can be agreed on.
        (None, Some(own)) if own.body == Body::Calls => {
            let parts = ballots.iter().filter_map(|ballot| ballot.parts.as_deref());
            parts.filter(|other| own.does_the_same_as(other)).count()
        }
        (None, _) => outcome.votes,
    };
    let samples = (came + still_out).max(ballots.len().min(2));
    Some(agreeing as f64 / samples as f64)
}

impl Abstention {
    /// Why a run that has a limit does not give `outcome`, if it does not.
    pub(super) fn of(
        prepared: &Prepared,
        outcome: &Outcome,
        still_out: usize,
        min_share: f64,
    ) -> Option<Self> {
        if let Some(why) = &outcome.unfamiliar {
            return Some(Self::Unfamiliar(why.clone()));
        }
        match weakest_share(prepared, outcome, still_out) {
            Some(share) => (share < min_share).then_some(Self::LowShare(share)),
            None if outcome.answered == 0 => Some(Self::NoAnswer),
            None => Some(Self::LowConfidence),
        }
    }
}
