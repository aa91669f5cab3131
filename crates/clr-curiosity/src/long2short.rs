//! Rewards that favour shorter trajectories.

use clr_types::Result;

use crate::{is_non_negative, require};

/// Writes a reward shift for each length: `lambda * (s - mean s) / max |s - mean s|`, where
/// `s = 1 / length`.
///
/// The shifts sum to 0, and are all 0 when the lengths are equal.
///
/// ```
/// let mut shifts = [0.0; 2];
/// clr_curiosity::long2short_shifts(&[100, 400], 0.2, &mut shifts)?;
/// assert_eq!(shifts, [0.2, -0.2]);
/// # Ok::<(), clr_curiosity::Error>(())
/// ```
///
/// # Errors
///
/// If there are no lengths, one is 0, `out` has another length, or `lambda` is negative or not
/// finite.
pub fn long2short_shifts(lengths: &[usize], lambda: f32, out: &mut [f32]) -> Result<()> {
    require(
        !lengths.is_empty() && !lengths.contains(&0),
        "there must be lengths, and none may be 0",
    )?;
    require(
        lengths.len() == out.len(),
        "the output must have an entry for each length",
    )?;
    require(
        is_non_negative(lambda),
        "lambda must be finite and not negative",
    )?;
    // Relative to the first, so that equal lengths give exact zeros and not magnified rounding.
    let brevity = |length: usize| 1.0 / length as f64 - 1.0 / lengths[0] as f64;
    let mean = lengths.iter().map(|&length| brevity(length)).sum::<f64>() / lengths.len() as f64;
    let spread = lengths
        .iter()
        .map(|&length| (brevity(length) - mean).abs())
        .fold(0.0, f64::max);
    for (shift, &length) in out.iter_mut().zip(lengths) {
        *shift = if spread > 0.0 {
            (f64::from(lambda) * (brevity(length) - mean) / spread) as f32
        } else {
            0.0
        };
    }
    Ok(())
}
