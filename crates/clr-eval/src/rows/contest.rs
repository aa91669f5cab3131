//! Tries each way of picking an answer on every problem. One that has nothing to go by is not tried.

use clr_decide::Prices;
use clr_methods::{
    Ballot, Confidence, CrossValidated, Method, Pool, SignalChoice, Vote, make_verdicts,
    vote_stopping_early,
};
use clr_record::is_same_name;
use clr_vote::{ClrConfig, EarlyStop, Result, Verdict};

use super::{Attempt, Entry, Way};
use crate::statistics::{rank, sorted_scores};

const NO_SIGNALS: &[&str] = &[];

/// The problems of a study, and how they are voted on and priced.
pub(crate) struct Contest<'a> {
    pub(crate) pools: &'a [Pool],
    pub(crate) config: &'a ClrConfig,
    pub(crate) prices: &'a Prices,
    pub(crate) early_stop: &'a EarlyStop,
    /// The signals that were chosen, of which those with a scale have made the verdicts.
    pub(crate) chosen: &'a [SignalChoice],
    /// The signals that verifying a sample reads. There are none if nothing was verified.
    pub(crate) verifiers: &'a [&'a str],
}

/// The winner of `vote`, and the answers that were as strong.
fn strongest(vote: Option<Vote>) -> Vec<usize> {
    let with_rivals = |vote: Vote| [&[vote.winner.index], vote.tied_with()].concat();
    vote.map(with_rivals).unwrap_or_default()
}

impl Contest<'_> {
    fn entry(
        &self,
        way: impl Into<Way>,
        signals: &[&str],
        attempt: impl Fn(&Pool) -> Result<Attempt>,
    ) -> Result<Entry> {
        let attempts = self.pools.iter().map(|pool| attempt(pool).map(Some));
        Ok(Entry::new(way, signals, attempts.collect::<Result<_>>()?))
    }

    fn drawing_all(&self, pool: &Pool, signals: &[&str]) -> Attempt {
        Attempt::drawing(pool.samples(), self.prices).reading_all(signals, pool, self.prices)
    }

    pub(crate) fn has_verdicts(&self) -> bool {
        !self.verifiers.is_empty()
    }

    fn scale_of(&self, signal: &str) -> Option<&SignalChoice> {
        self.chosen
            .iter()
            .find(|own| own.is_scaled() && is_same_name(own.name(), signal))
    }

    /// Pays for the samples that a `vote` drew from `pool`, and for those that it had checked by `verifiers`.
    fn paying(&self, vote: Option<&Vote>, pool: &Pool, verifiers: &[&str]) -> Attempt {
        let drawn = vote.map_or(pool.samples().len(), |own| {
            own.per_trajectory_reliability.len()
        });
        let verified = vote.map_or(0, |own| own.verified().min(pool.verified()));
        let attempt = Attempt::drawing(&pool.samples()[..drawn], self.prices);
        verifiers.iter().fold(attempt, |attempt, name| {
            attempt.reading(name, verified, self.prices)
        })
    }

    /// `None` for a method that needs a model, or evidence that is not there.
    pub(crate) fn method(&self, method: Method) -> Result<Option<Entry>> {
        let reads_log_probs = |pool: &Pool| {
            method.prefers_log_probs() && Confidence::of(pool) != Confidence::Verdicts
        };
        let verifiers = match method {
            Method::Fitted | Method::Unlabelled => return Ok(None),
            Method::Majority => NO_SIGNALS,
            _ if self.pools.iter().any(reads_log_probs) => NO_SIGNALS,
            _ if self.has_verdicts() || method == Method::ClrAdaptive => self.verifiers,
            _ => return Ok(None),
        };
        let attempt = |pool: &Pool| {
            let config = &pool.own_config(self.config);
            let vote = match method {
                Method::ClrAdaptive => vote_stopping_early(pool, config, self.early_stop)?,
                _ => method.vote(pool, config)?,
            };
            let paid = self.paying(vote.as_ref(), pool, verifiers);
            Ok(match method.is_fixed() {
                true => paid.voting(vote.as_ref(), pool),
                false => paid.choosing(vote.map(|own| own.winner.index), pool),
            })
        };
        self.entry(method, verifiers, attempt).map(Some)
    }

    /// Each of the `trusted` pools is decided by the model that did not see it.
    pub(crate) fn held_out(
        &self,
        method: Method,
        models: &CrossValidated,
        trusted: &[Pool],
    ) -> Result<Entry> {
        let mut entry = Entry::new(method, NO_SIGNALS, Vec::new());
        for (place, pool) in trusted.iter().enumerate() {
            let model = &models.models[models.questions.fold(place)];
            let choice = model.choose(pool)?;
            let attempt = Attempt {
                confidence: choice
                    .as_ref()
                    .filter(|_| model.is_calibrated())
                    .map(|own| own.confidence),
                ..self.drawing_all(pool, &model.signals())
            };
            entry
                .attempts
                .push(Some(attempt.choosing(choice.map(|own| own.index()), pool)));
            entry.models.push(model.clone());
        }
        Ok(entry)
    }

    pub(crate) fn stopping_early(&self) -> Result<Entry> {
        self.entry(Way::StoppingEarly, NO_SIGNALS, |pool| {
            let counted = pool.with_verdicts(std::iter::repeat(None))?;
            let vote = vote_stopping_early(&counted, self.config, self.early_stop)?;
            let paid = self.paying(vote.as_ref(), pool, NO_SIGNALS);
            Ok(paid.choosing(vote.map(|own| own.winner.index), pool))
        })
    }

    pub(crate) fn clr_at(&self, m: usize) -> Result<Entry> {
        self.entry(Way::ClrAt(m), self.verifiers, |pool| {
            let vote = Method::Clr.vote(pool, &self.config.with_m(m))?;
            Ok(self
                .paying(vote.as_ref(), pool, self.verifiers)
                .voting(vote.as_ref(), pool))
        })
    }

    /// Any one of the samples at these `places`.
    fn any_of(&self, places: Vec<usize>, pool: &Pool) -> Attempt {
        let all = Attempt::drawing(
            places.iter().map(|&place| &pool.samples()[place]),
            self.prices,
        );
        let one = Attempt {
            samples: 1.0,
            tokens: all.tokens / all.samples,
            cost: all.cost / all.samples,
            ..all
        };
        Attempt {
            choice: places.first().copied().filter(|_| places.len() == 1),
            ..one.choosing_among(places, pool)
        }
    }

    pub(crate) fn one_sample(&self) -> Result<Entry> {
        self.entry(Way::OneSample, NO_SIGNALS, |pool| {
            Ok(self.any_of((0..pool.samples().len()).collect(), pool))
        })
    }

    /// One sample of a `generator`, and its majority.
    pub(crate) fn generator(&self, generator: &str) -> Result<[Entry; 2]> {
        let ways = [Way::OneSampleOf, Way::MajorityOf];
        let [mut one, mut majority] =
            ways.map(|way| Entry::new(way(generator.into()), NO_SIGNALS, Vec::new()));
        for pool in self.pools {
            let is_own =
                |&place: &usize| pool.samples()[place].generator.as_deref() == Some(generator);
            let places: Vec<usize> = (0..pool.samples().len()).filter(is_own).collect();
            if places.is_empty() {
                one.attempts.push(None);
                majority.attempts.push(None);
                continue;
            }
            let own = pool.part(&places)?;
            let winners = strongest(Method::Majority.vote(&own, self.config)?);
            let winners = winners.into_iter().map(|winner| places[winner]);
            majority.attempts.push(Some(
                self.drawing_all(&own, NO_SIGNALS)
                    .choosing_among(winners, pool),
            ));
            one.attempts.push(Some(self.any_of(places, pool)));
        }
        Ok([one, majority])
    }

    /// The verdicts that a `signal` gives each sample: on the scale that the user named, or as they are, or
    /// else by its `weight`.
    fn verdicts_by(
        &self,
        signal: &str,
        pool: &Pool,
        are_probabilities: bool,
        weight: impl Fn(&Ballot) -> Option<Vec<Verdict>>,
    ) -> Result<Vec<Option<Vec<Verdict>>>> {
        if let Some(choice) = self.scale_of(signal) {
            let mut ballots = pool.samples().to_vec();
            make_verdicts(std::slice::from_ref(choice), &mut ballots)?;
            return Ok(ballots.into_iter().map(|own| own.verdicts).collect());
        }
        let verdicts = |own: &Ballot| match are_probabilities {
            true => Some(
                own.measured(signal)?
                    .iter()
                    .map(|&step| step as Verdict)
                    .collect(),
            ),
            false => weight(own),
        };
        Ok(pool.samples().iter().map(verdicts).collect())
    }

    /// CLR by a `signal`, unless that is the row `clr` already; the best sample by it; and a vote weighted by it.
    pub(crate) fn signal(&self, signal: &str) -> Result<Vec<Entry>> {
        let sorted = sorted_scores(self.pools, signal);
        let ballots = self.pools.iter().flat_map(Pool::samples);
        let are_probabilities = (ballots.filter_map(|own| own.measured(signal)))
            .all(|steps| steps.iter().all(|step| (0.0..=1.0).contains(step)));
        let weight = |ballot: &Ballot| {
            let score = ballot.score(signal)?;
            Some(vec![if are_probabilities {
                score
            } else {
                rank(&sorted, score)
            } as Verdict])
        };
        let signals = &[signal];
        let mut entries = Vec::new();
        if !matches!(self.verifiers, [only] if is_same_name(only, signal)) {
            entries.push(self.entry(Way::ClrBy(signal.into()), signals, |pool| {
                let verified = pool.with_verdicts(self.verdicts_by(
                    signal,
                    pool,
                    are_probabilities,
                    weight,
                )?)?;
                let vote = Method::Clr.vote(&verified, &pool.own_config(self.config))?;
                Ok(self.drawing_all(pool, signals).voting(vote.as_ref(), pool))
            })?);
        }
        entries.push(self.entry(Way::BestBy(signal.into()), signals, |pool| {
            Ok(self
                .drawing_all(pool, signals)
                .choosing_among(highest_by(signal, pool), pool))
        })?);
        entries.push(self.entry(Way::WeightedBy(signal.into()), signals, |pool| {
            let weighted = pool.with_verdicts(pool.samples().iter().map(weight))?;
            let winners = strongest(Method::WeightedLast.vote(&weighted, &ClrConfig::default())?);
            Ok(self
                .drawing_all(pool, signals)
                .choosing_among(winners, pool))
        })?);
        for entry in &mut entries {
            entry.needs_the_file = match entry.way {
                Way::ClrBy(_) => !are_probabilities && self.scale_of(signal).is_none(),
                Way::WeightedBy(_) => !are_probabilities,
                _ => false,
            };
        }
        Ok(entries)
    }
}

/// The answers that `signal` rates highest. Where none has it, any answer is as good as another.
fn highest_by(signal: &str, pool: &Pool) -> Vec<usize> {
    let scores: Vec<Option<f64>> = pool.samples().iter().map(|own| own.score(signal)).collect();
    let highest = scores.iter().flatten().copied().reduce(f64::max);
    let is_best =
        |&place: &usize| pool.samples()[place].cluster.is_some() && scores[place] == highest;
    (0..scores.len()).filter(is_best).collect()
}
