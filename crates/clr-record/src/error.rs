//! Where a record came from, and what can be wrong with it.

use std::{fmt, io, panic::AssertUnwindSafe, path::Path, sync::Arc};

use crate::advice::{Advice, Setting};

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

    /// A line of the same file, counted from 1.
    #[must_use]
    pub fn at(&self, line: usize) -> Self {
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

    /// An error of the kind [`Invalid`](ErrorKind::Invalid) at this place.
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error::invalid(cause).at(self)
    }

    /// An error of the kind [`Io`](ErrorKind::Io) at this place.
    pub fn io_error(&self, source: io::Error) -> Error {
        Error::caused_by(ErrorKind::Io, source).at(self)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        match self.line {
            Some(line) => write!(f, ", line {line}"),
            None => Ok(()),
        }
    }
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system could not read or write a file.
    Io,
    /// The bytes are not the JSON, table or text that they should be.
    Malformed,
    /// A value, a row or a problem is unusable.
    Invalid,
    /// The fields match no known layout.
    UnknownLayout,
    /// The file can be read in two ways, and a setting must say which.
    Ambiguous,
    /// The input is past a stated limit.
    TooLarge,
    /// The file is in a format that this build does not read.
    Unsupported,
}

/// What is wrong with some input, and where.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Cause(AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    location: Location,
    cause: String,
    advice: Option<Advice>,
    source: Option<Arc<Cause>>,
}

impl Error {
    /// An error that has no location yet.
    pub fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            location: Location::default(),
            cause: cause.to_string(),
            advice: None,
            source: None,
        }))
    }

    /// An error of the kind [`Invalid`](ErrorKind::Invalid) that has no location yet.
    pub fn invalid(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    /// An error that says what `source` does.
    pub fn caused_by(
        kind: ErrorKind,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(kind, &source).with_source(source)
    }

    /// Sets the error that lies under this one.
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(Cause(AssertUnwindSafe(Box::new(source)))));
        self
    }

    /// Sets what the user can do.
    #[must_use]
    pub fn with_advice(mut self, advice: Advice) -> Self {
        self.0.advice = Some(advice);
        self
    }

    /// Sets the location.
    #[must_use]
    pub fn at(mut self, location: &Location) -> Self {
        self.0.location = location.clone();
        self
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where the fault is.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// The message, with each setting that it advises as `spell` writes it.
    pub fn spelled(&self, spell: impl Fn(&Setting) -> String) -> String {
        let Details {
            location,
            cause,
            advice,
            ..
        } = &*self.0;
        let mut message = if location.file.is_empty() {
            cause.clone()
        } else {
            format!("{location}: {cause}")
        };
        if let Some(advice) = advice {
            message += ". ";
            message += &advice.spelled(spell);
        }
        message
    }
}

impl Eq for Error {}

/// Sources cannot be compared, and their words are in the cause.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.location() == other.location() && self.0.cause == other.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Setting::to_string))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let Cause(source) = self.0.source.as_deref()?;
        Some(&***source)
    }
}
