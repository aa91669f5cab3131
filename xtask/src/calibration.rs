//! G2: the projection verifier's verdicts are probabilities.

use anyhow::Result;
use clr_gates::{Gate, GradedClaim, Subject};
use clr_vote::{Claim, DirectionPool, Equivalence, SigmoidProjectionVerifier, StoredClaims};

use crate::accuracy::{normal, unit_directions};

const METHOD: &str = "\
`SigmoidProjectionVerifier` judges 10,000 random claims whose labels are drawn from an independent
`f64` sigmoid. The expected calibration error (ECE, ten bins) must be at most 0.10, the Brier skill
at least 0.15, and the calibration slope from 0.8 to 1.25. A steeper slope passes if mending it
would move the verdicts by at most 0.01 on average. ECE alone would pass a verifier that
always says one half, and with the skill it would still pass one whose logits are doubled. Each
of the five places must also be within those limits, give or take three standard errors.";

pub(crate) fn gate() -> Result<Gate> {
    let directions = unit_directions(&mut fastrand::Rng::with_seed(1), 5);
    let mut rng = fastrand::Rng::with_seed(2);
    let claim = |index: usize| {
        let place = index % directions.len();
        let embedding: [f32; 8] = std::array::from_fn(|_| 2.0 * normal(&mut rng));
        let products = embedding.iter().zip(directions[place]);
        let logit: f64 = products.map(|(&a, b)| f64::from(a) * f64::from(b)).sum();
        GradedClaim::new(
            place,
            Claim::new(embedding),
            rng.f64() < 1.0 / (1.0 + (-logit).exp()),
        )
    };
    let claims: Vec<_> = (0..10_000).map(claim).collect();
    let verifier = &mut SigmoidProjectionVerifier::new(DirectionPool::new(&directions)?);
    let gate =
        Subject::new(&mut StoredClaims, verifier, &Equivalence::ids()).calibration(&claims)?;
    Ok(gate.with_details(METHOD))
}
