//! The problems on which methods disagree, cut down to what a browser can show.

use askama::Template;
use clr_decide::{Method, Prepared};
use clr_eval::Evaluation;
use clr_vote::{ClrConfig, Cluster, Result, VoteResult};

const MOST_PROBLEMS: usize = 200;
/// Besides those that a method picked.
const MOST_CLUSTERS: usize = 32;
/// No further problem is shown once so many verdicts are.
const MOST_VERDICTS_ON_A_PAGE: usize = 50_000;
const MOST_MEMBERS: usize = 64;
const MOST_VERDICTS: usize = 40;
const MOST_TEXT_BYTES: usize = 300;

/// A method, and the cluster that it picked.
type Choice = (Method, Option<u32>);

pub(super) struct Disputes<'a> {
    pub(super) count: usize,
    pub(super) shown: Vec<Dispute<'a>>,
}

#[derive(Template)]
#[template(path = "dispute.html")]
pub(super) struct Dispute<'a> {
    id: String,
    gold: Option<String>,
    samples: usize,
    clusters: Vec<ShownCluster<'a>>,
}

struct ShownCluster<'a> {
    answer: String,
    is_right: bool,
    members: usize,
    total: f64,
    pickers: Vec<Method>,
    rows: Vec<ShownSample<'a>>,
}

struct ShownSample<'a> {
    index: usize,
    reliability: f64,
    verdicts: &'a [f32],
    has_more: bool,
}

fn clipped(text: &str) -> String {
    match text.floor_char_boundary(MOST_TEXT_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.into(),
    }
}

fn choices(evaluation: &Evaluation, place: usize, prepared: &Prepared) -> Vec<Choice> {
    let cluster_of = |index: usize| prepared.pool.samples().get(index)?.cluster;
    let chosen = evaluation
        .distinct_methods()
        .map(|(method, report)| (method, report.choices.get(place).copied().flatten()));
    chosen
        .map(|(method, index)| (method, index.and_then(cluster_of)))
        .collect()
}

impl<'a> Disputes<'a> {
    pub(super) fn of(
        evaluation: &Evaluation,
        problems: &'a [Prepared],
        config: &ClrConfig,
    ) -> Result<Self> {
        let mut disputes = Self {
            count: 0,
            shown: Vec::new(),
        };
        let mut verdicts_shown = 0;
        for (place, prepared) in problems.iter().enumerate() {
            let choices = choices(evaluation, place, prepared);
            if choices.iter().all(|(_, cluster)| *cluster == choices[0].1) {
                continue;
            }
            disputes.count += 1;
            if disputes.shown.len() < MOST_PROBLEMS
                && verdicts_shown < MOST_VERDICTS_ON_A_PAGE
                && let Some(vote) =
                    Method::Clr.vote(&prepared.pool, &prepared.pool.own_config(config))?
            {
                let dispute = Dispute::of(prepared, &vote, &choices);
                let rows = dispute.clusters.iter().flat_map(|cluster| &cluster.rows);
                verdicts_shown += rows.map(|row| row.verdicts.len().max(1)).sum::<usize>();
                disputes.shown.push(dispute);
            }
        }
        Ok(disputes)
    }
}

impl<'a> Dispute<'a> {
    fn of(prepared: &'a Prepared, vote: &VoteResult<u32>, choices: &[Choice]) -> Self {
        let ballots = prepared.pool.samples();
        let row = |&index: &usize| {
            let verdicts = ballots[index].verdicts.as_deref()?;
            Some(ShownSample {
                index,
                reliability: vote.per_trajectory_reliability[index],
                verdicts: &verdicts[..verdicts.len().min(MOST_VERDICTS)],
                has_more: verdicts.len() > MOST_VERDICTS,
            })
        };
        let shown = |cluster: &Cluster<u32>| {
            let pickers = choices
                .iter()
                .filter(|(_, picked)| *picked == Some(cluster.outcome));
            ShownCluster {
                answer: clipped(
                    prepared
                        .answer(cluster.representative_idx)
                        .unwrap_or_default(),
                ),
                is_right: ballots[cluster.representative_idx].correct,
                members: cluster.member_indices().len(),
                total: cluster.total_reliability,
                pickers: pickers.map(|&(method, _)| method).collect(),
                rows: cluster
                    .member_indices()
                    .iter()
                    .take(MOST_MEMBERS)
                    .filter_map(row)
                    .collect(),
            }
        };
        let is_worth_showing = |(rank, cluster): &(usize, &Cluster<u32>)| {
            *rank < MOST_CLUSTERS
                || choices
                    .iter()
                    .any(|(_, picked)| *picked == Some(cluster.outcome))
        };
        let clusters = vote
            .all_clusters
            .iter()
            .enumerate()
            .filter(is_worth_showing);
        Self {
            id: clipped(&prepared.problem.id),
            gold: prepared.problem.gold.as_deref().map(clipped),
            samples: ballots.len(),
            clusters: clusters.map(|(_, cluster)| shown(cluster)).collect(),
        }
    }

    fn picked(&self) -> impl Iterator<Item = &ShownCluster<'a>> {
        self.clusters
            .iter()
            .filter(|cluster| !cluster.pickers.is_empty())
    }
}
