#![doc = include_str!("../README.md")]
#![no_std]

mod backend;
mod lanes;
mod project;
mod reliability;
mod sigmoid;
mod sums;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use backend::Backend;
pub use project::Projection;
pub use reliability::{first_outside_unit, mean};
pub use sigmoid::SIGMOID_MAX_ERROR;
pub use sums::{KeyedSums, sum_f64};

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
