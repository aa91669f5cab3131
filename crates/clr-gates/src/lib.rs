#![doc = include_str!("../README.md")]

mod accuracy;
#[cfg(feature = "dhat")]
mod allocations;
mod baseline;
mod calibration;
mod isolation;
mod latency;
mod limits;
mod markdown;
mod programs;
mod report;
mod scorecard;
mod slope;
mod statistics;
mod subject;
mod timing;

pub use accuracy::Comparison;
#[cfg(feature = "dhat")]
pub use allocations::count_allocations;
pub use baseline::{Baseline, Votes};
#[cfg(feature = "dhat")]
pub use dhat::Alloc;
pub use isolation::Isolation;
pub use limits::Limits;
pub use report::{Check, Finding, Gate, Report};
pub use statistics::{Calibration, CalibrationBin, grouped_interval, paired_interval};
pub use subject::{GradedClaim, GradedPool, Subject};
pub use timing::{Contender, Times, race};
