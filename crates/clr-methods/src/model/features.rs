//! The evidence on some samples of one problem, as numbers on a common scale.

use std::sync::Arc;

use crate::parts::Overlaps;

/// What is known of one sample besides its signals.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    /// Its place in the pool.
    pub(crate) sample: usize,
    /// Clusters are numbered from 0 without gaps.
    pub(crate) cluster: Option<usize>,
    /// Its generator's number. Those that the model does not know come after those that it does.
    pub(crate) generator: usize,
    /// Its log length, in deviations from its generator's mean.
    pub(crate) length: f64,
    pub(crate) tokens: usize,
}

/// What a model reads of one pool, with a row for each sample. It is worked out once, so that a
/// [`SubsetJudge`](crate::SubsetJudge) can judge many subsets of the pool.
#[derive(Clone, Debug, Default)]
pub struct FeatureMatrix {
    pub(crate) rows: Vec<Row>,
    /// For each row, the normal score of each measure; `None` where it was not measured.
    pub(super) scores: Vec<Option<f32>>,
    measures: usize,
    /// Those of the whole pool, by [`Row::sample`]. Without them, answers are the same or not.
    pub(super) overlaps: Option<Arc<Overlaps>>,
}

impl FeatureMatrix {
    pub(super) fn new(measures: usize) -> Self {
        Self {
            measures,
            ..Self::default()
        }
    }

    pub(crate) fn scores(&self, row: usize) -> &[Option<f32>] {
        &self.scores[row * self.measures..][..self.measures]
    }

    /// The rows with an answer that others are compared with: all, except in a very large pool.
    pub(super) fn peers(&self) -> impl Iterator<Item = usize> {
        let is_compared = |row: &Row| {
            self.overlaps
                .as_ref()
                .is_none_or(|overlaps| overlaps.has_column(row.sample))
        };
        (0..self.rows.len())
            .filter(move |&row| self.rows[row].cluster.is_some() && is_compared(&self.rows[row]))
    }

    /// The overlap of the row `own` with one of the [`peers`](Self::peers).
    pub(super) fn overlap(&self, own: usize, peer: usize) -> f64 {
        let [own, peer] = [self.rows[own], self.rows[peer]];
        match &self.overlaps {
            Some(overlaps) => overlaps
                .between(own.sample, peer.sample)
                .unwrap_or(0.0)
                .into(),
            None => (own.cluster == peer.cluster).into(),
        }
    }

    /// Becomes a copy of some `rows` of `whole`, with only the scores for which `shows` holds. That
    /// gets a place among `rows`, and a measure.
    pub(crate) fn select(
        &mut self,
        whole: &Self,
        rows: &[usize],
        shows: impl Fn(usize, usize) -> bool,
    ) {
        self.measures = whole.measures;
        self.overlaps.clone_from(&whole.overlaps);
        self.rows.clear();
        self.scores.clear();
        for (place, &row) in rows.iter().enumerate() {
            self.rows.push(whole.rows[row]);
            let scores = whole.scores(row).iter().enumerate();
            self.scores
                .extend(scores.map(|(measure, score)| score.filter(|_| shows(place, measure))));
        }
    }
}
