//! The argument that tells a vote which outcomes agree, and which are no answer at all.

/// Says which outcomes agree. Make one as an [`Equivalence`](crate::Equivalence) or as a
/// [`Similarity`](crate::Similarity).
pub struct Likeness<'a, T, R> {
    pub(crate) rule: R,
    unanswered: Option<&'a dyn Fn(&T) -> bool>,
}

impl<'a, T, R> Likeness<'a, T, R> {
    #[inline]
    pub(crate) fn of(rule: R) -> Self {
        Self {
            rule,
            unanswered: None,
        }
    }

    /// Outcomes that are `unanswered` never vote, are never compared, and are counted as left out.
    /// Their claims and verdicts are not looked at, and may hold anything.
    #[must_use]
    pub fn leaving_out(self, unanswered: &'a dyn Fn(&T) -> bool) -> Self {
        Self {
            unanswered: Some(unanswered),
            ..self
        }
    }

    #[inline]
    pub(crate) fn leaves_out(&self, outcome: &T) -> bool {
        self.unanswered
            .is_some_and(|unanswered| unanswered(outcome))
    }

    #[inline]
    pub(crate) fn can_leave_out(&self) -> bool {
        self.unanswered.is_some()
    }
}
