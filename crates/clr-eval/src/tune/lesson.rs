//! What one fold draws from its training problems: routes and signals to try, and a vote for each.

use clr_decide::{
    Model, Pool,
    parts::{Labelled, Rule, Sheet, Source, Vocabulary},
};
use clr_vote::{ClrConfig, Result};
use fastrand::Rng;

use super::{
    learner::Training,
    market::Market,
    routes::{self, Turns},
    stopping::{Column, Path},
    walk::{Move, Route, State, Walker},
};
use crate::learn::{
    self,
    labelled::{self, Example},
    subsets::shuffle_first,
    trust, vocabulary,
};

/// About so many states teach each vote.
const VIEWS: usize = 16_000;

/// How many of the most trusted signals are tried together.
const SET_SIZES: [usize; 3] = [1, 2, 5];

/// A vote fitted to one set of signals.
pub(super) struct Voter {
    pub(super) vocabulary: Vocabulary,
    pub(super) rule: Labelled,
    pub(super) model: Model,
}

/// A fold's work on its training problems.
pub(super) struct Lesson<'a> {
    market: &'a Market<'a>,
    places: &'a [usize],
    pools: Vec<&'a Pool>,
    config: &'a ClrConfig,
}

impl<'a> Lesson<'a> {
    pub(super) fn new(
        market: &'a Market<'a>,
        training: &'a Training,
        config: &'a ClrConfig,
    ) -> Result<Self> {
        let places = training.places();
        let pools: Vec<&Pool> = places.iter().map(|&place| &market.pools[place]).collect();
        learn::check_size(&pools)?;
        Ok(Self {
            market,
            places,
            pools,
            config,
        })
    }

    pub(super) fn examples(&self, voter: &Voter) -> Vec<Example<'a>> {
        Example::all(&voter.vocabulary, &self.pools)
    }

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

    pub(super) fn voter(&self, signals: &[&str], routes: &[Route]) -> Result<Voter> {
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

    pub(super) fn path(&self, voter: &Voter, examples: &[Example<'_>], route: &Route) -> Path {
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

    pub(super) fn routes(&self, free: &[&str]) -> Result<Vec<Route>> {
        if self.market.generators.len() == 1 {
            return Ok(vec![routes::route(
                self.market,
                &routes::alone(self.market, 0),
            )]);
        }
        let voter = self.voter(free, &self.random_routes())?;
        let examples = self.examples(&voter);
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
    pub(super) fn signal_sets<'s>(
        &self,
        priced: &[&'s str],
        most_budget: f64,
    ) -> Result<Vec<Vec<&'s str>>> {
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
