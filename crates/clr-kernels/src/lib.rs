#![doc = include_str!("../README.md")]
#![no_std]
#![warn(clippy::missing_errors_doc)]

mod backend;
mod block;
mod crowd;
mod dot;
mod element;
mod lanes;
mod logits;
mod project;
mod quads;
mod reliability;
mod scattered;
mod sigmoid;
mod sums;
mod support;

pub use backend::Backend;
pub use clr_types::sum_f64;
pub use crowd::{Columns, Crowd, CrowdLead};
pub use element::Embeddings;
#[doc(hidden)]
pub use lanes::LANES;
pub use project::Projection;
pub use reliability::{by_squaring, mean};
pub use scattered::Gathering;
pub use sigmoid::SIGMOID_MAX_ERROR;
pub use sums::{KeyedSums, Lead, Weighing};
pub use support::{Coordinate, nearness, support_term};

/// The lengths of a kernel's arguments do not fit together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShapeError;

impl core::fmt::Display for ShapeError {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("the lengths of the arguments do not fit together")
    }
}

impl core::error::Error for ShapeError {}
