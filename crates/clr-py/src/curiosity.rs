//! Plain functions, whose doc comments are their Python docstrings.

use clr_vote::ClrConfig;
use pyo3::prelude::*;

use crate::errors::{from_vote, invalid};

/// Minus the mean of the log-probs.
#[pyfunction]
pub(crate) fn learning_potential(log_probs: Vec<f32>) -> PyResult<f32> {
    clr_curiosity::learning_potential_of(&log_probs).map_err(from_vote)
}

/// Whether a trajectory is both reliable and surprising. The thresholds default to 0.5 and 0.7.
#[pyfunction]
#[pyo3(signature = (reliability, s_lp, *, tau_reliable = None, tau_curiosity = None))]
pub(crate) fn should_write_memory(
    reliability: f64,
    s_lp: f32,
    tau_reliable: Option<f32>,
    tau_curiosity: Option<f32>,
) -> PyResult<bool> {
    let mut config = ClrConfig::default();
    config.tau_reliable = tau_reliable.unwrap_or(config.tau_reliable);
    config.tau_curiosity = tau_curiosity.unwrap_or(config.tau_curiosity);
    config.validate().map_err(from_vote)?;
    Ok(clr_curiosity::should_write_memory(
        reliability,
        s_lp,
        &config,
    ))
}

/// `exp(-gamma * |2p - 1|)` for a success rate `p`. `gamma` defaults to 2.
#[pyfunction]
#[pyo3(signature = (p, gamma = ClrConfig::default().gamma_mgpo))]
pub(crate) fn mgpo_sampling_weight(p: f32, gamma: f32) -> PyResult<f32> {
    clr_curiosity::mgpo_sampling_weight(p, gamma).map_err(from_vote)
}

/// The paper's form, `exp(-gamma * KL(p || 1/2))`. `gamma` defaults to 2.
#[pyfunction]
#[pyo3(signature = (p, gamma = ClrConfig::default().gamma_mgpo))]
pub(crate) fn mgpo_kl_weight(p: f32, gamma: f32) -> PyResult<f32> {
    clr_curiosity::mgpo_kl_weight(p, gamma).map_err(from_vote)
}

/// Reward shifts toward shorter trajectories. They sum to 0, and the largest is `lambda_` in size,
/// 0.2 by default.
#[pyfunction]
#[pyo3(signature = (lengths, lambda_ = ClrConfig::default().lambda_long2short))]
pub(crate) fn long2short_shifts(lengths: Vec<i128>, lambda_: f32) -> PyResult<Vec<f32>> {
    let lengths = lengths
        .into_iter()
        .map(count)
        .collect::<PyResult<Vec<_>>>()?;
    let mut shifts = vec![0.0; lengths.len()];
    clr_curiosity::long2short_shifts(&lengths, lambda_, &mut shifts)
        .map(|()| shifts)
        .map_err(from_vote)
}

/// Splits a budget in proportion to the weights, by largest remainder. Each gets the `floor` first,
/// and none more than the `cap`. The parts sum to the budget, unless all are at the cap.
#[pyfunction]
#[pyo3(signature = (weights, total_budget, *, floor = 0, cap = None))]
pub(crate) fn allocate_budget(
    weights: Vec<f32>,
    total_budget: i128,
    floor: i128,
    cap: Option<i128>,
) -> PyResult<Vec<usize>> {
    let budget = clr_curiosity::Budget::new(count(total_budget)?)
        .with_floor(count(floor)?)
        .with_cap(cap.map_or(Ok(usize::MAX), count)?);
    budget.allocate(&weights).map_err(from_vote)
}

/// PyO3's own conversion would raise `OverflowError`, which is no `ValueError`.
fn count(value: i128) -> PyResult<usize> {
    value.try_into().map_err(|_| {
        invalid(format_args!(
            "{value} is negative or too large to be a count"
        ))
    })
}
