//! Learns what to buy next and when to stop, and puts that through the promotion gate.

mod baselines;
mod describe;
mod fold;
mod gate;
mod learner;
mod report;
mod routes;
mod simulator;
mod stopping;
#[cfg(test)]
mod tests;
mod trials;
mod warnings;

use std::collections::BTreeMap;

use clr_methods::{FOLDS, OnProgress, Pool, Progress, Questions, check_size, in_parallel};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};

use crate::buying::{
    Strategy,
    plan::{Plan, Plans, Prices},
};
use baselines::{Baselines, Field};
use learner::{HeldOut, Learner, Score, Training};
use trials::Trials;

pub use describe::rounded;
pub use gate::{Condition, Gate};
pub use report::{Approach, AtBudget, Figures, Tuning};

/// About so many pairs of a problem and an order are tried. A frontier has many budgets to try.
const TRIALS: usize = 4000;
const FRONTIER_TRIALS: usize = 2000;
const FRONTIER_BUDGETS: usize = 8;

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

/// A learner for each fold, and the baselines.
struct Contest<'a> {
    trials: &'a Trials<'a>,
    config: &'a ClrConfig,
    learners: Vec<Learner<'a>>,
    baselines: Baselines,
}

impl<'a> Contest<'a> {
    /// With more learners than folds, the last one sees all problems.
    fn new(
        trials: &'a Trials<'a>,
        config: &'a ClrConfig,
        learners: usize,
        most_budget: f64,
        progress: &Progress<'_>,
    ) -> Result<Self> {
        let learn = |fold| {
            Learner::new(
                trials,
                Training::of(fold, &trials.questions),
                config,
                most_budget,
                &|| progress.step(),
            )
        };
        let learners = in_parallel(learners, learn)
            .into_iter()
            .collect::<Result<_>>()?;
        Ok(Self {
            trials,
            config,
            learners,
            baselines: Baselines::new(trials),
        })
    }

    fn at(&mut self, budget: f64) -> Result<(AtBudget, Field)> {
        let (trials, learners) = (self.trials, &self.learners);
        let problems = trials.pools.len();
        let mut learned = vec![Score::default(); problems];
        let try_fold = |fold: usize| {
            learners[fold]
                .policy(trials, budget)
                .try_on(trials, &HeldOut::of(fold, &trials.questions))
        };
        for scores in in_parallel(FOLDS, try_fold) {
            for (place, score) in scores? {
                learned[place] = score;
            }
        }
        let baselines = self.baselines.within(trials, self.config, budget)?;
        let mut scores = BTreeMap::new();
        for approach in Approach::SIMPLE {
            let of_fold = |fold| baselines.best(approach, &Training::of(fold, &trials.questions));
            if let Some(chosen) = (0..FOLDS).map(of_fold).collect::<Option<Vec<_>>>() {
                let held_out = |place| chosen[trials.questions.fold(place)].scores[place];
                scores.insert(approach, (0..problems).map(held_out).collect());
            }
        }
        let failed = gate::failures(&learned, &scores, budget, &trials.questions);
        let winner = gate::best_baseline(&scores)
            .filter(|_| !failed.is_empty())
            .unwrap_or(Approach::Learned);
        scores.insert(Approach::Learned, learned);
        let figures = |(approach, scores): (Approach, Vec<Score>)| {
            (approach, Figures::of(&scores, &trials.questions))
        };
        let approaches: BTreeMap<_, _> = scores.into_iter().map(figures).collect();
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
            baselines,
        ))
    }

    /// Even on a log scale, from the cheapest sample to everything.
    fn budgets(&self) -> Vec<f64> {
        let dearest = self.trials.dearest();
        let mut prices = self
            .trials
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
    clr_methods::check_config(config)?;
    check_size(&pools.iter().collect::<Vec<_>>())?;
    let trials = Trials::new(pools, prices, TRIALS, seed)?;
    check(goal, &trials)?;
    let progress = Progress::new((FOLDS + 1) * Learner::STEPS + 1, on_progress);
    let most_budget = match goal {
        Goal::Cost(budget) => budget,
        Goal::Accuracy(_) => trials.dearest(),
    };
    let mut contest = Contest::new(&trials, config, FOLDS + 1, most_budget, &progress)?;
    let budget = match goal {
        Goal::Cost(budget) => budget,
        Goal::Accuracy(accuracy) => contest.cheapest_for(accuracy)?,
    };
    let (held_out, baselines) = contest.at(budget)?;
    let of_all = &contest.learners[FOLDS];
    let everything = Training::of(FOLDS, &trials.questions);
    let (plan, model) = match baselines.best(held_out.winner, &everything) {
        Some(baseline) => (baseline.plan, of_all.plain_model().clone()),
        None => {
            let policy = of_all.policy(&trials, budget);
            (
                Plans::One(Plan::Ladder(policy.ladder(&trials))),
                policy.model().clone(),
            )
        }
    };
    let strategy = Strategy::new(plan, prices.clone(), model)?;
    progress.step();
    Ok(Tuning {
        description: strategy.describe(),
        warnings: warnings::all(&trials, most_budget),
        strategy,
        problems: pools.len(),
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
    let has_enough = |fold| check_size(&questions.training(fold, pools)).is_ok();
    if !(0..FOLDS).all(has_enough) {
        return Ok(Vec::new());
    }
    let trials = match Trials::new(pools, prices, FRONTIER_TRIALS, seed) {
        Err(error) if error.kind() == ErrorKind::Input => return Ok(Vec::new()),
        trials => trials?,
    };
    let progress = Progress::new(FOLDS * Learner::STEPS + FRONTIER_BUDGETS, on_progress);
    let mut contest = Contest::new(&trials, config, FOLDS, trials.dearest(), &progress)?;
    let mut points = Vec::new();
    for budget in contest.budgets() {
        points.push(contest.at(budget)?.0);
        progress.step();
    }
    Ok(points)
}
