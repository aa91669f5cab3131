#![doc = include_str!("../README.md")]

mod delimited;
mod error;
mod files;
mod json;
mod layout;
mod nested;
mod numbers;
mod parallel;
#[cfg(feature = "parquet")]
mod parquet;
mod problem;
mod problems_file;
mod read;
mod record;
mod rows;
mod sample_rows;

pub use error::{Error, Location};
pub use files::{read_json, write_atomically};
pub use layout::{Column, Layout, ReadOptions};
pub use problem::{Problem, Question, Sample};
pub use problems_file::parse_problem;
pub use read::{Event, read_problems, read_questions, read_table};
pub use record::Record;

/// Finds the answer in a sample's text. The flag says that the sample was cut off.
pub type FindAnswer<'a> = &'a (dyn Fn(&str, bool) -> Option<String> + Sync);

/// A cause that does not yet have a location.
type Fault = String;
