//! The two sides of a fold, as types, so that nothing is learned from the problems that score it.

use clr_methods::Questions;

/// Of more, evenly spaced ones are learned from. The few weights are settled by then.
const MOST_PROBLEMS: usize = 10_000;

/// The problems that a fold learns from. Only this type gives a learner its grades.
pub(super) struct Training(Vec<usize>);

/// The problems that a fold is judged on. Nothing turns them into [`Training`].
pub(super) struct HeldOut(Vec<usize>);

impl Training {
    /// Past the last fold, all problems.
    pub(super) fn of(fold: usize, questions: &Questions) -> Self {
        let places: Vec<usize> = questions.outside(fold).collect();
        let stride = places.len().div_ceil(MOST_PROBLEMS).max(1);
        Self(places.into_iter().step_by(stride).collect())
    }

    pub(super) fn places(&self) -> &[usize] {
        &self.0
    }
}

impl HeldOut {
    pub(super) fn of(fold: usize, questions: &Questions) -> Self {
        Self(questions.inside(fold).collect())
    }

    pub(super) fn places(&self) -> &[usize] {
        &self.0
    }
}
