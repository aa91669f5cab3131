#![doc = include_str!("../README.md")]

#[cfg(feature = "arrow")]
mod arrow;
mod container;
mod delimited;
#[cfg(any(feature = "arrow", feature = "parquet"))]
mod features;
mod fields;
mod files;
mod folders;
mod gold;
mod grouping;
mod inspect;
mod json;
mod layout;
mod nested;
mod options;
mod parallel;
#[cfg(feature = "parquet")]
mod parquet;
mod questions;
mod quotes;
mod read;
mod record;
mod requests;
mod row;
mod writing;

pub use clr_record::{Error, ErrorKind, Location, Problem, Question, Sample};
pub use files::read_json;
pub use folders::files_of;
pub use gold::GoldAnswers;
pub use layout::{Column, Layout};
pub use options::{IdPattern, ReadOptions};
pub use questions::{read_questions, read_table};
pub use read::{Event, ReadAnswer, read_problems};
pub use record::Record;
pub use writing::write_atomically;
pub use writing::{Replacing, check_output, link_target, private_file, replace_file};
