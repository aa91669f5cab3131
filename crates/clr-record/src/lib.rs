#![doc = include_str!("../README.md")]

mod advice;
mod conversation;
mod error;
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod numbers;
mod problem;
mod reply;
mod sample;
mod schema;
mod search;

pub use advice::{Advice, Setting};
pub use conversation::{Conversation, Message};
pub use error::{Error, ErrorKind, Location};
pub use problem::{Problem, Question};
pub use reply::{Ending, Reply};
pub use sample::{Sample, Transcript, Verdict};
pub use schema::Schema;
pub use search::{FindAnswer, Finding, Search};
