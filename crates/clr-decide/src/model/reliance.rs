//! Whether some problems hold what a model relies on.

use std::collections::BTreeSet;

use clr_vote::{Error, ErrorKind, Result};

use super::{Model, Parameters, Source};
use crate::{buying::Learned, pool::Pool};

/// A model is refused without sources that made up this share of its choices.
const MUCH: f64 = 0.2;
/// It is also refused without any of its signals, unless together they made up less than this.
const LITTLE: f64 = 0.05;
const MOST_STRANGERS_NAMED: usize = 5;

/// Watches problems go by, for the signals and generators that a model learned from.
///
/// One problem may lack a signal because a judge failed, or because its samples agreed. A whole
/// file that lacks one is another kind of file.
#[derive(Clone, Debug)]
pub struct Reliance<'a> {
    parameters: Option<&'a Parameters>,
    /// Each with its share of the model's choices.
    missing: Vec<(&'a str, f64)>,
    strangers: BTreeSet<String>,
    has_generators: bool,
    has_disputes: bool,
    minds_strangers: bool,
}

fn listing<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl<'a> Reliance<'a> {
    /// Has seen no problem yet.
    pub fn of(model: &'a Model) -> Self {
        let parameters = model.parameters();
        let trust = parameters.iter().flat_map(|parameters| &parameters.trust);
        let signals = trust.filter_map(|trust| match &trust.source {
            Source::Signal(name) => Some((name.as_str(), trust.share)),
            _ => None,
        });
        Self {
            parameters,
            missing: signals.collect(),
            strangers: BTreeSet::new(),
            has_generators: false,
            has_disputes: false,
            minds_strangers: true,
        }
    }

    /// Likewise for a model or a strategy. A strategy finds out about generators as it asks for
    /// them.
    #[doc(hidden)]
    pub fn of_learned(learned: &'a Learned) -> Self {
        let mut reliance = Self::of(learned.model());
        if let Learned::Strategy(strategy) = learned {
            let needed = strategy.signals().into_iter();
            let share = |name| {
                reliance
                    .missing
                    .iter()
                    .find(|(own, _)| *own == name)
                    .map_or(1.0, |(_, share)| *share)
            };
            reliance.missing = needed.map(|name| (name, share(name))).collect();
            reliance.has_generators = true;
            reliance.minds_strangers = false;
        }
        reliance
    }

    /// Counts a signal as there, although no sample has a value.
    #[doc(hidden)]
    pub fn excuse(&mut self, signal: &str) {
        self.missing
            .retain(|(name, _)| !clr_record::is_same_name(name, signal));
    }

    /// Takes note of one problem.
    pub fn add(&mut self, pool: &Pool) {
        let Some(Parameters { vocabulary, .. }) = self.parameters else {
            return;
        };
        let ballots = pool.samples();
        self.missing
            .retain(|(name, _)| ballots.iter().all(|ballot| ballot.measured(name).is_none()));
        let mut clusters = ballots.iter().filter_map(|ballot| ballot.cluster);
        let first = clusters.next();
        self.has_disputes |= clusters.any(|cluster| Some(cluster) != first);
        for name in ballots
            .iter()
            .filter_map(|ballot| ballot.generator.as_deref())
        {
            self.has_generators = true;
            if self.minds_strangers
                && vocabulary.generator(Some(name)).is_none()
                && self.strangers.len() < MOST_STRANGERS_NAMED
            {
                self.strangers.insert(name.into());
            }
        }
    }

    fn shortfall(&self) -> Option<String> {
        let parameters = self.parameters?;
        let lost: f64 = self.missing.iter().map(|(_, share)| share).sum();
        let lacks_all = self.missing.len() == parameters.vocabulary.signals().count();
        if lost >= MUCH || lacks_all && lost >= LITTLE {
            return Some(format!(
                "the model relies on {}, which no sample here has",
                self.missing_names()
            ));
        }
        let on_generators = parameters
            .trust
            .iter()
            .any(|trust| trust.source == Source::Generators && trust.share >= MUCH);
        (on_generators && !self.has_generators).then(|| {
            "the model relies on each sample's `generator`, which no sample here has".into()
        })
    }

    fn missing_names(&self) -> String {
        listing(self.missing.iter().map(|(name, _)| *name))
    }

    /// Whether no later problem can make [`check`](Self::check) fail.
    pub fn is_met(&self) -> bool {
        self.shortfall().is_none()
    }

    /// Refuses the problems so far if they lack much, and any of them has a choice to make.
    pub fn check(&self) -> Result<()> {
        match self.shortfall().filter(|_| self.has_disputes) {
            Some(cause) => Err(Error::new(ErrorKind::Input, cause)),
            None => Ok(()),
        }
    }

    /// What is lacking or new, in sentences.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.missing.is_empty() {
            warnings.push(format!(
                "no sample has {}, so the model did without",
                self.missing_names()
            ));
        }
        if !self.strangers.is_empty() {
            let names = listing(self.strangers.iter().map(String::as_str));
            warnings.push(format!(
                "generators that the model has not seen ({names}) count as average \
                 ones, and make its confidence rough"
            ));
        }
        warnings
    }
}
