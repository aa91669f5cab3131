//! Judging many subsets of one pool quickly, as a study of fewer samples or of a strategy must.

use super::{
    FeatureMatrix, FittedModel, Judgement,
    rules::{Judge, Labelled},
    scaling::Scaling,
};
use crate::pool::Pool;

/// Some samples of a pool, of which only some may have the signals that cost something.
#[derive(Clone, Copy, Debug)]
pub struct Subset<'a> {
    /// Their places in the pool.
    pub samples: &'a [usize],
    /// Whether each lacks the signals that cost something. One that is left off the end has them.
    pub is_unscored: &'a [bool],
}

/// Copies the rows of a subset, and blanks the signals that it has not paid for.
#[derive(Debug)]
pub(crate) struct SubsetView {
    /// For each measure, whether its signal comes with every sample.
    is_free: Vec<bool>,
    matrix: FeatureMatrix,
}

impl SubsetView {
    pub(crate) fn new(scaling: &Scaling, priced: &[&str]) -> Self {
        let signals = scaling.measures.iter().map(|measure| &*measure.signal);
        Self {
            is_free: signals.map(|name| !priced.contains(&name)).collect(),
            matrix: FeatureMatrix::default(),
        }
    }

    pub(crate) fn of(&mut self, whole: &FeatureMatrix, subset: Subset<'_>) -> &FeatureMatrix {
        self.matrix.select(whole, subset.samples, |row, measure| {
            self.is_free[measure] || subset.is_unscored.get(row) != Some(&true)
        });
        &self.matrix
    }
}

/// Says what a model makes of one subset after another, without allocating for each.
#[derive(Debug)]
pub struct SubsetJudge<'a> {
    scaling: &'a Scaling,
    rule: &'a Labelled,
    judge: Judge<'a>,
    view: SubsetView,
}

impl<'a> SubsetJudge<'a> {
    /// The `priced` signals are those that a [`Subset`] may lack. `None` unless the model learned
    /// from grades and is of format 2 or later.
    pub fn new(model: &'a FittedModel, priced: &[&str]) -> Option<Self> {
        let (scaling, rule) = model.labelled()?;
        Some(Self {
            scaling,
            rule,
            judge: Judge::new(scaling),
            view: SubsetView::new(scaling, priced),
        })
    }

    /// What the model reads of `pool`.
    pub fn features(&self, pool: &Pool) -> FeatureMatrix {
        self.scaling.features(pool)
    }

    /// The likeliest cluster in a `subset` of the pool whose features are `whole`. `None` if none of
    /// its samples has an answer.
    ///
    /// # Panics
    ///
    /// If `whole` is another model's, or the subset names a sample that it does not have.
    pub fn judge(&mut self, whole: &FeatureMatrix, subset: Subset<'_>) -> Option<Judgement> {
        self.judge.judge(self.rule, self.view.of(whole, subset))
    }
}
