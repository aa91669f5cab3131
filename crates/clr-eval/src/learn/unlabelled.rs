//! Learns what to trust from agreement alone. It sees sheets, which hold no grades.
//!
//! Right answers agree more often than wrong ones. So a signal is worth as much as it rises with
//! the number of other samples that agree, and a generator as much as it sides with the others.

use clr_decide::{
    numbers::{dot, mean, softmax},
    parts::{Sheet, Unlabelled, Vocabulary},
};

use super::{newton::add_scaled, vocabulary::spread};

/// What is expected of a signal before agreement says anything: so many deviations between a
/// sample that all others agree with and one that none does, give or take so many.
const EXPECTED_SLOPE: f64 = 1.0;
const SLOPE_DOUBT: f64 = 0.5;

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
    fn of(vocabulary: &Vocabulary, sheet: &Sheet) -> Self {
        let mut answers = Self {
            clusters: Vec::new(),
            generators: Vec::new(),
            scores: Vec::new(),
            members: Vec::new(),
        };
        for (index, row) in sheet.rows.iter().enumerate() {
            let Some(cluster) = row.cluster else { continue };
            answers.clusters.push(cluster);
            answers.generators.push(row.generator);
            answers
                .scores
                .push(Unlabelled::own_scores(vocabulary, sheet, index).collect());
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

/// How far `value` rises with support within problems, drawn towards what is expected as far as
/// it is uncertain.
fn slope(problems: &[(Answers, Vec<f64>)], value: impl Fn(&[f64]) -> f64) -> f64 {
    let moments = |(answers, support): &(Answers, Vec<f64>)| {
        let product: f64 = answers
            .scores
            .iter()
            .zip(support)
            .map(|(scores, support)| value(scores) * support)
            .sum();
        (product, dot(support, support))
    };
    let moments: Vec<(f64, f64)> = problems.iter().map(moments).collect();
    let squares: f64 = moments.iter().map(|(_, square)| square).sum();
    if squares == 0.0 {
        return EXPECTED_SLOPE;
    }
    let measured = moments.iter().map(|(product, _)| product).sum::<f64>() / squares;
    let residuals: f64 = moments
        .iter()
        .map(|(product, square)| (product - measured * square).powi(2))
        .sum();
    // The second term keeps a few problems that happen to agree from looking certain.
    let variance = residuals / (squares * squares) + 1.0 / (squares * (1.0 + squares));
    let belief = SLOPE_DOUBT.powi(2) / (SLOPE_DOUBT.powi(2) + variance);
    belief * measured + (1.0 - belief) * EXPECTED_SLOPE
}

fn mix(problems: &[(Answers, Vec<f64>)], vocabulary: &Vocabulary) -> Vec<f64> {
    let measures = vocabulary.measures.len();
    let slopes: Vec<f64> = (0..measures)
        .map(|measure| slope(problems, |scores| scores[measure]))
        .collect();
    let all_scores = problems.iter().flat_map(|(answers, _)| &answers.scores);
    let deviation = spread(all_scores.map(|scores| dot(scores, &slopes))).deviation;
    let mut mix = vec![0.0; measures];
    if deviation > 0.0 {
        let merit = |scores: &[f64]| dot(scores, &slopes) / deviation;
        let together = slope(problems, merit);
        // As in a linear discriminant: the gap between right and wrong, over the variance that is
        // left.
        let residual = |(answers, support): &(Answers, Vec<f64>)| {
            let left = answers
                .scores
                .iter()
                .zip(support)
                .map(|(scores, support)| merit(scores) - together * support);
            spread(left).deviation.powi(2)
        };
        let log_odds = together / mean(problems.iter().map(residual)).max(f64::MIN_POSITIVE);
        let strength = (log_odds / FULL_LOG_ODDS[usize::from(vocabulary.generators.len() > 1)])
            .clamp(0.0, 1.0);
        add_scaled(&mut mix, strength / deviation, &slopes);
    }
    mix
}

fn votes(problems: &[(Answers, Vec<f64>)], generators: usize) -> Vec<f64> {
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
    let has_company = problems().flat_map(|answers| {
        answers
            .clusters
            .iter()
            .map(|&cluster| f64::from(answers.members[cluster] > 1))
    });
    let belief = (mean(has_company) / ENOUGH_AGREEMENT).min(1.0);
    let average = mean(votes.iter().copied());
    votes
        .iter()
        .map(|vote| average + belief * (vote - average))
        .collect()
}

pub(crate) fn learn(vocabulary: &Vocabulary, sheets: &[Sheet]) -> Unlabelled {
    let with_support = |sheet: &Sheet| {
        let answers = Answers::of(vocabulary, sheet);
        let support = answers.support();
        (answers, support)
    };
    let problems: Vec<_> = sheets.iter().map(with_support).collect();
    Unlabelled {
        mix: mix(&problems, vocabulary),
        votes: votes(&problems, vocabulary.distinct_generators()),
    }
}
