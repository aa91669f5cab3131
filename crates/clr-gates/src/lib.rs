#![doc = include_str!("../README.md")]

mod accuracy;
#[cfg(feature = "dhat")]
mod allocations;
mod calibration;
mod latency;
mod limits;
mod report;
mod slope;
mod statistics;
mod subject;

pub use accuracy::Comparison;
#[cfg(feature = "dhat")]
pub use allocations::count_allocations;
#[cfg(feature = "dhat")]
pub use dhat::Alloc;
pub use limits::Limits;
pub use report::{Check, Finding, Gate, Report};
pub use statistics::{Calibration, CalibrationBin, paired_interval};
pub use subject::{GradedClaim, GradedPool, Subject};
