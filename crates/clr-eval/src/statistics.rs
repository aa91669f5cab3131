//! Estimators of how often samples are right.

pub use clr_gates::{Calibration, CalibrationBin, paired_interval};
use clr_methods::{
    Ballot, Pool, Questions,
    numbers::{mean, spread},
};

/// The unbiased chance that `k` of `samples`, drawn without replacement, hold one of the `correct`
/// (Chen et al., 2021).
pub fn pass_at_k(samples: usize, correct: usize, k: usize) -> f64 {
    if k == 1 {
        // Exactly the plain share, which the product below would miss by a rounding.
        return correct.min(samples) as f64 / samples.max(1) as f64;
    }
    let miss = |drawn: usize| {
        samples.saturating_sub(correct).saturating_sub(drawn) as f64 / (samples - drawn) as f64
    };
    1.0 - (0..k.min(samples)).map(miss).product::<f64>()
}

/// A seeded 95% bootstrap interval for the mean of `gains`, one for each problem.
pub(crate) fn paired_by_question(
    questions: &Questions,
    gains: impl IntoIterator<Item = f64>,
    seed: u64,
) -> [f64; 2] {
    let sizes = questions.sums(std::iter::repeat(1.0));
    let groups: Vec<_> = questions.sums(gains).into_iter().zip(sizes).collect();
    clr_gates::grouped_interval(&groups, seed)
}

/// The share of values in `sorted` that are below `value`, with equal ones as a half.
pub(crate) fn rank(sorted: &[f64], value: f64) -> f64 {
    let below = sorted.partition_point(|&other| other < value);
    let up_to = sorted.partition_point(|&other| other <= value);
    (below + up_to) as f64 / (2 * sorted.len()) as f64
}

pub(crate) fn sorted_scores(pools: &[Pool], signal: &str) -> Vec<f64> {
    let ballots = pools.iter().flat_map(Pool::samples);
    let mut scores: Vec<f64> = ballots.filter_map(|ballot| ballot.score(signal)).collect();
    scores.sort_unstable_by(f64::total_cmp);
    scores
}

/// The score and the grade of each answer in `pool` that has this `signal`.
pub(crate) fn graded_scores(pool: &Pool, signal: &str) -> Vec<(f64, bool)> {
    let graded = |ballot: &Ballot| Some((ballot.score(signal)?, ballot.correct));
    pool.samples().iter().filter_map(graded).collect()
}

/// Pearson's correlation; `None` unless both vary.
pub(crate) fn correlation(pairs: &[(f64, f64)]) -> Option<f64> {
    let [a, b] = [|pair: &(f64, f64)| pair.0, |pair: &(f64, f64)| pair.1]
        .map(|side| spread(pairs.iter().map(side)));
    let product = mean(
        pairs
            .iter()
            .map(|pair| (pair.0 - a.centre) * (pair.1 - b.centre)),
    );
    (a.deviation * b.deviation > 0.0)
        .then(|| (product / (a.deviation * b.deviation)).clamp(-1.0, 1.0))
}

/// The chance that a true case scores above a false one, with ties as one half. `None` unless there
/// are both.
pub(crate) fn auc(predictions: &[(f64, bool)]) -> Option<f64> {
    let mut sorted = predictions.to_vec();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut pairs_in_order = 0.0;
    let mut false_below = 0.0;
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        let true_here = tied.iter().filter(|(_, happened)| *happened).count() as f64;
        let false_here = tied.len() as f64 - true_here;
        pairs_in_order += true_here * (false_below + false_here / 2.0);
        false_below += false_here;
    }
    let pairs = false_below * (sorted.len() as f64 - false_below);
    (pairs > 0.0).then(|| pairs_in_order / pairs)
}

#[test]
fn auc_counts_pairs_in_order() {
    assert_eq!(
        auc(&[(0.1, false), (0.4, true), (0.4, false), (0.9, true)]),
        Some(3.5 / 4.0)
    );
    assert_eq!(auc(&[(0.1, true)]), None);
}

#[test]
fn a_copy_of_every_problem_narrows_no_interval_and_crosses_no_fold() {
    let pool = |question: usize| {
        let mut pool = Pool::new(vec![Ballot::new(Some(0), 1)]).unwrap();
        pool.set_question(question as u64);
        pool
    };
    let pools: Vec<Pool> = (0..41).map(pool).collect();
    let [once, twice] = [1, 2].map(|copies| Questions::of(pools.iter().cycle().take(41 * copies)));
    let right: Vec<bool> = (0..82).map(|problem| problem % 41 < 9).collect();
    let values = |len: usize| right[..len].iter().map(|&right| f64::from(right));
    let [(_, alone), (_, doubled)] = [
        once.mean_interval(values(41)),
        twice.mean_interval(values(82)),
    ];
    assert!((alone[0] - doubled[0]).abs() < 1e-12);
    assert_eq!(
        paired_by_question(&once, values(41), 0),
        paired_by_question(&twice, values(82), 0)
    );
    assert!((0..41).all(|problem| twice.fold(problem) == twice.fold(problem + 41)));
    assert!(twice.firsts().eq(0..41));
}

#[test]
fn shares_have_wilsons_intervals() {
    let pools = vec![Pool::new(vec![Ballot::new(Some(0), 1)]).unwrap(); 200];
    // statsmodels' proportion_confint(right, 200, method="wilson")
    for (right, wilson) in [
        (160, [0.7391, 0.8495]),
        (200, [0.9812, 1.0]),
        (0, [0.0, 0.0188]),
    ] {
        let shares = (0..200).map(|problem| f64::from(problem < right));
        let (_, interval) = Questions::of(&pools).share_interval(shares);
        assert!(
            (0..2).all(|end| (interval[end] - wilson[end]).abs() < 3e-4),
            "{interval:?}"
        );
    }
}
