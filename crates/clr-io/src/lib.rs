#![doc = include_str!("../README.md")]

#[cfg(feature = "compressed")]
mod archive;
#[cfg(feature = "arrow")]
mod arrow;
mod batch;
mod blocks;
mod cell;
#[cfg(feature = "arrow")]
mod columns;
mod container;
mod counting;
mod delimited;
mod dialect;
mod fields;
mod files;
mod folders;
mod gold;
mod grouping;
mod inner;
mod inspect;
mod json;
mod layout;
mod options;
mod parallel;
#[cfg(feature = "parquet")]
mod parquet;
mod parts;
mod path;
mod plan;
mod questions;
mod quotes;
mod read;
mod recognise;
mod record;
mod replies;
mod requests;
mod row;
mod samples;
mod shelf;
mod source;
mod tools;
mod unknown;
mod unread;
mod writing;

pub use clr_record::{Error, ErrorKind, Location, Problem, Question, Sample};
pub use files::read_json;
pub use folders::files_of;
pub use gold::GoldAnswers;
pub use layout::{Column, Layout};
pub use options::{IdPattern, ReadOptions};
pub use questions::{read_questions, read_table};
pub use read::{Event, read_problems, read_sources};
pub use record::Record;
pub use samples::ReadAnswer;
pub use source::Source;
pub use writing::write_atomically;
pub use writing::{Replacing, check_output, link_target, private_file, replace_file};
