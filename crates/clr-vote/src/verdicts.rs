//! Checks on verdicts, and their means.

use core::num::NonZeroUsize;

use clr_kernels::{Backend, first_outside_unit, mean};
use clr_types::{ClaimCount, ClrConfig, Error, ErrorKind, Result, Verdict, VerdictMode};

#[inline]
pub(crate) fn threshold(config: &ClrConfig) -> Option<f32> {
    (config.verdict_mode == VerdictMode::Binary).then_some(config.tau_v)
}

#[inline]
fn allows(count: usize, config: &ClrConfig) -> bool {
    count == config.m || config.claim_count != ClaimCount::Exact
}

#[inline]
pub(crate) fn check_claim_count(count: usize, trajectory: usize, config: &ClrConfig) -> Result<()> {
    if allows(count, config) {
        return Ok(());
    }
    let fault = format_args!("there are {count} claims, but m is {}", config.m);
    Err(Error::new(ErrorKind::ClaimCount, fault).at_trajectory(trajectory))
}

#[inline]
fn check_range(row: &[Verdict], trajectory: usize) -> Result<()> {
    let Some(claim) = first_outside_unit(row) else {
        return Ok(());
    };
    let fault = format_args!("the verdict {} is outside [0, 1]", row[claim]);
    Err(Error::new(ErrorKind::Verdict, fault)
        .at_trajectory(trajectory)
        .at_claim(claim))
}

/// The mean of one trajectory's verdicts, if they are usable.
#[inline]
pub(crate) fn checked_mean(row: &[Verdict], trajectory: usize, config: &ClrConfig) -> Result<f32> {
    check_range(row, trajectory)?;
    check_claim_count(row.len(), trajectory, config)?;
    Ok(mean(row, threshold(config)))
}

/// The verdicts of some trajectories, one after another.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rows<'a> {
    /// So many rows of one width.
    Even {
        all: &'a [Verdict],
        width: usize,
        count: usize,
    },
    /// The first row begins at `start`, and each ends where the next begins. `ends` rise and stay
    /// inside `all`.
    Ragged {
        all: &'a [Verdict],
        start: usize,
        ends: &'a [usize],
    },
}

impl<'a> Rows<'a> {
    fn count(self) -> usize {
        match self {
            Self::Even { count, .. } => count,
            Self::Ragged { ends, .. } => ends.len(),
        }
    }

    #[inline]
    pub(crate) fn row(self, index: usize) -> &'a [Verdict] {
        match self {
            Self::Even { all, width, .. } => &all[index * width..][..width],
            Self::Ragged { all, start, ends } => {
                let start = index.checked_sub(1).map_or(start, |before| ends[before]);
                &all[start..ends[index]]
            }
        }
    }

    /// The `count` rows from `first`.
    pub(crate) fn part(self, first: usize, count: usize) -> Self {
        match self {
            Self::Even { all, width, .. } => Self::Even {
                all: &all[first * width..][..count * width],
                width,
                count,
            },
            Self::Ragged { all, start, ends } => {
                let start = first.checked_sub(1).map_or(start, |before| ends[before]);
                Self::Ragged {
                    all,
                    start,
                    ends: &ends[first..][..count],
                }
            }
        }
    }

    /// Writes each row's mean. Rows that are left out are not checked, and their means may be
    /// anything.
    #[inline]
    pub(crate) fn write_means(
        self,
        backend: Backend,
        left_out: impl Fn(usize) -> bool,
        config: &ClrConfig,
        means: &mut [f32],
    ) -> Result<()> {
        if let Self::Even { all, width, .. } = self
            && allows(width, config)
            && let Some(width) = NonZeroUsize::new(width)
            && backend.row_means(all, width, threshold(config), means)
        {
            return Ok(());
        }
        self.write_means_one_by_one(left_out, config, means)
    }

    fn write_means_one_by_one(
        self,
        left_out: impl Fn(usize) -> bool,
        config: &ClrConfig,
        means: &mut [f32],
    ) -> Result<()> {
        let voting = || (0..self.count()).filter(|&index| !left_out(index));
        let together = match self {
            Self::Even { all, .. } => all,
            Self::Ragged { all, start, ends } => &all[start..ends.last().copied().unwrap_or(start)],
        };
        if first_outside_unit(together).is_some() {
            voting().try_for_each(|index| check_range(self.row(index), index))?;
        }
        for index in voting() {
            let row = self.row(index);
            check_claim_count(row.len(), index, config)?;
            means[index] = mean(row, threshold(config));
        }
        Ok(())
    }
}

/// Gives the trajectories that are left out a mean of 0.
#[inline]
pub(crate) fn clear_left_out(means: &mut [f32], left_out: impl Fn(usize) -> bool) {
    for (index, mean) in means.iter_mut().enumerate() {
        *mean = core::hint::select_unpredictable(left_out(index), 0.0, *mean);
    }
}
