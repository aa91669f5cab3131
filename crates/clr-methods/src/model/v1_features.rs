//! What a model of format 1 knows of a cluster. None of it may change.

use clr_vote::{Verdict, VoteResult};

use crate::{method::rules::log_product, numbers::mean, pool::Pool};

/// A sample's mean, lowest, last and multiplied verdicts.
const SUMMARIES: usize = 4;
/// A cluster's shares of the members and of the reliability, and their logs.
const SHARES: usize = 4;
/// Of one cluster alone: the highest and the mean of each summary, and the mean log length.
const OWN: usize = 2 * SUMMARIES + 1;
/// The shares, the cluster's own features, and those again less the best cluster's.
pub(super) const FEATURES: usize = SHARES + 2 * OWN;

/// Scorers round to about four places, so odds beyond this say nothing more.
const CLAMP: f64 = 1e-4;

fn logit(probability: f64) -> f64 {
    let p = probability.clamp(CLAMP, 1.0 - CLAMP);
    libm::log(p / (1.0 - p))
}

/// As logits.
fn summaries(verdicts: &[Verdict]) -> [f64; SUMMARIES] {
    let Some(&last) = verdicts.last() else {
        return [logit(0.0); SUMMARIES];
    };
    let widened = || verdicts.iter().map(|&verdict| f64::from(verdict));
    let lowest = widened().fold(1.0, f64::min);
    [
        mean(widened()),
        lowest,
        last.into(),
        libm::exp(log_product(verdicts)),
    ]
    .map(logit)
}

fn own_features(pool: &Pool, members: &[usize], use_verdicts: bool) -> [f64; OWN] {
    let ballots = || members.iter().map(|&member| &pool.samples()[member]);
    let mut features = [0.0; OWN];
    if use_verdicts {
        let rows: Vec<_> = ballots()
            .filter_map(|ballot| ballot.verdicts.as_deref())
            .map(summaries)
            .collect();
        for summary in 0..SUMMARIES {
            let values = || rows.iter().map(|row| row[summary]);
            features[summary] = values().reduce(f64::max).unwrap_or(0.0);
            features[SUMMARIES + summary] = mean(values());
        }
    }
    features[2 * SUMMARIES] = mean(ballots().map(|ballot| libm::log1p(ballot.length as f64)));
    features
}

/// The features of each cluster of `vote`, in its order.
pub(super) fn of_clusters(
    pool: &Pool,
    vote: &VoteResult<u32>,
    use_verdicts: bool,
) -> Vec<[f64; FEATURES]> {
    let clusters = &vote.all_clusters;
    let own: Vec<_> = clusters
        .iter()
        .map(|cluster| own_features(pool, cluster.member_indices(), use_verdicts))
        .collect();
    let best: [f64; OWN] = std::array::from_fn(|at| {
        own.iter()
            .map(|row| row[at])
            .fold(f64::NEG_INFINITY, f64::max)
    });
    let answered = pool.answered() as f64;
    let total: f64 = clusters
        .iter()
        .map(|cluster| cluster.total_reliability)
        .sum();

    let mut rows = Vec::with_capacity(clusters.len());
    for (cluster, own) in clusters.iter().zip(own) {
        let members = cluster.member_indices().len() as f64 / answered;
        let reliability = if use_verdicts && total > 0.0 {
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
        let lags = own.iter().zip(best).map(|(own, best)| own - best);
        let mut row = [0.0; FEATURES];
        for (slot, value) in row
            .iter_mut()
            .zip(shares.into_iter().chain(own).chain(lags))
        {
            *slot = value;
        }
        rows.push(row);
    }
    rows
}
