//! Which trajectories are worth learning from.

use clr_types::{ClrConfig, ReliabilityScore, Result, sum_f64};

use crate::require;

/// A log-softmax in `f32` can round a sure token's log-prob up to about this.
const MOST_ROUNDING: f32 = 1e-6;

/// The mean surprise of a trajectory, in nats per token: minus the mean of `log_prob_at(0..len)`.
/// Log-densities of continuous actions will do too, and can make it negative.
///
/// ```
/// use clr_curiosity::{ClrConfig, learning_potential, learning_potential_of, should_write_memory};
///
/// let log_probs = [-0.5, -1.5];
/// let surprise = learning_potential_of(&log_probs)?;
/// assert_eq!((surprise, learning_potential(2, |token| log_probs[token])?), (1.0, 1.0));
/// assert!(should_write_memory(0.9, surprise, &ClrConfig::default()));
/// assert!(learning_potential_of(&[0.6, 0.2]).is_err());
/// # Ok::<(), clr_curiosity::Error>(())
/// ```
///
/// # Errors
///
/// If there are no log-probs, or one is not finite, or they all lie between 0 and 1 as probabilities
/// would.
pub fn learning_potential(len: usize, mut log_prob_at: impl FnMut(usize) -> f32) -> Result<f32> {
    require(len > 0, "there are no log-probs")?;
    let (mut least, mut largest) = (f32::INFINITY, f32::NEG_INFINITY);
    let sum = sum_f64(len, |index| {
        let log_prob = log_prob_at(index);
        (least, largest) = (least.min(log_prob), largest.max(log_prob));
        log_prob
    });
    require(sum.is_finite(), "a log-prob is infinite or NaN")?;
    let may_be_probabilities = least >= 0.0 && largest > MOST_ROUNDING && largest <= 1.0;
    require(
        !may_be_probabilities,
        "all log-probs lie between 0 and 1; if these are probabilities, take their logarithms",
    )?;
    Ok((0.0 - sum / len as f64) as f32)
}

/// [`learning_potential`] of a slice.
///
/// # Errors
///
/// As [`learning_potential`].
pub fn learning_potential_of(log_probs: &[f32]) -> Result<f32> {
    learning_potential(log_probs.len(), |index| log_probs[index])
}

/// Whether a trajectory is above both `tau_reliable` and, in learning potential `s_lp`,
/// `tau_curiosity`.
pub fn should_write_memory(reliability: ReliabilityScore, s_lp: f32, config: &ClrConfig) -> bool {
    reliability > config.tau_reliable.into() && s_lp > config.tau_curiosity
}
