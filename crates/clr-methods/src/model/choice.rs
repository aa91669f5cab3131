//! The answer that a model picks.

use crate::vote::Vote;

/// What a [`FittedModel`](super::FittedModel) picks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FittedChoice {
    /// The plain CLR vote, whose clusters the model judged.
    pub vote: Vote,
    /// The place in `vote.all_clusters` of the one that is most likely right.
    pub cluster: usize,
    /// The probability that it is. A model that is not [calibrated](super::FittedModel::is_calibrated) gives the
    /// cluster's share of the answers here.
    pub confidence: f64,
    /// The member that the model rates highest. Format 1 rates none.
    pub(super) best_member: Option<usize>,
}

impl FittedChoice {
    /// The sample that speaks for the chosen cluster.
    pub fn index(&self) -> usize {
        let chosen = self.vote.all_clusters.get(self.cluster);
        let representative =
            chosen.map_or(self.vote.winner.index, |cluster| cluster.representative_idx);
        self.best_member.unwrap_or(representative)
    }
}
