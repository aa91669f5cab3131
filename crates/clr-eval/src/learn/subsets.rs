//! The parts of each problem on which confidence is learned: subsets of every size, some of them
//! with signals missing.

use clr_decide::parts::{Scoring, Sheet, Vocabulary};
use fastrand::Rng;

use super::labelled::Example;

/// About so many views are made in all, and within these bounds for each problem.
const VIEWS: usize = 16_000;
const FEWEST_OF_A_PROBLEM: usize = 4;
const MOST_OF_A_PROBLEM: usize = 48;

/// One view in so many has gaps.
const VIEWS_PER_GAP: usize = 4;

/// 1, 2, 3, 4, 6, 8, 12 and so on below `most`, and then `most`.
pub(crate) fn rising_sizes(most: usize) -> impl Iterator<Item = usize> {
    let next = |&size: &usize| {
        Some(if size.is_power_of_two() {
            size + size.div_ceil(2)
        } else {
            size.next_power_of_two()
        })
    };
    std::iter::successors(Some(1), next)
        .take_while(move |&size| size < most)
        .chain([most])
}

/// Brings `count` items, drawn evenly, to the front.
pub(crate) fn shuffle_first(count: usize, items: &mut [usize], rng: &mut Rng) {
    for place in 0..count {
        let other = rng.u64(place as u64..items.len() as u64);
        items.swap(place, other as usize);
    }
}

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
    vocabulary: &Vocabulary,
    examples: &[Example<'_>],
    visit: &mut dyn FnMut(usize, &Sheet),
) {
    let count = (VIEWS / examples.len().max(1)).clamp(FEWEST_OF_A_PROBLEM, MOST_OF_A_PROBLEM);
    let mut rng = Rng::with_seed(0);
    let mut view = Sheet::default();
    let mut scored = Vec::new();
    for (place, Example { sheet, .. }) in examples.iter().enumerate() {
        let mut rows: Vec<usize> = (0..sheet.rows.len()).collect();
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
                    scoring.mark(rows.iter().map(|&row| sheet.rows[row].cluster), &mut scored);
                }
                Gap::SomeSamples => scored.resize_with(size, || rng.bool()),
                Gap::Everything => scored.resize(size, false),
                Gap::None | Gap::SomeSignals => scored.resize(size, true),
            }
            let mut measured = Vec::new();
            for run in vocabulary.measures.chunk_by(|a, b| a.signal == b.signal) {
                let is_there = !matches!(gap, Gap::SomeSignals) || rng.bool();
                measured.resize(measured.len() + run.len(), is_there);
            }
            view.select(sheet, rows, |row, measure| scored[row] && measured[measure]);
            visit(place, &view);
        }
    }
}
