//! A place in a reply that may hold its answer, and all that is known of it.

use std::{borrow::Cow, ops::Range};

use crate::found::{NoAnswer, Rule};

/// Only so many markers of a sort, from the last, are looked at. That keeps the work linear.
pub(super) const MOST_CANDIDATES: usize = 32;

/// What an answer is expected to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sought {
    /// `C. Photosynthesis` is option C, and a sentence gives the one value that it holds.
    Values,
    /// `A. Lincoln` is a name, and a sentence is the answer as it stands.
    Words,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// "Option C is correct", which a reply may say as it goes through them.
    Passing,
    /// "The answer is".
    Weak,
    /// "Final answer", or `####`.
    Final,
    /// A box, tags or a JSON field.
    Enclosed,
}

/// What a marker lets follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Admits {
    /// Whatever is there was meant as the answer: after a colon, or in a box.
    Anything,
    /// After "is", words may as well be a remark.
    AnswersAndRemarks,
    OnlyOptions,
    /// Also words such as "yes", and options.
    OnlyValues,
    /// A value that replaces an earlier answer.
    OnlyAmendments,
}

/// A marker and what it marks.
pub(super) struct Mark<'a> {
    /// From the start of the marker to the end of what it marks.
    pub(super) span: Range<usize>,
    pub(super) rule: Rule,
    pub(super) strength: Strength,
    pub(super) admits: Admits,
    pub(super) content: Result<Cow<'a, str>, NoAnswer>,
    /// The whole sentence, where `content` is only its first clause.
    pub(super) sentence: Option<&'a str>,
}

/// How much something looks like an answer, and how little like a remark on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    Prose,
    Name,
    Value,
}

/// How a reply stands to what it marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stance {
    Stated,
    /// It is stated in place of an earlier one, after a word such as "wait".
    Corrected,
    /// It is one of several guesses.
    Hedged,
    Denied,
    GivenUp,
    /// It is supposed, asked or remarked on.
    Mentioned,
}

/// What a mark holds.
pub(super) struct Holding {
    pub(super) answer: Result<String, NoAnswer>,
    /// See [`Reading::restated`](crate::Reading::restated).
    pub(super) restated: Option<String>,
    pub(super) look: Look,
    /// Where its own words settle that.
    pub(super) stance: Option<Stance>,
}

pub(super) struct Candidate<'a> {
    pub(super) mark: Mark<'a>,
    pub(super) holding: Holding,
    pub(super) stance: Stance,
}

impl<'a> Mark<'a> {
    pub(super) fn new(
        span: Range<usize>,
        rule: Rule,
        strength: Strength,
        content: impl Into<Cow<'a, str>>,
    ) -> Self {
        Self {
            span,
            rule,
            strength,
            admits: Admits::Anything,
            content: Ok(content.into()),
            sentence: None,
        }
    }
}

impl Holding {
    pub(super) fn answer(&self) -> Option<&str> {
        self.answer.as_deref().ok()
    }
}
