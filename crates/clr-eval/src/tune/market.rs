//! What there is to buy and at which price, and the random orders in which it is drawn. It reads
//! no grade.

use std::ops::Range;

use clr_decide::{Ballot, Pool, Prices, numbers::mean};
use clr_vote::{Error, ErrorKind, Result};
use fastrand::Rng;

use crate::learn::{
    subsets::shuffle_first,
    vocabulary::{generator_names, signal_names},
};

/// No strategy draws more from one generator. Beyond this, a vote hardly changes.
const MOST_DRAWS: usize = 64;

/// A generator is taken to offer as many samples as one problem in so many has.
const PROBLEMS_PER_DEEPEST: usize = 10;

const MOST_ORDERS: usize = 16;

pub(super) struct Generator<'a> {
    /// `None` if it is the only one.
    pub(super) name: Option<&'a str>,
    /// Of one sample, on average.
    pub(super) price: f64,
    /// How many samples it offers.
    pub(super) depth: usize,
}

/// One problem, with each generator's samples in one random order.
pub(super) struct Trial {
    pub(super) queues: Vec<Vec<usize>>,
}

pub(super) struct Market<'a> {
    pub(super) pools: &'a [Pool],
    pub(super) prices: &'a Prices,
    /// The cheapest first.
    pub(super) generators: Vec<Generator<'a>>,
    pub(super) signals: Vec<&'a str>,
    /// So many for each problem in turn.
    pub(super) orders: usize,
    trials: Vec<Trial>,
}

fn is_from(name: Option<&str>, ballot: &Ballot) -> bool {
    name.is_none() || ballot.generator.as_deref() == name
}

fn check_names(prices: &Prices, known: &[&str]) -> Result<()> {
    let is_unknown = |name: &&str| {
        !known
            .iter()
            .any(|known| clr_record::is_same_name(known, name))
    };
    let Some(name) = prices.names().find(is_unknown) else {
        return Ok(());
    };
    let known = if known.is_empty() {
        "none".into()
    } else {
        known.join(", ")
    };
    let cause = format_args!(
        "`{name}` has a price, but is no generator or signal here; there are: {known}"
    );
    Err(Error::new(ErrorKind::Config, cause))
}

impl<'a> Market<'a> {
    /// With about so many `trials` in all.
    pub(super) fn new(
        pools: &'a [Pool],
        prices: &'a Prices,
        trials: usize,
        seed: u64,
    ) -> Result<Self> {
        let mut names = generator_names(pools);
        let signals = signal_names(pools)?;
        let known: Vec<&str> = names.iter().flatten().chain(&signals).copied().collect();
        check_names(prices, &known)?;
        if names.len() == 1 {
            names = vec![None];
        } else if names.contains(&None) {
            return Err(Error::new(
                ErrorKind::Input,
                "some samples name their `generator` and others do not",
            ));
        }
        let generator = |name: Option<&'a str>| {
            let own = |pool: &'a Pool| {
                pool.samples()
                    .iter()
                    .filter(move |ballot| is_from(name, ballot))
            };
            let mut counts: Vec<usize> = pools.iter().map(|pool| own(pool).count()).collect();
            counts.sort_unstable();
            let depth = counts[counts.len() - 1 - counts.len() / PROBLEMS_PER_DEEPEST];
            let each = pools
                .iter()
                .flat_map(own)
                .map(|ballot| prices.of_sample(ballot.generator.as_deref(), ballot.cost));
            Generator {
                name,
                price: mean(each),
                depth: depth.clamp(1, MOST_DRAWS),
            }
        };
        let mut generators: Vec<_> = names.into_iter().map(generator).collect();
        generators.sort_by(|a, b| a.price.total_cmp(&b.price));

        let has_orders = generators.iter().any(|generator| generator.depth > 1);
        let orders = if has_orders {
            trials.div_ceil(pools.len()).min(MOST_ORDERS)
        } else {
            1
        };
        let mut rng = Rng::with_seed(seed);
        let mut trials = Vec::new();
        for ballots in pools.iter().map(Pool::samples) {
            let mut queue = |generator: &Generator<'_>| {
                let mut own: Vec<usize> = (0..ballots.len())
                    .filter(|&place| is_from(generator.name, &ballots[place]))
                    .collect();
                let depth = generator.depth.min(own.len());
                shuffle_first(depth, &mut own, &mut rng);
                own[..depth].to_vec()
            };
            trials.extend((0..orders).map(|_| Trial {
                queues: generators.iter().map(&mut queue).collect(),
            }));
        }
        Ok(Self {
            pools,
            prices,
            generators,
            signals,
            orders,
            trials,
        })
    }

    pub(super) fn trials(&self, problem: usize) -> &[Trial] {
        &self.trials[problem * self.orders..][..self.orders]
    }

    pub(super) fn price(&self, ballot: &Ballot) -> f64 {
        self.prices
            .of_sample(ballot.generator.as_deref(), ballot.cost)
    }

    /// Adds the `nth` samples of a generator to `drawn`, and gives their cost. One that the problem
    /// lacks costs as much as any, since live it would be bought.
    pub(super) fn draw(
        &self,
        pool: &Pool,
        trial: &Trial,
        generator: usize,
        nth: Range<usize>,
        drawn: &mut Vec<usize>,
    ) -> f64 {
        let mut cost = 0.0;
        for sample in nth.map(|nth| trial.queues[generator].get(nth)) {
            drawn.extend(sample);
            cost += sample.map_or(self.generators[generator].price, |&sample| {
                self.price(&pool.samples()[sample])
            });
        }
        cost
    }

    pub(super) fn cheapest(&self) -> f64 {
        self.generators[0].price
    }

    /// Of every sample, with its dearest signal.
    pub(super) fn dearest(&self) -> f64 {
        let signal = self
            .signals
            .iter()
            .map(|name| self.prices.of_signal(name))
            .fold(0.0, f64::max);
        // A signal that was never given its real price would stretch the range to no purpose.
        let of = |generator: &Generator<'_>| {
            generator.depth as f64 * (generator.price + signal.min(generator.price))
        };
        self.generators.iter().map(of).sum()
    }
}
