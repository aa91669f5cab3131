//! Each gate can fail. This file does not install the counting allocator.

use clr_gates::*;
use clr_vote::*;

fn pools() -> Vec<GradedPool<u32>> {
    let trajectory =
        |outcome| Trajectory::new(outcome, 1).with_claims([(); 5].map(|()| Claim::new([0.5])));
    vec![
        GradedPool::new(vec![trajectory(0), trajectory(0), trajectory(1)], |own| own
            .outcome
            == 1);
        20
    ]
}

/// Overrides one half of the batch path only.
struct Forgetful;

impl ClaimVerifier for Forgetful {
    fn verify(&mut self, claim: ClaimRef<'_>, _: usize) -> Result<Verdict> {
        Ok(claim.embedding[0])
    }

    fn score(&mut self, claim: ClaimRef<'_>, _: usize) -> Result<f32> {
        Ok(claim.embedding[0] / 2.0)
    }
}

#[test]
fn a_verifier_without_skill_or_agreement_fails() -> Result<()> {
    let (extractor, verifier) = (&mut StoredClaims, &mut Forgetful);
    let same = Equivalence::ids();
    let mut subject = Subject::new(extractor, verifier, &same);
    assert!(!subject.accuracy(&pools())?.passes());
    let claims =
        [false, true].map(|sound| GradedClaim::new(0, Claim::new([f32::from(sound)]), sound));
    let gate = subject.calibration(&claims)?;
    assert_eq!(
        [gate.checks[0].subject.holds, gate.checks[1].subject.holds],
        [true, false]
    );
    assert!(gate.rejects_controls());
    assert_eq!(
        subject.calibration::<()>(&[]).unwrap_err().kind(),
        ErrorKind::Input
    );
    Ok(())
}

#[cfg(feature = "dhat")]
#[test]
#[should_panic(expected = "the global allocator?")]
fn counting_without_the_allocator_is_no_pass() {
    let gate =
        Subject::new(&mut StoredClaims, &mut Forgetful, &Equivalence::ids()).allocations(&pools());
    Report::from_iter(gate).assert_pass();
}

#[test]
fn a_gate_whose_control_holds_fails() {
    let passes = |subject, control| {
        Gate::new(
            "",
            "",
            Check::new(Finding::new(subject, ""), Finding::new(control, "")),
        )
        .passes()
    };
    assert_eq!(
        [
            passes(true, false),
            passes(true, true),
            passes(false, false)
        ],
        [true, false, false]
    );
    assert!(!Report::from_iter([]).passes());
}
