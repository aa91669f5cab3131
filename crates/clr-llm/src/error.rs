//! What can go wrong with a whole run.

use std::{
    io,
    path::{Path, PathBuf},
};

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
        path: PathBuf,
        /// What went wrong.
        #[source]
        cause: io::Error,
    },
    /// The caller's source of questions failed.
    #[error("{0}")]
    Questions(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn in_file(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::File {
            path: path.into(),
            cause,
        }
    }
}
