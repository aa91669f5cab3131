#![doc = include_str!("../README.md")]

mod advice;
mod conversation;
mod error;
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod log_probs;
#[doc(hidden)]
pub mod numbers;
mod problem;
mod reply;
mod sample;
mod schema;
mod search;
mod signals;

pub use advice::{Advice, Setting};
pub use conversation::Conversation;
pub use error::{Error, ErrorKind, Location};
pub use problem::{Problem, Question};
pub use reply::{Ending, Reply};
pub use sample::{Sample, Transcript, Verdict};
pub use schema::Schema;
pub use search::{FindAnswer, Finding, Search};
#[doc(hidden)]
pub use signals::{Misshapen, is_same_name};
pub use signals::{Signal, Signals};
