//! What it is worth to share a budget of samples by MGPO weight, rather than evenly.

use anyhow::Result;
use clr_curiosity::{Budget, mgpo_sampling_weight};
use clr_eval::{Method, Pool};
use clr_gates::grouped_interval;
use clr_vote::ClrConfig;

use super::{percent, points};

const FIRST_SAMPLES: usize = 3;
const MEAN_SAMPLES: usize = 6;
/// A problem with fewer leaves no room to give it more than its even share.
const LEAST_RECORDED: usize = 2 * MEAN_SAMPLES;
const ORDERS: usize = 100;

pub(super) const HEAD: &str = "### What curiosity is worth\n\n\
Each problem gets 3 samples, and the leading answer's share of them is its `p`. The rest of a budget of 6 a problem is shared \
by `mgpo_sampling_weight(p, 2)`, with the number of recorded samples as the cap. Figures are the accuracy of a majority \
vote over 100 random orders, on the pools that have at least 12 samples a problem. No grade or verdict guides the budget.\n\n\
| Pool | 6 each | Shared by weight | Gain (95%) |\n|---|---|---|---|\n";

/// `None` if the pools have too few samples.
pub(super) fn row(pools: &[Pool]) -> Result<Option<String>> {
    let cap = pools
        .iter()
        .map(|pool| pool.samples().len())
        .min()
        .unwrap_or(0);
    if cap < LEAST_RECORDED {
        return Ok(None);
    }
    let config = ClrConfig::default();
    let budget = Budget::new(MEAN_SAMPLES * pools.len())
        .with_floor(FIRST_SAMPLES)
        .with_cap(cap);
    let mut pickers: Vec<_> = pools
        .iter()
        .filter_map(|pool| Method::Majority.picker(pool, &config))
        .collect();
    let mut orders: Vec<Vec<usize>> = pools
        .iter()
        .map(|pool| (0..pool.samples().len()).collect())
        .collect();
    let mut rng = fastrand::Rng::with_seed(0);
    // For each problem, in how many orders the even and the shared budget were right.
    let mut right = vec![[0.0; 2]; pools.len()];
    for _ in 0..ORDERS {
        orders.iter_mut().for_each(|order| rng.shuffle(order));
        let mut winner_of = |problem: usize, samples: usize| {
            pickers[problem].pick(orders[problem][..samples].iter().copied())
        };
        let mut weights = Vec::new();
        for problem in 0..pools.len() {
            let votes = winner_of(problem, FIRST_SAMPLES)?.map_or(0, |winner| winner.members);
            weights.push(mgpo_sampling_weight(
                votes as f32 / FIRST_SAMPLES as f32,
                config.gamma_mgpo,
            )?);
        }
        for (problem, shared) in budget.allocate(&weights)?.into_iter().enumerate() {
            for (right, samples) in right[problem].iter_mut().zip([MEAN_SAMPLES, shared]) {
                let chosen =
                    winner_of(problem, samples)?.map(|winner| orders[problem][winner.index]);
                *right +=
                    f64::from(chosen.is_some_and(|index| pools[problem].samples()[index].correct));
            }
        }
    }
    let votes = (ORDERS * pools.len()) as f64;
    let [even, shared] =
        [0, 1].map(|side| percent(right.iter().map(|own| own[side]).sum::<f64>() / votes));
    let gains: Vec<_> = right
        .iter()
        .map(|[even, shared]| (shared - even, ORDERS as f64))
        .collect();
    Ok(Some(format!(
        "{even} | {shared} | {}",
        points(grouped_interval(&gains, 0))
    )))
}
