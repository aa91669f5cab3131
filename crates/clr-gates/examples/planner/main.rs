//! Agents cross a grid of hazards, each voting on its own plans. `docs/planners.md` walks through it.

mod world;

use clr_curiosity::{Budget, mgpo_sampling_weight};
use clr_gates::{GradedClaim, GradedPool, Report, Subject};
use clr_vote::*;
use fastrand::Rng;
use world::{Agent, CLAIMS, Plan, Sensor};

const AGENTS: usize = 1000;
/// The goal is 18 steps away.
const TICKS: usize = 24;
const PLANS: usize = 8;
const MOST_PLANS: usize = 16;
const FIRST_PLANS: usize = 3;
const AS_BUILT: Sensor = Sensor {
    safe_heat: 20.0,
    shares_errors: false,
};
const SHARED: Sensor = Sensor {
    shares_errors: true,
    ..AS_BUILT
};
const DRIFTED: Sensor = Sensor {
    safe_heat: 17.0,
    ..AS_BUILT
};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    OnePlan,
    Majority,
    BestOfN,
    Clr,
    Lazy,
    SharedBudget,
    Learning,
}

fn config() -> ClrConfig {
    ClrConfig::default().with_m(CLAIMS.len())
}

/// The plans of agents that act on their first, so that every claim's truth can be recorded.
fn record(agents: usize, rng: &mut Rng) -> Vec<Vec<Plan>> {
    let mut pools = Vec::new();
    for _ in 0..agents {
        let mut agent = Agent::new(rng);
        for _ in 0..10 {
            let plans: Vec<Plan> = (0..PLANS).map(|_| agent.plan(AS_BUILT, rng)).collect();
            agent.act(&plans[0]);
            pools.push(plans);
        }
    }
    pools
}

fn claims_of(pools: &[Vec<Plan>]) -> impl Iterator<Item = (usize, &Claim<bool>)> {
    let claims = pools
        .iter()
        .flatten()
        .flat_map(|plan| plan.claims.iter().enumerate());
    claims.filter(|(_, claim)| !claim.is_absent())
}

fn fit(pools: &[Vec<Plan>]) -> Result<DirectionPool> {
    let labelled = claims_of(pools)
        .map(|(place, claim)| LabelledClaim::new(place, &claim.embedding, claim.payload));
    DirectionPool::fit(labelled, &FitOptions::default())
}

/// How many plans each agent gets in all, from how far its first few agree.
fn share_budget(pools: &[Vec<Plan>], scratch: &mut ClrScratch) -> Result<Vec<usize>> {
    let mut weights = Vec::new();
    for plans in pools {
        let agreement = majority(plans, scratch)?.share as f32;
        weights.push(mgpo_sampling_weight(agreement, config().gamma_mgpo)?);
    }
    let budget = Budget::new(PLANS * pools.len())
        .with_floor(FIRST_PLANS)
        .with_cap(MOST_PLANS);
    budget.allocate(&weights)
}

fn majority(plans: &[Plan], scratch: &mut ClrScratch) -> Result<Winner> {
    let trusting = &mut verifier_fn(|_, _| true);
    clr_vote_minimal(
        plans,
        &mut StoredClaims,
        trusting,
        &config(),
        &Equivalence::ids(),
        scratch,
    )
}

/// The plans of each agent for one tick.
fn draw(agents: &[Agent], way: Way, sensor: Sensor, rng: &mut Rng) -> Result<Vec<Vec<Plan>>> {
    let first = match way {
        Way::OnePlan => 1,
        Way::SharedBudget => FIRST_PLANS,
        _ => PLANS,
    };
    let mut pools: Vec<Vec<Plan>> = agents
        .iter()
        .map(|agent| (0..first).map(|_| agent.plan(sensor, rng)).collect())
        .collect();
    if way == Way::SharedBudget {
        let sizes = share_budget(&pools, &mut ClrScratch::for_config(&config()))?;
        for ((plans, agent), size) in pools.iter_mut().zip(agents).zip(sizes) {
            plans.resize_with(size, || agent.plan(sensor, rng));
        }
    }
    Ok(pools)
}

#[derive(Default)]
struct Score {
    steps: usize,
    into_hazards: usize,
    arrived: usize,
    verified: usize,
}

fn run(way: Way, sensor: Sensor, mut directions: DirectionPool) -> Result<Score> {
    let rng = &mut Rng::with_seed(2);
    let mut agents: Vec<Agent> = (0..AGENTS).map(|_| Agent::new(rng)).collect();
    let config = config();
    let same = match way {
        Way::BestOfN => Equivalence::distinct(),
        _ => Equivalence::ids(),
    };
    let scratch = &mut ClrScratch::new(MOST_PLANS, CLAIMS.len());
    let mut lazy = LazyScratch::new(MOST_PLANS, CLAIMS.len());
    let mut score = Score::default();
    for _ in 0..TICKS {
        let verifier = &mut SigmoidProjectionVerifier::new(&directions);
        let mut thawed = directions.thaw();
        for (plans, agent) in draw(&agents, way, sensor, rng)?.iter().zip(&mut agents) {
            let (winner, verified) = match way {
                Way::OnePlan | Way::Majority => (majority(plans, scratch)?, 0),
                Way::Lazy => {
                    let tally = lazy.vote(plans, &mut StoredClaims, verifier, &config, &same)?;
                    (tally.winner, lazy.verified())
                }
                Way::BestOfN | Way::Clr | Way::SharedBudget | Way::Learning => {
                    let winner = clr_vote_minimal(
                        plans,
                        &mut StoredClaims,
                        verifier,
                        &config,
                        &same,
                        scratch,
                    )?;
                    (winner, plans.len())
                }
            };
            let plan = &plans[winner.index];
            let was_safe = agent.act(plan);
            thawed.learn(
                LabelledClaim::new(0, &plan.claims[0].embedding, was_safe),
                &config,
            )?;
            score.steps += 1;
            score.into_hazards += usize::from(!was_safe);
            score.verified += verified;
        }
        if way == Way::Learning {
            directions = thawed.freeze();
        }
        agents.retain(|agent| !agent.has_arrived());
        if agents.is_empty() {
            break;
        }
    }
    score.arrived = AGENTS - agents.len();
    Ok(score)
}

fn compare(directions: &DirectionPool) -> Result<()> {
    println!(
        "{:<38}{:>14}{:>10}{:>17}",
        "", "into a hazard", "arrived", "verified a step"
    );
    for (name, way, sensor) in [
        ("one plan", Way::OnePlan, AS_BUILT),
        ("majority of 8", Way::Majority, AS_BUILT),
        ("best of 8", Way::BestOfN, AS_BUILT),
        ("CLR on 8", Way::Clr, AS_BUILT),
        ("CLR on 8, lazily", Way::Lazy, AS_BUILT),
        (
            "CLR on a shared budget of 8 each",
            Way::SharedBudget,
            AS_BUILT,
        ),
        ("CLR on 8, learning", Way::Learning, AS_BUILT),
        ("plans share errors: best of 8", Way::BestOfN, SHARED),
        ("plans share errors: CLR on 8", Way::Clr, SHARED),
        ("the sensor drifts: CLR on 8", Way::Clr, DRIFTED),
        (
            "the sensor drifts: CLR on 8, learning",
            Way::Learning,
            DRIFTED,
        ),
    ] {
        let score = run(way, sensor, directions.clone())?;
        let per_step = |count: usize| count as f64 / score.steps as f64;
        println!(
            "{name:<38}{:>13.1}%{:>9.1}%{:>17.1}",
            100.0 * per_step(score.into_hazards),
            100.0 * score.arrived as f64 / AGENTS as f64,
            per_step(score.verified),
        );
    }
    Ok(())
}

/// On pools that the directions were not fitted to. A plan is right if its first step is safe.
fn gates(directions: &DirectionPool, held_out: &[Vec<Plan>]) -> Result<Report> {
    let graded = |plans: &Vec<Plan>| GradedPool::new(plans.clone(), |plan| plan.claims[0].payload);
    let pools: Vec<_> = held_out.iter().map(graded).collect();
    let graded = |(place, claim): (usize, &Claim<bool>)| {
        GradedClaim::new(place, claim.clone(), claim.payload)
    };
    let claims: Vec<_> = claims_of(held_out).map(graded).collect();
    let (extractor, same) = (&mut StoredClaims, Equivalence::ids());
    let verifier = &mut SigmoidProjectionVerifier::new(directions);
    let mut subject = Subject::new(extractor, verifier, &same).with_config(config());
    [subject.accuracy(&pools), subject.calibration(&claims)]
        .into_iter()
        .collect()
}

/// What a reviewer sees of one vote when the directions are fitted again on other data.
fn review(before: &DirectionPool, after: &DirectionPool, plans: &[Plan]) -> Result<()> {
    let vote = |directions| {
        let verifier = &mut SigmoidProjectionVerifier::new(directions);
        let scratch = &mut ClrScratch::for_config(&config());
        clr_vote(
            plans,
            &mut StoredClaims,
            verifier,
            &config(),
            &Equivalence::ids(),
            scratch,
        )
    };
    let (old, new) = (vote(before)?, vote(after)?);
    println!("{}", new.decision());
    println!("{}", old.diff(&new, 0.01).with_claim_labels(&CLAIMS));
    println!("{}", before.diff(after, 0.05).with_claim_labels(&CLAIMS));
    Ok(())
}

fn main() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let [training, held_out] = [100, 200].map(|agents| record(agents, rng));
    let directions = fit(&training)?;
    compare(&directions)?;
    println!("\n{}", gates(&directions, &held_out)?);
    review(&directions, &fit(&held_out)?, &held_out[0])
}
