//! Learns what to buy next and when to stop, and puts that through the promotion gate.

mod baselines;
mod contest;
mod courses;
mod describe;
mod fold;
mod gate;
mod learner;
mod report;
mod sides;
mod simulator;
mod stopping;
#[cfg(test)]
mod tests;
mod trials;
mod warnings;

use clr_methods::{
    FOLDS, OnProgress, Pool, Progress, Questions, Target, check_size, grade_by_the_full_vote,
};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};

use crate::buying::plan::Prices;
use contest::{Contest, FRONTIER_BUDGETS};
use learner::Learner;
use trials::Trials;

pub use describe::rounded;
pub use gate::{Approach, Condition, Gate};
pub use report::{AtBudget, Figures, Tuning};

/// About so many pairs of a problem and an order are tried. A frontier has many budgets to try.
const TRIALS: usize = 4000;
const FRONTIER_TRIALS: usize = 2000;

/// What a strategy is tuned for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// The best accuracy for at most this mean cost of a problem.
    Cost(f64),
    /// The least cost for at least this held-out accuracy, from 0 to 1. Without labels, it is the agreement.
    Accuracy(f64),
}

fn check(goal: Goal, trials: &Trials<'_>) -> Result<()> {
    let cause = match goal {
        Goal::Cost(budget) if !(budget.is_finite() && budget > 0.0) => {
            "the budget must be a number above 0".into()
        }
        Goal::Cost(budget) if budget * (1.0 + 1e-9) < trials.cheapest() => {
            format!(
                "the budget of {budget} is below the cheapest sample, which costs {}",
                rounded(trials.cheapest())
            )
        }
        Goal::Accuracy(accuracy) if !(accuracy > 0.0 && accuracy <= 1.0) => {
            format!(
                "the {} must be above 0 and at most 1",
                trials.target.measure()
            )
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Config, cause))
}

/// Learns a strategy from graded `pools`. `seed` fixes the random orders.
///
/// Everything that is learned, the choice of ladder included, is cross-validated by problem. If the
/// ladder is not ahead of the simple approaches there, the strategy is the best of those.
///
/// ```
/// use clr_decide::{Ballot, Goal, Pool, tune};
///
/// // Invented: on one problem in four, half of the samples are wrong.
/// let sample = |right: bool| Ballot::new(Some(right.into()), 10).with_correct(right);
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
    let trials = trials_for(pools, Target::Grades, prices, seed)?;
    tune_on(&trials, config, goal, on_progress)
}

/// Learns a strategy that gives the answer of the vote on all samples, from fewer. It reads no grade, so
/// its figures are agreement with that vote, and the strategy gives no confidence.
pub fn tune_unlabelled(
    mut pools: Vec<Pool>,
    config: &ClrConfig,
    prices: &Prices,
    goal: Goal,
    seed: u64,
    on_progress: OnProgress<'_>,
) -> Result<Tuning> {
    grade_by_the_full_vote(&mut pools, config)?;
    let trials = trials_for(&pools, Target::FullVote, prices, seed)?;
    tune_on(&trials, config, goal, on_progress)
}

fn trials_for<'a>(
    pools: &'a [Pool],
    target: Target,
    prices: &'a Prices,
    seed: u64,
) -> Result<Trials<'a>> {
    check_size(&Vec::from_iter(pools), target)?;
    Trials::new(pools, target, prices, TRIALS, seed)
}

fn tune_on(
    trials: &Trials<'_>,
    config: &ClrConfig,
    goal: Goal,
    on_progress: OnProgress<'_>,
) -> Result<Tuning> {
    clr_methods::check_config(config)?;
    check(goal, trials)?;
    let progress = Progress::new((FOLDS + 1) * Learner::STEPS + 1, on_progress);
    let most_budget = match goal {
        Goal::Cost(budget) => budget,
        Goal::Accuracy(_) => trials.dearest(),
    };
    let mut contest = Contest::new(trials, config, FOLDS + 1, most_budget, &progress)?;
    let budget = match goal {
        Goal::Cost(budget) => budget,
        Goal::Accuracy(accuracy) => contest.cheapest_for(accuracy)?,
    };
    let held_out = contest.up_to(budget)?;
    let strategy = contest.strategy(&held_out)?;
    progress.step();
    Ok(Tuning {
        description: strategy.describe(),
        warnings: warnings::all(trials, most_budget),
        strategy,
        problems: trials.pools.len(),
        held_out,
    })
}

/// What [`tune`] would reach, at budgets from the cheapest sample to all of them. It is empty where
/// there is too little data, or nothing to choose.
pub fn frontier(
    pools: &[Pool],
    config: &ClrConfig,
    prices: &Prices,
    seed: u64,
    on_progress: OnProgress<'_>,
) -> Result<Vec<AtBudget>> {
    clr_methods::check_config(config)?;
    let questions = Questions::of(pools);
    let has_enough = |fold| check_size(&questions.training(fold, pools), Target::Grades).is_ok();
    if !(0..FOLDS).all(has_enough) {
        return Ok(Vec::new());
    }
    let trials = match Trials::new(pools, Target::Grades, prices, FRONTIER_TRIALS, seed) {
        Err(error) if error.kind() == ErrorKind::Input => return Ok(Vec::new()),
        trials => trials?,
    };
    let progress = Progress::new(FOLDS * Learner::STEPS + FRONTIER_BUDGETS, on_progress);
    let mut contest = Contest::new(&trials, config, FOLDS, trials.dearest(), &progress)?;
    let mut points = Vec::new();
    let mut smaller = None;
    for budget in contest.budgets() {
        let mut standing = contest.at(budget)?;
        if let Some(smaller) = &smaller {
            standing.yield_to(smaller, &trials.questions);
        }
        points.push(standing.report.clone());
        smaller = Some(standing);
        progress.step();
    }
    Ok(points)
}
