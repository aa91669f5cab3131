//! Vote, learn the directions, allocate the next budget; against an even budget and frozen
//! directions.
//!
//! The world is invented. Its first feature tells sound claims from flawed ones and its second is
//! noise. Neither is centred, and the verifier starts out trusting both. The agent acts on each
//! winner, and so finds out which of that one trajectory's claims held.

use clr::*;
use fastrand::Rng;

const PROBLEMS: usize = 60;
const ROUNDS: usize = 12;
const BUDGET: usize = 6 * PROBLEMS;
/// A single sample always agrees with itself, and so says nothing of its problem.
const LEAST_SAMPLES: usize = 2;
const WORLDS: u64 = 20;
const RIGHT_ANSWER: u32 = 0;
const CENTRE: [f32; 2] = [10.0, 50.0];

/// Whether a claim holds. Only the world knows, until the trajectory is acted on.
type Holds = bool;

#[derive(Clone, Copy, PartialEq)]
enum Directions {
    Frozen,
    Learned,
}

#[derive(Clone, Copy, PartialEq)]
enum Budget {
    Even,
    Adaptive,
}

fn sample(rng: &mut Rng, ease: f32) -> Trajectory<u32, Holds> {
    let answer = if rng.f32() < ease {
        RIGHT_ANSWER
    } else {
        rng.u32(1..3)
    };
    let flaw = (answer != RIGHT_ANSWER).then(|| rng.usize(..3));
    let claim = |place| {
        let holds = flaw != Some(place);
        let signal = if holds { 2.0 } else { -2.0 } + 2.0 * rng.f32() - 1.0;
        let noise = 6.0 * rng.f32() - 3.0;
        Claim::from_payload(holds).with_embedding([CENTRE[0] + signal, CENTRE[1] + noise])
    };
    Trajectory::new(answer, 100).with_claims((0..3).map(claim))
}

fn first_directions() -> Result<DirectionPool> {
    let direction = [0.5, 1.0];
    let bias = -(direction[0] * CENTRE[0] + direction[1] * CENTRE[1]);
    DirectionPool::new(&[direction; 3])?.with_biases(&[bias; 3])
}

/// The share of votes that chose the right answer.
fn run(seed: u64, learning: Directions, budget: Budget) -> Result<f64> {
    let mut rng = Rng::with_seed(seed);
    let eases: Vec<f32> = (0..PROBLEMS).map(|_| rng.f32().sqrt()).collect();
    let config = ClrConfig::default().with_m(3);
    let mut directions = first_directions()?;
    let mut rates = SuccessRates::new(0.3)?;
    let scratch = &mut ClrScratch::for_config(&config);
    let mut right = 0;
    for _ in 0..ROUNDS {
        let weight = |problem: usize| match budget {
            Budget::Even => Ok(1.0),
            Budget::Adaptive => rates.weight(problem as u64, config.gamma_mgpo),
        };
        let weights = (0..PROBLEMS).map(weight).collect::<Result<Vec<_>>>()?;
        let extras = allocate_budget(&weights, BUDGET - LEAST_SAMPLES * PROBLEMS)?;
        let verifier = &mut SigmoidProjectionVerifier::new(&directions);
        let mut thawed = directions.thaw();
        for (problem, extra) in extras.into_iter().enumerate() {
            let pool: Vec<_> = (0..LEAST_SAMPLES + extra)
                .map(|_| sample(&mut rng, eases[problem]))
                .collect();
            let winner = clr_vote_minimal(
                &pool,
                &mut StoredClaims,
                verifier,
                &config,
                &Equivalence::ids(),
                scratch,
            )?;
            rates.observe(problem as u64, winner.members as f32 / pool.len() as f32)?;
            let acted_on = &pool[winner.index];
            right += usize::from(acted_on.outcome == RIGHT_ANSWER);
            for (place, claim) in acted_on.claims.iter().enumerate() {
                thawed.learn(
                    LabelledClaim::new(place, &claim.embedding, claim.payload),
                    &config,
                )?;
            }
        }
        if learning == Directions::Learned {
            directions = thawed.freeze();
        }
    }
    Ok(right as f64 / (ROUNDS * PROBLEMS) as f64)
}

fn percent_right(learning: Directions, budget: Budget) -> Result<f64> {
    let sum: f64 = (0..WORLDS)
        .map(|seed| run(seed, learning, budget))
        .sum::<Result<_>>()?;
    Ok(100.0 * sum / WORLDS as f64)
}

fn main() -> Result<()> {
    let even = percent_right(Directions::Frozen, Budget::Even)?;
    println!("Right answers over {WORLDS} invented worlds, with the same number of samples:");
    println!("  even budget, frozen directions        {even:.1}%");
    for (name, learning, budget) in [
        (
            "adaptive budget, frozen directions",
            Directions::Frozen,
            Budget::Adaptive,
        ),
        (
            "even budget, learned directions",
            Directions::Learned,
            Budget::Even,
        ),
        ("the whole loop", Directions::Learned, Budget::Adaptive),
    ] {
        let own = percent_right(learning, budget)?;
        println!("  {name:<38}{own:.1}%  ({:+.1} points)", own - even);
    }
    Ok(())
}
