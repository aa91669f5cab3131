//! A whole example, on invented data: a planner's own verifier, its gates, and its audit trail
//! under insta.

use clr_gates::{GradedClaim, GradedPool, Limits, Subject};
use clr_vote::*;
use fastrand::Rng;

#[global_allocator]
static ALLOCATOR: clr_gates::Alloc = clr_gates::Alloc;

const CHECKS: [&str; 3] = ["path is clear", "ammo lasts", "cover is near"];
const GOOD_PLAN: &str = "flank";

/// How far a plan's simulation ended on the safe side of one check.
struct Margin(f32);

struct MarginVerifier {
    /// How fast trust grows with the margin. The invented margins call for 2.
    steepness: f32,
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
fn plans(rng: &mut Rng, count: usize) -> GradedPool<&'static str, Margin> {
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

/// One test, since G4 would count the allocations of any that ran beside it.
#[test]
fn the_planner_passes_its_gates() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let pools: Vec<_> = (0..300).map(|_| plans(rng, 16)).collect();
    let graded = |index: usize| {
        let sound = index.is_multiple_of(2);
        GradedClaim::new(index % CHECKS.len(), claim(rng, sound), sound)
    };
    let claims: Vec<_> = (0..4000).map(graded).collect();
    let config = ClrConfig::default().with_m(CHECKS.len());
    let same = Equivalence::hashed();
    let mut limits = Limits::default();
    // Far more than it needs, so that a debug build on a busy machine passes too.
    limits.vote_time = std::time::Duration::from_millis(20);
    let gates = |verifier: &mut MarginVerifier| {
        Subject::new(&mut StoredClaims, verifier, &same)
            .with_config(config)
            .with_limits(limits.clone())
            .run(&pools, &claims)
    };

    let verifier = &mut MarginVerifier { steepness: 2.0 };
    let report = gates(verifier)?;
    report.assert_pass();
    insta::assert_snapshot!("gates", report);

    let too_sure = gates(&mut MarginVerifier { steepness: 4.0 })?;
    assert!(!too_sure.passes() && !too_sure.gates[1].passes());

    let tick = plans(rng, 6);
    let scratch = &mut ClrScratch::new(6, CHECKS.len());
    let vote = clr_vote(
        tick.trajectories(),
        &mut StoredClaims,
        verifier,
        &config,
        &same,
        scratch,
    )?;
    insta::assert_snapshot!(
        "trail",
        vote.summary().with_claim_labels(&CHECKS).with_precision(2)
    );
    Ok(())
}
