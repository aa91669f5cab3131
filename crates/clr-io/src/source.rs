//! Where rows come from: a file, or memory.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
};

use clr_record::{Error, Location};

use crate::{container, counting::ByteCount, dialect::Expected, row::Chunks};

/// Something to read rows from.
#[non_exhaustive]
pub enum Source {
    /// A file or a folder. `-` is standard input.
    Path(PathBuf),
    /// The contents of a text file, and the name that messages give it.
    Text(String, Vec<u8>),
    /// A table in memory, and the name that messages give it.
    #[cfg(feature = "arrow")]
    Table(String, Box<dyn arrow_array::RecordBatchReader + Send>),
}

impl Source {
    /// One for each of `paths`.
    pub fn paths(paths: &[impl AsRef<Path>]) -> Vec<Self> {
        (paths.iter().map(|path| Self::Path(path.as_ref().into()))).collect()
    }

    pub(crate) fn location(&self) -> Location {
        Location::of(match self {
            Self::Path(path) => path,
            Self::Text(name, _) => name.as_ref(),
            #[cfg(feature = "arrow")]
            Self::Table(name, _) => name.as_ref(),
        })
    }

    /// A path must be that of a file.
    pub(crate) fn open(
        self,
        expected: Expected<'_>,
        progress: &ByteCount,
    ) -> Result<Box<dyn Chunks>, Error> {
        let location = self.location();
        match self {
            Self::Path(path) => container::open(&path, expected, progress),
            Self::Text(name, bytes) => {
                container::open_text(name.as_ref(), Cursor::new(bytes), expected, location)
            }
            #[cfg(feature = "arrow")]
            Self::Table(_, table) => Ok(crate::arrow::of_reader(table, location)),
        }
    }
}
