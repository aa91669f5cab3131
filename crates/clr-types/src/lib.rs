#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod cluster;
mod config;
mod directions;
mod error;
mod sink;
mod traits;
mod trajectory;

pub use cluster::Cluster;
pub use config::{ClaimCount, ClrConfig, VerdictMode};
pub use directions::{DirectionVectorSource, DirectionsId, PackedDirections};
pub use error::{Error, ErrorKind, Result};
pub use sink::ClaimSink;
pub use traits::{
    ClaimExtractor, ClaimVerifier, IntoVerdict, Lent, verifier_fn, verify_trajectory,
};
pub use trajectory::{Claim, ClaimRef, Trajectory};

/// How far a claim holds, from 0 (refuted) to 1 (sound).
pub type Verdict = f32;

/// `(mean verdict)^m`, or a sum of those. It is wider than a [`Verdict`] because 0.5^150 is zero in
/// `f32`.
pub type ReliabilityScore = f64;
