//! What has been ordered for one problem, and what has come.

use std::collections::{BTreeMap, BTreeSet};

use clr_answers::{AnswerRules, Form};
use clr_methods::{Input, Pool};
use clr_record::{Reply, Sample, Score, Signal, is_same_name, log_probs};
use clr_vote::{Error, ErrorKind, Result};

use super::{
    plan::Prices,
    step::{Awaited, Out},
    strategy::Strategy,
};
use crate::{ballots::ballots_of, reading::settle_voters};

/// What a [`Purchase`] is of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// A new sample, from the generator of this name if there are several.
    Sample(Option<String>),
    /// The signal of this name on a sample that has come. [`Signal::VERDICTS`] asks for its claims
    /// to be checked.
    Signal(String),
}

/// An order for one thing. Only a [`Run`](crate::Run) makes one, and it is used up by its
/// delivery, so nothing enters a run without being paid for, and nothing twice.
///
/// ```compile_fail,E0451
/// let forged = clr_decide::Purchase { sample: 0, item: clr_decide::Item::Sample(None) };
/// ```
///
/// ```compile_fail,E0382
/// use clr_decide::{Delivery, Procedure};
///
/// let mut run = Procedure::new(1).start();
/// let purchase = run.purchases().unwrap().remove(0);
/// run.deliver(purchase, Delivery::Failed).unwrap();
/// run.deliver(purchase, Delivery::Failed).unwrap();
/// ```
#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub struct Purchase {
    sample: usize,
    item: Item,
}

impl Purchase {
    /// The sample that it is of, counted in the order of ordering.
    pub fn sample(&self) -> usize {
        self.sample
    }

    /// What to buy.
    pub fn item(&self) -> &Item {
        &self.item
    }
}

/// What came of a [`Purchase`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Delivery {
    /// A sample. Under a strategy, any signals on it that have a price are dropped unseen.
    Sample(Box<Sample>),
    /// A signal.
    Signal(Signal),
    /// A signal, the outputs of the sample's program, or both.
    Score(Score),
    /// A verdict for each claim, or `None` where the check gave none; and the claims themselves if
    /// the sample came without any.
    Verdicts(Vec<Option<f32>>, Vec<String>),
    /// Nothing came, and nothing is charged.
    Failed,
}

#[derive(Clone, Debug)]
enum Slot {
    Awaited {
        generator: Option<String>,
        is_late: bool,
    },
    Arrived(Box<Sample>),
    /// This generator had no more to give: a replayed file ran out, or it would repeat itself.
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    Awaited,
    Settled,
}

#[derive(Debug, Default)]
pub(super) struct RunState {
    slots: Vec<Slot>,
    signals: BTreeMap<(usize, String), Status>,
    /// The generators that a sample was ordered from. `None` is the only one that there is.
    asked: BTreeSet<Option<String>>,
    /// Not handed to the caller yet.
    pub(super) orders: Vec<Purchase>,
    /// Under a strategy.
    prices: Option<Prices>,
    /// What each sample cost with its signals, so that the sum does not depend on their order.
    costs: Vec<f64>,
}

/// The samples that have come, ready to be judged.
pub(super) struct Stock {
    /// The place among those ordered of each ballot in `pool`.
    pub(super) places: Vec<usize>,
    /// `None` while nothing has come.
    pub(super) pool: Option<Pool>,
}

impl RunState {
    pub(super) fn new(prices: Option<Prices>) -> Self {
        Self {
            prices,
            ..Self::default()
        }
    }

    pub(super) fn ordered(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn cost(&self) -> Option<f64> {
        self.prices.as_ref().map(|_| self.costs.iter().sum())
    }

    pub(super) fn out(&self) -> Out {
        let count = |late: bool| {
            let is_one =
                |slot: &&Slot| matches!(slot, Slot::Awaited { is_late, .. } if *is_late == late);
            self.slots.iter().filter(is_one).count()
        };
        Out {
            due: count(false),
            overdue: count(true),
        }
    }

    pub(super) fn awaited(&self) -> Awaited {
        let mut signals = self
            .signals
            .iter()
            .rev()
            .filter(|(_, status)| **status == Status::Awaited);
        Awaited {
            samples: self.out(),
            signals: signals.clone().next().is_some(),
            verdicts: signals.any(|((_, name), _)| name == Signal::VERDICTS),
        }
    }

    /// The generators and signals that `strategy` has asked for. Log-probs come with each sample.
    pub(super) fn inputs(&self, strategy: &Strategy) -> Vec<Input> {
        let is_ordered = |name: &&str| {
            name.starts_with(log_probs::PREFIX)
                || self.signals.keys().any(|(_, own)| own == name)
                || self
                    .arrived()
                    .any(|(_, sample)| sample.signals.get(name).is_some())
        };
        let signals = strategy.signals().into_iter().filter(is_ordered);
        let is_asked = |name: &&str| self.has_asked(Some(name));
        let generators = strategy.generators().into_iter().filter(is_asked);
        signals
            .map(|name| Input::Signal(name.into()))
            .chain(generators.map(|name| Input::Generator(name.into())))
            .collect()
    }

    pub(super) fn is_due(&self, sample: usize) -> bool {
        matches!(
            self.slots.get(sample),
            Some(Slot::Awaited { is_late: false, .. })
        )
    }

    pub(super) fn set_late(&mut self, sample: usize, late: bool) {
        if let Some(Slot::Awaited { is_late, .. }) = self.slots.get_mut(sample) {
            *is_late = late;
        }
    }

    pub(super) fn sample(&self, place: usize) -> Option<&Sample> {
        match self.slots.get(place)? {
            Slot::Arrived(sample) => Some(sample),
            _ => None,
        }
    }

    pub(super) fn arrived(&self) -> impl Iterator<Item = (usize, &Sample)> {
        (0..self.slots.len()).filter_map(|place| Some((place, self.sample(place)?)))
    }

    pub(super) fn arrived_mut(&mut self) -> impl Iterator<Item = &mut Sample> {
        self.slots.iter_mut().filter_map(|slot| match slot {
            Slot::Arrived(sample) => Some(&mut **sample),
            _ => None,
        })
    }

    /// The samples are clustered anew, because a later answer with a unit can change the clusters
    /// of earlier ones.
    pub(super) fn stock(&self, rules: &AnswerRules) -> Result<Stock> {
        let without_words =
            |(place, sample): (usize, &Sample)| (place, sample.without_transcript());
        let (places, mut samples): (Vec<usize>, Vec<Sample>) =
            self.arrived().map(without_words).unzip();
        settle_voters(&mut samples, rules);
        let pool = (!places.is_empty()).then(|| Pool::new(ballots_of(&mut samples, rules).0));
        Ok(Stock {
            places,
            pool: pool.transpose()?,
        })
    }

    pub(super) fn order_sample(&mut self, generator: Option<&str>) {
        let generator = generator.map(String::from);
        self.asked.insert(generator.clone());
        self.orders.push(Purchase {
            sample: self.slots.len(),
            item: Item::Sample(generator.clone()),
        });
        self.slots.push(Slot::Awaited {
            generator,
            is_late: false,
        });
        self.costs.push(0.0);
    }

    /// Whether the sample has come with an answer, and the signal is neither there nor ordered. Nothing
    /// is bought for long prose or for a refusal.
    pub(super) fn lacks(&self, place: usize, name: &str) -> bool {
        let has_it = |sample: &Sample| {
            sample.signals.get(name).is_some()
                || name == Signal::VERDICTS && sample.verdicts.is_some()
        };
        let is_worth_it = |sample: &Sample| {
            sample.answer.is_some() && !matches!(sample.reading.form, Form::Prose | Form::Refusal)
        };
        self.sample(place)
            .is_some_and(|sample| is_worth_it(sample) && !has_it(sample))
            && !self.signals.contains_key(&(place, name.into()))
    }

    /// It does nothing unless the sample [lacks](Self::lacks) the signal.
    pub(super) fn order_signal(&mut self, place: usize, name: &str) {
        if self.lacks(place, name) {
            self.signals.insert((place, name.into()), Status::Awaited);
            self.orders.push(Purchase {
                sample: place,
                item: Item::Signal(name.into()),
            });
        }
    }

    pub(super) fn order_signals(&mut self, place: usize, names: &[String]) {
        names.iter().for_each(|name| self.order_signal(place, name));
    }

    pub(super) fn has_asked(&self, generator: Option<&str>) -> bool {
        self.asked.contains(&generator.map(String::from))
    }

    /// Counts a sample as ordered, without ordering it.
    pub(super) fn pass_over(&mut self) {
        self.slots.push(Slot::Absent);
        self.costs.push(0.0);
    }

    pub(super) fn withdraw(&mut self, purchase: Purchase) {
        let place = purchase.sample;
        match (purchase.item, self.slots.get_mut(place)) {
            (Item::Sample(_), Some(slot @ Slot::Awaited { .. })) => *slot = Slot::Absent,
            (Item::Signal(name), _) => drop(self.signals.insert((place, name), Status::Settled)),
            (Item::Sample(_), _) => {}
        }
    }

    /// A delivery that is refused counts as one that failed.
    pub(super) fn deliver(&mut self, purchase: Purchase, delivery: Delivery) -> Result<()> {
        let Purchase {
            sample: place,
            item,
        } = purchase;
        let delivered = match item {
            Item::Sample(_) => self.deliver_sample(place, delivery),
            Item::Signal(name) => self.deliver_signal(place, name, delivery),
        };
        delivered.map_err(|error| error.at_trajectory(place))
    }

    fn deliver_sample(&mut self, place: usize, delivery: Delivery) -> Result<()> {
        let Some(&Slot::Awaited {
            ref generator,
            is_late,
        }) = self.slots.get(place)
        else {
            return Err(not_ordered());
        };
        let failed = || Box::new(Sample::from_reply(Reply::failed(), None));
        let (mut sample, result) = match delivery {
            Delivery::Sample(sample) => (sample, Ok(())),
            Delivery::Failed => (failed(), Ok(())),
            _ => (failed(), Err(not_ordered())),
        };
        sample.generator = generator.clone().or(sample.generator);
        sample.answer.take_if(|answer| answer.trim().is_empty());
        if let Some(prices) = &self.prices {
            sample.signals.retain(|name| prices.of_signal(name) == 0.0);
            if prices.of_signal(Signal::VERDICTS) > 0.0 {
                sample.set_verdicts([]);
            }
            sample.correct = None;
            if !sample.has_failed() {
                self.costs[place] = prices.of_sample(sample.generator.as_deref(), sample.cost);
            }
        }
        // It shows that samples can take so long.
        if is_late && !sample.has_failed() {
            (0..self.slots.len()).for_each(|other| self.set_late(other, false));
        }
        self.slots[place] = Slot::Arrived(sample);
        result
    }

    fn deliver_signal(&mut self, place: usize, name: String, delivery: Delivery) -> Result<()> {
        let key = (place, name);
        let (Some(status @ Status::Awaited), Some(Slot::Arrived(sample))) =
            (self.signals.get_mut(&key), self.slots.get_mut(place))
        else {
            return Err(not_ordered());
        };
        *status = Status::Settled;
        let name = &key.1;
        let delivery = match delivery {
            Delivery::Score(Score { signal, outputs }) => {
                sample.outputs = outputs.or(sample.outputs.take());
                signal.map_or(Delivery::Failed, Delivery::Signal)
            }
            other => other,
        };
        match (delivery, is_same_name(name, Signal::VERDICTS)) {
            (Delivery::Failed, _) => return Ok(()),
            (Delivery::Signal(signal), false) => sample.signals.set(name, signal),
            (Delivery::Signal(signal), true) => {
                let verdicts = signal.values().iter().map(|&value| Some(value as f32));
                set_verdicts(sample, verdicts.collect(), Vec::new())?;
            }
            (Delivery::Verdicts(verdicts, claims), true) => set_verdicts(sample, verdicts, claims)?,
            _ => return Err(not_ordered()),
        }
        self.costs[place] += self
            .prices
            .as_ref()
            .map_or(0.0, |prices| prices.of_signal(name));
        Ok(())
    }

    /// Those that have come, each with its place among those ordered.
    pub(super) fn into_samples(self) -> (Vec<usize>, Vec<Sample>) {
        let arrived = |(place, slot): (usize, Slot)| match slot {
            Slot::Arrived(sample) => Some((place, *sample)),
            _ => None,
        };
        self.slots
            .into_iter()
            .enumerate()
            .filter_map(arrived)
            .unzip()
    }
}

fn not_ordered() -> Error {
    Error::new(
        ErrorKind::Input,
        "what was delivered is not what this run ordered",
    )
}

fn set_verdicts(
    sample: &mut Sample,
    verdicts: Vec<Option<f32>>,
    claims: Vec<String>,
) -> Result<()> {
    for (claim, verdict) in verdicts.iter().enumerate() {
        if let Some(verdict) = verdict.filter(|verdict| !(0.0..=1.0).contains(verdict)) {
            let cause = format_args!("the verdict {verdict} is outside [0, 1]");
            return Err(Error::new(ErrorKind::Verdict, cause).at_claim(claim));
        }
    }
    sample.set_verdicts(verdicts);
    if !claims.is_empty() {
        sample.transcript.get_or_insert_default().claims = claims;
    }
    Ok(())
}
