#![doc = include_str!("../README.md")]

mod bill;
mod budget;
mod engine;
mod error;
mod failure;
mod identity;
mod job;
mod journal;
mod output;
mod parse;
mod prompts;
mod settings;
mod store;
mod transport;

pub use bill::{Bill, StageBill, Stop};
pub use budget::Budget;
pub use clr_record::Question;
pub use engine::{Engine, Unsolved};
pub use error::Error;
pub use failure::{Failure, FailureKind};
pub use job::{Event, Job, Solved};
pub use settings::{Endpoint, Limits, Settings};
