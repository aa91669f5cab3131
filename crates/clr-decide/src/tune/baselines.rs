//! The simple ways to spend a budget, which a learned strategy has to beat.

use std::collections::HashMap;

use clr_methods::{
    Picker,
    numbers::{mean, rising_sizes},
};
use clr_record::Signal;
use clr_vote::{ClrConfig, Result};

use super::{
    gate::Approach,
    sides::Training,
    simulator::Simulator,
    trials::{Score, Trials},
};
use crate::buying::plan::{FixedPlan, Plan, Plans, Split, Verify};

/// Baselines that differ only in how many samples they may draw.
struct Family {
    approach: Approach,
    /// The generator of each sample.
    turns: Vec<usize>,
    verify: Verify,
    /// By that number, the score on each problem.
    scores: HashMap<usize, Vec<Score>>,
}

#[derive(Clone)]
pub(super) struct Baseline {
    approach: Approach,
    pub(super) plan: Plans,
    /// The score on each problem.
    pub(super) scores: Vec<Score>,
}

pub(super) struct Baselines(Vec<Family>);

/// Some samples of one generator, which a split gives to a share of the problems.
struct Arm {
    generator: usize,
    plan: FixedPlan,
    scores: Vec<Score>,
}

/// The baselines at one budget.
pub(super) struct Field {
    budget: f64,
    within_budget: Vec<Baseline>,
    arms: Vec<Arm>,
}

impl Family {
    fn stops_early(&self) -> bool {
        self.approach == Approach::EarlyStop
    }

    fn measure(&self, trials: &Trials<'_>, config: &ClrConfig, most: usize) -> Result<Vec<Score>> {
        let plan = Plan::Fixed(self.plan(trials, most));
        let mut simulator = Simulator::new(trials, &[Signal::VERDICTS]);
        let score = |(place, pool)| {
            let mut counting = Picker::counting(pool, config);
            trials.score(place, |trial| {
                simulator.try_fixed(&plan, pool, trial, config, &mut counting)
            })
        };
        trials.pools.iter().enumerate().map(score).collect()
    }

    fn scores(&mut self, trials: &Trials<'_>, config: &ClrConfig, most: usize) -> Result<&[Score]> {
        if !self.scores.contains_key(&most) {
            self.scores
                .insert(most, self.measure(trials, config, most)?);
        }
        Ok(&self.scores[&most])
    }

    fn plan(&self, trials: &Trials<'_>, most: usize) -> FixedPlan {
        let name = |&generator: &usize| trials.generators[generator].name.map(String::from);
        FixedPlan {
            generators: self.turns[..most].iter().map(name).collect(),
            drawing: self.stops_early().into(),
            verify: self.verify,
        }
    }

    /// The members of a family of one generator, up to the first that `budget` cannot pay.
    fn arms(&mut self, trials: &Trials<'_>, config: &ClrConfig, budget: f64) -> Result<Vec<Arm>> {
        let generator = self.turns[0];
        let affordable = (budget / trials.generators[generator].price) as usize;
        let most = affordable.saturating_add(1).min(self.turns.len());
        let arm = |count| {
            Ok(Arm {
                generator,
                plan: self.plan(trials, count),
                scores: self.scores(trials, config, count)?.into(),
            })
        };
        rising_sizes(most).map(arm).collect()
    }

    /// The member that draws the most within `budget`. That takes no grade.
    fn within(
        &mut self,
        trials: &Trials<'_>,
        config: &ClrConfig,
        budget: f64,
    ) -> Result<Option<Baseline>> {
        let allowed = budget * (1.0 + 1e-9);
        let mut affordable = 0;
        let mut too_many = self.turns.len() + 1;
        if !self.stops_early() {
            let mut cost = 0.0;
            too_many = 1 + self
                .turns
                .iter()
                .take_while(|&&generator| {
                    cost += trials.generators[generator].price;
                    cost <= allowed
                })
                .count();
        }
        // The largest is tried first, since it often fits.
        let mut most = too_many - 1;
        while most > affordable {
            if mean(
                self.scores(trials, config, most)?
                    .iter()
                    .map(|score| score.cost),
            ) <= allowed
            {
                affordable = most;
            } else {
                too_many = most;
            }
            most = (affordable + too_many) / 2;
        }
        Ok(self.scores.get(&affordable).map(|scores| Baseline {
            approach: self.approach,
            plan: Plans::One(Plan::Fixed(self.plan(trials, affordable))),
            scores: scores.clone(),
        }))
    }
}

impl Baselines {
    pub(super) fn new(trials: &Trials<'_>) -> Self {
        /// Early stopping draws this many before it can stop.
        const FEWEST_TO_STOP: usize = 4;
        let generators = &trials.generators;
        let deepest = generators
            .iter()
            .map(|generator| generator.depth)
            .max()
            .unwrap_or(1);
        let in_turn: Vec<usize> = (0..deepest)
            .flat_map(|round| {
                (0..generators.len()).filter(move |&place| generators[place].depth > round)
            })
            .collect();
        let mut families = Vec::new();
        let mut add = |approach, turns: &[usize]| {
            let can_verify = trials.signals.contains(&Signal::VERDICTS) && turns.len() > 1;
            for verify in [Verify::None]
                .into_iter()
                .chain(can_verify.then_some(Verify::Lazily))
            {
                families.push(Family {
                    approach,
                    turns: turns.into(),
                    verify,
                    scores: HashMap::new(),
                });
            }
        };
        add(Approach::FixedK, &in_turn);
        add(Approach::EarlyStop, &in_turn);
        if generators.len() == 1 {
            add(Approach::BestGenerator, &[0]);
            return Self(families);
        }
        for (place, generator) in generators.iter().enumerate() {
            let alone = vec![place; generator.depth];
            add(Approach::BestGenerator, &alone);
            if generator.depth > FEWEST_TO_STOP {
                add(Approach::EarlyStop, &alone);
            }
        }
        Self(families)
    }

    pub(super) fn within(
        &mut self,
        trials: &Trials<'_>,
        config: &ClrConfig,
        budget: f64,
    ) -> Result<Field> {
        let mut field = Field {
            budget,
            within_budget: Vec::new(),
            arms: Vec::new(),
        };
        for family in &mut self.0 {
            field
                .within_budget
                .extend(family.within(trials, config, budget)?);
            if family.approach == Approach::BestGenerator
                && family.verify == Verify::None
                && trials.generators.len() > 1
            {
                field.arms.extend(family.arms(trials, config, budget)?);
            }
        }
        Ok(field)
    }
}

fn in_training(scores: &[Score], training: &Training) -> Score {
    Score::mean(training.places().iter().map(|&place| scores[place]))
}

/// What comes of giving a `share` of the problems to `dear`, and the rest to `cheap`.
fn mixed(cheap: Score, dear: Score, share: f64) -> Score {
    Score {
        accuracy: cheap.accuracy + share * (dear.accuracy - cheap.accuracy),
        cost: cheap.cost + share * (dear.cost - cheap.cost),
    }
}

/// The most accurate of `candidates`, of equals the cheapest, and of those the first.
fn best_of<T>(candidates: impl Iterator<Item = (T, Score)>) -> Option<T> {
    let merit = |score: Score| (score.accuracy, -score.cost);
    let best = candidates.reduce(|best, next| {
        if merit(next.1) > merit(best.1) {
            next
        } else {
            best
        }
    });
    best.map(|(candidate, _)| candidate)
}

impl Field {
    /// The baseline with this `approach` that does best in training.
    pub(super) fn best(&self, approach: Approach, training: &Training) -> Option<Baseline> {
        if approach == Approach::Split {
            return self.best_split(training);
        }
        let own = self
            .within_budget
            .iter()
            .filter(|baseline| baseline.approach == approach);
        best_of(own.map(|baseline| (baseline, in_training(&baseline.scores, training)))).cloned()
    }

    /// Of an arm within the budget and one of another generator above it.
    fn best_split(&self, training: &Training) -> Option<Baseline> {
        let arms = self
            .arms
            .iter()
            .map(|arm| (arm, in_training(&arm.scores, training)));
        let (cheap, dear): (Vec<_>, Vec<_>) =
            arms.partition(|(_, score)| score.cost <= self.budget * (1.0 + 1e-9));
        let pairs = cheap
            .iter()
            .flat_map(|cheap| dear.iter().map(move |dear| (*cheap, *dear)));
        let splits = pairs
            .filter(|(cheap, dear)| cheap.0.generator != dear.0.generator)
            .map(|((cheap, low), (dear, high))| {
                let share = ((self.budget - low.cost) / (high.cost - low.cost)).max(0.0);
                ((cheap, dear, share), mixed(low, high, share))
            });
        let (cheap, dear, share) = best_of(splits)?;
        let scores = cheap.scores.iter().zip(&dear.scores);
        Some(Baseline {
            approach: Approach::Split,
            plan: Plans::Split(Split {
                share,
                cheap: cheap.plan.clone(),
                dear: dear.plan.clone(),
            }),
            scores: scores
                .map(|(&cheap, &dear)| mixed(cheap, dear, share))
                .collect(),
        })
    }
}
