#![doc = include_str!("../README.md")]

mod advice;
mod api;
mod calls;
mod conversation;
mod ending;
mod error;
pub mod json;
pub mod log_probs;
mod logged;
pub mod numbers;
mod outputs;
mod packed;
mod problem;
mod reply;
pub mod request_fields;
mod sample;
mod schema;
mod signals;

pub use advice::{Advice, Setting};
pub use api::Api;
pub use conversation::{Conversation, last_question};
pub use ending::{Ending, finish_reason_of};
pub use error::{Error, ErrorKind, Location};
pub use logged::{Logged, Usage};
pub use outputs::{Outputs, Score, are_outputs_of};
pub use packed::{Brief, Packed};
pub use problem::{Problem, Question};
pub use reply::Reply;
pub use sample::{Extra, Sample, Transcript, opening_of};
pub use signals::{Misshapen, Signal, Signals, is_same_name};
