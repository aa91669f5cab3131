//! G1: CLR against a majority vote and against best-of-N, on a synthetic suite.

use anyhow::Result;
use clr_benches::points;
use clr_gates::{Comparison, Gate, GradedPool, Subject, paired_interval};
use clr_vote::*;
use fastrand::Rng;

const SEEDS: u64 = 100;
const PROBLEMS: usize = 50;
const K: usize = 50;
const M: usize = 5;
const DIM: usize = 8;
/// A sound claim's logit is this, and a flawed one's its negative, before noise of deviation 1.
const STRENGTHS: [f32; 6] = [-0.5, 0.0, 0.25, 0.5, 1.0, 2.0];
const SHARED_STRENGTHS: [f32; 3] = [0.5, 1.0, 2.0];
const GATED_STRENGTH: f32 = 1.0;

pub(crate) fn normal(rng: &mut Rng) -> f32 {
    ((-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()) as f32
}

pub(crate) fn unit_directions(rng: &mut Rng, count: usize) -> Vec<[f32; DIM]> {
    let unit = |values: [f32; DIM]| {
        values.map(|value| value / values.iter().map(|v| v * v).sum::<f32>().sqrt())
    };
    (0..count)
        .map(|_| unit(std::array::from_fn(|_| normal(rng))))
        .collect()
}

/// Whose claims get the same noise.
#[derive(Clone, Copy, Debug)]
enum Errors {
    Independent,
    /// Trajectories with one outcome do, as plans that are checked against one reading of a sensor.
    Shared,
}

fn problem(
    rng: &mut Rng,
    directions: &[[f32; DIM]],
    strength: f32,
    errors: Errors,
) -> GradedPool<u32> {
    let mut labels = [0, 1, 2, 3, 4, 5];
    rng.shuffle(&mut labels);
    let ease = 0.15 + 0.45 * rng.f32();
    let seed_of_errors = rng.clone().u64(..);
    let trajectory = |_| {
        let right = rng.f32() < ease;
        let outcome = labels[if right {
            0
        } else if rng.bool() {
            1
        } else {
            rng.usize(2..6)
        }];
        let flawed = (rng.f32() < if right { 0.15 } else { 0.8 }).then(|| rng.usize(..M));
        let length = rng.usize(100..2000);
        let rng = match errors {
            Errors::Independent => &mut *rng,
            Errors::Shared => &mut Rng::with_seed(seed_of_errors ^ u64::from(outcome)),
        };
        let claims = directions.iter().enumerate().map(|(place, direction)| {
            let logit = if flawed == Some(place) {
                -strength
            } else {
                strength
            };
            Claim::new(direction.map(|value| logit * value + normal(rng)))
        });
        Trajectory::new(outcome, length).with_claims(claims)
    };
    GradedPool::new((0..K).map(trajectory).collect(), |own| {
        own.outcome == labels[0]
    })
}

fn suite(directions: &[[f32; DIM]], strength: f32, errors: Errors) -> Vec<GradedPool<u32>> {
    let of_seed = |seed| {
        let mut rng = Rng::with_seed(seed);
        (0..PROBLEMS).map(move |_| problem(&mut rng, directions, strength, errors))
    };
    (0..SEEDS).flat_map(of_seed).collect()
}

fn mean_and_deviation(right: &[bool]) -> String {
    let per_seed: Vec<f64> = right
        .chunks(PROBLEMS)
        .map(|seed| 100.0 * seed.iter().filter(|&&r| r).count() as f64 / PROBLEMS as f64)
        .collect();
    let mean = per_seed.iter().sum::<f64>() / SEEDS as f64;
    format!(
        "{mean:.1} ± {:.1}",
        (per_seed.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / (SEEDS - 1) as f64).sqrt()
    )
}

pub(crate) fn gate() -> Result<Gate> {
    let mut details = format!(
        "\
A synthetic suite of {SEEDS} seeds with {PROBLEMS} problems each, at K = {K} and M = {M}.
The true answer is drawn first, from six shuffled labels. A trajectory is right 15% to 60% of the
time, and half of the wrong ones share one decoy. It holds a flawed claim 80% of the time if wrong
and 15% if right. A claim's logit is plus or minus the verifier's strength, with noise of deviation
1, and goes through `SigmoidProjectionVerifier`. At strength {GATED_STRENGTH}, the lower end of a
paired 95% bootstrap interval must be 3 points over majority and over shuffled verdicts, and above
exponent 1. This shows that the code does what the method says; it says nothing of real verifiers. A verifier with no skill, or
a misleading one, makes CLR lose.

Best-of-N takes the most reliable trajectory, and is shown but not gated. In the last rows, all
trajectories with one outcome share their noise, so that adding them up does not average it out.

| Errors | Strength | Majority (%, mean ± deviation over seeds) | Exponent 1 | Best-of-N | CLR | CLR less majority (95%) | CLR less best-of-N |
|---|---|---|---|---|---|---|---|
"
    );
    let directions = unit_directions(&mut Rng::with_seed(SEEDS), M);
    let verifier = &mut SigmoidProjectionVerifier::new(DirectionPool::new(&directions)?);
    let extractor = &mut StoredClaims;
    let same = Equivalence::ids();
    let mut subject = Subject::new(extractor, verifier, &same);
    let independent = STRENGTHS.map(|strength| (Errors::Independent, strength));
    let shared = SHARED_STRENGTHS.map(|strength| (Errors::Shared, strength));
    for (errors, strength) in independent.into_iter().chain(shared) {
        let Comparison {
            majority,
            exponent_one,
            clr,
            best_of_n,
            ..
        } = subject.compare(&suite(&directions, strength, errors))?;
        let gains = [&majority, &best_of_n].map(|other| points(paired_interval(&clr, other, 0)));
        let accuracies =
            [majority, exponent_one, best_of_n, clr].map(|right| mean_and_deviation(&right));
        let cells = [&accuracies[..], &gains].concat().join(" | ");
        details += &format!("| {errors:?} | {strength} | {cells} |\n");
    }
    let gate = subject.accuracy(&suite(&directions, GATED_STRENGTH, Errors::Independent))?;
    Ok(gate.with_details(details))
}
