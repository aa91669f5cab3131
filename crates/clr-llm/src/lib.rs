#![doc = include_str!("../README.md")]

mod bill;
mod buyer;
mod client;
mod job;
mod journal;
mod output;
mod parse;
mod problem;
mod prompts;
mod settings;

pub use bill::{Bill, StageBill, Stop};
pub use job::{Event, Job, Question, Solved};
pub use settings::{Endpoint, Limits, Settings};

/// Why a run could not start, or could not save its work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is unusable.
    #[error("{0}")]
    Settings(String),
    /// The output belongs to another run, or to one that is still going.
    #[error("{0}")]
    Conflict(String),
    /// The journal or the output could not be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file at fault.
        path: std::path::PathBuf,
        /// What went wrong.
        cause: std::io::Error,
    },
    /// The caller's source of questions failed.
    #[error("{0}")]
    Questions(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    fn in_file(path: &std::path::Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::File {
            path: path.into(),
            cause,
        }
    }
}

/// No code panics while it holds a lock, and the data would be whole if it did.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
