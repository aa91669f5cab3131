//! What a run does for a caller who waits, once its problem has turned out unlike the training data.

use clr_record::Sample;

use super::Run;
use crate::{
    buying::{
        plan::{Drawing, FixedPlan, Plan, Verify},
        procedure::Procedure,
        step::Position,
    },
    reading::read_again,
    traffic::Traffic,
};

impl Run {
    /// Sets aside what was learned, with its rules, if at least so many replies show that they are of another
    /// kind. It says whether it did.
    pub(super) fn leave_other_traffic(&mut self, fewest: usize) -> bool {
        let procedure = &mut self.procedure;
        let (Some(learned), Some(_)) = (&procedure.learned, &procedure.for_other_traffic) else {
            return false;
        };
        let samples: Vec<&Sample> = self.state.arrived().map(|(_, sample)| sample).collect();
        let traffic = Traffic::of_model(learned.model());
        self.other_traffic = traffic.fault_of_replies(&samples, &self.answers, fewest);
        let is_other = self.other_traffic.is_some();
        let Some(plain) = procedure.for_other_traffic.take_if(|_| is_other) else {
            return false;
        };
        self.answers = plain.rules.answers();
        for sample in self.state.arrived_mut() {
            read_again(sample, &self.answers);
        }
        let generators = Vec::from_iter(self.first_generator());
        let earlier = &self.procedure;
        self.procedure = Procedure {
            k: earlier.k.max(self.state.ordered()),
            generators,
            is_deterministic: earlier.is_deterministic,
            ..*plain
        };
        true
    }

    /// The generator that was asked first, if any was asked by its name.
    fn first_generator(&self) -> Option<String> {
        let first = self.state.sample(0)?.generator.clone();
        first.filter(|name| self.state.has_asked(Some(name)))
    }

    /// Goes on as without a strategy, on the generator that was asked first.
    pub(super) fn go_on_plainly(&mut self) {
        let samples = self.procedure.k.max(self.state.ordered());
        self.plan = match self.other_traffic {
            Some(_) => self.procedure.plan("", |_| true),
            None => Plan::Fixed(FixedPlan {
                generators: vec![self.first_generator(); samples],
                drawing: Drawing::Doubling(Default::default()),
                verify: Verify::None,
            }),
        };
        (self.position, self.stopped_by) = (Position::default(), None);
    }
}
