//! The baseline, on an invented planner. It has a file of its own, since counting runs it again.

mod planner;

use std::{hint::black_box, path::Path, process::Command};

use clr_gates::{Baseline, Gate, Subject};
use clr_vote::*;
use fastrand::Rng;
use planner::{CHECKS, Margin, MarginVerifier, plans};

/// With a verifier that works out each verdict so many `times`.
fn gate(baseline: &Baseline, steepness: f32, times: usize) -> Result<Gate> {
    let rng = &mut Rng::with_seed(1);
    let pools: Vec<_> = (0..20).map(|_| plans(rng, 8)).collect();
    let verifier = &mut |claim: ClaimRef<'_, Margin>, place: usize| {
        let mut verifier = MarginVerifier { steepness };
        (1..times).for_each(|_| drop(black_box(verifier.verify(black_box(claim), place))));
        verifier.verify(claim, place)
    };
    let config = ClrConfig::default().with_m(CHECKS.len());
    let same = Equivalence::hashed();
    Subject::new(&mut StoredClaims, verifier, &same)
        .with_config(config)
        .baseline(&pools, baseline)
}

/// The checks on winners and on instructions. That on time is left out, since a busy machine could
/// fail it.
fn exact_checks(gate: &Gate) -> Vec<(bool, &str)> {
    let findings = gate.checks.iter().take(2).map(|check| &check.subject);
    findings.map(|own| (own.holds, &*own.measured)).collect()
}

#[test]
fn it_notices_another_winner_and_more_work_until_they_are_accepted() -> Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("baseline");
    let baseline = Baseline::at(folder.join("planner.txt"));
    gate(&baseline.clone().accepting(true), 2.0, 1)?;
    let again = gate(&baseline, 2.0, 1)?;
    let turned = gate(&baseline, -2.0, 1)?;
    let slowed = gate(&baseline, 2.0, 39)?;
    let missing = gate(&Baseline::at(folder.join("missing.txt")), 2.0, 1)?;

    assert!(
        exact_checks(&again).iter().all(|(holds, _)| *holds),
        "{again:#}"
    );
    assert!(
        again.checks[..2]
            .iter()
            .flat_map(|check| &check.controls)
            .all(|control| !control.holds)
    );
    let (holds, said) = exact_checks(&turned)[0];
    assert!(!holds && said.contains("CHANGED WINNER"), "{turned:#}");
    let [(same_winners, _), (holds, said)] = exact_checks(&slowed)[..] else {
        unreachable!()
    };
    assert!(same_winners, "{slowed:#}");
    if Command::new("valgrind").arg("--version").output().is_ok() {
        assert!(!holds && said.contains("SLOWER"), "{slowed:#}");
    } else {
        assert!(slowed.checks[1].subject.is_skipped, "{slowed:#}");
    }
    assert!(!missing.passes() && missing.to_string().contains("CLR_GATES_ACCEPT=1"));
    Ok(())
}
