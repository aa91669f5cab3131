//! One problem's way from nothing to its outcome.

use clr_answers::AnswerKind;
use clr_record::{Problem, Sample, Signal};
use clr_vote::{ClrConfig, Result, Winner};
use serde::{Deserialize, Serialize};

use super::{
    basket::{Basket, Delivery, Purchase},
    counting, ladder,
    plan::Plan,
    procedure::Procedure,
};
use crate::{
    finding::withdraw_tentative_answers,
    method::Method,
    outcome::Outcome,
    pool::Pool,
    prepare::{Preparation, Prepared},
};

/// Why no more was bought for a problem. It displays as JSON spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum StoppedBy {
    /// Everything that the plan allows was bought.
    Limit,
    /// The leading answer was safe.
    Agreement,
    /// A strategy expected too little from going on.
    Strategy,
    /// The replies hold no answers that can be compared, so there is no vote.
    Incomparable,
    /// A strategy asked for a sample that the file does not have.
    Exhausted,
    /// Time ran out.
    Deadline,
    /// A cap on calls or tokens was reached.
    Cap,
    /// Requests failed, and the rest decided.
    Failures,
    /// The temperature is 0, so samples cannot differ.
    Temperature,
}

/// Says what to buy for one problem, and takes the results in any order. It holds nothing but what
/// was delivered. [`Procedure`] has an example.
#[derive(Debug)]
pub struct Run {
    procedure: Procedure,
    plan: Plan,
    basket: Basket,
    counting: counting::Progress,
    ladder: ladder::Progress,
    stopped_by: Option<StoppedBy>,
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
    /// The sample to show: the answer's, or on abstaining the likeliest, or else the first reply.
    pub shown: usize,
    /// The plain vote behind it; `None` on abstaining, and where a model decided.
    pub winner: Option<Winner>,
}

impl Run {
    pub(super) fn new(procedure: Procedure) -> Self {
        Self {
            plan: procedure.plan(),
            basket: Basket::new(
                procedure
                    .strategy()
                    .map(|strategy| strategy.contents().prices.clone()),
            ),
            procedure,
            counting: counting::Progress::default(),
            ladder: ladder::Progress::default(),
            stopped_by: None,
        }
    }

    /// What to buy now, each named once and all sure to be needed. It is empty when the run
    /// [is done](Self::is_done) or waits for a delivery.
    pub fn purchases(&mut self) -> Result<Vec<Purchase>> {
        if self.stopped_by.is_none() {
            let Self {
                procedure, basket, ..
            } = self;
            self.stopped_by = match (&self.plan, procedure.strategy()) {
                (Plan::Counting(plan), _) => self.counting.advance(plan, procedure, basket)?,
                (Plan::Ladder(plan), Some(strategy)) => {
                    self.ladder
                        .advance(plan, strategy.contents(), &procedure.answers, basket)?
                }
                (Plan::Ladder(_), None) => Some(StoppedBy::Limit),
            };
        }
        Ok(std::mem::take(&mut self.basket.orders))
    }

    /// Takes what came of a purchase. After an error, the purchase counts as failed.
    pub fn deliver(&mut self, purchase: Purchase, delivery: Delivery) -> Result<()> {
        self.basket.deliver(purchase, delivery)
    }

    /// Orders the verdicts on a sample although the plan has not, because they were paid for
    /// before. `None` if it needs none.
    #[doc(hidden)]
    pub fn recall_verdicts(&mut self, sample: usize) -> Option<Purchase> {
        self.basket
            .lacks(sample, Signal::VERDICTS)
            .then(|| self.basket.order_signal(sample, Signal::VERDICTS))?;
        self.basket.orders.pop()
    }

    /// Says that a sample is overdue. A run that stops early then draws another in its place, or
    /// does without it if it cannot change the winner. A strategy waits for it all the same.
    pub fn mark_late(&mut self, sample: usize) {
        if self.procedure.strategy().is_none() {
            self.basket.mark_late(sample);
        }
    }

    /// A sample that has come.
    pub fn sample(&self, sample: usize) -> Option<&Sample> {
        self.basket.sample(sample)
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
    pub fn finish(self) -> Result<Decision> {
        let Self {
            procedure,
            basket,
            stopped_by,
            ..
        } = self;
        let cost = basket.cost();
        let (ordered_as, mut samples) = basket.into_samples();
        withdraw_tentative_answers(&mut samples);
        let mut prepared = prepare(&procedure, &samples)?;
        let was_cut_short = matches!(
            stopped_by,
            Some(StoppedBy::Deadline | StoppedBy::Cap | StoppedBy::Failures)
        );
        if was_cut_short
            && procedure.learned.is_none()
            && is_an_accident_of_timing(&prepared.pool, &procedure.config())?
        {
            for sample in &mut samples {
                sample.verdicts = None;
                sample.assumed.clear();
            }
            prepared = prepare(&procedure, &samples)?;
        }
        let first_reply = samples
            .iter()
            .position(|sample| !sample.failed)
            .unwrap_or(0);
        let mut outcome = match stopped_by {
            Some(StoppedBy::Incomparable) => Outcome::of(&prepared, None),
            _ => procedure.decider().decide(&prepared)?,
        };
        outcome.stopped_by = stopped_by;
        outcome.cost = cost;
        outcome.used = cost.map(|_| (0..samples.len()).collect());
        let mut winner = None;
        let shown = match (&procedure.learned, outcome.index) {
            _ if stopped_by == Some(StoppedBy::Incomparable) => None,
            (None, index) => {
                winner = Method::Clr.winner(&prepared.pool, &procedure.config())?;
                index
            }
            (Some(learned), None) => learned
                .model()
                .vote(&prepared.pool)?
                .map(|choice| choice.index()),
            (Some(_), index) => index,
        };
        let mut problem = prepared.problem;
        problem.samples = samples;
        Ok(Decision {
            problem,
            ordered_as,
            outcome,
            shown: shown.unwrap_or(first_reply),
            winner,
        })
    }
}

fn prepare(procedure: &Procedure, samples: &[Sample]) -> Result<Prepared> {
    let mut problem = Problem::new(samples.iter().map(Sample::without_transcript).collect());
    problem.m = Some(procedure.m);
    let kind = procedure.answers.kind;
    problem.answer_kind = (kind != AnswerKind::default()).then(|| kind.to_string());
    let mut preparation = Preparation::new(&procedure.answers);
    preparation.signals = &procedure.signals;
    preparation.prepare(problem)
}

/// Whether the majority would lose only because most of its verdicts had not come yet. Then the
/// verdicts that did come are set aside.
fn is_an_accident_of_timing(pool: &Pool, config: &ClrConfig) -> Result<bool> {
    let cluster_of = |method: Method| {
        Ok(method
            .winner(pool, config)?
            .map(|winner| pool.samples()[winner.index].cluster))
    };
    let [majority, weighed]: [Result<_>; 2] = [Method::Majority, Method::Clr].map(cluster_of);
    let majority = majority?;
    let members = || {
        pool.samples()
            .iter()
            .filter(|ballot| Some(ballot.cluster) == majority)
    };
    let unverified = members().filter(|ballot| ballot.verdicts.is_none()).count();
    Ok(majority != weighed? && 2 * unverified > members().count())
}
