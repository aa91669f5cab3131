//! Claim verification as a costly helper.

use clr_eval::Method;
use clr_vote::{ClrConfig, Error, Result};

use crate::Prepared;

const COLUMNS: [&str; 10] = [
    "id",
    "group",
    "f_bias",
    "f_top_share",
    "f_top_gap",
    "f_entropy",
    "f_length",
    "f_top_length",
    "cost_without",
    "cost_with",
];
const GROUPS: usize = 3;
/// A length of this many tokens gives a feature of one half.
const TYPICAL_LENGTH: f64 = 1000.0;

/// A cost table, as CSV, of graded problems. The features come from the unverified vote alone; the cost is 1 for a
/// wrong answer, by majority without the helper and by CLR with it. Problems go to three groups in turn.
pub fn verification_cost_table(problems: &[Prepared], config: &ClrConfig) -> Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(COLUMNS).map_err(Error::wrap)?;
    for (place, Prepared { problem, pool, .. }) in problems.iter().enumerate() {
        let majority = Method::Majority.vote(pool, config)?;
        let verified = Method::Clr.vote(pool, config)?;
        let clusters: Vec<&[usize]> = majority
            .iter()
            .flat_map(|vote| &vote.all_clusters)
            .map(|cluster| cluster.member_indices())
            .collect();
        let share = |rank: usize| {
            clusters
                .get(rank)
                .map_or(0.0, |members| members.len() as f64 / pool.answered() as f64)
        };
        let entropy: f64 = (0..clusters.len())
            .map(|rank| share(rank) * share(rank).recip().ln())
            .sum();
        let mean_length = |members: &[usize]| {
            members
                .iter()
                .map(|&at| pool.samples()[at].length as f64)
                .sum::<f64>()
                / members.len().max(1) as f64
        };
        let all = mean_length(&clusters.concat());
        let top = mean_length(clusters.first().copied().unwrap_or_default());
        let cost = |vote: &Option<clr_vote::VoteResult<u32>>| {
            f64::from(
                !vote
                    .as_ref()
                    .is_some_and(|vote| pool.samples()[vote.winner.index].correct),
            )
        };
        let numbers = [
            1.0,
            share(0),
            share(0) - share(1),
            (entropy + 0.0) / (pool.answered().max(2) as f64).ln(),
            all / (all + TYPICAL_LENGTH),
            if all > 0.0 { top / (top + all) } else { 0.5 },
            cost(&majority),
            cost(&verified),
        ];
        // A spreadsheet would run a cell that starts like a formula.
        let guard = if problem.id.starts_with(['=', '+', '-', '@', '\t', '\r']) {
            "'"
        } else {
            ""
        };
        let labels = [
            format!("{guard}{}", problem.id),
            format!("part-{}", place % GROUPS),
        ];
        table
            .write_record(
                labels
                    .into_iter()
                    .chain(numbers.map(|number| (number as f32).to_string())),
            )
            .map_err(Error::wrap)?;
    }
    table
        .into_inner()
        .map_err(|error| Error::wrap(error.to_string()))
}
