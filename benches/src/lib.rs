//! Workloads and timings that the benchmarks and the gates share.

pub mod by_hand;
pub mod paths;
#[rustfmt::skip]
pub mod plain_vote;
pub mod speed;

mod workload;

pub use workload::{Pool, Shape, Voter, Workload};

/// An interval of a difference in accuracy, as the report writes it.
pub fn points([low, high]: [f64; 2]) -> String {
    format!("{:+.1} to {:+.1}", 100.0 * low, 100.0 * high)
}
