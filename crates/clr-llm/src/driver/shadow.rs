//! A vote whose client has had its reply already.

use clr_decide::{Decision, Preparation};
use clr_record::{Problem, Reply, Sample};

use super::stages::Supplier;

impl Supplier<'_> {
    /// Puts the client's `reply` before the samples of a `decision` that took no sample from its model, so that
    /// the two can be compared. It has no say in the vote.
    pub(super) fn put_first(&self, reply: &Reply, decision: &mut Decision) -> clr_vote::Result<()> {
        let samples = &mut decision.problem.samples;
        samples.insert(0, self.sample_of(reply.clone(), None));
        decision.shown += 1;
        let outcome = &mut decision.outcome;
        outcome.index = outcome.index.map(|index| index + 1);
        let all = Problem::new(samples.iter().map(Sample::without_transcript).collect());
        let prepared = Preparation::new(&self.procedure.rules).prepare(all)?;
        let differs = |index| prepared.pool.differs_from_the_first(index);
        outcome.changed = outcome.closest.is_some() || outcome.index.is_some_and(differs);
        Ok(())
    }
}
