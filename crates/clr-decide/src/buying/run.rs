//! One problem's way from nothing to its outcome.
//!
//! A run is either buying or done. While it is buying, each call of [`Run::purchases`] takes all
//! the steps of the plan that need nothing which is still awaited. It is done when the plan stops
//! and the last signal has come, or when its caller stops it.

mod unfamiliar;

use std::hash::{BuildHasher, RandomState};

use clr_answers::{AnswerKind, AnswerRules, Form};
use clr_methods::{Ballot, Method, Pool, guesses_compete, lead};
use clr_record::{Ending, Problem, Sample, Signal, log_probs};
use clr_vote::Result;

use super::{
    abstention::Abstention,
    plan::{Plan, Verify},
    procedure::Procedure,
    state::{Delivery, Purchase, RunState, Stock},
    step::{Next, Out, Position, View},
    strategy::Contents,
};
use crate::{
    outcome::{Outcome, StoppedBy},
    prepare::{Preparation, Prepared},
    reading::{is_broken, read_again, settle_voters},
};

/// Says what to buy for one problem, and takes the results in any order. It holds nothing but what
/// was delivered. [`Procedure`] has an example.
#[derive(Debug)]
pub struct Run {
    procedure: Procedure,
    answers: AnswerRules,
    plan: Plan,
    state: RunState,
    position: Position,
    stopped_by: Option<StoppedBy>,
    /// The lead is judged again once at most so many samples are due.
    look_again_at: usize,
    /// Why the replies are of other traffic than was learned from, once that has shown.
    other_traffic: Option<String>,
    /// Whether it began under a limit, which holds even if the strategy is set aside.
    may_abstain: bool,
}

/// The end of a [`Run`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// All that was bought, ready for a problems file.
    pub problem: Problem,
    /// For each of its samples, the [`Purchase::sample`] that it came for.
    pub ordered_as: Vec<usize>,
    /// The answer.
    pub outcome: Outcome,
    /// Why it was withheld, if that was for a limit.
    pub abstention: Option<Abstention>,
    /// The sample to show: the answer's, or on abstaining the likeliest, or else the first finished reply.
    pub shown: usize,
    /// How many samples were still out, and so took no part.
    pub still_out: usize,
    /// The fields to count or to ignore that no answer has.
    pub unmatched_fields: Vec<String>,
}

/// The signals that a run orders, by name.
struct SignalsToBuy {
    /// Every answer gets these as it comes.
    for_all: Vec<String>,
    /// Only the plan orders these.
    priced: Vec<String>,
}

impl Procedure {
    /// Begins on a new problem. A strategy that splits problems between two generators draws a lot.
    pub fn start(&self) -> Run {
        self.start_on(&RandomState::new().hash_one(0).to_string())
    }

    /// Begins on the problem called `name`, whose lot is the same every time.
    pub fn start_on(&self, name: &str) -> Run {
        Run::new(self.clone(), self.plan(name, |_| true))
    }
}

impl Run {
    /// A sample is overdue once it has taken this many times as long as the slowest that came.
    pub const PATIENCE: u32 = 3;

    pub(super) fn new(procedure: Procedure, plan: Plan) -> Self {
        Self {
            answers: procedure.rules.answers(),
            may_abstain: procedure.may_abstain(),
            plan,
            state: RunState::new(
                procedure
                    .strategy()
                    .map(|strategy| strategy.contents().prices.clone()),
            ),
            procedure,
            position: Position::default(),
            stopped_by: None,
            look_again_at: 0,
            other_traffic: None,
        }
    }

    /// What to buy now, each named once and all sure to be needed. It is empty when the run
    /// [is done](Self::is_done) or waits for a delivery.
    pub fn purchases(&mut self) -> Result<Vec<Purchase>> {
        /// One stray reply does not end a strategy that would go on.
        const FEWEST_TO_TELL: usize = 2;
        if self.stopped_by.is_none() {
            let is_between_rounds = self.state.out().all() == 0;
            self.stopped_by = match is_between_rounds && self.leave_other_traffic(FEWEST_TO_TELL) {
                true => Some(StoppedBy::Unfamiliar),
                false => self.advance()?,
            };
            if self.is_done() && self.leave_other_traffic(1) {
                self.stopped_by = Some(StoppedBy::Unfamiliar);
            }
            // Under a limit it abstains, whatever more samples would say.
            let goes_on = self.procedure.caller_waits && !self.may_abstain;
            if self.stopped_by == Some(StoppedBy::Unfamiliar) && goes_on {
                self.go_on_plainly();
                return self.purchases();
            }
        }
        Ok(std::mem::take(&mut self.state.orders))
    }

    fn signals(&self) -> SignalsToBuy {
        let verdicts = vec![Signal::VERDICTS.into()];
        let (for_all, priced) = match (&self.plan, self.procedure.strategy()) {
            (_, None) => (self.procedure.scorers.clone(), verdicts),
            (Plan::Fixed(_), Some(_)) => (Vec::new(), verdicts),
            (Plan::Ladder(_), Some(strategy)) => {
                let Contents { model, prices, .. } = strategy.contents();
                let mut names = model.signals();
                names.retain(|name| !name.starts_with(log_probs::PREFIX));
                let names = names.into_iter().map(String::from);
                names.partition(|name| prices.of_signal(name) == 0.0)
            }
        };
        SignalsToBuy { for_all, priced }
    }

    /// Orders what is needed now, and says why the run has ended if it has.
    fn advance(&mut self) -> Result<Option<StoppedBy>> {
        let SignalsToBuy { for_all, priced } = self.signals();
        let config = self.procedure.rules.config();
        loop {
            for place in 0..self.state.ordered() {
                self.state.order_signals(place, &for_all);
            }
            let awaited = self.state.awaited();
            let out = awaited.samples;
            if self.plan.waits(&self.position, awaited) || self.is_too_soon(out) {
                return Ok(None);
            }
            let Stock { places, pool } = self.state.stock(&self.answers)?;
            let ballots = pool.as_ref().map_or(&[][..], Pool::samples);
            if self.position.sampled.is_none() && self.cannot_compare(ballots, out) {
                self.position.sampled = Some(StoppedBy::Incomparable);
            }
            let mut judgement = None;
            if let (Some(learned), Some(pool)) = (&self.procedure.learned, &pool)
                && self.plan.asks_the_model(&self.position)
            {
                let model = learned.model();
                if model
                    .observe(pool)
                    .is_some_and(|seen| seen.foreign.is_some())
                {
                    return Ok(Some(StoppedBy::Unfamiliar));
                }
                judgement = model.judge(pool, None);
            }
            // An answer that was withdrawn needs no signal.
            let is_open = |(&place, ballot): (&usize, &Ballot)| {
                ballot.cluster.is_some() && priced.iter().any(|name| self.state.lacks(place, name))
            };
            let is_open: Vec<bool> = places.iter().zip(ballots).map(is_open).collect();
            let view = View {
                ordered: self.state.ordered(),
                out,
                are_flawed: self.are_flawed(out),
                ballots,
                is_open: &is_open,
                judgement,
                config: &config,
            };
            match self.plan.next(&mut self.position, &view)? {
                Next::Samples(generators) => {
                    for name in generators {
                        if self.procedure.is_deterministic && self.state.has_asked(name) {
                            self.state.pass_over();
                        } else {
                            self.state.order_sample(name);
                        }
                    }
                    self.look_again_at = next_look(self.state.out());
                }
                Next::Scores(indices) => {
                    for index in indices {
                        self.state.order_signals(places[index], &priced);
                    }
                }
                next @ (Next::Wait | Next::WaitForAll) => {
                    self.look_again_at = if next == Next::Wait {
                        next_look(out)
                    } else {
                        0
                    };
                    return Ok(None);
                }
                Next::Stop(why) => return Ok((!self.state.awaited().signals).then_some(why)),
            }
        }
    }

    /// Whether more than the count of samples decides.
    fn weighs(&self) -> bool {
        let procedure = &self.procedure;
        matches!(&self.plan, Plan::Fixed(plan) if plan.verify != Verify::None)
            || !procedure.rules.signals.is_empty()
            || procedure.learned.is_some()
    }

    /// Whether to let more of a round come in before the lead is judged.
    fn is_too_soon(&self, out: Out) -> bool {
        if out.due == 0 || self.position.sampled.is_some() || !matches!(self.plan, Plan::Fixed(_)) {
            return false;
        }
        // Any one sample may outweigh the rest, and a job has no use for a round's last moments.
        let is_patient =
            !self.procedure.caller_waits || self.weighs() || !self.procedure.scorers.is_empty();
        // A share must not depend on which samples come first.
        let is_patient = is_patient || self.procedure.min_share > 0.0;
        is_patient || out.due > self.look_again_at || self.state.ordered() - out.all() < 2
    }

    /// Whether half of the replies may turn out to be blocked, cut off or against their format.
    fn are_flawed(&self, out: Out) -> bool {
        let replies = || self.state.arrived().filter(|(_, own)| !own.has_failed());
        let is_flawed =
            |(_, own): &(usize, &Sample)| own.ending != Ending::Finished || is_broken(own);
        let flawed = replies().filter(is_flawed).count();
        2 * flawed + out.all() >= replies().count()
    }

    /// Whether a fixed plan has drawn essays. Nothing shows that more of those help, so no more is
    /// spent on them.
    fn cannot_compare(&self, ballots: &[Ballot], out: Out) -> bool {
        if !matches!(self.plan, Plan::Fixed(_)) {
            return false;
        }
        let forms = self
            .state
            .arrived()
            .filter(|(_, sample)| !sample.has_failed() && sample.answer.is_some());
        let forms: Vec<Form> = forms.map(|(_, sample)| sample.reading.form).collect();
        let count = |sorts: &[Form]| forms.iter().filter(|form| sorts.contains(form)).count();
        let essays = count(&[Form::Prose, Form::Loose]);
        // A few short answers that agree, or can be weighed, are worth going on for.
        let has_hope = match self.weighs() {
            true => count(&[Form::Prose]) < forms.len(),
            false => forms.len() - essays > 1 && lead(ballots)[0] > 1 || guesses_compete(ballots),
        };
        self.answers.effective_kind() == AnswerKind::Auto
            && essays > 1
            && 2 * essays > forms.len() + out.all()
            && out.due == 0
            && !has_hope
    }

    /// Takes what came of a purchase. After an error, the purchase counts as failed.
    pub fn deliver(&mut self, purchase: Purchase, mut delivery: Delivery) -> Result<()> {
        if let (Some(_), Delivery::Sample(sample)) = (&self.other_traffic, &mut delivery) {
            read_again(sample, &self.answers);
        }
        self.state.deliver(purchase, delivery)
    }

    /// Takes back an order for what is not to be had. It leaves no trace in the vote.
    pub fn withdraw(&mut self, purchase: Purchase) {
        self.state.withdraw(purchase);
    }

    /// Orders the verdicts on a sample although the plan has not, because they were paid for
    /// before. `None` if it needs none.
    pub fn recall_verdicts(&mut self, sample: usize) -> Option<Purchase> {
        self.state
            .lacks(sample, Signal::VERDICTS)
            .then(|| self.state.order_signal(sample, Signal::VERDICTS))?;
        self.state.orders.pop()
    }

    /// Says that a sample is overdue. It still counts against the leader. But a run that doubles
    /// draws its next round without waiting for it, and ends if the lead is safe all the same.
    pub fn mark_late(&mut self, sample: usize) {
        self.state.set_late(sample, true);
    }

    /// Whether a sample is out and not overdue. Once an overdue one has come, none is.
    pub fn is_due(&self, sample: usize) -> bool {
        self.state.is_due(sample)
    }

    /// A sample that has come.
    pub fn sample(&self, sample: usize) -> Option<&Sample> {
        self.state.sample(sample)
    }

    /// Whether the last call of [`purchases`](Self::purchases) found that nothing more is needed.
    pub fn is_done(&self) -> bool {
        self.stopped_by.is_some()
    }

    /// Ends the run before its plan does, or gives another reason for its end.
    pub fn stop(&mut self, why: StoppedBy) {
        self.stopped_by = Some(why);
    }

    /// Decides on what has come. It fails if no sample has.
    pub fn finish(mut self) -> Result<Decision> {
        // Its caller may have stopped it since it last looked.
        self.leave_other_traffic(1);
        let Self {
            procedure,
            answers,
            state,
            stopped_by,
            other_traffic,
            may_abstain,
            ..
        } = self;
        let (cost, still_out) = (state.cost(), state.out().all());
        let purchases = procedure.strategy().map(|strategy| state.inputs(strategy));
        let (ordered_as, mut samples) = state.into_samples();
        settle_voters(&mut samples, &answers);
        if procedure.audit {
            samples.iter_mut().for_each(Sample::keep_opening);
        }
        let prepared = prepare(&procedure, &samples)?;
        let flaws = |sample: &Sample| {
            (
                sample.has_failed(),
                sample.ending != Ending::Finished,
                sample.reading.flaw.is_some(),
            )
        };
        let soundest_reply = (0..samples.len()).min_by_key(|&index| flaws(&samples[index]));
        let mut outcome = procedure.decider().decide_on(&prepared, purchases)?;
        outcome.stopped_by = stopped_by;
        outcome.unfamiliar = other_traffic.or(outcome.unfamiliar);
        outcome.cost = cost;
        outcome.used = cost.map(|_| (0..samples.len()).collect());
        let shown = match (&procedure.learned, outcome.index) {
            (Some(_), None) if outcome.unfamiliar.is_some() => Method::Clr
                .winner(&prepared.pool, &procedure.rules.config())?
                .map(|winner| winner.index),
            (Some(learned), None) => learned
                .model()
                .choose(&prepared.pool)?
                .map(|choice| choice.index()),
            (_, index) => index.or(outcome.closest),
        };
        let abstention = may_abstain
            .then(|| Abstention::of(&prepared, &outcome, still_out, procedure.min_share))
            .flatten();
        if abstention.is_some() {
            outcome = outcome.abstaining();
        }
        let unmatched_fields = prepared.unmatched_fields();
        let mut problem = prepared.problem;
        problem.samples = samples;
        Ok(Decision {
            problem,
            ordered_as,
            outcome,
            abstention,
            still_out,
            unmatched_fields,
            shown: shown.or(soundest_reply).unwrap_or(0),
        })
    }
}

/// Each look clusters all samples again. So a large round gets one only when an eighth of what was due has come.
fn next_look(out: Out) -> usize {
    out.due * 7 / 8
}

fn prepare(procedure: &Procedure, samples: &[Sample]) -> Result<Prepared> {
    let mut problem = Problem::new(samples.iter().map(Sample::without_transcript).collect());
    let mut stored = procedure.rules.clone();
    stored.m = Some(stored.config().m);
    // The record holds the answers that these two found.
    stored.last_number = false;
    stored.pattern = None;
    problem.rules = stored.to_fields();
    Preparation::new(&procedure.rules).prepare(problem)
}
