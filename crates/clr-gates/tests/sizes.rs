//! G1 and G2 pass a good verifier on any amount of data, and see one broken place.

mod planner;

use clr_gates::Subject;
use clr_vote::*;
use fastrand::Rng;
use planner::{CHECKS, Margin, MarginVerifier, graded_claims, plans};

fn passes_on_ten_seeds(size: usize) -> Result<()> {
    let (extractor, verifier) = (&mut StoredClaims, &mut MarginVerifier { steepness: 2.0 });
    let same = Equivalence::hashed();
    let config = ClrConfig::default().with_m(CHECKS.len());
    let mut subject = Subject::new(extractor, verifier, &same).with_config(config);
    for seed in 0..10 {
        let rng = &mut Rng::with_seed(seed);
        let pools: Vec<_> = (0..size).map(|_| plans(rng, 16)).collect();
        let claims = graded_claims(rng, size.max(4000));
        for gate in [subject.accuracy(&pools)?, subject.calibration(&claims)?] {
            assert!(gate.passes(), "{size} pools, seed {seed}: {gate}");
        }
    }
    Ok(())
}

#[test]
fn a_good_verifier_passes_on_few_pools() -> Result<()> {
    passes_on_ten_seeds(300)
}

#[test]
#[ignore = "it takes minutes unoptimised, so `.ci/full` runs it with --release"]
fn more_data_never_fails_a_good_verifier() -> Result<()> {
    let sizes = [500, 1000, 3000, 10_000, 20_000];
    sizes.into_iter().try_for_each(passes_on_ten_seeds)
}

#[test]
fn one_broken_place_fails_and_is_named() -> Result<()> {
    let claims = graded_claims(&mut Rng::with_seed(1), 6000);
    let same = Equivalence::ids();
    // A direction of zeros, one that is turned round, and one that is far too sure.
    for steepness in [0.0, -2.0, 6.0] {
        let verifier = &mut |claim: ClaimRef<'_, Margin>, place: usize| {
            let steepness = if place == 1 { steepness } else { 2.0 };
            MarginVerifier { steepness }.verify(claim, place)
        };
        let gate = Subject::new(&mut StoredClaims, verifier, &same).calibration(&claims)?;
        let places = &gate.checks[2].subject;
        assert!(
            !places.holds && places.measured.starts_with("place 1 has"),
            "{gate}"
        );
        assert!(!places.measured.contains("place 2"), "{gate}");
    }
    Ok(())
}
