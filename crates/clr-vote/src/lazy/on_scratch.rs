//! The working memory of a lazy vote, and the lazy vote through the traits that needs nothing more.

use alloc::{vec, vec::Vec};

use clr_types::{ClaimExtractor, ClaimSink, ClaimVerifier, ClrConfig, Lent, Result, Trajectory};

use super::{
    VerifyUntil,
    race::{Race, SLACK_OF_SUMS, State},
};
use crate::{
    audit::VoteResult,
    decide::{DecidedBy, Winner},
    equivalence::Equivalence,
    labeller::NO_LABEL,
    scratch::{ClrScratch, Pool},
    tally::Tally,
    verdicts::checked_mean,
};

/// What both forms of the lazy vote keep.
#[derive(Clone, Debug)]
pub(super) struct Work {
    pub(super) scratch: ClrScratch,
    pub(super) race: Race,
    /// Of the last finished vote.
    pub(super) max_share: f64,
}

/// What is known and not known of the winning cluster, or of all others together.
#[derive(Clone, Copy, Default)]
struct Side {
    /// In the scratch's units.
    weight: f64,
    unverified: f64,
}

impl Work {
    pub(super) fn new(scratch: ClrScratch) -> Self {
        Self {
            scratch,
            race: Race::default(),
            max_share: 0.0,
        }
    }

    pub(super) fn begin<'t, T: 't>(
        &mut self,
        len: usize,
        outcome_at: impl Fn(usize) -> &'t T,
        length_at: impl Fn(usize) -> usize,
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
    ) -> Result<()> {
        self.scratch.begin(len, config)?;
        self.scratch.means[..len].fill(0.0);
        let labeller = &mut self.scratch.labeller;
        labeller.label(len, outcome_at, eq);
        self.race
            .reset(&labeller.labels, labeller.firsts.len(), length_at, config);
        Ok(())
    }

    pub(super) fn settle(&mut self, trajectory: usize, mean: Option<f32>) {
        let label = self.scratch.labeller.labels[trajectory];
        self.race.settle(trajectory, label as usize, mean);
        self.scratch.means[trajectory] = mean.unwrap_or(0.0);
    }

    pub(super) fn finish(&mut self, length_at: impl Fn(usize) -> usize) -> Result<Winner> {
        let pool = Pool {
            offset: 0,
            len: self.race.states.len(),
            config: &self.race.config,
            length_at,
        };
        self.scratch.decide_labelled(pool)?;
        let [least, most] = self.share_bounds(&self.scratch.winner()?);
        self.max_share = most;
        if let Some(decision) = &mut self.scratch.decision {
            decision.share = least;
        }
        Ok(self.scratch.winner()?)
    }

    /// The winner's share is least if its unverified members weigh 0 and those of its rivals 1, and
    /// most the other way round. So far, `winner` has counted them all as 0.
    fn share_bounds(&self, winner: &Winner) -> [f64; 2] {
        let labels = &self.scratch.labeller.labels;
        let [mut own, mut rivals] = [Side::default(); 2];
        for (index, &label) in labels
            .iter()
            .enumerate()
            .filter(|&(_, &label)| label != NO_LABEL)
        {
            let side = if label == labels[winner.index] {
                &mut own
            } else {
                &mut rivals
            };
            side.weight += f64::from(self.scratch.weights()[index]);
            side.unverified += f64::from(self.race.states[index] != State::Verified);
        }
        let [own_total, rival_total] = [own, rivals].map(|side| side.weight * self.scratch.scale());
        let least = match winner.decided_by {
            _ if rivals.unverified == 0.0 => winner.share,
            DecidedBy::Majority => 0.0,
            _ => own_total / (own_total + rival_total + rivals.unverified) * (1.0 - SLACK_OF_SUMS),
        };
        let most = if own.unverified > 0.0 {
            let best_total = own_total + own.unverified;
            best_total / (best_total + rival_total)
        } else {
            winner.share
        };
        let is_exact = own.unverified + rivals.unverified == 0.0;
        [
            least,
            if is_exact {
                most
            } else {
                (most * (1.0 + SLACK_OF_SUMS)).min(1.0)
            },
        ]
    }
}

/// Working memory for lazy votes through an extractor and a verifier, which then allocate nothing.
///
/// Such a vote names the cluster that [`clr_vote`](crate::clr_vote) would, and extracts and
/// verifies only the trajectories that it needs. [`LazyVote`](crate::LazyVote) says what else
/// holds.
///
/// ```
/// use clr_vote::*;
///
/// // Invented: the plans agree, and the shortest is flawed.
/// let plans = [(1, 0.01), (2, 1.0), (3, 1.0)].map(|(steps, v)| Trajectory::new("flee", steps).with_claims([Claim::from_payload(v)]));
/// let mut verifier = verifier_fn(|claim: ClaimRef<f32>, _| *claim.payload);
/// let config = ClrConfig::default().with_m(1);
/// let mut lazy = LazyScratch::new(3, 1).until(VerifyUntil::RepresentativeIsSound);
/// let tally = lazy.vote(&plans, &mut StoredClaims, &mut verifier, &config, &Equivalence::hashed())?;
/// assert_eq!(tally.winner.index, 1);
/// assert_eq!(lazy.verified(), 2);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct LazyScratch {
    work: Work,
}

impl Clone for LazyScratch {
    fn clone(&self) -> Self {
        Self::with_room(self.work.scratch.clone()).until(self.work.race.until)
    }
}

impl LazyScratch {
    /// Room for `k` trajectories of `m` claims. It grows on demand.
    pub fn new(k: usize, m: usize) -> Self {
        Self::with_room(ClrScratch::new(k, m))
    }

    fn with_room(scratch: ClrScratch) -> Self {
        // The largest race that fits is one in which no two agree.
        let all_distinct: Vec<u32> = (0..scratch.room() as u32).collect();
        let mut work = Work::new(scratch);
        work.race.reset(
            &all_distinct,
            all_distinct.len(),
            |_| 0,
            &ClrConfig::default(),
        );
        Self { work }
    }

    /// Sets when its votes stop verifying.
    #[must_use]
    pub fn until(mut self, until: VerifyUntil) -> Self {
        self.work.race.until = until;
        self
    }

    /// How many trajectories the last vote verified.
    pub fn verified(&self) -> usize {
        self.work
            .race
            .states
            .iter()
            .filter(|&&state| state == State::Verified)
            .count()
    }

    /// Votes. In the tally, totals count only the trajectories that were verified.
    pub fn vote<T, P>(
        &mut self,
        trajectories: &[Trajectory<T, P>],
        extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
        verifier: &mut (impl ClaimVerifier<P> + ?Sized),
        config: &ClrConfig,
        outcome_eq: &Equivalence<'_, T>,
    ) -> Result<Tally<'_>> {
        let winner = self.run(
            trajectories,
            extractor,
            verifier,
            config,
            outcome_eq,
            &mut [],
        )?;
        Ok(Tally {
            winner,
            scratch: &self.work.scratch,
        })
    }

    /// Votes as [`vote`](Self::vote) does, and returns the whole audit trail.
    pub fn vote_audited<T: Clone, P>(
        &mut self,
        trajectories: &[Trajectory<T, P>],
        extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
        verifier: &mut (impl ClaimVerifier<P> + ?Sized),
        config: &ClrConfig,
        outcome_eq: &Equivalence<'_, T>,
    ) -> Result<VoteResult<T>> {
        let mut notes = vec![Note::default(); trajectories.len()];
        let winner = self.run(
            trajectories,
            extractor,
            verifier,
            config,
            outcome_eq,
            &mut notes,
        )?;
        let (rows, skipped) = notes
            .into_iter()
            .map(|note| (note.verdicts, note.skipped))
            .unzip();
        let lengths = trajectories
            .iter()
            .map(|trajectory| trajectory.tokens_or_steps)
            .collect();
        let outcome_at = |index: usize| trajectories[index].outcome.clone();
        let mut result = VoteResult::new(
            winner,
            config,
            &self.work.scratch,
            outcome_at,
            lengths,
            rows,
        );
        result.directions = verifier.directions_id();
        Ok(result
            .with_skipped(skipped)
            .with_max_share(self.work.max_share))
    }

    /// A trajectory that has an entry in `notes` gets it filled in when it is verified.
    fn run<T, P>(
        &mut self,
        trajectories: &[Trajectory<T, P>],
        extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
        verifier: &mut (impl ClaimVerifier<P> + ?Sized),
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
        notes: &mut [Note],
    ) -> Result<Winner> {
        let length_at = |index: usize| trajectories[index].tokens_or_steps;
        self.work.begin(
            trajectories.len(),
            |index| &trajectories[index].outcome,
            length_at,
            config,
            eq,
        )?;
        while let Some(index) = self.work.race.ask() {
            let at_fault = |error: clr_types::Error| error.at_trajectory(index);
            let verdicts = &mut self.work.scratch.verdicts;
            verdicts.clear();
            let skipped = notes.get_mut(index).map(|note| &mut note.skipped);
            let lent = &mut Lent(&mut *verifier);
            let sink = &mut ClaimSink::new(lent, verdicts, 0).noting_skips(skipped);
            extractor
                .extract(&trajectories[index], sink)
                .map_err(at_fault)?;
            verifier.finish_batch(verdicts).map_err(at_fault)?;
            let mean = checked_mean(verdicts, index, config)?;
            if let Some(note) = notes.get_mut(index) {
                note.verdicts = Some(verdicts.clone());
            }
            self.work.settle(index, Some(mean));
        }
        self.work.finish(length_at)
    }
}

/// What an audit trail keeps of one trajectory.
#[derive(Clone, Default)]
struct Note {
    verdicts: Option<Vec<f32>>,
    skipped: Vec<usize>,
}
