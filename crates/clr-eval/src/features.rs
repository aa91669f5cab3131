//! What the fitted vote knows of a cluster. Changing any of it needs a new model format.

use clr_vote::{Verdict, VoteResult};

use crate::{Pool, method::log_product, statistics::mean};

/// Features of one cluster alone: the highest and the mean of four summaries of its members' verdicts, and its length.
const OWN: usize = 9;
/// Four shares, the cluster's own features, and those again less the best cluster's.
pub(crate) const FEATURES: usize = 4 + 2 * OWN;

/// Scorers round to about four places, so odds beyond this say nothing more.
const CLAMP: f64 = 1e-4;

fn logit(p: f64) -> f64 {
    let p = p.clamp(CLAMP, 1.0 - CLAMP);
    libm::log(p / (1.0 - p))
}

/// The logits of the mean, lowest, last and product.
fn summaries(verdicts: &[Verdict]) -> [f64; 4] {
    let Some(&last) = verdicts.last() else {
        return [logit(0.0); 4];
    };
    let wide = || verdicts.iter().map(|&verdict| f64::from(verdict));
    [
        mean(wide()),
        wide().fold(1.0, f64::min),
        last.into(),
        libm::exp(log_product(verdicts)),
    ]
    .map(logit)
}

/// The features of each cluster of `vote`, in its order.
pub(crate) fn of_clusters(
    pool: &Pool,
    vote: &VoteResult<u32>,
    use_verdicts: bool,
) -> Vec<[f64; FEATURES]> {
    let own_features = |members: &[usize]| {
        let verdicts = members.iter().filter_map(|&member| {
            pool.samples()[member]
                .verdicts
                .as_deref()
                .filter(|_| use_verdicts)
        });
        let rows: Vec<[f64; 4]> = verdicts.map(summaries).collect();
        std::array::from_fn(|at| match at {
            0..4 => rows
                .iter()
                .map(|row| row[at])
                .reduce(f64::max)
                .unwrap_or(0.0),
            4..8 => mean(rows.iter().map(|row| row[at - 4])),
            _ => mean(
                members
                    .iter()
                    .map(|&member| libm::log1p(pool.lengths[member] as f64)),
            ),
        })
    };
    let own: Vec<[f64; OWN]> = vote
        .all_clusters
        .iter()
        .map(|cluster| own_features(cluster.member_indices()))
        .collect();
    let best: [f64; OWN] = std::array::from_fn(|at| {
        own.iter()
            .map(|row| row[at])
            .fold(f64::NEG_INFINITY, f64::max)
    });
    let answered = pool.answered();
    let total: f64 = vote
        .all_clusters
        .iter()
        .map(|cluster| cluster.total_reliability)
        .sum();
    let features = vote.all_clusters.iter().zip(&own).map(|(cluster, own)| {
        let members = cluster.member_indices().len() as f64 / answered as f64;
        let reliability = if total > 0.0 && use_verdicts {
            cluster.total_reliability / total
        } else {
            members
        };
        let shares = [
            members,
            libm::log(members),
            reliability,
            libm::log(reliability + CLAMP),
        ];
        std::array::from_fn(|at| match at {
            0..4 => shares[at],
            _ if at < 4 + OWN => own[at - 4],
            _ => own[at - 4 - OWN] - best[at - 4 - OWN],
        })
    });
    features.collect()
}
