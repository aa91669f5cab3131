//! Learns what to trust from agreement alone. It reads no grade.
//!
//! Right answers agree more often than wrong ones. So a signal is worth as much as it rises with
//! the number of other samples that agree, and a generator as much as it sides with the others.

use clr_record::{Signal, log_probs};
use clr_vote::{Error, ErrorKind, Result};

use crate::{
    model::{
        features::FeatureMatrix,
        rules::Unlabelled,
        scaling::{Measure, Scaling},
    },
    numbers::{add_scaled, dot, mean, softmax, spread},
    pool::Pool,
    questions::{FOLDS, Questions},
};

/// What is expected of a signal before agreement says anything: so many deviations between a
/// sample that all others agree with and one that none does, give or take so many.
const EXPECTED_SLOPE: f64 = 1.0;
const SLOPE_DOUBT: f64 = 0.5;

/// Which way a signal points is known once agreement shows it by so many standard errors. A wrong guess
/// would pick the worst sample every time.
const CLEAR_Z_SCORE: f64 = 3.0;

/// The log odds that a deviation of merit stands for at full strength, with one generator and with
/// several. Signals whose slope promises less count for less.
const FULL_LOG_ODDS: [f64; 2] = [Unlabelled::SHARPNESS, 1.5];

/// Of Dawid and Skene's (1979) estimate, which has settled by then.
const ROUNDS: usize = 30;
const FEWEST_ALTERNATIVES: f64 = 3.0;
const BEST_ACCURACY: f64 = 0.98;

/// Where fewer of the samples agree with any other, agreement says less about generators, and
/// their votes move towards the same weight.
const ENOUGH_AGREEMENT: f64 = 0.5;

/// No generator's vote weighs less than this share of the best one's.
const LEAST_VOTE: f64 = 0.1;

/// One problem's samples that have an answer.
struct Answers {
    clusters: Vec<usize>,
    generators: Vec<usize>,
    scores: Vec<Vec<f64>>,
    members: Vec<usize>,
}

impl Answers {
    fn of(scaling: &Scaling, matrix: &FeatureMatrix) -> Self {
        let mut answers = Self {
            clusters: Vec::new(),
            generators: Vec::new(),
            scores: Vec::new(),
            members: Vec::new(),
        };
        for (index, row) in matrix.rows.iter().enumerate() {
            let Some(cluster) = row.cluster else { continue };
            answers.clusters.push(cluster);
            answers.generators.push(row.generator);
            answers
                .scores
                .push(Unlabelled::own_scores(scaling, matrix, index).collect());
            answers
                .members
                .resize(answers.members.len().max(cluster + 1), 0);
            answers.members[cluster] += 1;
        }
        answers
    }

    /// For each, the share of the others that agree, less the problem's mean.
    fn support(&self) -> Vec<f64> {
        let others = self.clusters.len().saturating_sub(1).max(1) as f64;
        let shares = self
            .clusters
            .iter()
            .map(|&cluster| self.members[cluster] as f64 / others);
        let spread = spread(shares.clone());
        shares
            .map(|share| {
                if spread.deviation > 0.0 {
                    share - spread.centre
                } else {
                    0.0
                }
            })
            .collect()
    }
}

/// A problem's answers, and the support of each.
type Supported = (Answers, Vec<f64>);

/// How far a value rises with support within problems.
struct Slope {
    measured: f64,
    variance: f64,
}

impl Slope {
    /// `value` gets a problem's place and a sample's scores. `None` if support never varies.
    fn of<'a>(
        problems: impl Iterator<Item = (usize, &'a Supported)>,
        value: impl Fn(usize, &[f64]) -> f64,
    ) -> Option<Self> {
        let moments = |(place, (answers, support)): (usize, &Supported)| {
            let samples = answers.scores.iter().zip(support);
            let product: f64 = samples
                .map(|(scores, support)| value(place, scores) * support)
                .sum();
            (product, dot(support, support))
        };
        let moments: Vec<(f64, f64)> = problems.map(moments).collect();
        let squares: f64 = moments.iter().map(|(_, square)| square).sum();
        if squares == 0.0 {
            return None;
        }
        let measured = moments.iter().map(|(product, _)| product).sum::<f64>() / squares;
        let residuals: f64 = moments
            .iter()
            .map(|(product, square)| (product - measured * square).powi(2))
            .sum();
        // The second term keeps a few problems that happen to agree from looking certain.
        let variance = residuals / (squares * squares) + 1.0 / (squares * (1.0 + squares));
        Some(Self { measured, variance })
    }

    /// Drawn towards what is expected, as far as it is uncertain.
    fn estimate(slope: Option<Self>, expected: f64) -> f64 {
        slope.map_or(expected, |Self { measured, variance }| {
            let belief = SLOPE_DOUBT.powi(2) / (SLOPE_DOUBT.powi(2) + variance);
            belief * measured + (1.0 - belief) * expected
        })
    }

    /// Whether noise would give it more often than a signal of the expected sort.
    fn looks_like_noise(&self) -> bool {
        let surprise = |centre: f64, variance: f64| {
            (self.measured - centre).powi(2) / variance + libm::log(variance)
        };
        surprise(0.0, self.variance) < surprise(EXPECTED_SLOPE, SLOPE_DOUBT.powi(2) + self.variance)
    }
}

/// The share of the samples that agree with any other.
fn share_with_company(problems: &[Supported]) -> f64 {
    mean(problems.iter().flat_map(|(answers, _)| {
        answers
            .clusters
            .iter()
            .map(|&cluster| f64::from(answers.members[cluster] > 1))
    }))
}

/// Whether so few samples agree that the ones that do are stubs as often as they are right.
fn seldom_match(problems: &[Supported]) -> bool {
    share_with_company(problems) < ENOUGH_AGREEMENT / 2.0
}

/// The slope that is expected of each measure: 0 unless something says which way it points.
///
/// Verdicts and log-probs are higher for better by their nature. Any other signal must rise or fall with what
/// a sample has in common with the others, which answers that seldom match show too.
fn expected_slopes(scaling: &Scaling, pools: &[&Pool], matrices: &[FeatureMatrix]) -> Vec<f64> {
    let mut rises = vec![vec![0.0; matrices.len()]; scaling.measures.len()];
    for (problem, matrix) in matrices.iter().enumerate() {
        let common = matrix.common_ground();
        let average = spread(common.iter().map(|&(_, share)| share));
        for &(row, share) in common.iter().filter(|_| average.deviation > 0.0) {
            for (rises, score) in rises
                .iter_mut()
                .zip(Unlabelled::own_scores(scaling, matrix, row))
            {
                rises[problem] += score * (share - average.centre);
            }
        }
    }
    let questions = Questions::of(pools.iter().copied());
    let expected = |(measure, rises): (&Measure, Vec<f64>)| match questions.z_score(rises) {
        z if z.abs() >= CLEAR_Z_SCORE => EXPECTED_SLOPE.copysign(z),
        _ if measure.signal == Signal::VERDICTS
            || measure.signal.starts_with(log_probs::PREFIX) =>
        {
            EXPECTED_SLOPE
        }
        _ => 0.0,
    };
    scaling.measures.iter().zip(rises).map(expected).collect()
}

/// The slope of each measure, on the problems whose place `counts`.
fn slopes(problems: &[Supported], expected: &[f64], counts: impl Fn(usize) -> bool) -> Vec<f64> {
    let counted = || {
        problems
            .iter()
            .enumerate()
            .filter(|(place, _)| counts(*place))
    };
    let is_in_the_dark = seldom_match(problems);
    let slope = |(measure, &expected): (usize, &f64)| match expected {
        0.0 if is_in_the_dark => 0.0,
        _ => Slope::estimate(Slope::of(counted(), |_, scores| scores[measure]), expected),
    };
    expected.iter().enumerate().map(slope).collect()
}

/// Whether the signals together tell nothing on problems that did not set their weights. On those
/// that did, even noise rises with support.
fn are_noise(problems: &[Supported], expected: &[f64], deviation: f64) -> bool {
    if seldom_match(problems) {
        return false;
    }
    let unseen: Vec<_> = (0..FOLDS)
        .map(|fold| slopes(problems, expected, |place| place % FOLDS != fold))
        .collect();
    let merit = |place: usize, scores: &[f64]| dot(scores, &unseen[place % FOLDS]) / deviation;
    Slope::of(problems.iter().enumerate(), merit).is_some_and(|slope| slope.looks_like_noise())
}

fn mix(problems: &[Supported], scaling: &Scaling, expected: &[f64]) -> Vec<f64> {
    let slopes = slopes(problems, expected, |_| true);
    let all_scores = problems.iter().flat_map(|(answers, _)| &answers.scores);
    let deviation = spread(all_scores.map(|scores| dot(scores, &slopes))).deviation;
    let mut mix = vec![0.0; expected.len()];
    if deviation > 0.0 && !are_noise(problems, expected, deviation) {
        let merit = |scores: &[f64]| dot(scores, &slopes) / deviation;
        let together = Slope::estimate(
            Slope::of(problems.iter().enumerate(), |_, scores| merit(scores)),
            EXPECTED_SLOPE,
        );
        // As in a linear discriminant: the gap between right and wrong, over the variance that is
        // left.
        let residual = |(answers, support): &Supported| {
            let left = answers
                .scores
                .iter()
                .zip(support)
                .map(|(scores, support)| merit(scores) - together * support);
            spread(left).deviation.powi(2)
        };
        let log_odds = together / mean(problems.iter().map(residual)).max(f64::MIN_POSITIVE);
        let strength =
            (log_odds / FULL_LOG_ODDS[usize::from(scaling.generators.len() > 1)]).clamp(0.0, 1.0);
        add_scaled(&mut mix, strength / deviation, &slopes);
    }
    mix
}

fn votes(problems: &[Supported], generators: usize) -> Vec<f64> {
    let company = share_with_company(problems);
    let problems = || problems.iter().map(|(answers, _)| answers);
    let alternatives =
        mean(problems().map(|answers| answers.members.len() as f64)).max(FEWEST_ALTERNATIVES);
    let mut votes = vec![1.0; generators];
    for _ in 0..ROUNDS {
        // Each starts with one right and one wrong answer.
        let mut right = vec![1.0; generators];
        let mut given = vec![2.0; generators];
        for answers in problems() {
            let known = || {
                answers
                    .clusters
                    .iter()
                    .zip(&answers.generators)
                    .filter(|(_, generator)| **generator < generators)
            };
            // A generator has one voice here, since its own samples agree for its own reasons.
            let mut samples = vec![0.0; generators];
            known().for_each(|(_, &generator)| samples[generator] += 1.0);
            let mut chances = vec![0.0; answers.members.len()];
            for (&cluster, &generator) in known() {
                chances[cluster] += votes[generator] / samples[generator];
            }
            softmax(&mut chances);
            for (&cluster, &generator) in known() {
                right[generator] += chances[cluster];
                given[generator] += 1.0;
            }
        }
        for ((vote, right), given) in votes.iter_mut().zip(right).zip(given) {
            let accuracy = f64::min(right / given, BEST_ACCURACY);
            *vote = libm::log(accuracy * (alternatives - 1.0) / (1.0 - accuracy)).max(0.0);
        }
    }
    let best = votes.iter().copied().fold(1.0, f64::max);
    let votes: Vec<f64> = votes
        .iter()
        .map(|vote| vote.max(LEAST_VOTE * best))
        .collect();
    let belief = (company / ENOUGH_AGREEMENT).min(1.0);
    let average = mean(votes.iter().copied());
    votes
        .iter()
        .map(|vote| average + belief * (vote - average))
        .collect()
}

pub(crate) fn learn(
    scaling: &Scaling,
    pools: &[&Pool],
    matrices: &[FeatureMatrix],
) -> Result<Unlabelled> {
    let with_support = |matrix: &FeatureMatrix| {
        let answers = Answers::of(scaling, matrix);
        let support = answers.support();
        (answers, support)
    };
    let problems: Vec<_> = matrices.iter().map(with_support).collect();
    let expected = expected_slopes(scaling, pools, matrices);
    if seldom_match(&problems) && !expected.is_empty() && expected.iter().all(|&slope| slope == 0.0)
    {
        let names = scaling.signals().collect::<Vec<_>>().join("`, `");
        let cause = format_args!(
            "too few answers agree to tell whether higher or lower is better in `{names}`. Grade some \
             problems and fit to those, or give a signal its scale and vote by it with no model"
        );
        return Err(Error::new(ErrorKind::Input, cause));
    }
    Ok(Unlabelled {
        mix: mix(&problems, scaling, &expected),
        votes: votes(&problems, scaling.distinct_generators()),
    })
}
