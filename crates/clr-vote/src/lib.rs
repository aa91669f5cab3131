#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod adaptive;
mod audit;
mod batch;
mod decide;
mod directions;
mod equivalence;
mod extractors;
mod flat;
mod groups;
mod labeller;
mod lazy;
mod scratch;
mod tally;
mod trail;
mod verdicts;
mod verifiers;
mod vote;

pub use adaptive::{AdaptiveVote, DEFAULT_STOP_CONFIDENCE};
pub use audit::VoteResult;
pub use batch::Batch;
pub use clr_kernels::Embeddings;
pub use clr_types::*;
pub use decide::{DecidedBy, Winner, brevity_tiebreak};
pub use directions::{DirectionPool, FitOptions, LabelledClaim, ThawedPool};
pub use equivalence::{Equivalence, OwnedEquivalence};
pub use extractors::{FnClaimExtractor, StoredClaims};
pub use flat::{clr_vote_flat, clr_vote_flat_audited, clr_vote_many};
pub use lazy::{LazyScratch, LazyVote, VerifyUntil, clr_vote_lazy};
pub use scratch::ClrScratch;
pub use tally::{RunnerUp, Tally};
pub use trail::Trail;
pub use verifiers::SigmoidProjectionVerifier;
pub use vote::{clr_vote, clr_vote_minimal};
