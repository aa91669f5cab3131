//! The vote by clusters: equal outcomes add up their weights, and the largest total wins.

use clr_kernels::Weighing;
use clr_types::{ClrConfig, ErrorKind, Result};

use crate::{
    decide::{Ballot, DecidedBy, Decision},
    equivalence::{Equivalence, as_ids, id_of},
    groups::SMALL_POOL,
    labeller::NO_LABEL,
    pool::Pool,
    scratch::ClrScratch,
    weights::{RESCALE_BELOW, SIZED},
};

/// Decides a pool in which every trajectory has a mean.
#[inline]
pub(crate) fn decide<T>(
    pool: impl Pool<T>,
    eq: &Equivalence<'_, T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let len = pool.len();
    if !(eq.is_by_ids() && len <= SMALL_POOL) {
        eq.label(pool, &mut scratch.labeller);
        return decide_labelled(pool, config, scratch);
    }
    // Ids are compared as they are, and need no labels.
    let ids = pool.outcomes().and_then(as_ids);
    if ids.is_none() {
        let labels = &mut scratch.labeller.labels;
        labels.clear();
        labels.extend((0..len).map(|index| id_of(pool.outcome(index))));
    }
    let skipped = match eq.can_leave_out() {
        true => mask_of((0..len).map(|index| eq.leaves_out(pool.outcome(index)))),
        false => 0,
    };
    decide_small(ids, skipped, pool, config, scratch)
}

#[inline(always)]
fn mask_of(bits: impl Iterator<Item = bool>) -> u64 {
    let placed = bits.enumerate().map(|(index, bit)| u64::from(bit) << index);
    placed.sum()
}

/// Decides a pool that the labeller has numbered.
pub(crate) fn decide_labelled<T>(
    pool: impl Pool<T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let labels = &scratch.labeller.labels;
    if pool.len() <= SMALL_POOL {
        let skipped = match scratch.labeller.any_left_out {
            true => mask_of(labels.iter().map(|&label| label == NO_LABEL)),
            false => 0,
        };
        return decide_small(None, skipped, pool, config, scratch);
    }
    scratch.weights.weigh(scratch.backend, config.exponent())?;
    scratch
        .lists
        .build(labels, scratch.labeller.count, &scratch.weights.values);
    let decision = Ballot::new(pool, &scratch.weights, config).decide(&scratch.lists);
    accept(decision, config, scratch)
}

/// Without `keys`, the labels serve. Bit `i` of `skipped` says that trajectory `i` is left out.
#[inline(always)]
fn decide_small<T>(
    keys: Option<&[u32]>,
    skipped: u64,
    pool: impl Pool<T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let ClrScratch { weights, masks, .. } = scratch;
    let weighing = Weighing {
        keys: keys.unwrap_or(&scratch.labeller.labels),
        skipped,
        bases: &weights.means[weights.start..],
        exponent: config.exponent(),
        nearness: 1.0 - config.tiebreak_eps,
    };
    (scratch.backend)
        .weigh_by_key(&weighing, &mut weights.values, masks)
        .expect(SIZED);
    weights.scale = 1.0;
    if !is_faint(masks.lead().all)
        && let Some(decision) = Ballot::new(pool, weights, config).decide_if_clear(masks)
    {
        scratch.decision = Some(decision);
        return Ok(());
    }
    decide_small_and_close(keys, skipped, pool, config, scratch)
}

/// Whether weights with this `sum` may need rescaling, or hold a NaN. It allows twice the bound,
/// since the sum is not rounded as the one that `weigh` compares.
#[inline(always)]
fn is_faint(sum: f64) -> bool {
    sum < 2.0 * f64::from(RESCALE_BELOW) || sum.is_nan()
}

#[inline(never)]
fn decide_small_and_close<T>(
    keys: Option<&[u32]>,
    skipped: u64,
    pool: impl Pool<T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) -> Result<()> {
    let ClrScratch { weights, masks, .. } = scratch;
    if is_faint(masks.lead().all) {
        weights.weigh(scratch.backend, config.exponent())?;
        let weighing = Weighing {
            keys: keys.unwrap_or(&scratch.labeller.labels),
            skipped,
            bases: &weights.values,
            exponent: 1,
            nearness: 1.0,
        };
        (scratch.backend)
            .weigh_by_key(&weighing, &mut [0.0; SMALL_POOL], masks)
            .expect(SIZED);
    }
    let decision = Ballot::new(pool, weights, config).decide(masks);
    accept(decision, config, scratch)
}

/// A trajectory that passes a required claim has a mean above 0. So where members had to be
/// counted, all are ruled out.
fn accept(decision: Option<Decision>, config: &ClrConfig, scratch: &mut ClrScratch) -> Result<()> {
    let decision = decision.ok_or(ErrorKind::NoAnswer)?;
    if decision.decided_by == DecidedBy::Majority && config.requires_claims() {
        return Err(ErrorKind::RuledOut.into());
    }
    scratch.decision = Some(decision);
    Ok(())
}
