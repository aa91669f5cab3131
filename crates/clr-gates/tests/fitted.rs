//! The gates on fitted directions, on a similarity and on required claims. All data is invented.

use clr_gates::{Gate, GradedClaim, GradedPool, Subject};
use clr_vote::*;
use fastrand::Rng;

/// G2 on new claims, which are sound if a value is above 0. Their feature is that value with `noise`.
fn calibration(noise: f32, options: &FitOptions) -> Result<Gate> {
    let mut rng = Rng::with_seed(1);
    let claim = |_| {
        let [value, errors @ ..] = [(); 4].map(|()| 2.0 * rng.f32() - 1.0);
        ([value + noise * errors.iter().sum::<f32>()], value > 0.0)
    };
    let claims: Vec<_> = (0..4000).map(claim).collect();
    let (training, held_out) = claims.split_at(2000);
    let labelled = training
        .iter()
        .map(|(feature, sound)| LabelledClaim::new(0, feature, *sound));
    let verifier = &mut SigmoidProjectionVerifier::new(DirectionPool::fit(labelled, options)?);
    let graded: Vec<_> = (held_out.iter())
        .map(|&(feature, sound)| GradedClaim::new(0, Claim::new(feature), sound))
        .collect();
    Subject::new(&mut StoredClaims, verifier, &Equivalence::ids()).calibration(&graded)
}

#[test]
fn the_default_fit_passes_g2_however_good_the_features_are() -> Result<()> {
    for noise in [0.0, 0.01, 0.05, 0.2, 1.0] {
        let gate = calibration(noise, &FitOptions::default())?;
        assert!(gate.passes(), "noise {noise}: {gate}");
    }
    Ok(())
}

#[test]
fn a_penalty_that_is_set_stays_and_g2_says_what_to_do() -> Result<()> {
    let gate = calibration(0.05, &FitOptions::default().with_penalty(1.0))?;
    let advice =
        "the slope must be at most 1.25: the verdicts are too unsure, so fit with a lower penalty";
    assert!(
        !gate.passes() && gate.to_string().contains(advice),
        "{gate}"
    );
    Ok(())
}

#[test]
fn labels_of_one_class_are_refused() {
    for sound in [true, false] {
        let claims = [[1.0], [2.0]]
            .iter()
            .map(|feature| LabelledClaim::new(0, feature, sound));
        let error = DirectionPool::fit(claims, &FitOptions::default()).unwrap_err();
        assert!(error.to_string().contains("nothing to tell apart"));
    }
}

#[test]
fn g1_takes_a_similarity_and_required_claims_and_shows_best_of_n() -> Result<()> {
    // Three plans lie together and collide. The first claim is absent, so the second must keep its place.
    let plan = |angle: f32, clear: f32| {
        let claims = [
            Claim::absent(),
            Claim::from_payload(clear),
            Claim::from_payload(1.0),
        ];
        Trajectory::new(angle, 1).with_claims(claims)
    };
    let plans = vec![
        plan(0.0, 0.45),
        plan(0.01, 0.45),
        plan(0.02, 0.45),
        plan(1.0, 0.9),
    ];
    let pools = vec![GradedPool::new(plans, |plan| plan.outcome > 0.5); 20];
    let (stored, near) = (&mut StoredClaims, Similarity::within(0.2));
    let verifier = &mut verifier_fn(|claim: ClaimRef<f32>, _| *claim.payload);
    let config = ClrConfig::default().with_m(3);
    let mut subject = Subject::new(stored, verifier, &near).with_config(config);
    assert!(
        subject
            .accuracy(&pools)?
            .to_string()
            .contains("-100.0 to -100.0 points over best-of-N, so prefer that")
    );
    let right = subject
        .with_config(config.with_required_claims([1]))
        .compare(&pools)?;
    assert_eq!(
        [right.majority[0], right.clr[0], right.best_of_n[0]],
        [false, true, true]
    );
    Ok(())
}
