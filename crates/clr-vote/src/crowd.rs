//! The usual vote by similarity in one kernel: every trajectory has a mean, and a point with few
//! coordinates. It gives what [`support`](crate::support) would, without the counts that only an audit
//! shows.

use alloc::vec::Vec;

use clr_kernels::{Columns, Coordinate, Crowd, LANES, support_term};
use clr_types::ClrConfig;

use crate::{
    decide::{DecidedBy, Decision, tie_floor},
    pool::Pool,
    scratch::ClrScratch,
    similarity::{Measure, Similarity, Space},
    support::pick,
    support_sums::{Role, Supports},
    weights::{RESCALE_BELOW, SIZED, Weights},
};

/// Where those that are left out lie. They weigh nothing, and no radius reaches them there.
const FAR_AWAY: f32 = f32::MAX;
/// If more than so many tie, the kernel counts the heads of all sooner than a loop counts theirs.
const MOST_TIED: usize = 16;

/// Decides the pool if it is of the usual kind, and says whether it did.
#[inline]
pub(crate) fn decide<T>(
    pool: impl Pool<T>,
    similarity: &Similarity<'_, T>,
    config: &ClrConfig,
    scratch: &mut ClrScratch,
) -> bool {
    if similarity.names_candidates() {
        return false;
    }
    let ClrScratch {
        weights, supports, ..
    } = scratch;
    let bar = similarity.bar(config);
    // The same steps for `f32` and `f64`, each with its own blocks.
    macro_rules! weigh {
        ($space:expr, $blocks:expr) => {{
            supports.roles.clear();
            if similarity.can_leave_out() {
                supports.roles.extend(similarity.roles(pool));
            }
            let Some(dim) = gather(pool, &supports.roles, $space, $blocks) else {
                return false;
            };
            let crowd = Crowd {
                blocks: $blocks,
                len: pool.len(),
                dim,
                sharpness: $space.sharpness,
                bases: &weights.means[weights.start..],
                exponent: config.exponent(),
                bar,
            };
            let Supports { totals, lead, .. } = supports;
            totals.resize(crowd.blocks.len() * LANES, 0.0);
            (scratch.backend)
                .weigh_by_nearness(&crowd, &mut weights.values, totals, lead)
                .expect(SIZED);
        }};
    }
    match &similarity.rule.measure {
        Measure::By(_) => return false,
        Measure::Narrow(space) => weigh!(space, &mut supports.narrow),
        Measure::Wide(space) => weigh!(space, &mut supports.wide),
    }
    let lead = &supports.lead;
    if !(RESCALE_BELOW..).contains(&lead.largest) {
        return false;
    }
    weights.scale = 1.0;
    (supports.bar, supports.top) = (bar * lead.largest, lead.top);
    scratch.was_by_support = true;
    let floor = tie_floor(lead.best, config.tiebreak_eps, lead.top);
    if lead.second >= floor {
        scratch.decision = break_the_tie(pool, similarity, floor, config, weights, supports);
        return scratch.decision.is_some();
    }
    scratch.decision = Some(Decision {
        index: lead.index,
        total: lead.best * lead.top,
        members: lead.count,
        decided_by: DecidedBy::Reliability,
        is_tied: false,
        share: lead.best / lead.all,
    });
    true
}

/// `None` if too many have a support of at least `floor`.
#[inline(never)]
fn break_the_tie<T>(
    pool: impl Pool<T>,
    similarity: &Similarity<'_, T>,
    floor: f64,
    config: &ClrConfig,
    weights: &Weights,
    supports: &mut Supports,
) -> Option<Decision> {
    let totals = &supports.totals[..pool.len()];
    let is_tied = |own: usize| totals[own] >= floor && weights.values[own] > supports.bar;
    if (0..pool.len()).filter(|&own| is_tied(own)).count() > MOST_TIED {
        return None;
    }
    let mut received = core::mem::take(&mut supports.received);
    let heads = |own: usize| {
        let voters = (0..pool.len()).filter(|&other| supports.votes(other));
        let similarities = voters.map(|other| similarity.between(pool, own, other));
        similarities
            .map(|similarity| support_term(similarity, 1.0))
            .sum()
    };
    let sums = |own: usize| [totals[own], if is_tied(own) { heads(own) } else { 0.0 }];
    received.clear();
    received.extend((0..pool.len()).map(sums));
    supports.received = received;
    pick(
        pool,
        similarity,
        [supports.lead.all, 0.0],
        config,
        weights,
        supports,
    )
}

/// Copies the points into `blocks`, and gives their dimension. `None` if that is large, if a coordinate
/// is huge, or if [`Space::check`] would refuse them.
#[inline(always)]
fn gather<T, C: Coordinate>(
    pool: impl Pool<T>,
    roles: &[Role],
    space: &Space<T, C>,
    blocks: &mut Vec<Columns<C>>,
) -> Option<usize> {
    let zero = C::from(0.0);
    blocks.resize(pool.len().div_ceil(LANES), [[zero; LANES]; _]);
    let mut dim = None;
    for index in 0..pool.len() {
        let (block, lane) = (&mut blocks[index / LANES], index % LANES);
        if roles.get(index) == Some(&Role::LeftOut) {
            block[0][lane] = C::from(FAR_AWAY);
            continue;
        }
        let point = (space.coordinates)(pool.outcome(index));
        let fits = *dim.get_or_insert(point.len()) == point.len();
        if !fits || point.len() > block.len() {
            return None;
        }
        for (axis, column) in block.iter_mut().enumerate() {
            let value = point.get(axis).copied().unwrap_or(zero);
            column[lane] = (value.into().abs() < f64::from(FAR_AWAY / 2.0)).then_some(value)?;
        }
    }
    dim.filter(|_| space.has_a_radius())
}
