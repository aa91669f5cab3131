//! G2: verdicts are probabilities, at every place, and the same in a batch as one by one.

use std::{collections::BTreeMap, fmt};

use clr_vote::{ABSENT, ClaimVerifier, LikenessRule, Result, Verdict};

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

/// Verdicts that are too unsure by less than this, on average, weigh a vote as the right ones would.
const HARMLESS_SHIFT: f64 = 0.01;

/// Verdicts, each with whether its claim was sound.
type Predictions = Vec<(f64, bool)>;

/// How far past each limit a figure may be.
#[derive(Clone, Copy, Default)]
struct Room {
    ece: f64,
    brier_skill: f64,
    slope: f64,
}

struct Figures {
    ece: f64,
    brier_skill: f64,
    slope: f64,
    slope_error: f64,
    /// How far the verdicts would move, on average, if their slope were mended. Where the features leave
    /// no doubt, no slope is steep enough, and this is still small.
    shift: f64,
}

impl Figures {
    fn of(predictions: &[(f64, bool)]) -> Self {
        let Calibration {
            ece, brier_skill, ..
        } = Calibration::of(predictions);
        let (slope, slope_error) = slope(predictions);
        let shift = |&(verdict, _): &(f64, bool)| (sigmoid(slope * logit(verdict)) - verdict).abs();
        Self {
            ece,
            brier_skill,
            slope,
            slope_error,
            shift: predictions.iter().map(shift).sum::<f64>() / predictions.len() as f64,
        }
    }

    /// Each limit that they miss, and what to do about it.
    fn faults(&self, limits: &Limits, room: Room) -> Vec<String> {
        let (least, most, slope) = (*limits.slope.start(), *limits.slope.end(), self.slope);
        let is_unsure = slope - room.slope > most && self.shift > HARMLESS_SHIFT;
        let checks = [
            (
                self.ece - room.ece <= limits.ece,
                format!(
                    "ECE must be at most {}: fit on recent claims like these",
                    limits.ece
                ),
            ),
            (
                self.brier_skill + room.brier_skill >= limits.brier_skill,
                format!(
                    "Brier skill must be at least {}: find features that tell sound claims from flawed ones",
                    limits.brier_skill
                ),
            ),
            (
                slope + room.slope >= least,
                format!(
                    "the slope must be at least {least}: the verdicts are too sure, so fit on more claims or with a higher penalty"
                ),
            ),
            (
                !is_unsure,
                format!(
                    "the slope must be at most {most}: the verdicts are too unsure, so fit with a lower penalty or multiply the logits by {slope:.2}"
                ),
            ),
        ];
        checks
            .into_iter()
            .filter_map(|(holds, fault)| (!holds).then_some(fault))
            .collect()
    }

    fn finding(&self, limits: &Limits) -> Finding {
        let slopes = format!("{} to {}", limits.slope.start(), limits.slope.end());
        let is_let_off = self.slope > *limits.slope.end() && self.shift <= HARMLESS_SHIFT;
        let slopes = if is_let_off {
            format!("{slopes}, or more if harmless")
        } else {
            slopes
        };
        Finding::new(
            self.faults(limits, Room::default()).is_empty(),
            self.to_string(),
        )
        .with_figure(
            format!("ECE {:.3}", self.ece),
            format!("at most {}", limits.ece),
        )
        .with_figure(
            format!("Brier skill {:.3}", self.brier_skill),
            format!("at least {}", limits.brier_skill),
        )
        .with_figure(format!("slope {:.2}", self.slope), slopes)
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            ece,
            brier_skill,
            slope,
            ..
        } = self;
        write!(
            f,
            "ECE {ece:.3}, Brier skill {brier_skill:.3}, slope {slope:.2}"
        )
    }
}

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

/// The figures of one place and what is wrong with them, if anything. It has fewer claims than the whole,
/// so it fails only by more than chance explains.
fn faults_at_a_place(
    predictions: &[(f64, bool)],
    limits: &Limits,
) -> Option<(Figures, Vec<String>)> {
    let figures = Figures::of(predictions);
    // Where every claim is sound, or none, there is nothing to tell apart.
    let is_mixed = predictions
        .iter()
        .any(|(_, sound)| *sound != predictions[0].1);
    let by_chance = |error: f64| {
        if is_mixed {
            STANDARD_ERRORS * error
        } else {
            f64::INFINITY
        }
    };
    let room = Room {
        // Even true probabilities miss the rates in their bins by about this.
        ece: 1.0 / (predictions.len() as f64).sqrt(),
        brier_skill: by_chance(error_of_skill(predictions, figures.brier_skill)),
        slope: by_chance(figures.slope_error),
    };
    let faults = figures.faults(limits, room);
    (!faults.is_empty()).then_some((figures, faults))
}

/// Who a finding is about. Only the subject is told what to do.
#[derive(Clone, Copy, PartialEq)]
enum About {
    Subject,
    Control,
}

fn remedies(faults: &[String], about: About) -> String {
    match faults {
        [_, ..] if about == About::Subject => format!(" ({})", faults.join("; ")),
        _ => String::new(),
    }
}

fn at_every_place(places: &BTreeMap<usize, Predictions>, limits: &Limits, about: About) -> Finding {
    let fault = |(place, predictions): (&usize, &Predictions)| {
        let (figures, faults) = faults_at_a_place(predictions, limits)?;
        Some(format!(
            "place {place} has {figures}{}",
            remedies(&faults, about)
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
    let own = at_every_place(&places, limits, About::Subject);
    let largest = places
        .values_mut()
        .max_by_key(|predictions| predictions.len());
    largest
        .into_iter()
        .flatten()
        .for_each(|(verdict, _)| *verdict = 0.5);
    Check::new(
        own,
        at_every_place(&places, limits, About::Control).of("a constant 0.5 at one place"),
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

impl<T, E, V, R: LikenessRule<T>> Subject<'_, T, E, V, R> {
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
            Figures::of(&predictions)
        };
        let figures = with_verdicts(|verdict| verdict);
        let mut own = figures.finding(limits);
        own.measured += &remedies(&figures.faults(limits, Room::default()), About::Subject);
        let mut check = Check::new(
            own,
            with_verdicts(|_| 0.5).finding(limits).of("a constant 0.5"),
        );
        // Doubling would mend verdicts that are too unsure, and not break them.
        if single.iter().any(|verdict| UNSURE.contains(verdict))
            && figures.slope <= *limits.slope.end()
        {
            let doubled = with_verdicts(|verdict| sigmoid(2.0 * logit(verdict)));
            check
                .controls
                .push(doubled.finding(limits).of("doubled logits"));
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
