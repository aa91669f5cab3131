//! The evidence on some samples of one problem, as numbers on a common scale.

use std::sync::Arc;

use crate::{numbers::mean, parts::Overlaps};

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

    /// Each row that has an answer, and how much that has in common with the others', from 0 to 1.
    pub(crate) fn common_ground(&self) -> Vec<(usize, f64)> {
        let answers = || {
            (0..)
                .zip(&self.rows)
                .filter_map(|(place, row)| Some((place, row, row.cluster?)))
        };
        let mut members = vec![0.0; self.rows.len()];
        answers().for_each(|(.., cluster)| members[cluster] += 1.0);
        let count: f64 = members.iter().sum();
        let share = |(place, row, cluster): (usize, &Row, usize)| match &self.overlaps {
            Some(known) => (
                place,
                mean(known.row(row.sample).iter().map(|&own| own.into())),
            ),
            None => (place, members[cluster] / count),
        };
        answers().map(share).collect()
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
        // Threads that share a pool would otherwise fight over its count of references.
        if self.overlaps.as_ref().map(Arc::as_ptr) != whole.overlaps.as_ref().map(Arc::as_ptr) {
            self.overlaps.clone_from(&whole.overlaps);
        }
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
