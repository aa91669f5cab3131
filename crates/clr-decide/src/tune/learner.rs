//! Learns ladders from training problems, and tries them on held-out ones.

use std::sync::OnceLock;

use clr_methods::{FittedModel, Scoring};
use clr_vote::{ClrConfig, Result};

use super::{
    fold::{Fold, Voter},
    sides::{HeldOut, Training},
    simulator::{Course, Example, Move, Simulator},
    stopping::Path,
    trials::{Score, Trials},
};
use crate::buying::plan::{Buy, GoOn, Ladder, Plan, Step};

/// With several generators, so many courses are also tried with signals.
const COURSES_SCORED: usize = 3;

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

struct Candidate {
    voter: usize,
    course: Course,
    /// Its path in the first few orders.
    heat: Path,
    /// Its path in all of them, once it has been a finalist.
    whole: OnceLock<Path>,
}

/// A course with its rules.
pub(super) struct Policy<'a> {
    pub(super) voter: &'a Voter<'a>,
    course: &'a Course,
    rules: Vec<GoOn>,
}

pub(super) struct Learner<'a> {
    fold: Fold<'a>,
    /// How many orders of each problem a heat has.
    heat_orders: usize,
    voters: Vec<Voter<'a>>,
    candidates: Vec<Candidate>,
}

fn with_scoring(course: &Course, scoring: Scoring) -> Course {
    let moves = course.moves.iter().flat_map(|&draw| [draw, Move::Score]);
    Course {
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
        let courses = fold.courses(&free)?;
        on_step();
        let plain = fold.voter(&free, &courses)?;
        let mut learner = Self {
            fold,
            heat_orders: trials.orders.div_ceil(HEAT_SHARE),
            voters: Vec::new(),
            candidates: Vec::new(),
        };
        learner.add(plain, courses.clone());
        on_step();

        // The later courses are those that were found, and the first is the cheapest generator's.
        let stride = courses.len().div_ceil(COURSES_SCORED);
        let to_score = courses.iter().rev().step_by(stride);
        for set in learner.fold.signal_sets(&priced, most_budget)? {
            for scoring in SCORINGS {
                let scored: Vec<Course> = to_score
                    .clone()
                    .map(|course| with_scoring(course, scoring))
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

    fn add(&mut self, voter: Voter<'a>, courses: Vec<Course>) {
        let examples = self.fold.examples(&voter);
        for course in courses {
            let heat = self.fold.path(&voter, &examples, &course, self.heat_orders);
            self.candidates.push(Candidate {
                voter: self.voters.len(),
                course,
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
        (candidate.whole).get_or_init(|| {
            self.fold
                .path(voter, &examples(), &candidate.course, orders)
        })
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
            course: &candidate.course,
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
        held_out.places().iter().map(score).collect()
    }

    /// Draws that always follow each other become one.
    pub(super) fn ladder(&self, trials: &Trials<'_>) -> Ladder {
        let mut steps: Vec<Step> = Vec::new();
        for (&step, &when) in self.course.moves.iter().zip(&self.rules) {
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
            scoring: self.course.scoring,
        }
    }
}
