//! What there is to buy and at which price, and the random orders in which it is drawn. It reads
//! no grade.

use clr_methods::{
    Ballot, Pool, Questions, Target, generator_names,
    numbers::{mean, shuffle_first},
    signal_names,
};
use clr_vote::{Error, ErrorKind, Result};
use fastrand::Rng;

use crate::buying::plan::Prices;

/// No strategy draws more from one generator. Beyond this, a vote hardly changes.
const MOST_DRAWS: usize = 64;

/// Only what this share of the problems have is for sale. Where a problem lacks something, a trial
/// neither gets it nor pays for it, and a live run would do both.
const USUALLY: f64 = 0.9;

const MOST_ORDERS: usize = 16;

pub(super) struct Generator<'a> {
    /// `None` if it is the only one.
    pub(super) name: Option<&'a str>,
    /// The mean price of one sample.
    pub(super) price: f64,
    /// How many samples it offers.
    pub(super) depth: usize,
}

/// One problem, with each generator's samples in one random order.
pub(super) struct Trial {
    /// Each sample's place in the pool, and its price.
    pub(super) queues: Vec<Vec<(usize, f64)>>,
}

pub(super) struct Trials<'a> {
    pub(super) pools: &'a [Pool],
    /// Where their grades are from.
    pub(super) target: Target,
    pub(super) questions: Questions,
    pub(super) prices: &'a Prices,
    /// The cheapest first.
    pub(super) generators: Vec<Generator<'a>>,
    pub(super) signals: Vec<&'a str>,
    /// The generators and priced signals that too few of the problems have, each with that share.
    pub(super) scarce: Vec<(&'a str, f64)>,
    /// How many trials each problem has.
    pub(super) orders: usize,
    /// About how many trials were asked for, or fewer if there are few problems.
    pub(super) count: usize,
    trials: Vec<Trial>,
}

fn is_from(name: Option<&str>, ballot: &Ballot) -> bool {
    name.is_none() || ballot.generator.as_deref() == name
}

/// The number of samples that nine of ten `counts` reach.
fn usual(counts: impl Iterator<Item = usize>) -> usize {
    let mut counts: Vec<usize> = counts.collect();
    counts.sort_unstable();
    counts[((1.0 - USUALLY) * counts.len() as f64) as usize]
}

/// The most samples that a problem got, if drawing stopped where the first few agreed, as in a server's log.
///
/// Those samples are in no random order, and a problem that has few would have had more like them.
fn depth_of_a_log(pools: &[Pool]) -> Option<usize> {
    let size = |pool: &Pool| pool.samples().len();
    let first = usual(pools.iter().map(size));
    let agreed = |pools: &[&Pool]| {
        let agrees = |all: &[Ballot]| all.iter().take(first).all(|own| own.agrees_with(&all[0]));
        mean(pools.iter().map(|pool| agrees(pool.samples()).into()))
    };
    let (longer, short): (Vec<&Pool>, Vec<&Pool>) =
        pools.iter().partition(|pool| size(pool) > first);
    let stopped_early = agreed(&short) >= USUALLY && agreed(&longer) <= 1.0 - USUALLY;
    longer.into_iter().map(size).max().filter(|_| stopped_early)
}

/// The generators that a strategy can ask for, with `None` for whichever there is. The others go to
/// `scarce`.
fn for_sale<'a>(
    pools: &[Pool],
    names: Vec<Option<&'a str>>,
    scarce: &mut Vec<(&'a str, f64)>,
) -> Result<Vec<Option<&'a str>>> {
    if names.len() == 1 {
        return Ok(vec![None]);
    }
    if names.contains(&None) {
        return Err(Error::new(
            ErrorKind::Input,
            "some samples name their `generator` and others do not",
        ));
    }
    let presence = |name| {
        mean(pools.iter().map(|pool| {
            pool.samples()
                .iter()
                .any(|ballot| is_from(name, ballot))
                .into()
        }))
    };
    let (usual, rare): (Vec<_>, Vec<_>) = names
        .iter()
        .map(|&name| (name, presence(name)))
        .partition(|(_, share)| *share >= USUALLY);
    if !usual.is_empty() {
        scarce.extend(
            rare.into_iter()
                .filter_map(|(name, share)| Some((name?, share))),
        );
        return Ok(usual.into_iter().map(|(name, _)| name).collect());
    }
    // As where a provider changed the date in a model's name: no problem offers a choice.
    let has_one = |pool: &Pool| {
        let mut own = pool
            .samples()
            .iter()
            .filter_map(|ballot| ballot.generator.as_deref());
        own.next().is_none_or(|first| own.all(|name| name == first))
    };
    if pools.iter().all(has_one) {
        return Ok(vec![None]);
    }
    let cause = format_args!(
        "no `generator` is in most of the problems, so none can be asked for. It must name a model or a \
         prompt, and names such as `{}` may stand for single samples",
        names[0].unwrap_or_default()
    );
    Err(Error::new(ErrorKind::Input, cause))
}

impl<'a> Trials<'a> {
    /// With about `count` trials in all.
    pub(super) fn new(
        pools: &'a [Pool],
        target: Target,
        prices: &'a Prices,
        count: usize,
        seed: u64,
    ) -> Result<Self> {
        let names = generator_names(pools);
        let mut signals = signal_names(pools)?;
        let known: Vec<&str> = names.iter().flatten().chain(&signals).copied().collect();
        prices.check_names(&known)?;
        let mut scarce = Vec::new();
        let names = for_sale(pools, names, &mut scarce)?;
        signals.retain(|name| {
            let answers = pools
                .iter()
                .flat_map(Pool::samples)
                .filter(|ballot| ballot.cluster.is_some());
            let share = mean(answers.map(|ballot| ballot.has_signal(name).into()));
            let is_scarce = share < USUALLY && prices.of_signal(name) > 0.0;
            scarce.extend(is_scarce.then_some((*name, share)));
            !is_scarce
        });
        let logged = depth_of_a_log(pools).filter(|_| names == [None]);
        let generator = |name: Option<&'a str>| {
            let own = |pool: &'a Pool| {
                pool.samples()
                    .iter()
                    .filter(move |ballot| is_from(name, ballot))
            };
            let depth = logged.unwrap_or_else(|| usual(pools.iter().map(|pool| own(pool).count())));
            let each = pools
                .iter()
                .flat_map(own)
                .filter(|ballot| !ballot.failed)
                .map(|ballot| prices.of_ballot(ballot));
            Generator {
                name,
                price: mean(each),
                depth: depth.clamp(1, MOST_DRAWS),
            }
        };
        let mut generators: Vec<_> = names.into_iter().map(generator).collect();
        generators.sort_by(|a, b| a.price.total_cmp(&b.price));

        let has_orders = generators.iter().any(|generator| generator.depth > 1);
        let orders = if has_orders && logged.is_none() {
            count.div_ceil(pools.len()).min(MOST_ORDERS)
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
                let mut depth = generator.depth;
                if logged.is_none() {
                    depth = depth.min(own.len());
                    shuffle_first(depth, &mut own, &mut rng);
                }
                let priced = |&place: &usize| (place, prices.of_ballot(&ballots[place]));
                own.iter().cycle().take(depth).map(priced).collect()
            };
            trials.extend((0..orders).map(|_| Trial {
                queues: generators.iter().map(&mut queue).collect(),
            }));
        }
        Ok(Self {
            pools,
            target,
            questions: Questions::of(pools),
            prices,
            generators,
            signals,
            scarce,
            orders,
            count: count.min(MOST_ORDERS * pools.len()),
            trials,
        })
    }

    pub(super) fn of_problem(&self, problem: usize) -> &[Trial] {
        &self.trials[problem * self.orders..][..self.orders]
    }

    /// The place among `generators` of one that a plan names.
    pub(super) fn place_of(&self, name: Option<&str>) -> usize {
        let mut names = self.generators.iter().map(|generator| generator.name);
        names.position(|own| own == name).unwrap_or(0)
    }

    /// The mean over one problem's trials of what `try_one` makes of each.
    pub(super) fn score(
        &self,
        problem: usize,
        try_one: impl FnMut(&Trial) -> Result<Score>,
    ) -> Result<Score> {
        let scores: Vec<Score> = self
            .of_problem(problem)
            .iter()
            .map(try_one)
            .collect::<Result<_>>()?;
        Ok(Score::mean(scores.into_iter()))
    }

    pub(super) fn cheapest(&self) -> f64 {
        self.generators[0].price
    }

    pub(super) fn cheapest_paid(&self) -> Option<f64> {
        let mut prices = self.generators.iter().map(|generator| generator.price);
        prices.find(|&price| price > 0.0)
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
