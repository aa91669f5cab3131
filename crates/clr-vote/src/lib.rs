#![doc = include_str!("../README.md")]
#![no_std]
#![warn(clippy::missing_errors_doc)]

extern crate alloc;

mod adaptive;
mod audit;
mod batch;
mod claims;
mod decide;
mod diff;
mod directions;
mod early_stop;
mod equivalence;
mod evidence;
mod extractors;
mod flat;
mod groups;
mod labeller;
mod lazy;
mod many;
mod scratch;
mod similar;
mod tally;
mod trail;
mod unverified;
mod verdicts;
mod verifiers;
mod vote;

pub use adaptive::AdaptiveVote;
pub use audit::VoteResult;
pub use batch::Batch;
pub use clr_kernels::Embeddings;
pub use clr_types::*;
pub use decide::{DecidedBy, Winner, brevity_tiebreak};
pub use diff::{Change, Diff, Moved};
pub use directions::{DirectionPool, FitOptions, LabelledClaim, ThawedPool};
pub use early_stop::{DEFAULT_STOP_CONFIDENCE, EarlyStop, Lead, samples_to_a_safe_lead};
pub use equivalence::{Equivalence, OwnedEquivalence};
pub use extractors::{FnClaimExtractor, StoredClaims};
pub use flat::{clr_vote_flat, clr_vote_flat_audited};
pub use lazy::{LazyScratch, LazyVote, VerifyUntil, clr_vote_lazy};
pub use many::{PoolSizes, clr_vote_many};
pub use scratch::ClrScratch;
pub use similar::{
    Point, Similarity, Support, SupportTally, clr_vote_similar, clr_vote_similar_flat,
    clr_vote_similar_flat_audited, clr_vote_similar_minimal,
};
pub use tally::{RunnerUp, Tally};
pub use trail::Trail;
pub use verifiers::SigmoidProjectionVerifier;
pub use vote::{clr_vote, clr_vote_minimal};
