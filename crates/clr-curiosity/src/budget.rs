//! Shares a number of samples among problems.

use alloc::{vec, vec::Vec};

use clr_types::Result;

use crate::{is_non_negative, require};

/// Splits `total_budget` in proportion to `weights`, by largest remainder. The parts sum to it
/// exactly.
///
/// A weight of 0 gets nothing, unless all are 0, which splits evenly. Ties go to the lower index.
/// Weights count to one part in 2^63 of the largest. No weights, or one that is negative or not
/// finite, is an error.
pub fn allocate_budget(weights: &[f32], total_budget: usize) -> Result<Vec<usize>> {
    let mut budgets = vec![0; weights.len()];
    allocate_budget_into(weights, total_budget, &mut budgets)?;
    Ok(budgets)
}

/// [`allocate_budget`] into `out`, without allocating.
pub fn allocate_budget_into(weights: &[f32], total_budget: usize, out: &mut [usize]) -> Result<()> {
    require(!weights.is_empty(), "there are no weights")?;
    require(
        weights.len() == out.len(),
        "the output must have an entry for each weight",
    )?;
    for (index, &weight) in weights.iter().enumerate() {
        require(
            is_non_negative(weight),
            format_args!("weight {index} is {weight}, and must be finite and not negative"),
        )?;
    }
    // A power of two turns the weights into whole numbers below 2^64, so the rest is exact.
    let largest = weights.iter().copied().fold(0.0, f32::max);
    let unit = libm::ldexp(1.0, 64 - libm::frexpf(largest).1);
    let whole = |index: usize| {
        if largest == 0.0 {
            1
        } else {
            u128::from((f64::from(weights[index]) * unit) as u64)
        }
    };
    let sum: u128 = (0..weights.len()).map(whole).sum();
    let floor = |index: usize| (whole(index) * total_budget as u128 / sum) as usize;
    let rank = |index: usize| {
        (
            core::cmp::Reverse(whole(index) * total_budget as u128 % sum),
            index,
        )
    };

    // `out` first serves as a list of indices, to find the best remainder that gets no extra unit.
    let extra = total_budget - (0..weights.len()).map(floor).sum::<usize>();
    out.iter_mut()
        .enumerate()
        .for_each(|(index, slot)| *slot = index);
    let first_without = rank(
        *out.select_nth_unstable_by_key(extra, |&index| rank(index))
            .1,
    );
    for (index, budget) in out.iter_mut().enumerate() {
        *budget = floor(index) + usize::from(rank(index) < first_without);
    }
    Ok(())
}
