//! Shares a number of samples among problems.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use clr_types::Result;

use crate::{is_non_negative, require};

/// Splits `total_budget` in proportion to `weights`, by largest remainder. The parts sum to it
/// exactly.
///
/// A weight of 0 gets nothing, unless all are 0, which splits evenly. A small weight can get nothing
/// too, so use a [`Budget`] with a floor where each must vote. Ties go to the lower index. Weights
/// count to one part in 2^63 of the largest.
///
/// ```
/// use clr_curiosity::{allocate_budget, allocate_budget_into};
///
/// assert_eq!(allocate_budget(&[1.0, 0.0, 3.0], 9)?, [2, 0, 7]);
/// let mut samples = [0; 3];
/// allocate_budget_into(&[1.0, 0.0, 3.0], 9, &mut samples)?;
/// assert_eq!(samples, [2, 0, 7]);
/// # Ok::<(), clr_curiosity::Error>(())
/// ```
///
/// # Errors
///
/// If there are no weights, or one is negative or not finite.
pub fn allocate_budget(weights: &[f32], total_budget: usize) -> Result<Vec<usize>> {
    Budget::new(total_budget).allocate(weights)
}

/// [`allocate_budget`] into `out`, without allocating.
///
/// # Errors
///
/// As [`Budget::allocate_into`].
pub fn allocate_budget_into(weights: &[f32], total_budget: usize, out: &mut [usize]) -> Result<()> {
    Budget::new(total_budget).allocate_into(weights, out)
}

/// A number of samples to share, and the least and the most that one problem or agent may get.
///
/// Each gets the floor first. The rest is split as [`allocate_budget`] does, and what would go past
/// the cap is split again among the others. The parts sum to the total, unless all are at the cap.
///
/// ```
/// use clr_curiosity::Budget;
///
/// let budget = Budget::new(20).with_floor(1).with_cap(12);
/// assert_eq!(budget.allocate(&[0.0, 0.1, 0.2, 9.0])?, [1, 3, 4, 12]);
/// let mut samples = [0; 1];
/// budget.allocate_into(&[0.5], &mut samples)?;
/// assert_eq!(samples, [12]);
/// # Ok::<(), clr_curiosity::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    total: usize,
    floor: usize,
    cap: usize,
}

impl Budget {
    /// A budget of `total` samples, with no floor and no cap.
    pub fn new(total: usize) -> Self {
        Self {
            total,
            floor: 0,
            cap: usize::MAX,
        }
    }

    /// Sets the least that each gets, whatever its weight.
    #[must_use]
    pub fn with_floor(self, floor: usize) -> Self {
        Self { floor, ..self }
    }

    /// Sets the most that any gets.
    #[must_use]
    pub fn with_cap(self, cap: usize) -> Self {
        Self { cap, ..self }
    }

    /// How many samples each of `weights` gets.
    ///
    /// # Errors
    ///
    /// If there are no weights, one is negative or not finite, the floor is above the cap, or the
    /// total cannot give each the floor.
    pub fn allocate(&self, weights: &[f32]) -> Result<Vec<usize>> {
        let mut budgets = vec![0; weights.len()];
        self.allocate_into(weights, &mut budgets)?;
        Ok(budgets)
    }

    /// [`allocate`](Self::allocate) into `out`, without allocating.
    ///
    /// # Errors
    ///
    /// As [`allocate`](Self::allocate), and if `out` is not as long as `weights`.
    pub fn allocate_into(&self, weights: &[f32], out: &mut [usize]) -> Result<()> {
        self.check(weights, out.len())?;
        let room = self.cap - self.floor;
        let above_floors =
            (self.total - self.floor * weights.len()).min(room.saturating_mul(weights.len()));
        // Weights from this one up are at the cap. Each round lowers it, until no part is too large.
        let mut least_capped = f32::INFINITY;
        loop {
            let capped = weights
                .iter()
                .filter(|&&weight| weight >= least_capped)
                .count();
            let open_weight =
                |index: usize| Some(weights[index]).filter(|&weight| weight < least_capped);
            split(above_floors - capped * room, open_weight, out);
            let too_large = weights.iter().zip(&*out).filter(|&(_, &part)| part > room);
            match too_large.map(|(&weight, _)| weight).reduce(f32::min) {
                Some(weight) => least_capped = weight,
                None => break,
            }
        }
        for (part, &weight) in out.iter_mut().zip(weights) {
            *part = if weight >= least_capped {
                self.cap
            } else {
                self.floor + *part
            };
        }
        Ok(())
    }

    fn check(&self, weights: &[f32], outputs: usize) -> Result<()> {
        let Self { total, floor, cap } = *self;
        let count = weights.len();
        require(count > 0, "there are no weights")?;
        require(
            count == outputs,
            "the output must have an entry for each weight",
        )?;
        for (index, &weight) in weights.iter().enumerate() {
            require(
                is_non_negative(weight),
                format_args!("weight {index} is {weight}, and must be finite and not negative"),
            )?;
        }
        require(
            floor <= cap,
            format_args!("the floor of {floor} is above the cap of {cap}"),
        )?;
        require(
            floor
                .checked_mul(count)
                .is_some_and(|floors| floors <= total),
            format_args!("a budget of {total} cannot give each of {count} a floor of {floor}"),
        )
    }
}

/// Splits `total` by largest remainder among the entries of `out` that have a weight, of which there
/// are some. The others get 0.
fn split(total: usize, weight_at: impl Fn(usize) -> Option<f32>, out: &mut [usize]) {
    let len = out.len();
    // A power of two turns the weights into whole numbers below 2^64, so the rest is exact.
    let largest = (0..len).filter_map(&weight_at).fold(0.0, f32::max);
    let unit = libm::ldexp(1.0, 64 - libm::frexpf(largest).1);
    let whole = |index: usize| match weight_at(index) {
        None => 0,
        Some(_) if largest == 0.0 => 1,
        Some(weight) => u128::from((f64::from(weight) * unit) as u64),
    };
    let sum: u128 = (0..len).map(whole).sum();
    let rounded_down = |index: usize| (whole(index) * total as u128 / sum) as usize;
    let rank = |index: usize| (Reverse(whole(index) * total as u128 % sum), index);

    // `out` first serves as a list of indices, to find the best remainder that gets no extra unit.
    let extra = total - (0..len).map(rounded_down).sum::<usize>();
    out.iter_mut()
        .enumerate()
        .for_each(|(index, slot)| *slot = index);
    let first_without = rank(
        *out.select_nth_unstable_by_key(extra, |&index| rank(index))
            .1,
    );
    for (index, budget) in out.iter_mut().enumerate() {
        *budget = rounded_down(index) + usize::from(rank(index) < first_without);
    }
}
