//! The audit trail as text: in full, or as a summary for a reviewer.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt::{self, Formatter};

use clr_types::Cluster;

use super::{VoteResult, outcome_text::rounded};
use crate::decide::DecidedBy;

/// Enough to show any change in an `f32` verdict that could matter.
const FULL_DECIMALS: usize = 6;
const SUMMARY_DECIMALS: usize = 3;
/// An `f64` holds no more.
const MOST_DECIMALS: usize = 17;

#[derive(Clone, Copy, Debug)]
enum Extent {
    Full,
    Summary,
    Decision,
}

/// A [`VoteResult`] as text, the same on every machine and fit for a snapshot. Outcomes are in
/// their `Debug` form.
///
/// ```
/// use clr_vote::{Batch, ClrConfig, ClrScratch, Equivalence, clr_vote_flat_audited};
///
/// let batch = Batch::new(&["hide", "flee"], &[4, 6]).with_verdicts(&[0.9, 0.2, 0.9, 1.0]);
/// let config = ClrConfig::default().with_m(2);
/// let result = clr_vote_flat_audited(batch, &config, &Equivalence::hashed(), &mut ClrScratch::new(2, 2))?;
/// let text = result.summary().with_claim_labels(&["reachable", "safe"]).with_precision(2).to_string();
/// assert!(text.contains(r#"trajectory 0: "hide", reliability 0.30, length 4; reachable 0.90, safe 0.20"#));
/// assert_eq!(result.decision().to_string(), r#"winner: "flee", trajectory 1, decided by reliability"#);
/// assert!(result.trail().without_hash().to_string().contains("trajectory 0 claim 1 verdict: 0.200000"));
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Debug)]
pub struct Trail<'a, T> {
    result: &'a VoteResult<T>,
    form: Extent,
    claim_labels: &'a [&'a str],
    decimals: usize,
    rounds_outcomes: bool,
    shows_hash: bool,
}

impl<T> VoteResult<T> {
    /// The full trail, one fact a line with the decision last. This is how the result itself
    /// displays.
    pub fn trail(&self) -> Trail<'_, T> {
        Trail {
            result: self,
            form: Extent::Full,
            claim_labels: &[],
            decimals: FULL_DECIMALS,
            rounds_outcomes: false,
            shows_hash: true,
        }
    }

    /// The short trail: the decision first, and then a line for each cluster and each trajectory.
    pub fn summary(&self) -> Trail<'_, T> {
        Trail {
            form: Extent::Summary,
            decimals: SUMMARY_DECIMALS,
            ..self.trail()
        }
    }

    /// The decision alone, in one line with no figures. A snapshot of it changes only when the
    /// winner does, or what settled the vote.
    pub fn decision(&self) -> Trail<'_, T> {
        Trail {
            form: Extent::Decision,
            ..self.trail()
        }
    }
}

impl<'a, T> Trail<'a, T> {
    /// Names the claims by their places.
    #[must_use]
    pub fn with_claim_labels(self, claim_labels: &'a [&'a str]) -> Self {
        Self {
            claim_labels,
            ..self
        }
    }

    /// Shows figures, and the floats in outcomes, to so many decimals, at most 17. With fewer, a
    /// snapshot survives small changes to a verifier or a planner.
    #[must_use]
    pub fn with_precision(self, decimals: usize) -> Self {
        Self {
            decimals: decimals.min(MOST_DECIMALS),
            rounds_outcomes: true,
            ..self
        }
    }

    /// Names the directions by their version alone. Their hash changes with the last bit of any
    /// weight, at any precision.
    #[must_use]
    pub fn without_hash(self) -> Self {
        Self {
            shows_hash: false,
            ..self
        }
    }

    fn write_directions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.result.directions {
            Some(directions) if self.shows_hash => writeln!(f, "directions: {directions}"),
            Some(directions) => writeln!(f, "directions: version {}", directions.version),
            None => Ok(()),
        }
    }

    /// The clusters to list. After a vote by similarity they would only repeat the trajectories.
    fn clusters(&self) -> &[Cluster<T>] {
        match self.result.supports() {
            Some(_) => &[],
            None => &self.result.all_clusters,
        }
    }

    /// What a vote by similarity adds to a trajectory, by name.
    fn support(&self, trajectory: usize) -> impl Iterator<Item = (&'static str, Figure)> {
        let counts_heads = self.result.winner.decided_by == DecidedBy::Majority;
        let facts = self.result.supports.get(trajectory).map(|support| {
            [
                support
                    .borrowed
                    .map(|borrowed| ("borrowed reliability", borrowed)),
                Some((
                    "support",
                    if counts_heads {
                        support.count
                    } else {
                        support.total
                    },
                )),
                Some(("similarity to winner", support.similarity_to_winner.into())),
            ]
        });
        facts
            .into_iter()
            .flatten()
            .flatten()
            .map(|(name, value)| (name, self.figure(value)))
    }

    fn figure(&self, value: impl Into<f64>) -> Figure {
        Figure {
            value: value.into(),
            decimals: self.decimals,
            form: self.form,
        }
    }

    fn range(&self, least: f64, most: f64) -> String {
        let [low, high] = [least, most].map(|value| self.figure(value));
        if most > least {
            format!("{low} to {high}")
        } else {
            low.to_string()
        }
    }

    fn total(&self, cluster: &Cluster<T>) -> impl fmt::Display {
        self.range(cluster.total_reliability, self.result.upper_bound(cluster))
    }

    /// `None` if it was not verified.
    fn reliability(&self, trajectory: usize) -> Option<Figure> {
        self.result.seen.verdicts(trajectory)?;
        Some(self.figure(*self.result.per_trajectory_reliability.get(trajectory)?))
    }

    fn claim(&self, place: usize) -> String {
        match self.claim_labels.get(place) {
            Some(label) => format!("claim {place} ({label})"),
            None => format!("claim {place}"),
        }
    }

    /// The settings that are shown only where they are used, by name.
    pub(super) fn further_settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        let config = &self.result.config;
        let exponent = (config.exponent() != config.m).then(|| config.exponent().to_string());
        let claims: Vec<String> = config.required_claims().map(|at| self.claim(at)).collect();
        let required = (!claims.is_empty())
            .then(|| format!("{} above {}", claims.join(" and "), config.tau_v));
        [("exponent", exponent), ("required", required)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
    }

    pub(super) fn verdict_mode(&self) -> String {
        match self.result.config.threshold() {
            Some(threshold) => format!("binary above {threshold}"),
            None => "soft".into(),
        }
    }
}

impl<T: fmt::Debug> Trail<'_, T> {
    fn outcome(&self, outcome: &T) -> String {
        let text = format!("{outcome:?}");
        match self.rounds_outcomes {
            true => rounded(&text, self.decimals),
            false => text,
        }
    }

    fn write_full(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let VoteResult {
            winner,
            config,
            all_clusters,
            ..
        } = self.result;
        writeln!(f, "clr audit trail, format 1")?;
        writeln!(f, "m: {}", config.m)?;
        writeln!(f, "verdicts: {}", self.verdict_mode())?;
        for (name, value) in self.further_settings() {
            writeln!(f, "{name}: {value}")?;
        }
        writeln!(f, "tiebreak eps: {}", config.tiebreak_eps)?;
        self.write_directions(f)?;
        for (index, outcome) in self.result.outcomes().into_iter().enumerate() {
            match outcome {
                Some(outcome) => self.write_facts(f, index, outcome)?,
                None => writeln!(f, "trajectory {index}: left out, no answer")?,
            }
        }
        for cluster in self.clusters() {
            let outcome = self.outcome(&cluster.outcome);
            writeln!(
                f,
                "cluster {outcome} members: {:?}",
                cluster.member_indices()
            )?;
            writeln!(
                f,
                "cluster {outcome} representative: {}",
                cluster.representative_idx
            )?;
            writeln!(f, "cluster {outcome} total: {}", self.total(cluster))?;
        }
        if let Some(cluster) = all_clusters.first() {
            writeln!(f, "winner: {}", self.outcome(&cluster.outcome))?;
        }
        writeln!(f, "winner trajectory: {}", winner.index)?;
        writeln!(
            f,
            "winner share: {}",
            self.range(winner.share, self.result.max_share())
        )?;
        write!(f, "decided by: {}", winner.decided_by)
    }

    fn write_facts(&self, f: &mut Formatter<'_>, index: usize, outcome: &T) -> fmt::Result {
        let noun = if self.result.supports.is_empty() {
            "cluster"
        } else {
            "outcome"
        };
        writeln!(f, "trajectory {index} {noun}: {}", self.outcome(outcome))?;
        writeln!(
            f,
            "trajectory {index} length: {}",
            self.result.seen.length(index)
        )?;
        for (place, verdict) in self.result.seen.placed(index) {
            let (claim, verdict) = (self.claim(place), self.figure(verdict));
            writeln!(f, "trajectory {index} {claim} verdict: {verdict}")?;
        }
        if let Some(place) = self.result.ruled_out_by(index) {
            writeln!(f, "trajectory {index} ruled out by: {}", self.claim(place))?;
        }
        match self.reliability(index) {
            Some(reliability) => writeln!(f, "trajectory {index} reliability: {reliability}")?,
            None => writeln!(f, "trajectory {index} reliability: not verified")?,
        }
        self.support(index)
            .try_for_each(|(name, value)| writeln!(f, "trajectory {index} {name}: {value}"))
    }

    fn write_decision(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let winner = self.result.winner;
        if let Some(cluster) = self.result.all_clusters.first() {
            write!(f, "winner: {}, ", self.outcome(&cluster.outcome))?;
        }
        write!(
            f,
            "trajectory {}, decided by {}",
            winner.index, winner.decided_by
        )
    }

    fn write_summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let VoteResult {
            winner,
            config,
            all_clusters,
            ..
        } = self.result;
        if let Some(cluster) = all_clusters.first() {
            write!(f, "winner: {}, ", self.outcome(&cluster.outcome))?;
        }
        let share = self.range(winner.share, self.result.max_share());
        writeln!(
            f,
            "trajectory {}, share {share}, decided by {}",
            winner.index, winner.decided_by
        )?;
        for cluster in self.clusters() {
            let members = cluster.member_indices().len();
            writeln!(
                f,
                "cluster {}: total {} from {members}",
                self.outcome(&cluster.outcome),
                self.total(cluster)
            )?;
        }
        for (index, outcome) in self.result.outcomes().into_iter().enumerate() {
            write!(f, "trajectory {index}: ")?;
            match outcome {
                Some(outcome) => self.write_line(f, index, outcome)?,
                None => f.write_str("left out, no answer")?,
            }
            writeln!(f)?;
        }
        self.write_directions(f)?;
        write!(
            f,
            "clr audit summary, format 1; m {}, {} verdicts",
            config.m,
            self.verdict_mode()
        )?;
        self.further_settings()
            .try_for_each(|(name, value)| write!(f, ", {name} {value}"))
    }

    fn write_line(&self, f: &mut Formatter<'_>, index: usize, outcome: &T) -> fmt::Result {
        write!(f, "{}, ", self.outcome(outcome))?;
        match (self.result.ruled_out_by(index), self.reliability(index)) {
            (Some(place), _) => write!(f, "ruled out by {}", self.claim(place))?,
            (None, Some(reliability)) => write!(f, "reliability {reliability}")?,
            (None, None) => write!(f, "not verified")?,
        }
        self.support(index)
            .try_for_each(|(name, value)| write!(f, ", {name} {value}"))?;
        write!(f, ", length {}", self.result.seen.length(index))?;
        let has_gaps = self
            .result
            .seen
            .skipped
            .get(index)
            .is_some_and(|skipped| !skipped.is_empty());
        for (shown, (place, verdict)) in self.result.seen.placed(index).enumerate() {
            f.write_str(if shown == 0 { "; " } else { ", " })?;
            match self.claim_labels.get(place) {
                Some(label) => write!(f, "{label} ")?,
                None if has_gaps => write!(f, "claim {place} ")?,
                None => {}
            }
            write!(f, "{}", self.figure(verdict))?;
        }
        Ok(())
    }
}

impl<T: fmt::Debug> fmt::Display for Trail<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.form {
            Extent::Full => self.write_full(f),
            Extent::Summary => self.write_summary(f),
            Extent::Decision => self.write_decision(f),
        }
    }
}

impl<T: fmt::Debug> fmt::Display for VoteResult<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.trail().fmt(f)
    }
}

/// A number to so many decimals. The full trail gives a tiny one as many significant digits
/// instead.
#[derive(Clone, Copy)]
struct Figure {
    value: f64,
    decimals: usize,
    form: Extent,
}

impl Figure {
    /// Below this, six decimals would keep only two digits.
    const TINY: f64 = 1e-4;
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self {
            value,
            decimals,
            form,
        } = *self;
        match form {
            Extent::Full if value > 0.0 && value < Self::TINY => {
                write!(f, "{value:.*e}", decimals.saturating_sub(1))
            }
            _ => write!(f, "{value:.decimals$}"),
        }
    }
}
