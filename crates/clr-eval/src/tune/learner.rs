//! Learns ladders from training problems, and tries them on held-out ones.

use clr_decide::{
    Model,
    parts::{Buy, GoOn, Ladder, Scoring, Step},
};
use clr_vote::{ClrConfig, Result};

use super::{
    lesson::{Lesson, Voter},
    market::Market,
    stopping::Path,
    walk::{Move, Route, State, Walker},
};
use crate::{
    folds::{FOLDS, outside},
    learn::labelled::Example,
};

/// Of more, evenly spaced ones are learned from. The few weights are settled by then.
const MOST_PROBLEMS: usize = 10_000;

/// With several generators, so many routes are also tried with signals.
const ROUTES_SCORED: usize = 3;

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
    pub(super) fn of(fold: usize, problems: usize) -> Self {
        let places: Vec<usize> = outside(fold, problems).collect();
        let stride = places.len().div_ceil(MOST_PROBLEMS).max(1);
        Self(places.into_iter().step_by(stride).collect())
    }

    pub(super) fn places(&self) -> &[usize] {
        &self.0
    }
}

impl HeldOut {
    pub(super) fn of(fold: usize, problems: usize) -> Self {
        Self((fold..problems).step_by(FOLDS).collect())
    }
}

struct Candidate {
    voter: usize,
    route: Route,
    path: Path,
}

/// A route with its rules.
pub(super) struct Policy<'a> {
    voter: &'a Voter,
    route: &'a Route,
    rules: Vec<GoOn>,
}

/// The means over one problem's trials.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    pub(super) accuracy: f64,
    pub(super) cost: f64,
}

pub(super) struct Learner {
    voters: Vec<Voter>,
    candidates: Vec<Candidate>,
}

fn with_scoring(route: &Route, scoring: Scoring) -> Route {
    let moves = route.moves.iter().flat_map(|&draw| [draw, Move::Score]);
    Route {
        moves: moves.collect(),
        scoring: Some(scoring),
    }
}

impl Learner {
    /// `on_step` is called [`STEPS`](Self::STEPS) times.
    pub(super) fn new(
        market: &Market<'_>,
        training: &Training,
        config: &ClrConfig,
        most_budget: f64,
        on_step: &dyn Fn(),
    ) -> Result<Self> {
        let lesson = Lesson::new(market, training, config)?;
        let (free, priced): (Vec<&str>, Vec<&str>) = market
            .signals
            .iter()
            .partition(|name| market.prices.of_signal(name) == 0.0);
        let routes = lesson.routes(&free)?;
        on_step();
        let mut learner = Self {
            voters: Vec::new(),
            candidates: Vec::new(),
        };
        learner.add(&lesson, &free, routes.clone())?;
        on_step();

        // The later routes are those that were found, and the first is the cheapest generator's.
        let stride = routes.len().div_ceil(ROUTES_SCORED);
        let to_score = routes.iter().rev().step_by(stride);
        for set in lesson.signal_sets(&priced, most_budget)? {
            for scoring in SCORINGS {
                let scored = to_score.clone().map(|route| with_scoring(route, scoring));
                learner.add(&lesson, &[&free[..], &set].concat(), scored.collect())?;
            }
        }
        on_step();
        Ok(learner)
    }

    pub(super) const STEPS: usize = 3;

    fn add(&mut self, lesson: &Lesson<'_>, signals: &[&str], routes: Vec<Route>) -> Result<()> {
        let voter = lesson.voter(signals, &routes)?;
        let examples = lesson.examples(&voter);
        for route in routes {
            let path = lesson.path(&voter, &examples, &route);
            self.candidates.push(Candidate {
                voter: self.voters.len(),
                route,
                path,
            });
        }
        self.voters.push(voter);
        Ok(())
    }

    /// A vote that reads only free signals.
    pub(super) fn plain_model(&self) -> &Model {
        &self.voters[0].model
    }

    /// If no ladder stays within `budget`, it draws one sample of the cheapest generator.
    pub(super) fn policy(&self, market: &Market<'_>, budget: f64) -> Policy<'_> {
        let feasible = self.candidates.iter().filter_map(|candidate| {
            Some((candidate, candidate.path.within(budget, market.orders)?))
        });
        let best = feasible.reduce(|best, next| {
            if next.1.worth > best.1.worth {
                next
            } else {
                best
            }
        });
        let (candidate, rules) = match best {
            Some((candidate, stopping)) => (candidate, candidate.path.rules(&stopping)),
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
    pub(super) fn model(&self) -> &Model {
        &self.voter.model
    }

    /// The score on each held-out problem, with its place.
    pub(super) fn try_on(&self, market: &Market<'_>, held_out: &HeldOut) -> Vec<(usize, Score)> {
        let Voter {
            vocabulary, rule, ..
        } = self.voter;
        let mut walker = Walker::new(market, vocabulary);
        let mut score = |place: usize| {
            let pool = &market.pools[place];
            let example = Example {
                pool,
                sheet: vocabulary.sheet(pool),
            };
            let mut score = Score::default();
            for trial in market.trials(place) {
                walker.begin();
                let mut state = State::default();
                for (&step, when) in self.route.moves.iter().zip(&self.rules) {
                    let next =
                        walker.advance(state, step, self.route.scoring, rule, &example, trial);
                    if state.may_stop_before(&next) && !when.holds(&state.doubts()) {
                        break;
                    }
                    state = next;
                }
                score.accuracy += f64::from(state.is_right) / market.orders as f64;
                score.cost += f64::from(state.cost) / market.orders as f64;
            }
            score
        };
        held_out
            .0
            .iter()
            .map(|&place| (place, score(place)))
            .collect()
    }

    /// Draws that always follow each other become one.
    pub(super) fn ladder(&self, market: &Market<'_>) -> Ladder {
        let mut steps: Vec<Step> = Vec::new();
        for (&step, &when) in self.route.moves.iter().zip(&self.rules) {
            let Move::Draw { generator, count } = step else {
                steps.push(Step {
                    when,
                    buy: Buy::Scores,
                });
                continue;
            };
            let generator = market.generators[generator].name.map(String::from);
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
