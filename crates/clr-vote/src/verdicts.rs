//! Checks on verdicts, and their means.

use core::num::NonZeroUsize;

use clr_kernels::{Backend, mean};
use clr_types::{ABSENT, ClaimCount, ClrConfig, Error, ErrorKind, Result, Verdict};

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

/// The mean of one trajectory's verdicts, if they are usable. `None` if it has none, and so is not
/// verified.
pub(crate) fn checked_mean(
    row: &[Verdict],
    trajectory: usize,
    config: &ClrConfig,
) -> Result<Option<f32>> {
    let threshold = config.threshold();
    let mut sum = 0.0;
    let mut present = 0;
    for (claim, &verdict) in row
        .iter()
        .enumerate()
        .filter(|&(_, &verdict)| verdict != ABSENT)
    {
        if !(0.0..=1.0).contains(&verdict) {
            let fault = format_args!("the verdict {verdict} is outside [0, 1]");
            return Err(Error::new(ErrorKind::Verdict, fault)
                .at_trajectory(trajectory)
                .at_claim(claim));
        }
        // In order, as the kernels add them.
        sum += threshold.map_or(verdict, |threshold| f32::from(verdict > threshold));
        present += 1;
    }
    let is_all_absent = present == 0 && !row.is_empty();
    if !is_all_absent && present != config.m {
        check_claim_count(row.len(), trajectory, config)?;
    }
    Ok((present > 0).then(|| sum / present as f32))
}

/// Whether every trajectory that was read has a mean. One that is not verified has [`ABSENT`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Coverage {
    Whole,
    Partial,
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

    /// Writes each row's mean. Rows for which `is_unread` holds are not checked, and their means may be
    /// anything.
    #[inline]
    pub(crate) fn write_means(
        self,
        backend: Backend,
        is_unread: impl Fn(usize) -> bool,
        config: &ClrConfig,
        means: &mut [f32],
    ) -> Result<Coverage> {
        if let Self::Even { all, width, .. } = self
            && allows(width, config)
            && let Some(width) = NonZeroUsize::new(width)
            && backend.row_means(all, width, config.threshold(), means)
        {
            return Ok(Coverage::Whole);
        }
        self.write_means_one_by_one(is_unread, config, means)
    }

    fn write_means_one_by_one(
        self,
        is_unread: impl Fn(usize) -> bool,
        config: &ClrConfig,
        means: &mut [f32],
    ) -> Result<Coverage> {
        let together = match self {
            Self::Even { all, .. } => all,
            Self::Ragged { all, start, ends } => &all[start..ends.last().copied().unwrap_or(start)],
        };
        // No early exit, so that the loop is vectorised.
        let are_all_present = together
            .iter()
            .fold(true, |all, &verdict| all & (0.0..=1.0).contains(&verdict));
        let mut coverage = Coverage::Whole;
        for index in (0..self.count()).filter(|&index| !is_unread(index)) {
            let row = self.row(index);
            if are_all_present && !row.is_empty() && allows(row.len(), config) {
                means[index] = mean(row, config.threshold());
                continue;
            }
            means[index] = checked_mean(row, index, config)?.unwrap_or_else(|| {
                coverage = Coverage::Partial;
                ABSENT
            });
        }
        Ok(coverage)
    }
}

/// Gives the trajectories that are left out a mean of 0.
#[inline]
pub(crate) fn clear_left_out(means: &mut [f32], left_out: impl Fn(usize) -> bool) {
    for (index, mean) in means.iter_mut().enumerate() {
        *mean = core::hint::select_unpredictable(left_out(index), 0.0, *mean);
    }
}
