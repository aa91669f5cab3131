//! G2: verdicts are probabilities, and the same in a batch as one by one.

use clr_vote::{ClaimVerifier, Result, Verdict};

use crate::{
    limits::Limits,
    report::{Check, Finding, Gate},
    slope::{logit, sigmoid, slope},
    statistics::Calibration,
    subject::{GradedClaim, Subject, require_some},
};

/// Doubling the logit of a verdict outside this changes next to nothing.
const UNSURE: std::ops::Range<f32> = 0.01..0.99;

fn calibrated(predictions: &[(f64, bool)], limits: &Limits) -> Finding {
    let Calibration {
        ece, brier_skill, ..
    } = Calibration::of(predictions);
    let slope = slope(predictions);
    Finding::new(
        ece <= limits.ece && brier_skill >= limits.brier_skill && limits.slope.contains(&slope),
        format!("ECE {ece:.3}, Brier skill {brier_skill:.3}, slope {slope:.2}"),
    )
}

fn agreeing(single: &[Verdict], batch: impl Iterator<Item = Verdict>, limits: &Limits) -> Finding {
    let agree =
        |(single, batch): &(&Verdict, Verdict)| (*single - batch).abs() <= limits.disagreement;
    let count = single.len();
    let agreeing = single.iter().zip(batch).filter(agree).count();
    Finding::new(
        agreeing == count,
        format!("{agreeing} of {count} batch verdicts agree with single ones"),
    )
}

impl<T, E, V> Subject<'_, T, E, V> {
    /// G2.
    pub fn calibration<P>(&mut self, claims: &[GradedClaim<P>]) -> Result<Gate>
    where
        V: ClaimVerifier<P>,
    {
        require_some(claims, "graded claims")?;
        let mut single = Vec::new();
        let mut batch = Vec::new();
        for (index, GradedClaim { place, claim, .. }) in claims.iter().enumerate() {
            let at_fault = |error: clr_vote::Error| error.at_claim(index);
            single.push(
                self.verifier
                    .verify(claim.into(), *place)
                    .map_err(at_fault)?,
            );
            batch.push(
                self.verifier
                    .score(claim.into(), *place)
                    .map_err(at_fault)?,
            );
        }
        self.verifier.finish_batch(&mut batch)?;
        if let Some(index) = single
            .iter()
            .position(|verdict| !(0.0..=1.0).contains(verdict))
        {
            let fault = format_args!("the verdict {} is outside [0, 1]", single[index]);
            return Err(clr_vote::Error::new(clr_vote::ErrorKind::Verdict, fault).at_claim(index));
        }

        let limits = &self.limits;
        let with_verdicts = |change: fn(f64) -> f64| {
            let pairs = single.iter().zip(claims);
            let predictions: Vec<_> = pairs
                .map(|(&verdict, claim)| (change(verdict.into()), claim.sound))
                .collect();
            calibrated(&predictions, limits)
        };
        let mut check = Check::new(
            with_verdicts(|verdict| verdict),
            with_verdicts(|_| 0.5).of("a constant 0.5"),
        );
        if single.iter().any(|verdict| UNSURE.contains(verdict)) {
            check
                .controls
                .push(with_verdicts(|verdict| sigmoid(2.0 * logit(verdict))).of("doubled logits"));
        }
        let shifted = batch.iter().map(|verdict| (verdict + 0.5) % 1.0);
        let agreement = Check::new(
            agreeing(&single, batch.iter().copied(), limits),
            agreeing(&single, shifted, limits).of("a batch step that shifts them"),
        );
        let mut gate = Gate::new("G2", "calibration", check);
        gate.checks.push(agreement);
        Ok(gate)
    }
}
