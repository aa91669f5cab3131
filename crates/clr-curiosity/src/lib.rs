#![doc = include_str!("../README.md")]
#![no_std]
#![warn(clippy::missing_errors_doc)]

extern crate alloc;

mod budget;
mod long2short;
mod memory;
mod weights;

pub use budget::{Budget, allocate_budget, allocate_budget_into};
pub use clr_types::{ClrConfig, Error, ErrorKind, Result};
pub use long2short::long2short_shifts;
pub use memory::{learning_potential, learning_potential_of, should_write_memory};
pub use weights::{SuccessRates, mgpo_kl_weight, mgpo_sampling_weight};

fn require(holds: bool, rule: impl core::fmt::Display) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Input, rule))
    }
}

fn is_non_negative(value: f32) -> bool {
    (0.0..f32::INFINITY).contains(&value)
}
