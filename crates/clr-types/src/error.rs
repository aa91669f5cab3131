//! The one error of the core crates.

use alloc::{boxed::Box, string::ToString};
use core::fmt;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

type Cause = Box<dyn core::error::Error + Send + Sync>;

/// What went wrong, and in which trajectory and claim. Both are counted from 0.
///
/// ```
/// use clr_types::{Error, ErrorKind};
///
/// let error = Error::new(ErrorKind::Verdict, "it is 2").at_trajectory(3).at_claim(1);
/// assert_eq!(error.to_string(), "trajectory 3, claim 1: it is 2");
/// assert_eq!((error.kind(), error.trajectory(), error.claim()), (ErrorKind::Verdict, Some(3), Some(1)));
///
/// let own = Error::wrap(std::fmt::Error);
/// assert!(own.downcast_ref::<std::fmt::Error>().is_some());
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    trajectory: Option<usize>,
    claim: Option<usize>,
    cause: Cause,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is outside its range.
    Config,
    /// There are no trajectories.
    EmptyPool,
    /// No trajectory has an answer, so the vote abstains.
    NoAnswer,
    /// A verdict is NaN or outside `[0, 1]`.
    Verdict,
    /// An embedding has the wrong length, or its projection is not finite.
    Embedding,
    /// A trajectory does not have `m` claims.
    ClaimCount,
    /// Directions are missing, malformed, or do not match their hash.
    Directions,
    /// Any other argument is unusable, such as slices whose lengths disagree.
    Input,
    /// The caller's own verifier or extractor failed; see [`Error::wrap`].
    External,
}

impl Error {
    /// An error of `kind` that displays as `message`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            trajectory: None,
            claim: None,
            cause: message.to_string().into(),
        }))
    }

    /// Carries the caller's own error through a vote. [`Error::downcast_ref`] gets it back.
    #[cold]
    pub fn wrap(cause: impl Into<Box<dyn core::error::Error + Send + Sync>>) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::External,
            trajectory: None,
            claim: None,
            cause: cause.into(),
        }))
    }

    /// Names the trajectory at fault.
    #[must_use]
    pub fn at_trajectory(mut self, index: usize) -> Self {
        self.0.trajectory = Some(index);
        self
    }

    /// Names the claim at fault.
    #[must_use]
    pub fn at_claim(mut self, index: usize) -> Self {
        self.0.claim = Some(index);
        self
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The trajectory at fault, if one is.
    pub fn trajectory(&self) -> Option<usize> {
        self.0.trajectory
    }

    /// The claim at fault, if one is.
    pub fn claim(&self) -> Option<usize> {
        self.0.claim
    }

    /// The error given to [`Error::wrap`], if it is an `E`.
    pub fn downcast_ref<E: core::error::Error + 'static>(&self) -> Option<&E> {
        self.0.cause.downcast_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.trajectory, self.0.claim) {
            (Some(trajectory), Some(claim)) => {
                write!(f, "trajectory {trajectory}, claim {claim}: ")?
            }
            (Some(trajectory), None) => write!(f, "trajectory {trajectory}: ")?,
            (None, Some(claim)) => write!(f, "claim {claim}: ")?,
            (None, None) => {}
        }
        self.0.cause.fmt(f)
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.0.cause.source()
    }
}

#[test]
fn an_error_is_one_word_so_that_results_stay_small() {
    assert_eq!(size_of::<Result<()>>(), size_of::<usize>());
}
