//! Fits directions to the claims of problems, and measures them on claims that were held out.

use clr_decide::Prepared;
use clr_vote::{
    ClaimRef, ClaimVerifier, DirectionPool, Error, ErrorKind, FitOptions, LabelledClaim, Result,
    SigmoidProjectionVerifier,
};
use serde::Serialize;

use crate::statistics::{Calibration, auc};

/// One group in so many is held out.
const GROUPS_PER_HELD_OUT: usize = 5;

/// Directions, and how well such directions do on claims that they have not seen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FittedDirections {
    /// Fitted on every claim.
    pub directions: DirectionPool,
    /// What `clr directions fit --json` prints.
    pub report: DirectionsReport,
}

/// What a fit of directions rests on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DirectionsReport {
    /// How many labelled claims there were.
    pub claims: usize,
    /// How many of them were sound.
    pub sound: usize,
    /// How many directions there are: one for each place of a claim.
    pub places: usize,
    /// The length of each.
    pub dim: usize,
    /// `None` where the claims held out, or the others, are all sound or all flawed.
    pub held_out: Option<HeldOut>,
}

/// How directions fitted on four fifths of the problems judge the claims of the others.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// How many claims were judged.
    pub claims: usize,
    /// The share whose verdict is on the right side of one half.
    pub accuracy: f64,
    /// The accuracy of always giving the more common label.
    pub base_accuracy: f64,
    /// The chance that a sound claim gets a higher verdict than a flawed one.
    pub auc: f64,
    /// How well the verdicts serve as probabilities.
    pub calibration: Calibration,
}

fn has_both_labels<'a>(claims: impl Iterator<Item = LabelledClaim<'a>> + Clone) -> bool {
    [true, false]
        .iter()
        .all(|&label| claims.clone().any(|claim| claim.sound == label))
}

impl FittedDirections {
    /// Fits on `groups` of claims. A group, such as the claims of one problem, is held out whole or
    /// not at all.
    pub fn fit<'a>(
        groups: &[impl AsRef<[LabelledClaim<'a>]>],
        options: &FitOptions,
    ) -> Result<Self> {
        let all = groups.iter().flat_map(AsRef::as_ref).copied();
        if !has_both_labels(all.clone()) {
            let fault = "fitting needs both sound and flawed claims, each with an `embedding` and either a `verdict` of 0 or 1 or a graded sample";
            return Err(Error::new(ErrorKind::Input, fault));
        }
        let directions = DirectionPool::fit(all.clone(), options)?;
        let report = DirectionsReport {
            claims: all.clone().count(),
            sound: all.filter(|claim| claim.sound).count(),
            places: directions.count(),
            dim: directions.dim(),
            held_out: hold_out(groups, options)?,
        };
        Ok(Self { directions, report })
    }
}

fn hold_out<'a>(
    groups: &[impl AsRef<[LabelledClaim<'a>]>],
    options: &FitOptions,
) -> Result<Option<HeldOut>> {
    let side = |held_out: bool| {
        let is_on_side = move |(index, _): &(usize, _)| {
            (index + 1).is_multiple_of(GROUPS_PER_HELD_OUT) == held_out
        };
        groups
            .iter()
            .enumerate()
            .filter(is_on_side)
            .flat_map(|(_, group)| group.as_ref())
            .copied()
    };
    if !has_both_labels(side(false)) {
        return Ok(None);
    }
    // All the claims have been fitted, so only a place that lies wholly in those held out can fail
    // this.
    let Ok(directions) = DirectionPool::fit(side(false), options) else {
        return Ok(None);
    };
    let mut verifier = SigmoidProjectionVerifier::new(&directions);
    let mut predictions = Vec::new();
    for claim in side(true).filter(|claim| claim.place < directions.count()) {
        let verdict = verifier.verify(ClaimRef::new(claim.embedding, &()), claim.place)?;
        predictions.push((f64::from(verdict), claim.sound));
    }
    let right: Vec<bool> = predictions
        .iter()
        .map(|&(verdict, sound)| (verdict > 0.5) == sound)
        .collect();
    let labels: Vec<bool> = predictions.iter().map(|&(_, sound)| sound).collect();
    Ok(auc(&predictions).map(|auc| HeldOut {
        claims: predictions.len(),
        accuracy: clr_methods::numbers::mean(right.iter().map(|&own| own.into())),
        base_accuracy: clr_methods::numbers::mean(labels.iter().map(|&own| own.into()))
            .max(1.0 - clr_methods::numbers::mean(labels.iter().map(|&own| own.into()))),
        auc,
        calibration: Calibration::of(&predictions),
    }))
}

/// The claims of a problem that kept its embeddings, where they have a label.
///
/// A sample whose claims each have a verdict of exactly 0 or 1 gives those. Otherwise each claim
/// takes its sample's grade, unless the sample has no answer: that is wrong whatever its claims are
/// worth.
pub fn labelled_claims(prepared: &Prepared) -> Vec<LabelledClaim<'_>> {
    let mut claims = Vec::new();
    for (sample, ballot) in prepared.problem.samples.iter().zip(prepared.pool.samples()) {
        // A claim without an embedding is absent.
        let present = || {
            sample
                .embeddings
                .iter()
                .enumerate()
                .filter(|(_, embedding)| !embedding.is_empty())
        };
        let are_labels = |verdicts: &&[f32]| {
            verdicts.len() == sample.embeddings.len()
                && verdicts.iter().all(|verdict| [0.0, 1.0].contains(verdict))
        };
        let labels = ballot.verdicts.as_deref().filter(are_labels);
        let grade = sample
            .correct
            .or((prepared.graded && ballot.cluster.is_some()).then_some(ballot.correct));
        for (place, embedding) in present() {
            let sound = labels.map(|labels| labels[place] == 1.0).or(grade);
            claims.extend(sound.map(|sound| LabelledClaim::new(place, embedding, sound)));
        }
    }
    claims
}
