//! What one fold draws from its training problems: courses and signals to try, and a vote for each.

use clr_methods::{FittedModel, Pool, Subset, SubsetJudge, check_size, numbers::shuffle_first};
use clr_vote::{ClrConfig, Result};
use fastrand::Rng;

use super::{
    courses::{self, Turns},
    sides::Training,
    simulator::{Course, Example, Move, Simulator, State},
    stopping::{Column, Path},
    trials::Trials,
};

/// About so many states teach each vote, for each trial that there is. Those of one problem are alike, so
/// a few problems do not give more than their share.
const VIEWS_PER_TRIAL: usize = 4;

/// How many of the most trusted signals are tried together.
const SET_SIZES: [usize; 3] = [1, 2, 5];

/// A vote fitted to one set of signals.
pub(super) struct Voter<'a> {
    pub(super) model: FittedModel,
    /// Those of the model's signals that cost something.
    pub(super) priced: Vec<&'a str>,
}

impl Voter<'_> {
    pub(super) fn judge(&self) -> SubsetJudge<'_> {
        SubsetJudge::new(&self.model, &self.priced).expect("the model was fitted to a target")
    }
}

/// A fold's work on its training problems.
pub(super) struct Fold<'a> {
    trials: &'a Trials<'a>,
    training: Training,
    pools: Vec<&'a Pool>,
    config: &'a ClrConfig,
}

impl<'a> Fold<'a> {
    pub(super) fn new(
        trials: &'a Trials<'a>,
        training: Training,
        config: &'a ClrConfig,
    ) -> Result<Self> {
        let places = training.places();
        let pools: Vec<&Pool> = places.iter().map(|&place| &trials.pools[place]).collect();
        check_size(&pools, trials.target)?;
        Ok(Self {
            trials,
            training,
            pools,
            config,
        })
    }

    pub(super) fn examples(&self, voter: &Voter<'_>) -> Vec<Example<'a>> {
        let judge = voter.judge();
        self.pools
            .iter()
            .map(|pool| Example::new(pool, &judge))
            .collect()
    }

    /// Shows states along `courses`, which the trials take in turn.
    fn show(&self, courses: &[Course], visit: &mut dyn FnMut(usize, Subset<'_>)) {
        let moves: usize = courses.iter().map(|course| course.moves.len()).sum();
        let states_per_round = self.pools.len() * moves.div_ceil(courses.len());
        let views = VIEWS_PER_TRIAL * self.trials.count;
        let rounds = views.div_ceil(states_per_round).max(self.trials.orders);
        let chance = views as f64 / (rounds * states_per_round) as f64;
        let mut rng = Rng::with_seed(0);
        let mut simulator = Simulator::new(self.trials, &[]);
        for (place, pool) in self.pools.iter().enumerate() {
            for (round, trial) in (0..rounds).zip(
                self.trials
                    .of_problem(self.training.places()[place])
                    .iter()
                    .cycle(),
            ) {
                let course = &courses[(place * rounds + round + place) % courses.len()];
                simulator.begin();
                for &step in &course.moves {
                    if simulator.take(step, course.scoring, pool, trial) && rng.f64() < chance {
                        visit(place, simulator.subset());
                    }
                }
            }
        }
    }

    pub(super) fn voter(&self, signals: &[&'a str], courses: &[Course]) -> Result<Voter<'a>> {
        let mut priced = signals.to_vec();
        priced.retain(|name| self.trials.prices.of_signal(name) > 0.0);
        let parts = |visit: &mut dyn FnMut(usize, Subset<'_>)| self.show(courses, visit);
        let model = FittedModel::fit_to_subsets(
            &self.pools,
            self.config,
            self.trials.target,
            signals,
            &priced,
            &parts,
        )?;
        priced.retain(|name| model.signals().contains(name));
        Ok(Voter { model, priced })
    }

    /// The states along `course`, in the first so many `orders` of each problem.
    pub(super) fn path(
        &self,
        voter: &Voter<'_>,
        examples: &[Example<'_>],
        course: &Course,
        orders: usize,
    ) -> Path {
        let mut columns = vec![Vec::new(); course.moves.len()];
        let mut simulator = Simulator::new(self.trials, &voter.priced);
        let mut judge = voter.judge();
        for (example, &place) in examples.iter().zip(self.training.places()) {
            for trial in &self.trials.of_problem(place)[..orders] {
                simulator.begin();
                let mut state = State::default();
                for (&step, column) in course.moves.iter().zip(&mut columns) {
                    state =
                        simulator.advance(state, step, course.scoring, &mut judge, example, trial);
                    column.push(state);
                }
            }
        }
        Path::new(columns.into_iter().map(Column::from).collect())
    }

    /// Courses of every sort, to teach a vote that can then judge any.
    fn random_courses(&self) -> Vec<Course> {
        const COUNT: usize = 199;
        let generators = self.trials.generators.len();
        let mut rng = Rng::with_seed(0);
        let course = |_| {
            let mut order: Vec<usize> = (0..generators).collect();
            let taken = rng.u32(1..=generators as u32) as usize;
            shuffle_first(taken, &mut order, &mut rng);
            let length = taken.max(courses::alone(self.trials, order[0]).len());
            let turns: Turns = order[..taken]
                .iter()
                .copied()
                .cycle()
                .take(length)
                .collect();
            courses::course(self.trials, &turns)
        };
        (0..COUNT).map(course).collect()
    }

    pub(super) fn courses(&self, free: &[&'a str]) -> Result<Vec<Course>> {
        if self.trials.generators.len() == 1 {
            return Ok(vec![courses::course(
                self.trials,
                &courses::alone(self.trials, 0),
            )]);
        }
        let voter = self.voter(free, &self.random_courses())?;
        let examples = self.examples(&voter);
        let mut simulator = Simulator::new(self.trials, &voter.priced);
        let mut judge = voter.judge();
        let column = |counts: &[usize]| {
            let mut states = Vec::new();
            for (example, &place) in examples.iter().zip(self.training.places()) {
                for trial in self.trials.of_problem(place) {
                    simulator.begin();
                    for (generator, &count) in counts.iter().enumerate() {
                        simulator.take(Move::Draw { generator, count }, None, example.pool, trial);
                    }
                    states.push(simulator.state(&mut judge, example));
                }
            }
            Column::from(states)
        };
        Ok(courses::search(self.trials, column)
            .iter()
            .map(|turns| courses::course(self.trials, turns))
            .collect())
    }

    /// Sets of priced signals: the most trusted, and the most trusted for their price.
    pub(super) fn signal_sets<'s>(
        &self,
        priced: &[&'s str],
        most_budget: f64,
    ) -> Result<Vec<Vec<&'s str>>> {
        let price = |name: &str| self.trials.prices.of_signal(name);
        let mut ranked: Vec<(&str, f64)> = priced
            .iter()
            .filter(|name| price(name) < most_budget)
            .map(|&name| (name, 1.0))
            .collect();
        if ranked.len() > 1 {
            let model = FittedModel::fit(&self.pools, self.config)?;
            for (name, share) in &mut ranked {
                *share = model.trust_in(&[name]);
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
