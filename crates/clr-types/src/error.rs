//! The one error of the core crates.

use alloc::{boxed::Box, string::ToString};
use core::fmt;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

type Cause = Box<dyn core::error::Error + Send + Sync>;

/// What went wrong, and in which pool, trajectory and claim. All are counted from 0.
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
pub struct Error {
    kind: ErrorKind,
    /// A vote that merely has no winner needs none, and so does not allocate.
    details: Option<Box<Details>>,
}

#[derive(Debug, Default)]
struct Details {
    pool: Option<usize>,
    trajectory: Option<usize>,
    claim: Option<usize>,
    cause: Option<Cause>,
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
    /// Every trajectory that could win fails a [required claim](crate::ClrConfig::with_required_claims),
    /// so the vote abstains.
    RuledOut,
}

impl ErrorKind {
    /// Whether the input was sound, and the vote only has no winner.
    pub fn is_abstention(self) -> bool {
        matches!(self, Self::NoAnswer | Self::RuledOut)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::EmptyPool => "there are no trajectories",
            Self::NoAnswer => "no trajectory has an answer",
            Self::RuledOut => "every trajectory is ruled out by a required claim",
            _ => "the input cannot be used",
        })
    }
}

impl From<ErrorKind> for Error {
    #[inline]
    fn from(kind: ErrorKind) -> Self {
        Self {
            kind,
            details: None,
        }
    }
}

impl Error {
    /// An error of `kind` that displays as `message`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::from(kind).with(|details| details.cause = Some(message.to_string().into()))
    }

    /// Carries the caller's own error through a vote. [`Error::downcast_ref`] gets it back.
    #[cold]
    pub fn wrap(cause: impl Into<Box<dyn core::error::Error + Send + Sync>>) -> Self {
        Self::from(ErrorKind::External).with(|details| details.cause = Some(cause.into()))
    }

    fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(self.details.get_or_insert_default());
        self
    }

    /// Names the pool at fault, or with `None` takes that back.
    #[must_use]
    #[cold]
    pub fn at_pool(self, index: impl Into<Option<usize>>) -> Self {
        self.with(|details| details.pool = index.into())
    }

    /// Names the trajectory at fault.
    #[must_use]
    #[cold]
    pub fn at_trajectory(self, index: usize) -> Self {
        self.with(|details| details.trajectory = Some(index))
    }

    /// Names the claim at fault.
    #[must_use]
    #[cold]
    pub fn at_claim(self, index: usize) -> Self {
        self.with(|details| details.claim = Some(index))
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The pool at fault, if one of several is.
    pub fn pool(&self) -> Option<usize> {
        self.details.as_ref()?.pool
    }

    /// The trajectory at fault, if one is.
    pub fn trajectory(&self) -> Option<usize> {
        self.details.as_ref()?.trajectory
    }

    /// The claim at fault, if one is.
    pub fn claim(&self) -> Option<usize> {
        self.details.as_ref()?.claim
    }

    /// The error given to [`Error::wrap`], if it is an `E`.
    pub fn downcast_ref<E: core::error::Error + 'static>(&self) -> Option<&E> {
        self.own_cause()?.downcast_ref()
    }

    fn own_cause(&self) -> Option<&Cause> {
        self.details.as_ref()?.cause.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = [
            ("pool", self.pool()),
            ("trajectory", self.trajectory()),
            ("claim", self.claim()),
        ];
        let mut known = places
            .into_iter()
            .filter_map(|(noun, index)| Some((noun, index?)))
            .peekable();
        while let Some((noun, index)) = known.next() {
            let mark = if known.peek().is_some() { ',' } else { ':' };
            write!(f, "{noun} {index}{mark} ")?;
        }
        match self.own_cause() {
            Some(cause) => cause.fmt(f),
            None => self.kind.fmt(f),
        }
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.own_cause()?.source()
    }
}

#[test]
fn a_result_fits_in_two_registers() {
    assert_eq!(size_of::<Result<()>>(), 2 * size_of::<usize>());
}
