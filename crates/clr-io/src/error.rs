use std::{fmt, path::Path, sync::Arc};

/// A file, and perhaps a line in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    file: Arc<str>,
    line: Option<usize>,
}

impl Location {
    /// A whole file. `-` is standard input.
    pub fn of(path: &Path) -> Self {
        let file = if path == Path::new("-") {
            "standard input".into()
        } else {
            path.to_string_lossy().into()
        };
        Self { file, line: None }
    }

    pub(crate) fn at(&self, line: usize) -> Self {
        Self {
            file: self.file.clone(),
            line: Some(line),
        }
    }

    /// The file's name.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, or in Parquet the row, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// An error at this place.
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error {
            location: self.clone(),
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ", line {line}"))
    }
}

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    location: Location,
    cause: String,
}

impl Error {
    /// Where the fault is.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.cause)
    }
}

impl std::error::Error for Error {}
