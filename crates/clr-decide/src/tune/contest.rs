//! Tries the learned approach and the simple ones at any budget, on held-out problems.

use std::collections::BTreeMap;

use clr_methods::{FOLDS, LEAST_Z_SCORE, Progress, Questions, in_parallel, numbers::rising_sizes};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};

use super::{
    baselines::Baselines,
    gate::{self, Approach, Gate},
    learner::Learner,
    report::{AtBudget, Figures},
    sides::{HeldOut, Training},
    trials::{Score, Trials},
};
use crate::buying::{
    Strategy,
    plan::{Plan, Plans},
};

pub(super) const FRONTIER_BUDGETS: usize = 8;

/// How often the range of budgets is halved, in search of an accuracy.
const HALVINGS: usize = 4;

/// The contest at one budget.
pub(super) struct Standing {
    pub(super) report: AtBudget,
    /// Each approach's score on each problem.
    scores: BTreeMap<Approach, Vec<Score>>,
    /// The winner's, which may be those of a smaller budget.
    best: Vec<Score>,
}

impl Standing {
    /// Takes the winner at a `smaller` budget if that did better.
    ///
    /// Fewer samples are seldom better, but they are often luckier. So it takes a lead of one standard error to
    /// spend only half as much, or to go from one simple approach to another.
    pub(super) fn yield_to(&mut self, smaller: &Self, questions: &Questions) {
        let are_simple = ![self.report.winner, smaller.report.winner].contains(&Approach::Learned);
        let is_far = 2.0 * smaller.report.figures.cost <= self.report.figures.cost;
        let least = if are_simple || is_far {
            LEAST_Z_SCORE
        } else {
            0.0
        };
        if gate::lead(&smaller.best, &self.best, questions) > least {
            self.report.winner = smaller.report.winner;
            self.report.winner_budget = smaller.report.winner_budget;
            self.report.figures = smaller.report.figures;
            self.best.clone_from(&smaller.best);
        }
    }
}

/// A learner for each fold, and the baselines.
pub(super) struct Contest<'a> {
    trials: &'a Trials<'a>,
    config: &'a ClrConfig,
    learners: Vec<Learner<'a>>,
    baselines: Baselines,
}

impl<'a> Contest<'a> {
    /// With more learners than folds, the last one sees all problems.
    pub(super) fn new(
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

    pub(super) fn at(&mut self, budget: f64) -> Result<Standing> {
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
        let winner = gate::winner(&learned, &scores, &failed, &trials.questions);
        scores.insert(Approach::Learned, learned);
        let figures =
            |(&approach, scores): (&Approach, &Vec<Score>)| (approach, Figures::of(scores, trials));
        let approaches: BTreeMap<_, _> = scores.iter().map(figures).collect();
        let gate = if failed.is_empty() {
            Gate::Pass
        } else {
            Gate::Fail
        };
        Ok(Standing {
            report: AtBudget {
                budget,
                winner,
                winner_budget: budget,
                figures: approaches[&winner],
                gate,
                failed,
                approaches,
            },
            best: scores[&winner].clone(),
            scores,
        })
    }

    /// The contest at `budget`, whose winner is that of a smaller one if that does better. Round numbers of
    /// the cheapest sample are tried, down to the first at which every approach is clearly behind.
    pub(super) fn up_to(&mut self, budget: f64) -> Result<AtBudget> {
        let (mut standing, questions) = (self.at(budget)?, &self.trials.questions);
        let unit = self.trials.cheapest_paid().unwrap_or(budget);
        let samples = (budget.min(self.trials.dearest()) / unit).ceil() as usize;
        let smaller = rising_sizes(samples.max(1)).map(|count| count as f64 * unit);
        let smaller: Vec<f64> = smaller
            .filter(|&own| own < budget * (1.0 - gate::ROUNDING))
            .collect();
        for budget in smaller.into_iter().rev() {
            let other = self.at(budget)?;
            standing.yield_to(&other, questions);
            let is_behind =
                |own: &Vec<Score>| gate::lead(&standing.best, own, questions) > LEAST_Z_SCORE;
            if other.scores.values().all(is_behind) {
                break;
            }
        }
        Ok(standing.report)
    }

    /// The winner of a `report`, learned again from all problems. That takes a learner past the last fold.
    pub(super) fn strategy(&mut self, report: &AtBudget) -> Result<Strategy> {
        let (trials, of_all) = (self.trials, &self.learners[FOLDS]);
        let baselines = self
            .baselines
            .within(trials, self.config, report.winner_budget)?;
        let (plan, model) =
            match baselines.best(report.winner, &Training::of(FOLDS, &trials.questions)) {
                Some(baseline) => (baseline.plan, of_all.plain_model().clone()),
                None => {
                    let policy = of_all.policy(trials, report.winner_budget);
                    (
                        Plans::One(Plan::Ladder(policy.ladder(trials))),
                        policy.model().clone(),
                    )
                }
            };
        Strategy::new(plan, trials.prices.clone(), model)
    }

    /// Even on a log scale, from the cheapest sample to everything.
    pub(super) fn budgets(&self) -> Vec<f64> {
        let dearest = self.trials.dearest();
        let Some(cheapest) = self.trials.cheapest_paid() else {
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

    pub(super) fn cheapest_for(&mut self, accuracy: f64) -> Result<f64> {
        let mut too_low = None;
        let mut best = 0.0;
        for budget in self.budgets() {
            let reached = self.at(budget)?.report.figures.accuracy;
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
                if self.at(middle)?.report.figures.accuracy >= accuracy {
                    enough = middle;
                } else {
                    too_low = middle;
                }
            }
            return Ok(enough);
        }
        let [wanted, best] = [accuracy, best].map(|share| 100.0 * share);
        let cause = format_args!(
            "no budget reaches an {} of {wanted:.1}% on held-out problems; the best is {best:.1}%",
            self.trials.target.measure()
        );
        Err(Error::new(ErrorKind::Input, cause))
    }
}
