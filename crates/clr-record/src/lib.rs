#![doc = include_str!("../README.md")]

mod advice;
mod api;
mod conversation;
mod error;
pub mod json;
pub mod log_probs;
pub mod numbers;
mod problem;
mod reply;
mod sample;
mod schema;
mod search;
mod signals;

pub use advice::{Advice, Setting};
pub use api::Api;
pub use conversation::Conversation;
pub use error::{Error, ErrorKind, Location};
pub use problem::{Problem, Question};
pub use reply::{Ending, Reply, join_parts};
pub use sample::{Form, Sample, Transcript};
pub use schema::Schema;
pub use search::{FindAnswer, Finding, Search};
pub use signals::{Misshapen, Signal, Signals, is_same_name};
