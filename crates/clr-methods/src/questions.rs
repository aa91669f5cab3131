//! Which problems ask the same question. Those are held out together and count once in an
//! interval, since a repeat is no new evidence.

use std::collections::HashMap;

use crate::{
    numbers::{Z_95, mean, mean_interval, wilson},
    pool::Pool,
};

/// Question `i` is held out in fold `i % FOLDS`.
pub const FOLDS: usize = 5;

/// What is learned is used once its held-out gain is so many standard errors. Noise loses there on average
/// and so seldom passes, and a stricter test would throw away gains that are small but real.
pub const LEAST_Z_SCORE: f64 = 1.0;

/// The question of each of some problems, numbered in order of appearance.
#[derive(Clone, Debug)]
pub struct Questions {
    of_problem: Vec<usize>,
    count: usize,
}

impl Questions {
    /// The questions that `pools` ask.
    pub fn of<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Self {
        let mut numbers = HashMap::new();
        let mut count = 0;
        let number = |pool: &Pool| {
            let known = pool
                .question()
                .map(|question| *numbers.entry(question).or_insert(count));
            let number = known.unwrap_or(count);
            count = count.max(number + 1);
            number
        };
        let of_problem = pools.into_iter().map(number).collect();
        Self { of_problem, count }
    }

    /// How many different questions there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The fold in which a problem is held out.
    pub fn fold(&self, problem: usize) -> usize {
        self.of_problem[problem] % FOLDS
    }

    /// The problems that are held out in `fold`.
    pub fn inside(&self, fold: usize) -> impl Iterator<Item = usize> {
        (0..self.of_problem.len()).filter(move |&problem| self.fold(problem) == fold)
    }

    /// The problems that are learned from in `fold`. Past the last fold, that is all of them.
    pub fn outside(&self, fold: usize) -> impl Iterator<Item = usize> {
        (0..self.of_problem.len()).filter(move |&problem| self.fold(problem) != fold)
    }

    /// The pools of [`outside`](Self::outside).
    pub fn training<'a>(&self, fold: usize, pools: &'a [Pool]) -> Vec<&'a Pool> {
        self.outside(fold).map(|problem| &pools[problem]).collect()
    }

    /// The first problem of each question.
    pub fn firsts(&self) -> impl Iterator<Item = usize> {
        let mut next = 0;
        (0..self.of_problem.len()).filter(move |&problem| {
            let is_first = self.of_problem[problem] == next;
            next += usize::from(is_first);
            is_first
        })
    }

    /// For each question, the sum of its problems' `values`.
    pub fn sums(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        for (&question, value) in self.of_problem.iter().zip(values) {
            sums[question] += value;
        }
        sums
    }

    /// The mean of a value of each problem, and its 95% interval by the normal approximation.
    pub fn mean_interval(&self, values: impl Iterator<Item = f64> + Clone) -> (f64, [f64; 2]) {
        if self.count == self.of_problem.len() {
            return mean_interval(values);
        }
        let centre = mean(values.clone());
        let offsets = self.sums(values.map(|value| value - centre));
        let scale = self.count as f64 / self.of_problem.len() as f64;
        mean_interval(offsets.iter().map(|offset| centre + scale * offset))
    }

    /// The mean of a share of each problem, and its 95% interval by Wilson's method, which stays between 0 and
    /// 1 and has a width even where all problems are alike.
    pub fn share_interval(&self, shares: impl Iterator<Item = f64> + Clone) -> (f64, [f64; 2]) {
        let (share, [low, high]) = self.mean_interval(shares);
        let error = (high - low) / (2.0 * Z_95);
        // As many independent answers would give the same standard error.
        let answers = match error > 0.0 {
            true => share * (1.0 - share) / (error * error),
            false => self.count as f64,
        };
        (share, wilson(share, answers))
    }

    /// The sum of `gains`, one for each problem, in units of what chance would give.
    ///
    /// Were there no gain, each question's could as well have had the other sign. Unlike an
    /// interval, this is not misled by two or three questions that happen to agree.
    pub fn z_score(&self, gains: impl IntoIterator<Item = f64>) -> f64 {
        let gains = self.sums(gains);
        let by_chance = gains.iter().map(|gain| gain * gain).sum::<f64>().sqrt();
        gains.iter().sum::<f64>() / by_chance.max(f64::MIN_POSITIVE)
    }

    /// Whether `gains` add up to more than chance explains, at 95%.
    pub fn show_a_gain(&self, gains: impl IntoIterator<Item = f64>) -> bool {
        self.z_score(gains) > Z_95
    }

    /// The same for the best of so many `tries`, each of which chance could have favoured (Bonferroni). It
    /// holds for at most one file in twenty in which none has a gain.
    pub fn show_a_gain_among(&self, tries: usize, gains: impl IntoIterator<Item = f64>) -> bool {
        const RISK: f64 = 0.05;
        let z = self.z_score(gains);
        z > Z_95 && tries as f64 * libm::erfc(z / std::f64::consts::SQRT_2) / 2.0 < RISK
    }
}
