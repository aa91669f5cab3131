//! The simple ways to spend a budget, which a learned strategy has to beat.

use std::collections::HashMap;

use clr_decide::{
    Verify,
    numbers::mean,
    parts::{Counting, replay_counting},
};
use clr_record::Signal;
use clr_vote::{ClrConfig, Result};

use super::{
    learner::{Score, Training},
    market::Market,
    report::Approach,
};

/// Rivals that differ only in how many samples they may draw.
struct Family {
    approach: Approach,
    /// The generator of each sample.
    turns: Vec<usize>,
    verify: Verify,
    /// By that number, the score on each problem.
    scores: HashMap<usize, Vec<Score>>,
}

pub(super) struct Rival {
    pub(super) approach: Approach,
    pub(super) plan: Counting,
    /// On each problem.
    pub(super) scores: Vec<Score>,
}

pub(super) struct Rivals(Vec<Family>);

impl Family {
    fn stops_early(&self) -> bool {
        self.approach == Approach::EarlyStop
    }

    fn measure(&self, market: &Market<'_>, config: &ClrConfig, most: usize) -> Result<Vec<Score>> {
        let verdict_price = market.prices.of_signal(Signal::VERDICTS);
        let mut scores = vec![Score::default(); market.pools.len()];
        let mut order = Vec::new();
        let mut costs = Vec::new();
        for (place, (pool, score)) in market.pools.iter().zip(&mut scores).enumerate() {
            for trial in market.trials(place) {
                let mut drawn = vec![0; market.generators.len()];
                let mut cost = 0.0;
                order.clear();
                costs.clear();
                for &generator in &self.turns[..most] {
                    cost += market.draw(
                        pool,
                        trial,
                        generator,
                        drawn[generator]..drawn[generator] + 1,
                        &mut order,
                    );
                    drawn[generator] += 1;
                    costs.resize(order.len(), cost);
                }
                let counted = replay_counting(
                    pool,
                    &order,
                    self.stops_early(),
                    self.verify,
                    &pool.own_config(config),
                )?;
                let of_samples = if counted.drawn < order.len() {
                    costs[counted.drawn - 1]
                } else {
                    cost
                };
                score.accuracy += f64::from(
                    counted
                        .choice
                        .is_some_and(|sample| pool.samples()[sample].correct),
                ) / market.orders as f64;
                score.cost +=
                    (of_samples + verdict_price * counted.verified as f64) / market.orders as f64;
            }
        }
        Ok(scores)
    }

    /// The member that draws the most within `budget`. That takes no grade.
    fn within(
        &mut self,
        market: &Market<'_>,
        config: &ClrConfig,
        budget: f64,
    ) -> Result<Option<Rival>> {
        let allowed = budget * (1.0 + 1e-9);
        let mut affordable = 0;
        let mut too_many = self.turns.len() + 1;
        if !self.stops_early() {
            let mut cost = 0.0;
            too_many = 1 + self
                .turns
                .iter()
                .take_while(|&&generator| {
                    cost += market.generators[generator].price;
                    cost <= allowed
                })
                .count();
        }
        // The largest is tried first, since it often fits.
        let mut most = too_many - 1;
        while most > affordable {
            if !self.scores.contains_key(&most) {
                self.scores
                    .insert(most, self.measure(market, config, most)?);
            }
            if mean(self.scores[&most].iter().map(|score| score.cost)) <= allowed {
                affordable = most;
            } else {
                too_many = most;
            }
            most = (affordable + too_many) / 2;
        }
        let name = |&generator: &usize| market.generators[generator].name.map(String::from);
        Ok(self.scores.get(&affordable).map(|scores| Rival {
            approach: self.approach,
            plan: Counting {
                generators: self.turns[..affordable].iter().map(name).collect(),
                stops_early: self.stops_early(),
                verify: self.verify,
            },
            scores: scores.clone(),
        }))
    }
}

impl Rivals {
    pub(super) fn new(market: &Market<'_>) -> Self {
        /// Early stopping draws this many before it can stop.
        const FEWEST_TO_STOP: usize = 4;
        let generators = &market.generators;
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
            let can_verify = market.signals.contains(&Signal::VERDICTS) && turns.len() > 1;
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
        market: &Market<'_>,
        config: &ClrConfig,
        budget: f64,
    ) -> Result<Vec<Rival>> {
        self.0
            .iter_mut()
            .filter_map(|family| family.within(market, config, budget).transpose())
            .collect()
    }
}

/// Of those with this `approach`, the most accurate in training, and of equals the cheapest.
pub(super) fn best<'a>(
    rivals: &'a [Rival],
    approach: Approach,
    training: &Training,
) -> Option<&'a Rival> {
    let merit = |rival: &Rival| {
        let scores = || training.places().iter().map(|&place| rival.scores[place]);
        (
            mean(scores().map(|score| score.accuracy)),
            -mean(scores().map(|score| score.cost)),
        )
    };
    let own = rivals.iter().filter(|rival| rival.approach == approach);
    own.reduce(|best, next| {
        if merit(next) > merit(best) {
            next
        } else {
            best
        }
    })
}
