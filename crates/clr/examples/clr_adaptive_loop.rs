//! Vote, remember, update the directions, allocate the next budget; against an even budget and
//! frozen directions.
//!
//! The world is invented. A sound claim points along the first axis, and the verifier starts out
//! partly misaligned.

use clr::*;
use fastrand::Rng;

const PROBLEMS: usize = 60;
const ROUNDS: usize = 12;
const BUDGET: usize = 6 * PROBLEMS;
const WORLDS: u64 = 20;

fn sample(rng: &mut Rng, ease: f32) -> Trajectory<u32> {
    let answer = if rng.f32() < ease { 0 } else { rng.u32(1..3) };
    let mut claim = |flawed: bool| {
        Claim::new([
            if flawed { -2.0 } else { 2.0 } + 2.0 * rng.f32() - 1.0,
            6.0 * rng.f32() - 3.0,
        ])
    };
    let claims = [claim(false), claim(answer != 0), claim(false)];
    Trajectory::new(answer, 100)
        .with_claims(claims)
        .with_log_probs([-1.4 * rng.f32()])
}

/// The share of votes that chose answer 0, the right one. The loop itself never sees that.
fn run(seed: u64, learn: bool, reallocate: bool) -> Result<f64> {
    let mut rng = Rng::with_seed(seed);
    let eases: Vec<f32> = (0..PROBLEMS).map(|_| rng.f32().sqrt()).collect();
    let config = ClrConfig::default().with_m(3);
    let mut directions = DirectionPool::new(&[[0.5, 1.0]; 3])?;
    let mut rates = SuccessRates::new(0.3)?;
    let mut scratch = ClrScratch::for_config(&config);
    let mut right = 0;
    for _ in 0..ROUNDS {
        let weight = |problem: usize| {
            if reallocate {
                rates.weight(problem as u64, config.gamma_mgpo)
            } else {
                Ok(1.0)
            }
        };
        let weights = (0..PROBLEMS).map(weight).collect::<Result<Vec<_>>>()?;
        let mut thawed = directions.thaw();
        // Two samples each come first, since a single one always agrees with itself.
        for (problem, extra) in allocate_budget(&weights, BUDGET - 2 * PROBLEMS)?
            .into_iter()
            .enumerate()
        {
            let pool: Vec<_> = (0..2 + extra)
                .map(|_| sample(&mut rng, eases[problem]))
                .collect();
            let verifier = &mut SigmoidProjectionVerifier::new(&directions);
            let result = clr_vote(
                &pool,
                &mut StoredClaims,
                verifier,
                &config,
                &Equivalence::ids(),
                &mut scratch,
            )?;
            right += usize::from(pool[result.winner.index].outcome == 0);
            rates.observe(
                problem as u64,
                result.winner.members as f32 / pool.len() as f32,
            )?;
            for (trajectory, &reliability) in pool.iter().zip(&result.per_trajectory_reliability) {
                let potential =
                    learning_potential_of(trajectory.log_probs.as_deref().unwrap_or_default())?;
                if learn && should_write_memory(reliability, potential, &config) {
                    thawed.remember(&trajectory.claims, &config)?;
                }
            }
        }
        directions = thawed.freeze();
    }
    Ok(right as f64 / (ROUNDS * PROBLEMS) as f64)
}

fn main() -> Result<()> {
    let accuracy = |learn, reallocate| {
        (0..WORLDS)
            .map(|seed| Ok(100.0 * run(seed, learn, reallocate)? / WORLDS as f64))
            .sum::<Result<f64>>()
    };
    let even = accuracy(false, false)?;
    println!("Right answers over {WORLDS} invented worlds, with the same number of samples:");
    println!("  even budget, frozen directions        {even:.1}%");
    for (name, learn, reallocate) in [
        ("adaptive budget, frozen directions", false, true),
        ("even budget, learned directions", true, false),
        ("the whole loop", true, true),
    ] {
        let own = accuracy(learn, reallocate)?;
        println!("  {name:<38}{own:.1}%  ({:+.1} points)", own - even);
    }
    Ok(())
}
