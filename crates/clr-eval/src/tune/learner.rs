//! Learns ladders from training problems, and tries them on held-out ones.

use clr_decide::{
    Model, Pool,
    parts::{Buy, GoOn, Labelled, Ladder, Rule, Scoring, Sheet, Source, Step, Vocabulary},
};
use clr_vote::{ClrConfig, Result};
use fastrand::Rng;

use super::{
    market::Market,
    routes::{self, Turns},
    stopping::{Column, Path},
    walk::{Move, Route, State, Walker},
};
use crate::{
    folds::{FOLDS, outside},
    learn::{
        self,
        labelled::{self, Example},
        subsets::shuffle_first,
        trust, vocabulary,
    },
};

/// Of more, evenly spaced ones are learned from. The few weights are settled by then.
const MOST_PROBLEMS: usize = 10_000;

/// About so many states teach each vote.
const VIEWS: usize = 16_000;

/// How many of the most trusted signals are tried together.
const SET_SIZES: [usize; 3] = [1, 2, 5];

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

/// A vote fitted to one set of signals.
struct Voter {
    vocabulary: Vocabulary,
    rule: Labelled,
    model: Model,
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

/// A fold's work on its training problems.
struct Lesson<'a> {
    market: &'a Market<'a>,
    places: &'a [usize],
    pools: Vec<&'a Pool>,
    config: &'a ClrConfig,
}

impl Lesson<'_> {
    /// Shows states along `routes`, which the trials take in turn.
    fn show(
        &self,
        vocabulary: &Vocabulary,
        examples: &[Example<'_>],
        routes: &[Route],
        visit: &mut dyn FnMut(usize, &Sheet),
    ) {
        let moves: usize = routes.iter().map(|route| route.moves.len()).sum();
        let states_per_round = examples.len() * moves.div_ceil(routes.len());
        let rounds = VIEWS.div_ceil(states_per_round).max(self.market.orders);
        let chance = VIEWS as f64 / (rounds * states_per_round) as f64;
        let mut rng = Rng::with_seed(0);
        let mut walker = Walker::new(self.market, vocabulary);
        for (place, example) in examples.iter().enumerate() {
            for (round, trial) in
                (0..rounds).zip(self.market.trials(self.places[place]).iter().cycle())
            {
                let route = &routes[(place * rounds + round + place) % routes.len()];
                walker.begin();
                for &step in &route.moves {
                    if walker.take(step, route.scoring, example, trial) && rng.f64() < chance {
                        visit(place, walker.view(&example.sheet));
                    }
                }
            }
        }
    }

    fn voter(&self, signals: &[&str], routes: &[Route]) -> Result<Voter> {
        let vocabulary = vocabulary::learn(&self.pools, signals);
        let examples = Example::all(&vocabulary, &self.pools);
        let views =
            |visit: &mut dyn FnMut(usize, &Sheet)| self.show(&vocabulary, &examples, routes, visit);
        let rule = labelled::learn(&vocabulary, &examples, &views, &views, &|| ());
        let trust = trust::of_labelled(
            &vocabulary,
            &rule,
            examples.iter().map(|example| &example.sheet),
        );
        let parameters = learn::parameters(
            examples.len(),
            self.config,
            vocabulary.clone(),
            Rule::Labelled(rule.clone()),
            trust,
        );
        Ok(Voter {
            vocabulary,
            rule,
            model: parameters.try_into()?,
        })
    }

    fn path(&self, voter: &Voter, examples: &[Example<'_>], route: &Route) -> Path {
        let mut columns = vec![Vec::new(); route.moves.len()];
        let mut walker = Walker::new(self.market, &voter.vocabulary);
        for (example, &place) in examples.iter().zip(self.places) {
            for trial in self.market.trials(place) {
                walker.begin();
                let mut state = State::default();
                for (&step, column) in route.moves.iter().zip(&mut columns) {
                    state = walker.advance(state, step, route.scoring, &voter.rule, example, trial);
                    column.push(state);
                }
            }
        }
        Path::new(columns.into_iter().map(Column::from).collect())
    }

    /// Routes of every sort, to teach a vote that can then judge any.
    fn random_routes(&self) -> Vec<Route> {
        const COUNT: usize = 199;
        let generators = self.market.generators.len();
        let mut rng = Rng::with_seed(0);
        let route = |_| {
            let mut order: Vec<usize> = (0..generators).collect();
            let taken = rng.u32(1..=generators as u32) as usize;
            shuffle_first(taken, &mut order, &mut rng);
            let length = taken.max(routes::alone(self.market, order[0]).len());
            let turns: Turns = order[..taken]
                .iter()
                .copied()
                .cycle()
                .take(length)
                .collect();
            routes::route(self.market, &turns)
        };
        (0..COUNT).map(route).collect()
    }

    fn routes(&self, free: &[&str]) -> Result<Vec<Route>> {
        if self.market.generators.len() == 1 {
            return Ok(vec![routes::route(
                self.market,
                &routes::alone(self.market, 0),
            )]);
        }
        let voter = self.voter(free, &self.random_routes())?;
        let examples = Example::all(&voter.vocabulary, &self.pools);
        let mut walker = Walker::new(self.market, &voter.vocabulary);
        let column = |counts: &[usize]| {
            let mut states = Vec::new();
            for (example, &place) in examples.iter().zip(self.places) {
                for trial in self.market.trials(place) {
                    walker.begin();
                    for (generator, &count) in counts.iter().enumerate() {
                        walker.take(Move::Draw { generator, count }, None, example, trial);
                    }
                    states.push(walker.state(&voter.rule, example));
                }
            }
            Column::from(states)
        };
        Ok(routes::search(self.market, column)
            .iter()
            .map(|turns| routes::route(self.market, turns))
            .collect())
    }

    /// Sets of priced signals: the most trusted, and the most trusted for their price.
    fn signal_sets<'s>(&self, priced: &[&'s str], most_budget: f64) -> Result<Vec<Vec<&'s str>>> {
        let price = |name: &str| self.market.prices.of_signal(name);
        let mut ranked: Vec<(&str, f64)> = priced
            .iter()
            .filter(|name| price(name) < most_budget)
            .map(|&name| (name, 1.0))
            .collect();
        if ranked.len() > 1 {
            let trust = learn::with_labels(&self.pools, self.config, &|| ())?.trust;
            for (name, share) in &mut ranked {
                let own = trust
                    .iter()
                    .find(|trust| trust.source == Source::Signal((*name).into()));
                *share = own.map_or(0.0, |trust| trust.share);
            }
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut sets: Vec<Vec<&str>> = ranked
            .first()
            .map(|(name, _)| vec![*name])
            .into_iter()
            .collect();
        ranked.sort_by(|a, b| (b.1 / price(b.0)).total_cmp(&(a.1 / price(a.0))));
        for size in SET_SIZES {
            let set: Vec<&str> = ranked.iter().take(size).map(|(name, _)| *name).collect();
            if !set.is_empty()
                && !sets.contains(&set)
                && set.iter().map(|name| price(name)).sum::<f64>() < most_budget
            {
                sets.push(set);
            }
        }
        Ok(sets)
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
        let pools: Vec<&Pool> = training
            .0
            .iter()
            .map(|&place| &market.pools[place])
            .collect();
        learn::check_size(&pools)?;
        let lesson = Lesson {
            market,
            places: &training.0,
            pools,
            config,
        };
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
        let examples = Example::all(&voter.vocabulary, &lesson.pools);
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
