//! A problem, before and after it is sampled.

use crate::{error::Location, sample::Sample};

/// A problem and its samples, wherever they came from. Serde writes a line of a problems file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// Its name in the file, or else its place.
    pub id: String,
    /// What was asked. Readers of files drop it, with the other words that no vote needs.
    pub question: Option<String>,
    /// The right answer, if it is known.
    pub gold: Option<String>,
    /// The samples, in the order in which they were written or drawn.
    pub samples: Vec<Sample>,
    /// The exponent that it was solved with, if the file says.
    pub m: Option<usize>,
    /// Where it starts.
    pub location: Location,
}

impl Problem {
    /// A problem with these samples, and nothing else known.
    pub fn new(samples: Vec<Sample>) -> Self {
        Self {
            samples,
            ..Self::default()
        }
    }
}

/// A problem that has not been sampled yet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// Its name in the file, or else its place.
    pub id: String,
    /// What is asked.
    pub problem: String,
    /// The right answer, if it is known. It is never sent to a model.
    pub gold: Option<String>,
}

impl Question {
    /// A question without a gold answer.
    pub fn new(id: impl Into<String>, problem: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            problem: problem.into(),
            gold: None,
        }
    }
}
