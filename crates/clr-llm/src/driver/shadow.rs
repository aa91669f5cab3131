//! A vote whose client has had its reply already.

use clr_decide::Decision;
use clr_record::Reply;

use super::stages::Supplier;

impl Supplier<'_> {
    /// Puts the client's `reply` before the samples of a `decision` that took no sample from its model, so that
    /// the two can be compared. It has no say in the vote.
    pub(super) fn put_first(&self, reply: &Reply, decision: &mut Decision) {
        let first = self.sample_of(reply.clone(), None);
        let outcome = &mut decision.outcome;
        let rules = self.procedure.rules.answers();
        let differs = |answer: &String| {
            let own = first.answer.as_deref();
            own.is_none_or(|own| !rules.are_same(own, answer))
        };
        outcome.changed = outcome.answer.as_ref().is_some_and(differs);
        outcome.index = outcome.index.map(|index| index + 1);
        decision.shown += 1;
        decision.problem.samples.insert(0, first);
    }
}
