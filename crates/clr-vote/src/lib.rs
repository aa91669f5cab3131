#![doc = include_str!("../README.md")]
#![no_std]
#![warn(clippy::missing_errors_doc)]

extern crate alloc;

mod adaptive;
mod audit;
mod batch;
mod claims;
mod clusters;
mod crowd;
mod decide;
mod directions;
mod early_stop;
mod elect;
mod equivalence;
mod evidence;
mod extractors;
mod flat;
mod groups;
mod labeller;
mod lazy;
mod likeness;
mod loan;
mod many;
mod pool;
mod reserve;
mod scratch;
mod similarity;
mod support;
mod support_sums;
mod tally;
mod unverified;
mod verdicts;
mod verifiers;
mod vote;
mod weights;

pub use adaptive::AdaptiveVote;
pub use audit::{Change, Diff, Moved, Support, Trail, VoteResult};
pub use batch::Batch;
pub use clr_kernels::{Backend, Embeddings};
pub use clr_types::{
    ABSENT, Claim, ClaimCount, ClaimExtractor, ClaimRef, ClaimSink, ClaimVerifier, ClrConfig,
    Cluster, DirectionVectorSource, DirectionsId, Error, ErrorKind, IntoVerdict, ReliabilityScore,
    Result, Trajectory, Verdict, VerdictMode, verifier_fn, verify_trajectory,
};
pub use decide::{DecidedBy, Winner, brevity_tiebreak};
pub use directions::{DirectionPool, FitOptions, LabelledClaim, ThawedPool};
pub use early_stop::{DEFAULT_STOP_CONFIDENCE, EarlyStop, Lead, samples_to_a_safe_lead};
pub use elect::LikenessRule;
pub use equivalence::{Equivalence, OwnedEquivalence, Sameness};
pub use extractors::{FnClaimExtractor, StoredClaims};
pub use flat::{clr_vote_flat, clr_vote_flat_audited};
pub use lazy::{LazyScratch, LazyVote, VerifyUntil, clr_vote_lazy};
pub use likeness::Likeness;
pub use many::{PoolSizes, clr_vote_many};
pub use scratch::ClrScratch;
pub use similarity::{Nearness, Point, Similarity};
pub use tally::{RunnerUp, Tally};
pub use verifiers::SigmoidProjectionVerifier;
pub use vote::{clr_vote, clr_vote_minimal};
