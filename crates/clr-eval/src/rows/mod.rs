//! The one table of a study. Every method, signal and generator is tried on each problem, and then all are
//! summed up alike.

mod attempt;
pub(crate) mod contest;
mod way;

use std::ops::Deref;

use clr_methods::{Method, Pool, Questions, in_parallel};
use clr_record::is_same_name;
use clr_vote::{Error, ErrorKind, Result};
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::statistics::paired_by_question;
use attempt::Tie;
pub use attempt::{Attempt, Entry};
pub use way::Way;

/// The results of one way to pick answers. Figures are means over problems, and intervals are at 95%.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// What it measures.
    pub name: Way,
    /// How many problems it was tried on. Only a generator may miss some.
    pub problems: usize,
    /// The share of them that it gets right. To abstain is to be wrong.
    pub accuracy: f64,
    /// The interval of the accuracy.
    pub accuracy_interval: [f64; 2],
    /// A paired bootstrap interval for its accuracy less the baseline's.
    pub vs_baseline: [f64; 2],
    /// The same, against the majority vote.
    pub vs_majority: [f64; 2],
    /// The price of its samples and signals.
    pub cost: f64,
    /// The interval of the cost.
    pub cost_interval: [f64; 2],
    /// The share of problems that it answers.
    pub answered: f64,
    /// The interval of that share.
    pub answered_interval: [f64; 2],
    /// The share of its answers that are wrong, if it gives any.
    pub error: Option<f64>,
    /// The interval of that share.
    pub error_interval: Option<[f64; 2]>,
    /// Samples drawn.
    pub samples: f64,
    /// Signals read, with each sample's verdicts as one.
    pub verifications: f64,
    /// Tokens in the samples drawn.
    pub tokens: f64,
    /// Problems that it surely gets right and majority does not.
    pub rescued: usize,
    /// Problems that majority gets right and it surely does not.
    pub spoiled: usize,
    /// Problems on which a fixed method had to go by length or order.
    pub ties: usize,
    /// The accuracy between losing all of those ties and winning them all.
    pub ties_worth: f64,
    /// What it did on each problem.
    #[serde(skip)]
    pub entry: Entry,
}

/// The questions of those `pools` that have one of `values`, and those values.
fn present<T>(pools: &[Pool], values: impl Iterator<Item = Option<T>>) -> (Questions, Vec<T>) {
    let pairs = pools.iter().zip(values);
    let (pools, values): (Vec<&Pool>, Vec<T>) =
        pairs.filter_map(|(pool, own)| Some((pool, own?))).unzip();
    (Questions::of(pools), values)
}

impl Row {
    fn of(entry: &Entry, [majority, baseline]: [&Entry; 2], pools: &[Pool], seed: u64) -> Self {
        let (questions, attempts) = present(pools, entry.attempts.iter().map(Option::as_ref));
        let (accuracy, accuracy_interval) =
            questions.share_interval(attempts.iter().map(|own| own.right));
        let (answered, answered_interval) =
            questions.share_interval(attempts.iter().map(|own| own.answered));
        let (cost, cost_interval) = questions.mean_interval(attempts.iter().map(|own| own.cost));
        let error_of = |own: &Option<Attempt>| {
            own.filter(|own| own.answered > 0.0)
                .map(|own| (1.0 - own.right / own.answered).max(0.0))
        };
        let (answered_questions, errors) = present(pools, entry.attempts.iter().map(error_of));
        let error =
            (!errors.is_empty()).then(|| answered_questions.share_interval(errors.iter().copied()));
        let against = |other: &Entry| {
            let (questions, gains) = present(pools, entry.gains(other));
            paired_by_question(&questions, gains, seed)
        };
        let vs_majority = against(majority);
        let count_of = |gain: f64| {
            entry
                .gains(majority)
                .filter(|&own| own == Some(gain))
                .count()
        };
        Self {
            name: entry.way.clone(),
            problems: attempts.len(),
            accuracy,
            accuracy_interval,
            vs_baseline: if baseline.way == majority.way {
                vs_majority
            } else {
                against(baseline)
            },
            vs_majority,
            cost,
            cost_interval: cost_interval.map(|end| end.max(0.0)),
            answered,
            answered_interval,
            error: error.map(|(error, _)| error),
            error_interval: error.map(|(_, interval)| interval),
            samples: entry.mean(|own| own.samples),
            verifications: entry.mean(|own| own.verifications),
            tokens: entry.mean(|own| own.tokens),
            rescued: count_of(1.0),
            spoiled: count_of(-1.0),
            ties: attempts.iter().filter(|own| own.tie != Tie::None).count(),
            ties_worth: entry.mean(|own| (own.tie == Tie::Decisive).into()),
            entry: Entry::new(entry.way.clone(), &entry.signals, Vec::new()),
        }
    }

    /// The sample that it picked in the problem at `place`.
    pub fn choice(&self, place: usize) -> Option<usize> {
        self.entry.attempts.get(place)?.as_ref()?.choice
    }
}

/// The rows of a study, of which the first is the majority vote. It dereferences to them. Serde gives them
/// all as `rows`, and the methods among them again by name.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    all: Vec<Row>,
    baseline: usize,
}

/// The place of the entry that a user's `name` means.
fn place_of(name: &str, entries: &[Entry]) -> Result<usize> {
    let names: Vec<String> = entries.iter().map(|own| own.way.to_string()).collect();
    let is_its_source = |own: &Entry| own.way.source().is_some_and(|own| is_same_name(own, name));
    let place = names.iter().position(|own| is_same_name(own, name));
    place
        .or_else(|| entries.iter().rposition(is_its_source))
        .ok_or_else(|| {
            let cause = format_args!(
                "the baseline `{name}` is no row here; there are: {}",
                names.join(", ")
            );
            Error::new(ErrorKind::Config, cause)
        })
}

impl Rows {
    /// Sums up `entries`, of which the first is the majority vote. That is the baseline unless one is named.
    pub(crate) fn new(
        entries: Vec<Entry>,
        baseline: Option<&str>,
        pools: &[Pool],
        seed: u64,
    ) -> Result<Self> {
        let baseline = baseline.map_or(Ok(0), |name| place_of(name.trim(), &entries))?;
        let rivals = [&entries[0], &entries[baseline]];
        let rows = in_parallel(entries.len(), |place| {
            Row::of(&entries[place], rivals, pools, seed)
        });
        // The attempts move in only now, so that they are not held twice.
        let all = rows
            .into_iter()
            .zip(entries)
            .map(|(row, entry)| Row { entry, ..row });
        Ok(Self {
            all: all.collect(),
            baseline,
        })
    }

    /// The row of this `way`, if that was tried.
    pub fn get(&self, way: impl Into<Way>) -> Option<&Row> {
        let way = way.into();
        self.iter().find(|row| row.name == way)
    }

    /// The row of the majority vote.
    pub fn majority(&self) -> &Row {
        &self.all[0]
    }

    /// The row that [`Row::vs_baseline`] is against.
    pub fn baseline(&self) -> &Row {
        &self.all[self.baseline]
    }

    /// The row of the model or the strategy that was given.
    pub fn frozen(&self) -> Option<&Row> {
        self.iter().find(|row| row.name.is_frozen())
    }

    /// The rows that [are methods](Way::is_a_method).
    pub fn methods(&self) -> impl Iterator<Item = &Row> {
        self.iter().filter(|row| row.name.is_a_method())
    }

    /// The fixed methods that ran.
    pub(crate) fn fixed_methods(&self) -> Vec<Method> {
        Method::all()
            .filter(|&own| own.is_fixed() && self.get(own).is_some())
            .collect()
    }
}

impl Deref for Rows {
    type Target = [Row];

    fn deref(&self) -> &[Row] {
        &self.all
    }
}

impl Serialize for Rows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct ByName<'a>(&'a Rows);

        impl Serialize for ByName<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.methods().map(|row| (&row.name, row)))
            }
        }

        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("methods", &ByName(self))?;
        map.serialize_entry("baseline", &self.baseline().name)?;
        map.serialize_entry("rows", &self.all)?;
        map.end()
    }
}
