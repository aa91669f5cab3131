//! A whole example, on invented data: a planner's own verifier, its gates, and its audit trail
//! under insta.

mod planner;

use clr_gates::{Limits, Subject};
use clr_vote::*;
use fastrand::Rng;
use planner::{CHECKS, MarginVerifier, graded_claims, plans};

#[global_allocator]
static ALLOCATOR: clr_gates::Alloc = clr_gates::Alloc;

/// One test, since G4 would count the allocations of any that ran beside it.
#[test]
fn the_planner_passes_its_gates() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let pools: Vec<_> = (0..300).map(|_| plans(rng, 16)).collect();
    let claims = graded_claims(rng, 4000);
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
    let page = concat!(env!("CARGO_TARGET_TMPDIR"), "/planner/gates.md");
    report.write_markdown("The planner's gates", page)?;
    assert!(std::fs::read_to_string(page).is_ok_and(|text| text.contains("G4 allocations | pass")));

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
