//! The step of a vote on parts that goes by what programs gave.

use super::{Round, Step};

/// Scores that differ by less than this share of them are level.
const ROUNDING: f64 = 1e-9;

impl Round<'_> {
    /// A program scores, on each input, the weight of the other samples that gave its output. A crash
    /// agrees with nothing. Of those with the best score, the ones that crash least stay.
    pub(super) fn vote_on_outputs(&mut self) {
        let answers = self.answers;
        let outputs = |answer: usize| answers[answer].outputs.unwrap_or_default().iter().flatten();
        let were_run = self
            .remaining
            .iter()
            .copied()
            .filter(|&own| answers[own].outputs.is_some());
        // A program that was not run has not failed, so a few that were cannot put out the rest.
        if 2.0 * self.weight_of(were_run) <= self.weight_of(self.remaining.iter().copied()) {
            return;
        }
        let last = self.remaining.iter().flat_map(|&own| outputs(own)).max();
        let mut weights = vec![0.0; last.map_or(0, |&last| last as usize + 1)];
        for &answer in &self.remaining {
            outputs(answer).for_each(|&output| weights[output as usize] += answers[answer].weight);
        }
        // Taking off a sample's own weight would favour the less reliable of two that agree.
        let of_a_sample = |&own: &usize| answers[own].weight / answers[own].members as f64;
        let lightest = self
            .remaining
            .iter()
            .map(of_a_sample)
            .fold(f64::INFINITY, f64::min);
        let score = |answer: usize| -> f64 {
            outputs(answer)
                .map(|&output| (weights[output as usize] - lightest).max(0.0))
                .sum()
        };
        let best = self
            .remaining
            .iter()
            .map(|&own| score(own))
            .fold(0.0, f64::max);
        self.keep(Step::Outputs, |answer| {
            score(answer) >= best * (1.0 - ROUNDING)
        });
        let most = self.remaining.iter().map(|&own| outputs(own).count()).max();
        self.keep(Step::Outputs, |answer| {
            Some(outputs(answer).count()) == most
        });
    }
}
