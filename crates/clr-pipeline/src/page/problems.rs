//! The problems that are worth a look, cut down to what a browser can show.

use askama::Template;
use clr_decide::{Grounds, Method, Prepared, reasons};
use clr_eval::{Evaluation, Row, Way};
use clr_record::opening_of;
use clr_vote::{ClrConfig, Cluster, Error, Result};

/// Of each list. No further problem is shown once it has so many bytes.
const MOST_PROBLEMS: usize = 200;
const MOST_BYTES: usize = 2_000_000;
/// Besides those that a method picked, and the first that is right.
const MOST_CLUSTERS: usize = 32;
const MOST_SIGNALS: usize = 12;
const MOST_MEMBERS: usize = 64;
const MOST_VERDICTS: usize = 40;

/// Some problems, of which the first are shown.
#[derive(Default)]
pub(super) struct List {
    pub(super) count: usize,
    pub(super) shown: usize,
    pub(super) html: String,
}

/// No problem is in both lists.
#[derive(Default)]
pub(super) struct Lists {
    /// Some method is right, and not all pick the same answer.
    pub(super) disputed: List,
    /// Every method is wrong.
    pub(super) lost: List,
    /// How many of those have no right sample.
    pub(super) hopeless: usize,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct ShownProblem<'a> {
    id: Box<str>,
    gold: Option<Box<str>>,
    samples: usize,
    right: usize,
    /// The row whose model gives the probabilities, and what decided for it.
    explained: Option<(&'a Way, String)>,
    clusters: Vec<ShownCluster<'a>>,
}

struct ShownCluster<'a> {
    answer: Box<str>,
    is_right: bool,
    members: usize,
    /// Of its members' reliabilities, if anything was verified.
    total: Option<f64>,
    pickers: Vec<&'a Way>,
    grounds: Grounds,
    rows: Vec<ShownSample<'a>>,
}

struct ShownSample<'a> {
    index: usize,
    reliability: f64,
    verdicts: &'a [f32],
    has_more: bool,
}

/// What the lists are made from.
pub(super) struct Lister<'a> {
    pub(super) evaluation: &'a Evaluation,
    pub(super) config: &'a ClrConfig,
    /// The most telling first.
    pub(super) signals: Vec<&'a str>,
}

fn cluster_picked(row: &Row, place: usize, prepared: &Prepared) -> Option<u32> {
    prepared.pool.samples().get(row.choice(place)?)?.cluster
}

impl Lister<'_> {
    pub(super) fn lists(&self, problems: &[Prepared]) -> Result<Lists> {
        let (rows, mut lists) = (&self.evaluation.rows, Lists::default());
        for (place, prepared) in problems.iter().enumerate() {
            let is_right = |row: &Row| matches!(row.entry.attempts.get(place), Some(Some(own)) if own.right > 0.0);
            let picked = |row| cluster_picked(row, place, prepared);
            let list = if !rows.methods().any(is_right) {
                lists.hopeless += usize::from(prepared.pool.right() == 0);
                &mut lists.lost
            } else if rows
                .methods()
                .any(|row| picked(row) != picked(rows.majority()))
            {
                &mut lists.disputed
            } else {
                continue;
            };
            list.count += 1;
            if list.shown < MOST_PROBLEMS && list.html.len() < MOST_BYTES {
                list.shown += 1;
                self.problem(place, prepared)?
                    .render_into(&mut list.html)
                    .map_err(Error::wrap)?;
            }
        }
        Ok(lists)
    }

    fn problem<'a>(&'a self, place: usize, prepared: &'a Prepared) -> Result<ShownProblem<'a>> {
        let Prepared { pool, problem, .. } = prepared;
        let rows = &self.evaluation.rows;
        let explained = [Way::Model, Method::Fitted.into()]
            .into_iter()
            .find_map(|way| {
                let row = rows.get(way)?;
                Some((&row.name, row.entry.models.get(place)?.explain(pool)?))
            });
        let vote = Method::Clr.vote(pool, &pool.own_config(self.config))?;
        let (clusters, reliabilities) = vote.as_ref().map_or((&[][..], &[][..]), |own| {
            (&own.all_clusters[..], &own.per_trajectory_reliability[..])
        });
        let row = |&index: &usize| {
            let verdicts = pool.samples()[index].verdicts.as_deref()?;
            Some(ShownSample {
                index,
                reliability: reliabilities[index],
                verdicts: &verdicts[..verdicts.len().min(MOST_VERDICTS)],
                has_more: verdicts.len() > MOST_VERDICTS,
            })
        };
        let is_right = |cluster: &Cluster<u32>| pool.samples()[cluster.representative_idx].correct;
        let first_right = clusters.iter().position(is_right);
        let shown = |(rank, cluster): (usize, &Cluster<u32>)| {
            let pickers = rows
                .methods()
                .filter(|row| cluster_picked(row, place, prepared) == Some(cluster.outcome));
            let pickers: Vec<&Way> = pickers.map(|row| &row.name).collect();
            if rank >= MOST_CLUSTERS && pickers.is_empty() && first_right != Some(rank) {
                return None;
            }
            let members = cluster.member_indices();
            let answer = opening_of(
                prepared
                    .answer(cluster.representative_idx)
                    .unwrap_or_default(),
            );
            let mut grounds =
                Grounds::of(prepared, members, explained.as_ref().map(|(_, own)| own));
            let telling = &self.signals[..self.signals.len().min(MOST_SIGNALS)];
            grounds
                .signals
                .retain(|name, _| telling.contains(&name.as_str()));
            grounds.reply.take_if(|reply| **reply == *answer);
            Some(ShownCluster {
                answer,
                is_right: is_right(cluster),
                members: members.len(),
                total: (pool.verified() > 0).then_some(cluster.total_reliability),
                pickers,
                grounds,
                rows: members.iter().take(MOST_MEMBERS).filter_map(row).collect(),
            })
        };
        let mut clusters: Vec<_> = clusters.iter().enumerate().filter_map(shown).collect();
        let probability = |own: &ShownCluster<'_>| own.grounds.probability.unwrap_or(0.0);
        clusters.sort_by(|a, b| probability(b).total_cmp(&probability(a)));
        Ok(ShownProblem {
            id: opening_of(&problem.id),
            gold: problem.gold.as_deref().map(opening_of),
            samples: pool.samples().len(),
            right: pool.right(),
            clusters,
            explained: explained.map(|(way, own)| (way, reasons(&own))),
        })
    }
}

impl<'a> ShownProblem<'a> {
    fn picked(&self) -> impl Iterator<Item = &ShownCluster<'a>> {
        self.clusters
            .iter()
            .filter(|cluster| !cluster.pickers.is_empty())
    }
}
