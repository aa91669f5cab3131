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
mod signals;

pub use advice::{Advice, Setting};
pub use api::Api;
pub use conversation::{Conversation, last_question};
pub use error::{Error, ErrorKind, Location};
pub use problem::{Problem, Question};
pub use reply::{Ending, Reply};
pub use sample::{Sample, Transcript};
pub use signals::{Misshapen, Signal, Signals, is_same_name};
