//! Which trajectories are worth learning from.

use clr_kernels::sum_f64;
use clr_types::{ClrConfig, ReliabilityScore, Result};

use crate::require;

/// The mean surprise of a trajectory, in nats per token: minus the mean of `log_prob_at(0..len)`.
///
/// An empty sequence, or a log-prob that is not finite, is an error.
pub fn learning_potential(len: usize, log_prob_at: impl FnMut(usize) -> f32) -> Result<f32> {
    require(len > 0, "there are no log-probs")?;
    let sum = sum_f64(len, log_prob_at);
    require(sum.is_finite(), "a log-prob is infinite or NaN")?;
    Ok((0.0 - sum / len as f64) as f32)
}

/// [`learning_potential`] of a slice.
pub fn learning_potential_of(log_probs: &[f32]) -> Result<f32> {
    learning_potential(log_probs.len(), |index| log_probs[index])
}

/// Whether a trajectory is above both `tau_reliable` and, in learning potential `s_lp`,
/// `tau_curiosity`.
pub fn should_write_memory(reliability: ReliabilityScore, s_lp: f32, config: &ClrConfig) -> bool {
    reliability > config.tau_reliable.into() && s_lp > config.tau_curiosity
}
