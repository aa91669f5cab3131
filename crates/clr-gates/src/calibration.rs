//! G2: verdicts are probabilities, at every place, and the same in a batch as one by one.

use std::collections::BTreeMap;

use clr_vote::{ABSENT, ClaimVerifier, Result, Verdict};

use crate::{
    limits::Limits,
    report::{Check, Finding, Gate},
    slope::{logit, sigmoid, slope},
    statistics::Calibration,
    subject::{GradedClaim, Subject, require_some},
};

/// Doubling the logit of a verdict outside this changes next to nothing.
const UNSURE: std::ops::Range<f32> = 0.01..0.99;
/// How far past a limit one place may be by chance.
const STANDARD_ERRORS: f64 = 3.0;

fn calibrated(predictions: &[(f64, bool)], limits: &Limits) -> Finding {
    let Calibration {
        ece, brier_skill, ..
    } = Calibration::of(predictions);
    let (slope, _) = slope(predictions);
    Finding::new(
        ece <= limits.ece && brier_skill >= limits.brier_skill && limits.slope.contains(&slope),
        format!("ECE {ece:.3}, Brier skill {brier_skill:.3}, slope {slope:.2}"),
    )
    .with_figure(format!("ECE {ece:.3}"), format!("at most {}", limits.ece))
    .with_figure(
        format!("Brier skill {brier_skill:.3}"),
        format!("at least {}", limits.brier_skill),
    )
    .with_figure(
        format!("slope {slope:.2}"),
        format!("{} to {}", limits.slope.start(), limits.slope.end()),
    )
}

/// Verdicts at one place, each with whether its claim was sound.
type Predictions = Vec<(f64, bool)>;

/// The standard error of the Brier skill of `predictions`, of which some came true and some not.
fn error_of_skill(predictions: &[(f64, bool)], skill: f64) -> f64 {
    let count = predictions.len() as f64;
    let rate = predictions.iter().filter(|(_, sound)| *sound).count() as f64 / count;
    // The skill is one less a ratio of two means, and this is each claim's part in its error.
    let part = |&(verdict, sound): &(f64, bool)| {
        (verdict - f64::from(sound)).powi(2) - (1.0 - skill) * (rate - f64::from(sound)).powi(2)
    };
    let squares: f64 = predictions.iter().map(|own| part(own).powi(2)).sum();
    squares.sqrt() / count / (rate * (1.0 - rate))
}

/// What is wrong at one place, if anything. It has fewer claims than the whole, so it fails only by
/// more than chance explains.
fn fault_at_a_place(predictions: &[(f64, bool)], limits: &Limits) -> Option<String> {
    let Calibration {
        ece, brier_skill, ..
    } = Calibration::of(predictions);
    // Even true probabilities miss the rates in their bins by about this.
    let ece_by_chance = 1.0 / (predictions.len() as f64).sqrt();
    let mut holds = ece - ece_by_chance <= limits.ece;
    let (slope, slope_error) = slope(predictions);
    // Where every claim is sound, or none, there is nothing to tell apart.
    if predictions
        .iter()
        .any(|(_, sound)| *sound != predictions[0].1)
    {
        let slope_room = STANDARD_ERRORS * slope_error;
        holds &= brier_skill + STANDARD_ERRORS * error_of_skill(predictions, brier_skill)
            >= limits.brier_skill
            && slope + slope_room >= *limits.slope.start()
            && slope - slope_room <= *limits.slope.end();
    }
    (!holds).then(|| format!("ECE {ece:.3}, Brier skill {brier_skill:.3}, slope {slope:.2}"))
}

fn at_every_place(places: &BTreeMap<usize, Predictions>, limits: &Limits) -> Finding {
    let fault = |(place, predictions): (&usize, &Predictions)| {
        Some(format!(
            "place {place} has {}",
            fault_at_a_place(predictions, limits)?
        ))
    };
    let faults: Vec<String> = places.iter().filter_map(fault).collect();
    let finding = match faults[..] {
        [] => Finding::new(
            true,
            format!("each of {} places is within the limits", places.len()),
        ),
        _ => Finding::new(false, faults.join("; ")),
    };
    let figure = format!(
        "{} of {} places miss those limits",
        faults.len(),
        places.len()
    );
    finding.with_figure(figure, "none")
}

/// Its control gives every claim at one place the same verdict, as a direction of zeros does.
fn check_places(mut places: BTreeMap<usize, Predictions>, limits: &Limits) -> Check {
    let own = at_every_place(&places, limits);
    let largest = places
        .values_mut()
        .max_by_key(|predictions| predictions.len());
    largest
        .into_iter()
        .flatten()
        .for_each(|(verdict, _)| *verdict = 0.5);
    Check::new(
        own,
        at_every_place(&places, limits).of("a constant 0.5 at one place"),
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
    .with_figure(
        format!(
            "{} batch verdicts differ from single ones",
            count - agreeing
        ),
        "none",
    )
}

impl<T, E, V> Subject<'_, T, E, V> {
    /// G2: verdicts are probabilities, over all claims and at each place, and the same in a batch as
    /// one by one.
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
            .position(|verdict| !(0.0..=1.0).contains(verdict) && *verdict != ABSENT)
        {
            let fault = format_args!("the verdict {} is outside [0, 1]", single[index]);
            return Err(clr_vote::Error::new(clr_vote::ErrorKind::Verdict, fault).at_claim(index));
        }

        let limits = &self.limits;
        let judged = || {
            single
                .iter()
                .zip(claims)
                .filter(|&(&verdict, _)| verdict != ABSENT)
        };
        let with_verdicts = |change: fn(f64) -> f64| {
            let predictions: Vec<_> = judged()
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
        let mut places: BTreeMap<usize, Predictions> = BTreeMap::new();
        for (&verdict, claim) in judged() {
            places
                .entry(claim.place)
                .or_default()
                .push((verdict.into(), claim.sound));
        }
        if places.len() > 1 {
            gate.checks.push(check_places(places, limits));
        }
        Ok(gate)
    }
}
