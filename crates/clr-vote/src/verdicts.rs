//! Checks on verdicts, and their means.

use clr_kernels::{first_outside_unit, mean};
use clr_types::{ClaimCount, ClrConfig, Error, ErrorKind, Result, Verdict, VerdictMode};

#[inline]
pub(crate) fn threshold(config: &ClrConfig) -> Option<f32> {
    (config.verdict_mode == VerdictMode::Binary).then_some(config.tau_v)
}

#[inline]
pub(crate) fn check_claim_count(count: usize, trajectory: usize, config: &ClrConfig) -> Result<()> {
    if count == config.m || config.claim_count != ClaimCount::Exact {
        return Ok(());
    }
    let fault = format_args!("there are {count} claims, but m is {}", config.m);
    Err(Error::new(ErrorKind::ClaimCount, fault).at_trajectory(trajectory))
}

#[inline]
pub(crate) fn check_row(row: &[Verdict], trajectory: usize) -> Result<()> {
    let Some(claim) = first_outside_unit(row) else {
        return Ok(());
    };
    let fault = format_args!("the verdict {} is outside [0, 1]", row[claim]);
    Err(Error::new(ErrorKind::Verdict, fault)
        .at_trajectory(trajectory)
        .at_claim(claim))
}

/// Splits `verdicts` at `ends`, which must rise and stay inside it.
#[inline]
pub(crate) fn rows<'a>(
    verdicts: &'a [Verdict],
    ends: &'a [usize],
) -> impl Iterator<Item = &'a [Verdict]> + Clone {
    let mut start = 0;
    ends.iter()
        .map(move |&end| &verdicts[core::mem::replace(&mut start, end)..end])
}

/// [`write_means`] for the usual case, in which every trajectory has `width` verdicts and none is
/// left out.
pub(crate) fn write_uniform_means(
    all: &[Verdict],
    width: usize,
    config: &ClrConfig,
    means: &mut [f32],
) -> Result<()> {
    let rows = all.chunks_exact(width);
    if first_outside_unit(all).is_some() {
        rows.clone()
            .enumerate()
            .try_for_each(|(trajectory, row)| check_row(row, trajectory))?;
    }
    check_claim_count(width, 0, config)?;
    match (width, threshold(config)) {
        // A constant width lets the compiler work on several rows at once.
        (1, None) => all
            .as_chunks::<1>()
            .0
            .iter()
            .zip(means)
            .for_each(|(row, out)| *out = mean(row, None)),
        (5, None) => all
            .as_chunks::<5>()
            .0
            .iter()
            .zip(means)
            .for_each(|(row, out)| *out = mean(row, None)),
        (_, threshold) => rows
            .zip(means)
            .for_each(|(row, out)| *out = mean(row, threshold)),
    }
    Ok(())
}

/// Writes the mean of each of `rows`, which together are `all`. Those that are left out get 0.
#[inline]
pub(crate) fn write_means<'a>(
    all: &[Verdict],
    rows: impl Iterator<Item = &'a [Verdict]> + Clone,
    left_out: impl Fn(usize) -> bool,
    config: &ClrConfig,
    means: &mut [f32],
) -> Result<()> {
    if first_outside_unit(all).is_some() {
        rows.clone()
            .enumerate()
            .try_for_each(|(trajectory, row)| check_row(row, trajectory))?;
    }
    let threshold = threshold(config);
    for (trajectory, (row, out)) in rows.zip(means).enumerate() {
        *out = if left_out(trajectory) {
            0.0
        } else {
            check_claim_count(row.len(), trajectory, config)?;
            mean(row, threshold)
        };
    }
    Ok(())
}
