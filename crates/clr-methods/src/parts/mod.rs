//! The vote on answers that seldom match, such as JSON, tool calls, code and sentences.
//!
//! An answer with more than half of all reliability wins outright. Otherwise the vote is first on
//! what a reply does, then field by field, and then for the most central reply. Every count is a sum
//! of reliabilities. Equal answers go through it together, as the clusters of the plain vote.

mod agreeing;
mod fields;
mod overlap;

use std::collections::BTreeMap;

use clr_answers::Parts;
use clr_vote::{
    Batch, ClrConfig, ClrScratch, DecidedBy, Result, Similarity, VerdictMode, VoteResult,
    clr_vote_similar_flat,
};

use crate::pool::Ballot;
pub use agreeing::{lead, samples_wanted};
use overlap::Comparer;
pub(crate) use overlap::Overlaps;

/// Of more answers that remain, only so many get their exact support. They are picked by the cosine
/// of their pieces, whose sum over all answers takes linear time.
const MOST_CANDIDATES: usize = 128;

/// What took an answer out of a vote on parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Another answer has more than half of all reliability.
    Majority,
    /// More reliability is behind doing something else.
    Act,
    /// More is behind another value of the field with this [path](clr_answers::Field::path).
    Field(u32),
    /// Another answer has more in common with the rest.
    Overlap,
}

/// How a vote on parts went. Each list has an entry for each cluster of the plain vote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PartsVote {
    /// Its reliability, with what was borrowed. Where nothing is reliable, it is its size.
    pub weights: Vec<f64>,
    /// `None` for the winner.
    pub removed_by: Vec<Option<Step>>,
    /// `None` where the plain vote's winner won outright.
    decided_by: Option<DecidedBy>,
}

/// A vote in progress. An answer is a place among the clusters.
struct Round<'a> {
    /// Each answer's representative.
    ballots: Vec<&'a Ballot>,
    weights: Vec<f64>,
    removed_by: Vec<Option<Step>>,
    /// The answers that do what won. All of them count in every later step.
    group: Vec<usize>,
    config: ClrConfig,
}

impl PartsVote {
    /// Goes on from the plain `vote`, whose trajectories are `ballot_at(0..)`.
    pub fn of<'a, T>(
        vote: &VoteResult<T>,
        ballot_at: impl Fn(usize) -> &'a Ballot,
    ) -> Result<Self> {
        let clusters = &vote.all_clusters;
        let mut weights = vote.totals_with_borrowed();
        if weights.iter().all(|&weight| weight == 0.0) {
            weights = clusters
                .iter()
                .map(|cluster| cluster.member_indices().len() as f64)
                .collect();
        }
        let ballots = clusters
            .iter()
            .map(|cluster| ballot_at(cluster.representative_idx));
        Self::among(ballots.collect(), weights, &vote.config)
    }

    /// `ballots` has one for each answer, and starts with the weightiest.
    fn among(ballots: Vec<&Ballot>, weights: Vec<f64>, config: &ClrConfig) -> Result<Self> {
        let mut round = Round {
            removed_by: vec![None; ballots.len()],
            group: Vec::new(),
            config: *config,
            ballots,
            weights,
        };
        let decided_by = if round.weights[1..].iter().sum::<f64>() < round.floor(round.weights[0]) {
            round.removed_by[1..].fill(Some(Step::Majority));
            None
        } else {
            round.vote_on_acts();
            round.vote_on_fields();
            Some(round.vote_for_the_most_central()?)
        };
        Ok(Self {
            weights: round.weights,
            removed_by: round.removed_by,
            decided_by,
        })
    }

    fn winner(&self) -> Option<usize> {
        self.removed_by.iter().position(Option::is_none)
    }

    /// The plain `vote` that it went on from, with its own winner.
    pub(crate) fn applied_to<T>(&self, vote: VoteResult<T>) -> VoteResult<T> {
        match self.decided_by.zip(self.winner()) {
            Some((decided_by, winner)) => vote.with_winner(winner, decided_by),
            None => vote,
        }
    }
}

impl Round<'_> {
    fn parts(&self, answer: usize) -> &Parts {
        static NONE: Parts = Parts::NONE;
        self.ballots[answer].parts.as_deref().unwrap_or(&NONE)
    }

    fn remains(&self, answer: usize) -> bool {
        self.removed_by[answer].is_none()
    }

    /// The least support that ties with `best`.
    fn floor(&self, best: f64) -> f64 {
        best * (1.0 - f64::from(self.config.tiebreak_eps))
    }

    /// Acts that tie all go on.
    fn vote_on_acts(&mut self) {
        let mut supports: BTreeMap<u32, f64> = BTreeMap::new();
        for (answer, weight) in self.weights.iter().enumerate() {
            *supports.entry(self.parts(answer).act).or_default() += weight;
        }
        let floor = self.floor(supports.values().copied().fold(0.0, f64::max));
        for answer in 0..self.weights.len() {
            if supports[&self.parts(answer).act] >= floor {
                self.group.push(answer);
            } else {
                self.removed_by[answer] = Some(Step::Act);
            }
        }
    }

    /// The remaining answers, or of very many the likeliest, in rising order.
    fn candidates(&self) -> Vec<usize> {
        let mut candidates: Vec<usize> = self
            .group
            .iter()
            .copied()
            .filter(|&answer| self.remains(answer))
            .collect();
        if candidates.len() <= MOST_CANDIDATES {
            return candidates;
        }
        let pieces = |answer: usize| {
            self.parts(answer)
                .pieces
                .iter()
                .map(|&piece| piece as usize)
        };
        let length = |answer: usize| (pieces(answer).len().max(1) as f64).sqrt();
        let mut sums = vec![
            0.0;
            self.group
                .iter()
                .flat_map(|&answer| pieces(answer))
                .max()
                .map_or(0, |last| last + 1)
        ];
        for &answer in &self.group {
            let part = self.weights[answer] / length(answer);
            pieces(answer).for_each(|piece| sums[piece] += part);
        }
        let support =
            |answer: usize| pieces(answer).map(|piece| sums[piece]).sum::<f64>() / length(answer);
        let mut ranked: Vec<(f64, usize)> = candidates
            .iter()
            .map(|&answer| (support(answer), answer))
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates = ranked[..MOST_CANDIDATES]
            .iter()
            .map(|&(_, answer)| answer)
            .collect();
        candidates.sort_unstable();
        candidates
    }

    /// The core's vote by similarity, with the overlap of two answers as their similarity.
    fn vote_for_the_most_central(&mut self) -> Result<DecidedBy> {
        let candidates = self.candidates();
        let group = &self.group;
        let (mut winner, mut decided_by) = (candidates[0], DecidedBy::Parts);
        if candidates.len() > 1 {
            let (mut comparer, mut overlaps) = (Comparer::default(), Vec::new());
            // An outcome is a place in the group, and the row of `overlaps` if it is a candidate.
            let outcomes: Vec<(usize, Option<usize>)> = group
                .iter()
                .map(|answer| candidates.binary_search(answer).ok())
                .enumerate()
                .collect();
            for &candidate in &candidates {
                comparer.overlaps(
                    self.ballots[candidate],
                    group.iter().map(|&other| self.ballots[other]),
                    &mut overlaps,
                );
            }
            let overlap = |&(_, row): &(usize, Option<usize>), &(other, _): &(usize, _)| {
                row.map_or(0.0, |row| overlaps[row * group.len() + other])
            };
            let similarity = Similarity::by(&overlap).among(&|(_, row)| row.is_some());
            let heaviest = group
                .iter()
                .map(|&answer| self.weights[answer])
                .fold(0.0, f64::max);
            let verdicts: Vec<f32> = group
                .iter()
                .map(|&answer| (self.weights[answer] / heaviest) as f32)
                .collect();
            let lengths: Vec<usize> = group
                .iter()
                .map(|&answer| self.ballots[answer].length)
                .collect();
            let batch = Batch::new(&outcomes, &lengths).with_verdicts(&verdicts);
            let config = self.config.with_m(1).with_verdict_mode(VerdictMode::Soft);
            let central =
                clr_vote_similar_flat(batch, &config, &similarity, &mut ClrScratch::new(0, 0))?
                    .winner;
            winner = group[central.index];
            if central.decided_by != DecidedBy::Reliability {
                decided_by = central.decided_by;
            }
        }
        for &answer in group.iter().filter(|&&answer| answer != winner) {
            self.removed_by[answer].get_or_insert(Step::Overlap);
        }
        Ok(decided_by)
    }
}
