#![doc = include_str!("../README.md")]
#![no_std]
#![warn(clippy::missing_errors_doc)]

extern crate alloc;

mod cluster;
mod config;
mod directions;
mod error;
mod required;
mod sink;
mod sum;
mod traits;
mod trajectory;

pub use cluster::Cluster;
pub use config::{ClaimCount, ClrConfig, VerdictMode};
pub use directions::{DirectionVectorSource, DirectionsId};
pub use error::{Error, ErrorKind, Result};
pub use sink::ClaimSink;
pub use sum::sum_f64;
pub use traits::{ClaimExtractor, ClaimVerifier, IntoVerdict, verifier_fn, verify_trajectory};
pub use trajectory::{Claim, ClaimRef, Trajectory};

/// What `clr-vote` shares with this crate. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        directions::PackedDirections,
        sink::{mark_absent, room},
        traits::{Lent, check_places},
    };
}

/// How far a claim holds, from 0 (refuted) to 1 (sound).
pub type Verdict = f32;

/// Stands in a list of verdicts for a claim that is absent, or could not be checked.
///
/// It keeps later claims in their places, and takes no part in the mean. A trajectory that has
/// only these is not verified, and borrows a reliability.
pub const ABSENT: Verdict = f32::MIN;

/// `(mean verdict)^exponent`, or a sum of those. It is wider than a [`Verdict`] because 0.5^150 is zero in
/// `f32`.
pub type ReliabilityScore = f64;
