//! Workloads and timings that the benchmarks and the gates share.

#[rustfmt::skip]
pub mod plain_vote;
pub mod speed;

mod workload;

pub use workload::{Pool, Shape, Voter, Workload};
