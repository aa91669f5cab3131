//! An invented planner, with a verifier of its own.

use clr_gates::{GradedClaim, GradedPool};
use clr_vote::*;
use fastrand::Rng;

pub(crate) const CHECKS: [&str; 3] = ["path is clear", "ammo lasts", "cover is near"];
const GOOD_PLAN: &str = "flank";

/// How far a plan's simulation ended on the safe side of one check.
pub(crate) struct Margin(f32);

pub(crate) struct MarginVerifier {
    /// How fast trust grows with the margin. The invented margins call for 2.
    pub(crate) steepness: f32,
}

impl ClaimVerifier<Margin> for MarginVerifier {
    fn verify(&mut self, claim: ClaimRef<'_, Margin>, _place: usize) -> Result<Verdict> {
        Ok(1.0 / (1.0 + (-self.steepness * claim.payload.0).exp()))
    }
}

fn claim(rng: &mut Rng, sound: bool) -> Claim<Margin> {
    let noise = (0..12).map(|_| rng.f32()).sum::<f32>() - 6.0;
    Claim::from_payload(Margin(noise + if sound { 1.0 } else { -1.0 }))
}

/// Most plans charge, and each that does has one flaw.
pub(crate) fn plans(rng: &mut Rng, count: usize) -> GradedPool<&'static str, Margin> {
    let plan = |_| {
        let flaw = (rng.f32() < 0.6).then(|| rng.usize(..CHECKS.len()));
        let outcome = if flaw.is_some() { "charge" } else { GOOD_PLAN };
        let plan = Trajectory::new(outcome, rng.usize(5..20));
        plan.with_claims((0..CHECKS.len()).map(|place| claim(rng, flaw != Some(place))))
    };
    GradedPool::new((0..count).map(plan).collect(), |plan| {
        plan.outcome == GOOD_PLAN
    })
}

/// Sound and flawed claims in turn, at each place in turn.
#[allow(dead_code, reason = "not every test file judges claims")]
pub(crate) fn graded_claims(rng: &mut Rng, count: usize) -> Vec<GradedClaim<Margin>> {
    let graded = |index: usize| {
        let sound = index.is_multiple_of(2);
        GradedClaim::new(index % CHECKS.len(), claim(rng, sound), sound)
    };
    (0..count).map(graded).collect()
}
