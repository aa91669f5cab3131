//! Learns ladders from training problems, and tries them on held-out ones.

use std::sync::OnceLock;

use clr_methods::{FittedModel, Questions, Scoring, numbers::mean};
use clr_vote::{ClrConfig, Result};

use super::{
    fold::{Fold, Voter},
    simulator::{Example, Move, Route, Simulator},
    stopping::Path,
    trials::Trials,
};
use crate::buying::plan::{Buy, GoOn, Ladder, Plan, Step};

/// Of more, evenly spaced ones are learned from. The few weights are settled by then.
const MOST_PROBLEMS: usize = 10_000;

/// With several generators, so many routes are also tried with signals.
const ROUTES_SCORED: usize = 3;

/// Signals that decide less than this share of a vote are noise, and are not worth any price.
const LEAST_TRUST: f64 = 0.05;

/// Every candidate is tried in this share of the random orders, and so many finalists in all.
const HEAT_SHARE: usize = 4;
const FINALISTS: usize = 5;

const SCORINGS: [Scoring; 4] = [
    Scoring {
        per_answer: None,
        while_unanimous: None,
    },
    Scoring {
        per_answer: None,
        while_unanimous: Some(0),
    },
    Scoring {
        per_answer: Some(3),
        while_unanimous: Some(1),
    },
    Scoring {
        per_answer: Some(1),
        while_unanimous: None,
    },
];

/// The problems that a fold learns from. Only this type gives a learner its grades.
pub(super) struct Training(Vec<usize>);

/// The problems that a fold is judged on. Nothing turns them into [`Training`].
pub(super) struct HeldOut(Vec<usize>);

impl Training {
    /// Past the last fold, all problems.
    pub(super) fn of(fold: usize, questions: &Questions) -> Self {
        let places: Vec<usize> = questions.outside(fold).collect();
        let stride = places.len().div_ceil(MOST_PROBLEMS).max(1);
        Self(places.into_iter().step_by(stride).collect())
    }

    pub(super) fn places(&self) -> &[usize] {
        &self.0
    }
}

impl HeldOut {
    pub(super) fn of(fold: usize, questions: &Questions) -> Self {
        Self(questions.inside(fold).collect())
    }
}

struct Candidate {
    voter: usize,
    route: Route,
    /// Its path in the first few orders.
    heat: Path,
    /// Its path in all of them, once it has been a finalist.
    whole: OnceLock<Path>,
}

/// A route with its rules.
pub(super) struct Policy<'a> {
    pub(super) voter: &'a Voter<'a>,
    route: &'a Route,
    rules: Vec<GoOn>,
}

/// The means over one problem's trials.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    pub(super) accuracy: f64,
    pub(super) cost: f64,
}

impl Score {
    pub(super) fn mean(scores: impl Iterator<Item = Self> + Clone) -> Self {
        Self {
            accuracy: mean(scores.clone().map(|score| score.accuracy)),
            cost: mean(scores.map(|score| score.cost)),
        }
    }
}

pub(super) struct Learner<'a> {
    fold: Fold<'a>,
    /// How many orders of each problem a heat has.
    heat_orders: usize,
    voters: Vec<Voter<'a>>,
    candidates: Vec<Candidate>,
}

fn with_scoring(route: &Route, scoring: Scoring) -> Route {
    let moves = route.moves.iter().flat_map(|&draw| [draw, Move::Score]);
    Route {
        moves: moves.collect(),
        scoring: Some(scoring),
    }
}

impl<'a> Learner<'a> {
    /// `on_step` is called [`STEPS`](Self::STEPS) times.
    pub(super) fn new(
        trials: &'a Trials<'a>,
        training: Training,
        config: &'a ClrConfig,
        most_budget: f64,
        on_step: &dyn Fn(),
    ) -> Result<Self> {
        let fold = Fold::new(trials, training, config)?;
        let (free, priced): (Vec<&str>, Vec<&str>) = trials
            .signals
            .iter()
            .partition(|name| trials.prices.of_signal(name) == 0.0);
        let routes = fold.routes(&free)?;
        on_step();
        let plain = fold.voter(&free, &routes)?;
        let mut learner = Self {
            fold,
            heat_orders: trials.orders.div_ceil(HEAT_SHARE),
            voters: Vec::new(),
            candidates: Vec::new(),
        };
        learner.add(plain, routes.clone());
        on_step();

        // The later routes are those that were found, and the first is the cheapest generator's.
        let stride = routes.len().div_ceil(ROUTES_SCORED);
        let to_score = routes.iter().rev().step_by(stride);
        for set in learner.fold.signal_sets(&priced, most_budget)? {
            for scoring in SCORINGS {
                let scored: Vec<Route> = to_score
                    .clone()
                    .map(|route| with_scoring(route, scoring))
                    .collect();
                let voter = learner.fold.voter(&[&free[..], &set].concat(), &scored)?;
                if voter.model.trust_in(&set) >= LEAST_TRUST {
                    learner.add(voter, scored);
                }
            }
        }
        on_step();
        Ok(learner)
    }

    pub(super) const STEPS: usize = 3;

    fn add(&mut self, voter: Voter<'a>, routes: Vec<Route>) {
        let examples = self.fold.examples(&voter);
        for route in routes {
            let heat = self.fold.path(&voter, &examples, &route, self.heat_orders);
            self.candidates.push(Candidate {
                voter: self.voters.len(),
                route,
                heat,
                whole: OnceLock::new(),
            });
        }
        self.voters.push(voter);
    }

    /// A vote that reads only free signals.
    pub(super) fn plain_model(&self) -> &FittedModel {
        &self.voters[0].model
    }

    fn whole_path<'c>(&self, candidate: &'c Candidate, orders: usize) -> &'c Path {
        if orders == self.heat_orders {
            return &candidate.heat;
        }
        let voter = &self.voters[candidate.voter];
        let examples = || self.fold.examples(voter);
        (candidate.whole)
            .get_or_init(|| self.fold.path(voter, &examples(), &candidate.route, orders))
    }

    /// If no ladder stays within `budget`, it draws one sample of the cheapest generator.
    pub(super) fn policy(&self, trials: &Trials<'_>, budget: f64) -> Policy<'_> {
        let feasible = self.candidates.iter().filter_map(|candidate| {
            let stopping = candidate.heat.within(budget, self.heat_orders)?;
            Some((candidate, stopping.worth))
        });
        let mut ranked: Vec<_> = feasible.collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let finalists = ranked.into_iter().filter_map(|(candidate, _)| {
            let path = self.whole_path(candidate, trials.orders);
            Some((candidate, path, path.within(budget, trials.orders)?))
        });
        let best = (finalists.take(FINALISTS)).min_by(|a, b| b.2.worth.total_cmp(&a.2.worth));
        let (candidate, rules) = match best {
            Some((candidate, path, stopping)) => (candidate, path.rules(&stopping)),
            None => (&self.candidates[0], vec![GoOn::Always]),
        };
        Policy {
            voter: &self.voters[candidate.voter],
            route: &candidate.route,
            rules,
        }
    }
}

impl Policy<'_> {
    pub(super) fn model(&self) -> &FittedModel {
        &self.voter.model
    }

    /// The score on each held-out problem, with its place.
    pub(super) fn try_on(
        &self,
        trials: &Trials<'_>,
        held_out: &HeldOut,
    ) -> Result<Vec<(usize, Score)>> {
        let plan = Plan::Ladder(self.ladder(trials));
        let mut judge = self.voter.judge();
        let mut simulator = Simulator::new(trials, &self.voter.priced);
        let score = |&place: &usize| {
            let example = Example::new(&trials.pools[place], &judge);
            let score = trials.score(place, |trial| {
                simulator.try_ladder(&plan, self.model(), &mut judge, &example, trial)
            })?;
            Ok((place, score))
        };
        held_out.0.iter().map(score).collect()
    }

    /// Draws that always follow each other become one.
    pub(super) fn ladder(&self, trials: &Trials<'_>) -> Ladder {
        let mut steps: Vec<Step> = Vec::new();
        for (&step, &when) in self.route.moves.iter().zip(&self.rules) {
            let Move::Draw { generator, count } = step else {
                steps.push(Step {
                    when,
                    buy: Buy::Scores,
                });
                continue;
            };
            let generator = trials.generators[generator].name.map(String::from);
            match steps.last_mut().map(|last| &mut last.buy) {
                Some(Buy::Samples {
                    generator: same,
                    count: before,
                }) if when == GoOn::Always && *same == generator => *before += count,
                _ => steps.push(Step {
                    when,
                    buy: Buy::Samples { generator, count },
                }),
            }
        }
        Ladder {
            steps,
            scoring: self.route.scoring,
        }
    }
}
