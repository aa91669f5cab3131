#![doc = include_str!("../README.md")]

mod bill;
mod budget;
mod buyer;
mod calls;
mod engine;
mod error;
mod failure;
mod identity;
mod job;
mod journal;
mod output;
mod parse;
mod prompts;
mod request;
mod settings;
mod solution;
mod sources;
mod store;
mod transport;
mod verdicts;

pub use bill::{Bill, StageBill, Stop};
pub use budget::Budget;
pub use clr_record::{Conversation, Question};
pub use engine::{Engine, Unsolved};
pub use error::Error;
pub use failure::{Failure, FailureKind};
pub use job::{Event, Job, Solved};
pub use settings::{Claims, Endpoint, Limits, Settings};
pub use solution::Solution;
pub use sources::{Generator, Price, Scorer, ToScore};
