//! The subsets of each problem on which confidence is learned: subsets of every size, some of them
//! with signals missing.

use fastrand::Rng;

use super::labelled::Example;
use crate::{
    model::{features::FeatureMatrix, scaling::Scaling},
    numbers::{rising_sizes, shuffle_first},
    scoring::Scoring,
};

/// About so many views are made in all, and within these bounds for each problem.
const VIEWS: usize = 16_000;
const FEWEST_OF_A_PROBLEM: usize = 4;
const MOST_OF_A_PROBLEM: usize = 48;

/// One view in so many has gaps.
const VIEWS_PER_GAP: usize = 4;

#[derive(Clone, Copy)]
enum Gap {
    None,
    /// As in a lazy run.
    UnlessDisputed,
    SomeSamples,
    SomeSignals,
    Everything,
}

const GAPS: [Gap; 4] = [
    Gap::UnlessDisputed,
    Gap::SomeSamples,
    Gap::SomeSignals,
    Gap::Everything,
];

pub(crate) fn show(
    scaling: &Scaling,
    examples: &[Example<'_>],
    visit: &mut dyn FnMut(usize, &FeatureMatrix),
) {
    let count = (VIEWS / examples.len().max(1)).clamp(FEWEST_OF_A_PROBLEM, MOST_OF_A_PROBLEM);
    let mut rng = Rng::with_seed(0);
    let mut view = FeatureMatrix::default();
    let mut scored = Vec::new();
    for (place, Example { matrix, .. }) in examples.iter().enumerate() {
        let mut rows: Vec<usize> = (0..matrix.rows.len()).collect();
        // The two sizes that are used most come twice.
        let sizes: Vec<usize> = rising_sizes(rows.len()).chain([1, rows.len()]).collect();
        for turn in 0..count {
            let size = sizes[(place * count + turn) % sizes.len()];
            shuffle_first(size, &mut rows, &mut rng);
            let rows = &rows[..size];
            let gap = GAPS
                .get(rng.u32(..(VIEWS_PER_GAP * GAPS.len()) as u32) as usize)
                .copied()
                .unwrap_or(Gap::None);
            scored.clear();
            match gap {
                Gap::UnlessDisputed => {
                    let scoring = Scoring {
                        per_answer: Some(rng.u32(1..4) as usize),
                        while_unanimous: Some(0),
                    };
                    scoring.mark(
                        rows.iter().map(|&row| matrix.rows[row].cluster),
                        &mut scored,
                    );
                }
                Gap::SomeSamples => scored.resize_with(size, || rng.bool()),
                Gap::Everything => scored.resize(size, false),
                Gap::None | Gap::SomeSignals => scored.resize(size, true),
            }
            let mut measured = Vec::new();
            for run in scaling.measures.chunk_by(|a, b| a.signal == b.signal) {
                let is_there = !matches!(gap, Gap::SomeSignals) || rng.bool();
                measured.resize(measured.len() + run.len(), is_there);
            }
            view.select(matrix, rows, |row, measure| {
                scored[row] && measured[measure]
            });
            visit(place, &view);
        }
    }
}
