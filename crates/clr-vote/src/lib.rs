#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod adaptive;
mod audit;
mod batch;
mod decide;
mod directions;
#[cfg(feature = "serde")]
mod directions_file;
mod equivalence;
mod extractors;
mod groups;
mod lazy;
mod scratch;
mod verdicts;
mod verifiers;
mod vote;

pub use adaptive::{AdaptiveVote, DEFAULT_STOP_CONFIDENCE};
pub use audit::VoteResult;
pub use batch::{Batch, Tally, clr_vote_flat, clr_vote_flat_audited};
pub use clr_types::*;
pub use decide::{DecidedBy, Winner, brevity_tiebreak};
pub use directions::{DirectionPool, ThawedPool};
pub use equivalence::Equivalence;
pub use extractors::{FnClaimExtractor, StoredClaims};
pub use lazy::{LazyVote, clr_vote_lazy};
pub use scratch::ClrScratch;
pub use verifiers::SigmoidProjectionVerifier;
pub use vote::{clr_vote, clr_vote_minimal};
