//! G2: the projection verifier's verdicts are probabilities.

use anyhow::Result;
use clr_eval::Calibration;
use clr_vote::{ClaimRef, ClaimVerifier, DirectionPool, SigmoidProjectionVerifier};

use crate::{
    accuracy::{normal, unit_directions},
    gate::{Finding, Gate},
};

fn check(
    verifier: &mut impl ClaimVerifier,
    directions: &[[f32; 8]],
    subject: &str,
) -> Result<Finding> {
    let mut rng = fastrand::Rng::with_seed(2);
    let predict = |sample: usize| {
        let place = sample % directions.len();
        let embedding: [f32; 8] = std::array::from_fn(|_| 2.0 * normal(&mut rng));
        let logit: f64 = embedding
            .iter()
            .zip(directions[place])
            .map(|(&a, b)| f64::from(a) * f64::from(b))
            .sum();
        Ok((
            verifier
                .verify(ClaimRef::new(&embedding, &()), place)?
                .into(),
            rng.f64() < 1.0 / (1.0 + (-logit).exp()),
        ))
    };
    let Calibration {
        ece, brier_skill, ..
    } = Calibration::of(&(0..10_000).map(predict).collect::<Result<Vec<_>>>()?);
    Ok(Finding {
        holds: ece <= 0.10 && brier_skill >= 0.15,
        measured: format!("{subject}ECE {ece:.3}, Brier skill {brier_skill:.3}"),
    })
}

pub(crate) fn gate() -> Result<Gate> {
    let directions = unit_directions(&mut fastrand::Rng::with_seed(1), 5);
    Ok(Gate {
        id: "G2",
        title: "calibration",
        subject: check(&mut SigmoidProjectionVerifier::new(DirectionPool::new(&directions)?), &directions, "")?,
        control: check(&mut |_: ClaimRef, _| 0.5, &directions, "a constant 0.5, ")?,
        details: "`SigmoidProjectionVerifier` judges 10,000 random claims whose labels are drawn from an independent `f64` sigmoid. The \
            expected calibration error (ECE, ten bins) must be at most 0.10 and the Brier skill at least 0.15. ECE alone would pass a \
            verifier that always says one half."
            .into(),
    })
}
