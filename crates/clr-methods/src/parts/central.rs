//! The step of a vote on parts that keeps the answers with the most in common with the others.

use super::{Round, Step, overlap::Comparer};

/// Of more answers that remain, only so many get their exact support. They are picked by the cosine
/// of their pieces, whose sum over all answers takes linear time.
const MOST_CANDIDATES: usize = 128;

impl Round<'_> {
    fn keep_the_likeliest(&mut self, group: &[usize]) {
        let answers = self.answers;
        let pieces = |answer: usize| {
            answers[answer]
                .parts()
                .pieces
                .iter()
                .map(|&piece| piece as usize)
        };
        let length = |answer: usize| (pieces(answer).len().max(1) as f64).sqrt();
        let last = group.iter().flat_map(|&answer| pieces(answer)).max();
        let mut sums = vec![0.0; last.map_or(0, |last| last + 1)];
        for &answer in group {
            let part = answers[answer].weight / length(answer);
            pieces(answer).for_each(|piece| sums[piece] += part);
        }
        let support = |answer: usize| match pieces(answer).len() {
            0 => answers[answer].weight,
            _ => pieces(answer).map(|piece| sums[piece]).sum::<f64>() / length(answer),
        };
        let mut ranked: Vec<(f64, usize)> = self
            .remaining
            .iter()
            .map(|&answer| (support(answer), answer))
            .collect();
        ranked.sort_by(|a, b| {
            b.0.total_cmp(&a.0)
                .then(answers[a.1].first.cmp(&answers[b.1].first))
        });
        let mut likeliest: Vec<usize> = ranked[..MOST_CANDIDATES]
            .iter()
            .map(|&(_, answer)| answer)
            .collect();
        likeliest.sort_unstable();
        self.keep(Step::Overlap, |answer| {
            likeliest.binary_search(&answer).is_ok()
        });
    }

    /// An answer's support is the sum of the weights in `group`, each times its overlap with that answer.
    pub(super) fn vote_for_the_most_central(&mut self, group: &[usize]) {
        if self.remaining.len() > MOST_CANDIDATES {
            self.keep_the_likeliest(group);
        }
        if self.remaining.len() < 2 {
            return;
        }
        let answers = self.answers;
        let mut supports = vec![0.0; answers.len()];
        let (mut comparer, mut overlaps) = (Comparer::default(), Vec::new());
        for &answer in &self.remaining {
            overlaps.clear();
            // Between two alone, an overlap could say only which is the longer.
            if group.len() <= 2 {
                overlaps.extend(group.iter().map(|&other| f32::from(other == answer)));
            } else if let Some(own) = answers[answer].known {
                let others = group.iter().filter_map(|&other| answers[other].known);
                overlaps.extend(others.map(|other| own.with(other)));
            } else {
                let others = group.iter().map(|&other| answers[other].ballot);
                comparer.overlaps(answers[answer].ballot, others, &mut overlaps);
            }
            let weighed = group.iter().zip(&overlaps);
            supports[answer] = weighed
                .map(|(&other, &overlap)| answers[other].weight * f64::from(overlap))
                .sum();
        }
        // The margin is of one sample's weight, so that it does not grow with the pool.
        let samples: usize = group.iter().map(|&answer| answers[answer].members).sum();
        let best = supports.iter().copied().fold(0.0, f64::max);
        let floor = best - self.margin * self.weight_of(group.iter().copied()) / samples as f64;
        self.keep(Step::Overlap, |answer| supports[answer] >= floor);
    }
}
