//! Learns what to buy next and when to stop, and puts that through the promotion gate.

mod learner;
mod lesson;
mod market;
mod report;
mod rivals;
mod routes;
mod stopping;
mod walk;
mod warnings;
mod words;

use std::collections::BTreeMap;

use clr_cost::{Gate, Spending, promotion};
use clr_decide::{Pool, Prices, Strategy, parts::Plan};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};

pub use report::{Approach, AtBudget, Figures, Tuning};
pub use words::{describe, rounded};

use crate::{
    folds::{FOLDS, OnProgress, Progress, in_parallel},
    learn,
};
use learner::{HeldOut, Learner, Score, Training};
use market::Market;
use rivals::{Rival, Rivals};

/// About so many pairs of a problem and an order are tried. A frontier has many budgets to try.
const TRIALS: usize = 4000;
const FRONTIER_TRIALS: usize = 2000;
const FRONTIER_BUDGETS: usize = 8;

/// The held-out cost may be this share above the budget, which is about its noise.
const COST_TOLERANCE: f64 = 0.1;

/// How often the range of budgets is halved, in search of an accuracy.
const HALVINGS: usize = 4;

/// What a strategy is tuned for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// The best accuracy for at most this mean cost of a problem.
    Cost(f64),
    /// The least cost for at least this held-out accuracy, from 0 to 1.
    Accuracy(f64),
}

/// A learner for each fold, and the rivals.
struct Contest<'a> {
    market: &'a Market<'a>,
    config: &'a ClrConfig,
    learners: Vec<Learner>,
    rivals: Rivals,
}

impl<'a> Contest<'a> {
    /// With more learners than folds, the last one sees all problems.
    fn new(
        market: &'a Market<'a>,
        config: &'a ClrConfig,
        learners: usize,
        most_budget: f64,
        progress: &Progress<'_>,
    ) -> Result<Self> {
        let learn = |fold| {
            Learner::new(
                market,
                &Training::of(fold, market.pools.len()),
                config,
                most_budget,
                &|| progress.step(),
            )
        };
        let learners = in_parallel(learners, learn)
            .into_iter()
            .collect::<Result<_>>()?;
        Ok(Self {
            market,
            config,
            learners,
            rivals: Rivals::new(market),
        })
    }

    fn at(&mut self, budget: f64) -> Result<(AtBudget, Vec<Rival>)> {
        let Self {
            market, learners, ..
        } = &*self;
        let problems = market.pools.len();
        let mut learned = vec![Score::default(); problems];
        let try_fold = |fold: usize| {
            learners[fold]
                .policy(market, budget)
                .try_on(market, &HeldOut::of(fold, problems))
        };
        for (place, score) in in_parallel(FOLDS, try_fold).into_iter().flatten() {
            learned[place] = score;
        }
        let learned = Figures::of(&learned);

        let rivals = self.rivals.within(self.market, self.config, budget)?;
        let mut approaches = BTreeMap::new();
        for approach in [
            Approach::FixedK,
            Approach::EarlyStop,
            Approach::BestGenerator,
        ] {
            let of_fold = |fold| rivals::best(&rivals, approach, &Training::of(fold, problems));
            if let Some(chosen) = (0..FOLDS).map(of_fold).collect::<Option<Vec<_>>>() {
                let scores: Vec<Score> = (0..problems)
                    .map(|place| chosen[place % FOLDS].scores[place])
                    .collect();
                approaches.insert(approach, Figures::of(&scores));
            }
        }
        let spending = |figures: &Figures| Spending::new(figures.cost, 1.0 - figures.accuracy);
        let named = approaches
            .iter()
            .map(|(approach, figures)| (approach.to_string(), spending(figures)));
        let failed = promotion(spending(&learned), budget * (1.0 + COST_TOLERANCE), named);
        let best_rival = approaches.iter().reduce(|best, next| {
            if spending(next.1).beats(spending(best.1)) {
                next
            } else {
                best
            }
        });
        let winner = best_rival
            .filter(|_| !failed.is_empty())
            .map_or(Approach::Learned, |(&approach, _)| approach);
        approaches.insert(Approach::Learned, learned);
        let gate = if failed.is_empty() {
            Gate::Pass
        } else {
            Gate::Fail
        };
        Ok((
            AtBudget {
                budget,
                winner,
                figures: approaches[&winner],
                gate,
                failed,
                approaches,
            },
            rivals,
        ))
    }

    /// Even on a log scale, from the cheapest sample to everything.
    fn budgets(&self) -> Vec<f64> {
        let dearest = self.market.dearest();
        let mut prices = self
            .market
            .generators
            .iter()
            .map(|generator| generator.price);
        let Some(cheapest) = prices.find(|&price| price > 0.0) else {
            return vec![1.0];
        };
        let budget = |place: usize| {
            cheapest
                * libm::pow(
                    dearest / cheapest,
                    place as f64 / (FRONTIER_BUDGETS - 1) as f64,
                )
        };
        let mut budgets: Vec<f64> = (0..FRONTIER_BUDGETS).map(budget).collect();
        budgets.dedup();
        budgets
    }

    fn cheapest_for(&mut self, accuracy: f64) -> Result<f64> {
        let mut too_low = None;
        let mut best = 0.0;
        for budget in self.budgets() {
            let reached = self.at(budget)?.0.figures.accuracy;
            best = reached.max(best);
            if reached < accuracy {
                too_low = Some(budget);
                continue;
            }
            let mut enough = budget;
            let Some(mut too_low) = too_low else {
                return Ok(enough);
            };
            for _ in 0..HALVINGS {
                let middle = (too_low * enough).sqrt();
                if self.at(middle)?.0.figures.accuracy >= accuracy {
                    enough = middle;
                } else {
                    too_low = middle;
                }
            }
            return Ok(enough);
        }
        let [wanted, best] = [accuracy, best].map(|share| 100.0 * share);
        let cause = format_args!(
            "no budget reaches an accuracy of {wanted:.1}% on held-out problems; the best is {best:.1}%"
        );
        Err(Error::new(ErrorKind::Input, cause))
    }
}

fn check(goal: Goal, market: &Market<'_>) -> Result<()> {
    let cause = match goal {
        Goal::Cost(budget) if !(budget.is_finite() && budget > 0.0) => {
            "the budget must be a number above 0".into()
        }
        Goal::Cost(budget) if budget * (1.0 + 1e-9) < market.cheapest() => {
            format!(
                "the budget of {budget} is below the cheapest sample, which costs {}",
                rounded(market.cheapest())
            )
        }
        Goal::Accuracy(accuracy) if !(accuracy > 0.0 && accuracy <= 1.0) => {
            "the accuracy must be above 0 and at most 1".into()
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Config, cause))
}

/// Learns a strategy from graded `pools`. `seed` fixes the random orders.
///
/// Everything that is learned, the choice of ladder included, is cross-validated by problem. If the
/// ladder does not beat the simple approaches there, the strategy is the best of those.
///
/// ```
/// use clr_eval::{Goal, Pool, Sample, tune};
///
/// // Invented: on one problem in four, half of the samples are wrong.
/// let sample = |right: bool| Sample::new(Some(right.into()), 10).with_correct(right);
/// let pool = |place: usize| Pool::new((0..8).map(|nth| sample(place % 4 > 0 || nth % 2 == 0)).collect());
/// let pools = (0..60).map(pool).collect::<Result<Vec<_>, _>>()?;
/// let tuning = tune(&pools, &Default::default(), &Default::default(), Goal::Cost(3.0), 0, &drop)?;
/// assert!(tuning.held_out.figures.cost <= 3.3);
/// # Ok::<(), clr_vote::Error>(())
/// ```
pub fn tune(
    pools: &[Pool],
    config: &ClrConfig,
    prices: &Prices,
    goal: Goal,
    seed: u64,
    on_progress: OnProgress<'_>,
) -> Result<Tuning> {
    config.validate()?;
    learn::check_size(&pools.iter().collect::<Vec<_>>())?;
    let market = Market::new(pools, prices, TRIALS, seed)?;
    check(goal, &market)?;
    let progress = Progress::new((FOLDS + 1) * Learner::STEPS + 1, on_progress);
    let most_budget = match goal {
        Goal::Cost(budget) => budget,
        Goal::Accuracy(_) => market.dearest(),
    };
    let mut contest = Contest::new(&market, config, FOLDS + 1, most_budget, &progress)?;
    let budget = match goal {
        Goal::Cost(budget) => budget,
        Goal::Accuracy(accuracy) => contest.cheapest_for(accuracy)?,
    };
    let (held_out, rivals) = contest.at(budget)?;
    let of_all = &contest.learners[FOLDS];
    let (plan, model) =
        match rivals::best(&rivals, held_out.winner, &Training::of(FOLDS, pools.len())) {
            Some(rival) => (
                Plan::Counting(rival.plan.clone()),
                of_all.plain_model().clone(),
            ),
            None => {
                let policy = of_all.policy(&market, budget);
                (Plan::Ladder(policy.ladder(&market)), policy.model().clone())
            }
        };
    let strategy = Strategy::new(plan, prices.clone(), model)?;
    progress.step();
    Ok(Tuning {
        description: words::describe(&strategy),
        warnings: warnings::about_prices(&market, most_budget),
        strategy,
        problems: pools.len(),
        held_out,
    })
}

/// What [`tune`] would reach, at budgets from the cheapest sample to all of them. It is empty where
/// there is too little data, or nothing to choose.
pub(crate) fn frontier(
    pools: &[Pool],
    config: &ClrConfig,
    prices: &Prices,
    seed: u64,
    on_progress: OnProgress<'_>,
) -> Result<Vec<AtBudget>> {
    config.validate()?;
    let has_enough = |fold| learn::check_size(&crate::folds::training(fold, pools)).is_ok();
    if !(0..FOLDS).all(has_enough) {
        return Ok(Vec::new());
    }
    let market = match Market::new(pools, prices, FRONTIER_TRIALS, seed) {
        Err(error) if error.kind() == ErrorKind::Input => return Ok(Vec::new()),
        market => market?,
    };
    let progress = Progress::new(FOLDS * Learner::STEPS + FRONTIER_BUDGETS, on_progress);
    let mut contest = Contest::new(&market, config, FOLDS, market.dearest(), &progress)?;
    let mut points = Vec::new();
    for budget in contest.budgets() {
        points.push(contest.at(budget)?.0);
        progress.step();
    }
    Ok(points)
}
