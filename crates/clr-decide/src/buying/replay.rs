//! Replays a procedure on a problem whose samples are all there, selling them one purchase at a
//! time.

use clr_record::{Signal, is_same_name};
use clr_vote::{Error, ErrorKind, Result};

use super::{
    procedure::Procedure,
    state::{Delivery, Item},
};
use crate::{
    ballots::unverified_sample,
    outcome::{Outcome, StoppedBy},
    prepare::Prepared,
};

/// Samples that nobody has seen. The only way to one is a [`Purchase`].
struct Shelf<'a> {
    prepared: &'a Prepared,
    /// For each sample that was ordered, its place in the problem if there was one left.
    sold: Vec<Option<usize>>,
}

impl Shelf<'_> {
    fn sell_sample(&mut self, generator: Option<&str>) -> Option<Delivery> {
        let ballots = self.prepared.pool.samples();
        let is_wanted = |&place: &usize| {
            let own = ballots[place].generator.as_deref().unwrap_or_default();
            generator.is_none_or(|name| is_same_name(name, own))
                && !self.sold.contains(&Some(place))
        };
        let place = (0..ballots.len()).find(is_wanted);
        self.sold.push(place);
        let sample = unverified_sample(&self.prepared.problem.samples[place?], &ballots[place?]);
        Some(Delivery::Sample(sample.into()))
    }

    fn sell_signal(&self, ordered_as: usize, name: &str) -> Option<Delivery> {
        let place = (*self.sold.get(ordered_as)?)?;
        let ballot = &self.prepared.pool.samples()[place];
        let Some(values) = ballot
            .verdicts
            .as_ref()
            .filter(|_| name == Signal::VERDICTS)
        else {
            return ballot.signals.get(name).cloned().map(Delivery::Signal);
        };
        let verdicts = values.iter().copied().map(Some).collect();
        Some(Delivery::Verdicts(verdicts, Vec::new()))
    }
}

impl Procedure {
    /// The outcome that it would have come to live, with each generator's samples drawn in the
    /// order in which `prepared` has them. `index` and `used` are places there; an audit trail
    /// counts along `used`.
    pub fn replay(&self, prepared: &Prepared) -> Result<Outcome> {
        let mut shelf = Shelf {
            prepared,
            sold: Vec::new(),
        };
        let mut procedure = self.clone();
        procedure.rules = self.rules.or(prepared.rules());
        // The pool holds the verdicts that were made of them.
        procedure.rules.signals.clear();
        // The file of a live run holds only the side of a split that its lot fell on.
        let has = |name: &str| {
            prepared.pool.samples().iter().any(|ballot| {
                ballot
                    .generator
                    .as_deref()
                    .is_some_and(|own| is_same_name(own, name))
            })
        };
        let plan = self.plan(&prepared.problem.id, |plan| {
            plan.generators.iter().flatten().all(|name| has(name))
        });
        let mut run = super::Run::new(procedure, plan);
        while !run.is_done() {
            for purchase in run.purchases()? {
                let delivery = match purchase.item() {
                    Item::Sample(generator) => shelf.sell_sample(generator.as_deref()),
                    Item::Signal(name) => Some(
                        shelf
                            .sell_signal(purchase.sample(), name)
                            .unwrap_or(Delivery::Failed),
                    ),
                };
                match delivery {
                    Some(delivery) => run.deliver(purchase, delivery)?,
                    None => run.withdraw(purchase),
                }
            }
        }
        let used: Vec<usize> = shelf.sold.iter().flatten().copied().collect();
        if used.is_empty() {
            let names = self
                .strategy()
                .map(|strategy| strategy.generators().join(", "))
                .unwrap_or_default();
            let cause =
                format_args!("no sample is from a generator that the strategy asks for ({names})");
            return Err(Error::new(ErrorKind::Input, cause));
        }
        if used.len() < shelf.sold.len() {
            run.stop(StoppedBy::Exhausted);
        }
        let mut outcome = run.finish()?.outcome;
        outcome.id.clone_from(&prepared.problem.id);
        outcome.index = outcome.index.map(|index| used[index]);
        outcome.used = Some(used);
        Ok(outcome)
    }
}
