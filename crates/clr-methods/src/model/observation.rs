//! How one problem compares with those that a model was fitted on.

use clr_record::is_same_name;

use super::{
    coverage::{Coverage, has_generator, has_signal},
    parameters::{EvidenceKind, Parameters, Rule},
    scaling::{Measure, Scaling},
};
use crate::{numbers::mean, pool::Pool};

/// A source that made up this share of a model's choices cannot be done without.
pub(super) const MUCH: f64 = 0.2;

/// What so many of the training problems had, a new one is expected to have.
const USUALLY: f64 = 0.9;

/// A scale ends at a value that has this normal score or less, since 1% of training lay there.
const END_OF_A_SCALE: f64 = 2.58;

/// A tail goes on past its last training value, by up to this share of the whole range.
const TAIL: f64 = 0.25;

/// On a scale with ends, one value that is this share of the range past an end is no slip.
const FAR_OUT: f64 = 0.5;

/// A mean normal score is 0 in training. Easier or harder problems move it by less than this, and the luck
/// of `n` problems by less than `LUCK / sqrt(n)`.
const MOST_DRIFT: f64 = 1.25;
const LUCK: f64 = 2.0;

/// What is wrong if the mean normal score of a `source` over so many `problems` has moved by `drift`.
pub(super) fn drift_fault(source: &EvidenceKind, drift: f64, problems: usize) -> Option<String> {
    if drift.abs() <= MOST_DRIFT + LUCK / (problems as f64).sqrt() {
        return None;
    }
    let way = |[down, up]: [&'static str; 2]| if drift > 0.0 { up } else { down };
    Some(match source {
        EvidenceKind::Signal(name) => format!(
            "the signal `{name}` is far {} here than where the model was fitted, as on another scale",
            way(["lower", "higher"])
        ),
        _ => format!(
            "the model goes by length, and replies are far {} here than where it was fitted",
            way(["shorter", "longer"])
        ),
    })
}

/// A signal or a generator that a problem may have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// The signal of this name.
    Signal(String),
    /// The generator of this name.
    Generator(String),
}

/// Whether a problem has one input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Presence {
    pub(crate) input: Input,
    /// That a training problem of this size would have it.
    pub(crate) chance: f64,
    pub(crate) is_there: bool,
}

impl Presence {
    /// Of an input that a strategy asked for.
    fn of_purchase(input: Input, pool: &Pool) -> Self {
        let is_there = match &input {
            Input::Signal(name) => has_signal(pool, name),
            Input::Generator(name) => pool.samples().iter().any(|ballot| {
                !ballot.failed
                    && ballot
                        .generator
                        .as_deref()
                        .is_some_and(|own| is_same_name(own, name))
            }),
        };
        Self {
            input,
            chance: 1.0,
            is_there,
        }
    }
}

/// One problem, held against a model's training data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// Why the model cannot judge it at all: a signal or lengths on another scale, or an unknown generator.
    pub foreign: Option<String>,
    pub(crate) inputs: Vec<Presence>,
    /// The mean normal score of each signal that it has, and of its lengths if the confidence rests on them.
    pub(super) scores: Vec<(EvidenceKind, f64)>,
    /// Whether its answers differ. Where they agree, a lazy run buys no signal.
    pub(super) is_disputed: bool,
    has_few_answers: bool,
    lacks_lengths: bool,
}

impl Measure {
    /// One of `values`, if they are on another scale than those of training.
    fn value_off_the_scale(&self, values: &[f64]) -> Option<f64> {
        let (&(low, low_score), &(high, high_score)) =
            self.quantiles.first().zip(self.quantiles.last())?;
        let are_whole = self.quantiles.iter().all(|(value, _)| value.fract() == 0.0);
        let past_the_ends = |value: &f64| (low - value).max(value - high) / (high - low);
        let has_an_end = |value: &f64| {
            are_whole || if *value < low { low_score } else { high_score }.abs() <= END_OF_A_SCALE
        };
        let is_out =
            |value: &&f64| past_the_ends(value) > if has_an_end(value) { 0.0 } else { TAIL };
        let is_far_out = |value: &&f64| has_an_end(value) && past_the_ends(value) > FAR_OUT;
        // One value just past an end may be a rating that training happened not to have.
        let are_most_out = 2 * values.iter().filter(is_out).count() > values.len();
        let is_off = |value: &&f64| {
            is_far_out(value)
                || are_most_out
                    && is_out(value)
                    && (values.len() > 1 || past_the_ends(value) > TAIL)
        };
        values.iter().find(is_off).copied()
    }

    fn scale_fault(&self, values: &[f64]) -> Option<String> {
        let value = self.value_off_the_scale(values)? as f32;
        let [low, high] =
            [self.quantiles.first()?, self.quantiles.last()?].map(|(end, _)| *end as f32);
        Some(format!(
            "the signal `{}` is {value}, and the model was fitted on {low} to {high}",
            self.signal
        ))
    }
}

/// Providers put a path before a model's name, and a date or a revision after it. Whether `name` is `short`
/// with such additions, which a size or a further version number is not.
fn is_a_longer_form(name: &str, short: &str) -> bool {
    /// As in `002`, `0613` and `2024-08-06`.
    const FEWEST_DIGITS: usize = 3;
    let [name, short] = [name, short].map(|own| {
        let last = own.rsplit('/').next().unwrap_or(own);
        last.to_lowercase().replace([' ', '_', '@', ':'], "-")
    });
    let is_a_revision = |added: &str| {
        let digits = added.replace('-', "");
        added == "latest"
            || digits.len() >= FEWEST_DIGITS && digits.bytes().all(|own| own.is_ascii_digit())
    };
    let added = name.strip_prefix(&short);
    added
        .is_some_and(|added| added.is_empty() || added.strip_prefix('-').is_some_and(is_a_revision))
}

impl Scaling {
    fn knows(&self, name: &str) -> bool {
        let [only] = &self.generators[..] else {
            return self.generator(Some(name)).is_some();
        };
        let is_alike = |own| is_a_longer_form(own, name) || is_a_longer_form(name, own);
        only.name.as_deref().is_none_or(is_alike)
    }

    fn stranger_fault(&self, pool: &Pool) -> Option<String> {
        let answers = pool
            .samples()
            .iter()
            .filter(|ballot| ballot.cluster.is_some());
        let stranger = answers
            .filter_map(|ballot| ballot.generator.as_deref())
            .find(|name| !self.knows(name))?;
        let known: Vec<&str> = self
            .generators
            .iter()
            .filter_map(|known| known.name.as_deref())
            .collect();
        Some(format!(
            "the model has not seen the generator `{stranger}`, but only `{}`",
            known.join("`, `")
        ))
    }
}

impl Observation {
    pub(super) fn of(parameters: &Parameters, pool: &Pool) -> Self {
        let Parameters {
            scaling, coverage, ..
        } = parameters;
        let mut clusters = pool.samples().iter().filter_map(|ballot| ballot.cluster);
        let first = clusters.next();
        // Format 2 does not say what its training problems had.
        let usual_answers = match (coverage, &parameters.rule) {
            (Some(coverage), _) => coverage.answers,
            (None, Rule::Labelled(rule)) => rule.most_samples / 2,
            (None, Rule::Unlabelled(_)) => 0,
        };
        let mut observation = Self {
            foreign: scaling.stranger_fault(pool),
            is_disputed: clusters.any(|cluster| Some(cluster) != first),
            has_few_answers: 4 * pool.answered() < 3 * usual_answers,
            ..Self::default()
        };
        for measures in scaling.measures.chunk_by(|a, b| a.signal == b.signal) {
            observation.add_signal(&measures[0], coverage.as_ref(), pool);
        }
        observation.add_generators(parameters, pool);
        if let Rule::Labelled(rule) = &parameters.rule
            && let Some(slope) = rule.reliance_on_length()
        {
            observation.add_lengths(scaling, slope, pool);
        }
        observation
    }

    /// Of a model whose confidence has this `slope` in them.
    fn add_lengths(&mut self, scaling: &Scaling, slope: f64, pool: &Pool) {
        let answers = pool.samples().iter().filter(|own| own.cluster.is_some());
        let scores: Vec<f64> = answers
            .filter_map(|own| scaling.length_score(own))
            .collect();
        self.lacks_lengths = scores.is_empty();
        if self.lacks_lengths {
            return;
        }
        let drift = mean(scores.iter().copied());
        self.scores.push((EvidenceKind::Length, drift));
        // Replies do run away on one problem, and a confidence that is too low does no harm.
        if slope * drift > 0.0 {
            self.foreign = self
                .foreign
                .take()
                .or_else(|| drift_fault(&EvidenceKind::Length, drift, 1));
        }
    }

    fn add_signal(&mut self, measure: &Measure, coverage: Option<&Coverage>, pool: &Pool) {
        let name = &measure.signal;
        let measured = pool
            .samples()
            .iter()
            .filter_map(|ballot| measure.summary.of(&ballot.measured(name)?));
        let values: Vec<f64> = measured.collect();
        self.inputs.push(Presence {
            input: Input::Signal(name.clone()),
            chance: coverage
                .and_then(|coverage| coverage.signals.get(name))
                .map_or(1.0, |&share| share),
            is_there: !values.is_empty(),
        });
        if !values.is_empty() {
            self.scores.push((
                EvidenceKind::Signal(name.clone()),
                mean(values.iter().map(|&value| measure.normal_score(value))),
            ));
            self.foreign = self.foreign.take().or_else(|| measure.scale_fault(&values));
        }
    }

    fn add_generators(&mut self, parameters: &Parameters, pool: &Pool) {
        let Parameters {
            scaling, coverage, ..
        } = parameters;
        let are_named = pool
            .samples()
            .iter()
            .any(|ballot| ballot.generator.is_some());
        if !are_named
            && parameters
                .share_of(&EvidenceKind::Generators)
                .unwrap_or(0.0)
                < MUCH
        {
            return;
        }
        let count = scaling.distinct_generators();
        // A few samples may lack a generator by the luck of the draw.
        let by_luck = libm::pow(1.0 - 1.0 / count as f64, pool.samples().len() as f64);
        for (place, generator) in scaling.generators[..count].iter().enumerate() {
            let usual = coverage
                .as_ref()
                .and_then(|coverage| coverage.generators.get(place));
            self.inputs
                .extend(generator.name.clone().map(|name| Presence {
                    input: Input::Generator(name),
                    chance: usual.map_or(1.0, |&share| share).min(1.0 - by_luck),
                    is_there: has_generator(pool, scaling, place),
                }));
        }
    }

    /// Expects only the `purchases` that a strategy made for `pool`, and not all that the training
    /// problems had.
    pub fn expect_only(&mut self, purchases: Vec<Input>, pool: &Pool) {
        let presence = |input| Presence::of_purchase(input, pool);
        self.inputs = purchases.into_iter().map(presence).collect();
    }

    /// Whether it has less to go by than the training problems had. The confidence allows for
    /// that, but a threshold that was tested on whole problems does not.
    pub(crate) fn is_sparse(&self) -> bool {
        self.has_few_answers
            || self.lacks_lengths
            || self
                .inputs
                .iter()
                .any(|input| !input.is_there && input.chance >= USUALLY)
    }
}

#[test]
fn a_date_or_a_path_makes_no_other_model_but_a_size_does() {
    for name in [
        "GPT_4o",
        "gpt-4o-2024-08-06",
        "openai/gpt-4o",
        "gpt-4o@002",
        "gpt-4o:latest",
    ] {
        assert!(is_a_longer_form(name, "gpt-4o"), "{name}");
    }
    for (name, short) in [
        ("gpt-4o-mini", "gpt-4o"),
        ("gpt-4o-mini-2024-07-18", "gpt-4o"),
        ("gpt-4o", "gpt-4"),
        ("claude-opus-4-1", "claude-opus-4"),
        ("qwen3-235b", "qwen3"),
        ("distil-llama", "llama"),
    ] {
        assert!(!is_a_longer_form(name, short), "{name}");
    }
}
