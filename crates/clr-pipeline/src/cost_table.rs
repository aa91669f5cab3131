//! Claim verification as a costly helper.

use clr_decide::{Method, Pool, Prepared};
use clr_methods::numbers::mean;
use clr_vote::{ClrConfig, Error, Result, VoteResult};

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
/// A study trains on one group, validates on another and holds out a third.
const GROUPS: u64 = 3;
/// A length of this many tokens gives a feature of one half.
const TYPICAL_LENGTH: f64 = 1000.0;

/// A cost table, as CSV, of graded problems. The features come from the unverified vote alone; the
/// cost is 1 for a wrong answer, by majority without the helper and by CLR with it. Questions go to
/// three groups in turn.
pub fn verification_cost_table(problems: &[Prepared], config: &ClrConfig) -> Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(COLUMNS).map_err(Error::wrap)?;
    for (place, Prepared { problem, pool, .. }) in problems.iter().enumerate() {
        let majority = Method::Majority.vote(pool, config)?;
        let verified = Method::Clr.vote(pool, &pool.own_config(config))?;
        let costs = [&majority, &verified].map(|vote| cost(pool, vote.as_deref()));
        let numbers = features(pool, majority.as_deref()).into_iter().chain(costs);
        let mut cells = vec![
            inert(&problem.id),
            format!("part-{}", pool.question().unwrap_or(place as u64) % GROUPS),
        ];
        cells.extend(numbers.map(|number| (number as f32).to_string()));
        table.write_record(cells).map_err(Error::wrap)?;
    }
    table
        .into_inner()
        .map_err(|error| Error::wrap(error.to_string()))
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        "'"
    } else {
        ""
    };
    // Nor may an id steer the terminal that the table is printed to.
    let printable = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.into()
        }
    };
    std::iter::once(guard.into())
        .chain(text.chars().map(printable))
        .collect()
}

fn cost(pool: &Pool, vote: Option<&VoteResult<u32>>) -> f64 {
    let is_right = vote.is_some_and(|vote| pool.samples()[vote.winner.index].correct);
    f64::from(!is_right)
}

/// The columns from `f_bias` to `f_top_length`.
fn features(pool: &Pool, majority: Option<&VoteResult<u32>>) -> [f64; 6] {
    let clusters = majority.iter().flat_map(|vote| &vote.all_clusters);
    let clusters: Vec<&[usize]> = clusters.map(|cluster| cluster.member_indices()).collect();
    let members = |rank: usize| clusters.get(rank).copied().unwrap_or_default();
    let share = |rank: usize| members(rank).len() as f64 / pool.answered().max(1) as f64;
    let entropy = (0..clusters.len()).fold(0.0, |sum, rank| {
        sum + share(rank) * share(rank).recip().ln()
    });
    let most_entropy = (pool.answered().max(2) as f64).ln();
    let mean_length =
        |members: &[usize]| mean(members.iter().map(|&at| pool.samples()[at].length as f64));
    let length = mean_length(&clusters.concat());
    let top_length = mean_length(members(0));
    [
        1.0,
        share(0),
        share(0) - share(1),
        entropy / most_entropy,
        length / (length + TYPICAL_LENGTH),
        if length > 0.0 {
            top_length / (top_length + length)
        } else {
            0.5
        },
    ]
}
