//! Checks on verdicts, and their means.

use core::num::NonZeroUsize;

use clr_kernels::{Backend, mean};
use clr_types::{ABSENT, ClaimCount, ClrConfig, Error, ErrorKind, Result, Verdict};

/// Fewer rows than this are added up sooner than they are gathered into a vector.
const WORTH_A_VECTOR: usize = 9;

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

/// The mean of one trajectory's verdicts if they are usable, or 0 if they rule it out. `None` if it
/// has none, and so is not verified.
#[inline(always)]
pub(crate) fn checked_mean(
    row: &[Verdict],
    trajectory: usize,
    config: &ClrConfig,
) -> Result<Option<f32>> {
    // Verdicts from 0 up order as their bits do, and all else comes after them.
    let (mut sum, mut largest) = (0.0, 0);
    for &verdict in row {
        sum += verdict;
        largest = verdict.to_bits().max(largest);
    }
    let is_plain = config.threshold().is_none() && !config.requires_claims();
    if is_plain && !row.is_empty() && allows(row.len(), config) && largest <= 1f32.to_bits() {
        return Ok(Some(sum / row.len() as u32 as f32));
    }
    mean_of_any(row, trajectory, config)
}

#[inline(never)]
fn mean_of_any(row: &[Verdict], trajectory: usize, config: &ClrConfig) -> Result<Option<f32>> {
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
    let counted = if config.ruled_out_by(row).is_some() {
        0.0
    } else {
        sum
    };
    Ok((present > 0).then(|| counted / present as f32))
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

    /// All of its verdicts.
    #[inline]
    pub(crate) fn together(self) -> &'a [Verdict] {
        match self {
            Self::Even { all, .. } => all,
            Self::Ragged { all, start, ends } => &all[start..ends.last().copied().unwrap_or(start)],
        }
    }

    /// Where a row ends in [`together`](Self::together).
    #[inline]
    pub(crate) fn end(self, index: usize) -> usize {
        match self {
            Self::Even { width, .. } => (index + 1) * width,
            Self::Ragged { start, ends, .. } => ends[index] - start,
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
    #[inline(always)]
    pub(crate) fn write_means(
        self,
        backend: Backend,
        is_unread: impl Fn(usize) -> bool,
        config: &ClrConfig,
        means: &mut [f32],
    ) -> Result<Coverage> {
        let count = self.count();
        if count >= WORTH_A_VECTOR && self.write_plain_means(backend, &is_unread, config, means) {
            if config.requires_claims() {
                let is_ruled_out = |index| config.ruled_out_by(self.row(index)).is_some();
                clear_means(&mut means[..count], is_ruled_out);
            }
            return Ok(Coverage::Whole);
        }
        let mut coverage = Coverage::Whole;
        for (index, mean) in means[..count].iter_mut().enumerate() {
            if !is_unread(index) {
                *mean = checked_mean(self.row(index), index, config)?.unwrap_or_else(|| {
                    coverage = Coverage::Partial;
                    ABSENT
                });
            }
        }
        Ok(coverage)
    }

    /// It says whether that worked: all verdicts are from 0 to 1, and each row that is read has an
    /// allowed number of them.
    #[inline(always)]
    fn write_plain_means(
        self,
        backend: Backend,
        is_unread: &dyn Fn(usize) -> bool,
        config: &ClrConfig,
        means: &mut [f32],
    ) -> bool {
        match self {
            Self::Even { all, width, .. } => NonZeroUsize::new(width).is_some_and(|width| {
                allows(width.get(), config)
                    && backend.row_means(all, width, config.threshold(), means)
            }),
            Self::Ragged { start, ends, .. } => {
                write_ragged_means(self.together(), start, ends, is_unread, config, means)
            }
        }
    }
}

/// `ends` are counted from so far `before` the `verdicts`.
fn write_ragged_means(
    verdicts: &[Verdict],
    before: usize,
    ends: &[usize],
    is_unread: &dyn Fn(usize) -> bool,
    config: &ClrConfig,
    means: &mut [f32],
) -> bool {
    // No early exit, so that the loop is vectorised.
    if !verdicts
        .iter()
        .fold(true, |all, own| all & (0.0..=1.0).contains(own))
    {
        return false;
    }
    let mut start = 0;
    for (index, (end, out)) in ends.iter().zip(means).enumerate() {
        let row = &verdicts[start..end - before];
        if (row.is_empty() || !allows(row.len(), config)) && !is_unread(index) {
            return false;
        }
        (*out, start) = (mean(row, config.threshold()), end - before);
    }
    true
}

/// Gives a mean of 0 to the trajectories for which `holds` does.
#[inline]
pub(crate) fn clear_means(means: &mut [f32], holds: impl Fn(usize) -> bool) {
    for (index, mean) in means.iter_mut().enumerate() {
        *mean = core::hint::select_unpredictable(holds(index), 0.0, *mean);
    }
}
