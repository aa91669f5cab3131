//! The evidence on some samples of one problem, as numbers on a common scale.

/// What is known of one sample besides its signals.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Its place in the pool.
    pub sample: usize,
    /// Clusters are numbered from 0 without gaps.
    pub cluster: Option<usize>,
    /// Those that the model does not know are numbered after those that it does.
    pub generator: usize,
    /// In deviations from its generator's mean log length.
    pub length: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub rows: Vec<Row>,
    /// For each row, the normal score of each measure; `None` where it was not measured.
    pub(super) scores: Vec<Option<f32>>,
    measures: usize,
}

impl Sheet {
    pub(super) fn new(measures: usize) -> Self {
        Self {
            measures,
            ..Self::default()
        }
    }

    pub fn scores(&self, row: usize) -> &[Option<f32>] {
        &self.scores[row * self.measures..][..self.measures]
    }

    /// Becomes a copy of some `rows` of `whole`, with only the scores for which `shows` holds. That
    /// gets a place among `rows`, and a measure.
    pub fn select(&mut self, whole: &Self, rows: &[usize], shows: impl Fn(usize, usize) -> bool) {
        self.measures = whole.measures;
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
