//! What to sample and learn from next, for problems in files.

use clr_curiosity::{
    Budget, learning_potential_of, mgpo_kl_weight, mgpo_sampling_weight, should_write_memory,
};
use clr_decide::{Method, Prepared};
use clr_vote::{ClrConfig, Result, VoteResult};
use serde::Serialize;

/// Which weight of MGPO (MaxEnt-Guided Policy Optimization) to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WeightForm {
    /// [`mgpo_sampling_weight`].
    #[default]
    Linear,
    /// [`mgpo_kl_weight`].
    Kl,
}

/// What to sample and learn from in one problem. Serde gives a line of `clr curiosity --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Curiosity {
    /// The problem's id.
    pub id: String,
    /// The share of right samples where graded, and else the winner's share.
    pub p: f64,
    /// The sampling weight of `p`.
    pub weight: f32,
    /// Samples to draw next, once [`share_budget`] has run.
    pub budget: usize,
    /// The samples worth learning from. That takes both verdicts and log-probs.
    pub keep: Vec<usize>,
}

/// The winner's share, with what was not verified borrowed rather than taken for refuted.
fn likely_share(vote: &VoteResult<u32>) -> f64 {
    if vote.max_share() == vote.winner.share {
        return vote.winner.share;
    }
    let totals = vote.totals_with_borrowed();
    let answered = vote.per_trajectory_reliability.len() - vote.left_out;
    match totals.iter().sum::<f64>() {
        0.0 => vote.winner.members as f64 / answered as f64,
        all => totals[0] / all,
    }
}

impl Curiosity {
    /// The signals of one problem.
    pub fn of(prepared: &Prepared, config: &ClrConfig, form: WeightForm) -> Result<Self> {
        let samples = prepared.pool.samples();
        let vote = Method::Clr.vote(&prepared.pool, config)?;
        let p = if prepared.graded {
            prepared.pool.right() as f64 / samples.len() as f64
        } else {
            vote.as_deref().map_or(0.0, likely_share)
        };
        let weigh = if form == WeightForm::Kl {
            mgpo_kl_weight
        } else {
            mgpo_sampling_weight
        };
        let mut keep = Vec::new();
        let reliabilities = vote
            .iter()
            .flat_map(|vote| &vote.per_trajectory_reliability);
        for (index, (&reliability, sample)) in
            reliabilities.zip(&prepared.problem.samples).enumerate()
        {
            if let Some(mean) = sample.mean_log_prob
                && should_write_memory(reliability, learning_potential_of(&[mean])?, config)
            {
                keep.push(index);
            }
        }
        Ok(Self {
            id: prepared.problem.id.clone(),
            p,
            weight: weigh(p as f32, config.gamma_mgpo)?,
            budget: 0,
            keep,
        })
    }

    /// Takes its weight away if it is always or never solved. Such a group teaches nothing.
    pub fn skip_if_settled(&mut self) {
        if self.p == 0.0 || self.p == 1.0 {
            self.weight = 0.0;
        }
    }
}

/// Splits `budget` among `problems` by their weights.
pub fn share_budget<'a>(
    problems: impl IntoIterator<Item = &'a mut Curiosity>,
    budget: Budget,
) -> Result<()> {
    let mut problems: Vec<_> = problems.into_iter().collect();
    let weights: Vec<f32> = problems.iter().map(|problem| problem.weight).collect();
    let budgets = budget.allocate(&weights)?;
    problems
        .iter_mut()
        .zip(budgets)
        .for_each(|(problem, budget)| problem.budget = budget);
    Ok(())
}
