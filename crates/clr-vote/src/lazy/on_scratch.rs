//! The working memory of a lazy vote, and the lazy vote through the traits that needs nothing more.

use alloc::{vec, vec::Vec};

use clr_types::{ABSENT, ClaimExtractor, ClaimVerifier, ClrConfig, Result, Trajectory, Verdict};

use super::{
    VerifyUntil,
    race::{Race, State},
};
use crate::{
    audit::VoteResult,
    claims::Claims,
    decide::Winner,
    equivalence::Equivalence,
    scratch::{ClrScratch, Pool},
    tally::Tally,
    verdicts::checked_mean,
};

/// What both forms of the lazy vote keep.
#[derive(Clone, Debug)]
pub(super) struct Work {
    pub(super) scratch: ClrScratch,
    pub(super) race: Race,
}

impl Work {
    pub(super) fn new(scratch: ClrScratch) -> Self {
        Self {
            scratch,
            race: Race::default(),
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
        self.scratch.means[..len].fill(ABSENT);
        let labeller = &mut self.scratch.labeller;
        labeller.label(len, outcome_at, eq);
        self.race
            .reset(&labeller.labels, labeller.firsts.len(), length_at, config);
        Ok(())
    }

    pub(super) fn settle(&mut self, trajectory: usize, mean: Option<f32>) {
        let label = self.scratch.labeller.labels[trajectory];
        self.race.settle(trajectory, label as usize, mean);
        self.scratch.means[trajectory] = mean.unwrap_or(ABSENT);
    }

    pub(super) fn finish(&mut self, length_at: impl Fn(usize) -> usize) -> Result<Winner> {
        let pool = Pool {
            offset: 0,
            len: self.race.states.len(),
            config: &self.race.config,
            length_at,
        };
        self.scratch.note_verified(0, pool.len);
        self.scratch.decide_partly_verified(pool)?;
        Ok(self.scratch.winner()?)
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
/// let mut lazy = LazyScratch::new(3, 1);
/// let tally = lazy.vote(&plans, &mut StoredClaims, &mut verifier, &config, &Equivalence::hashed())?;
/// assert_eq!(tally.winner.index, 1);
/// assert_eq!(lazy.verified(), 2);
///
/// let mut hasty = lazy.until(VerifyUntil::ClusterIsCertain);
/// let result = hasty.vote_audited(&plans, &mut StoredClaims, &mut verifier, &config, &Equivalence::hashed())?;
/// assert_eq!((*result.outcome(), result.verified()), ("flee", 0));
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
    ///
    /// # Errors
    ///
    /// As [`clr_vote`](crate::clr_vote), for the trajectories that it verifies.
    pub fn vote<T, P>(
        &mut self,
        trajectories: &[Trajectory<T, P>],
        extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
        verifier: &mut (impl ClaimVerifier<P> + ?Sized),
        config: &ClrConfig,
        outcome_eq: &Equivalence<'_, T>,
    ) -> Result<Tally<'_>> {
        let claims = &mut Claims {
            trajectories,
            extractor,
            verifier,
        };
        let winner = self.run(claims, config, outcome_eq, &mut [])?;
        Ok(Tally {
            winner,
            scratch: &self.work.scratch,
        })
    }

    /// Votes as [`vote`](Self::vote) does, and returns the whole audit trail.
    ///
    /// # Errors
    ///
    /// As [`vote`](Self::vote).
    pub fn vote_audited<T: Clone, P>(
        &mut self,
        trajectories: &[Trajectory<T, P>],
        extractor: &mut (impl ClaimExtractor<T, P> + ?Sized),
        verifier: &mut (impl ClaimVerifier<P> + ?Sized),
        config: &ClrConfig,
        outcome_eq: &Equivalence<'_, T>,
    ) -> Result<VoteResult<T>> {
        let mut rows = vec![Vec::new(); trajectories.len()];
        let claims = &mut Claims {
            trajectories,
            extractor,
            verifier,
        };
        self.run(claims, config, outcome_eq, &mut rows)?;
        let outcome_at = |index: usize| trajectories[index].outcome.clone();
        let mut result = VoteResult::new(
            config,
            &self.work.scratch,
            outcome_at,
            claims.lengths(),
            rows,
        )?;
        result.directions = verifier.directions_id();
        Ok(result)
    }

    /// A trajectory that has an entry in `rows` gets its verdicts there when it is verified.
    fn run<T, P>(
        &mut self,
        claims: &mut Claims<
            '_,
            T,
            P,
            impl ClaimExtractor<T, P> + ?Sized,
            impl ClaimVerifier<P> + ?Sized,
        >,
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
        rows: &mut [Vec<Verdict>],
    ) -> Result<Winner> {
        let trajectories = claims.trajectories;
        let outcome_at = |index: usize| &trajectories[index].outcome;
        let length_at = |index: usize| trajectories[index].tokens_or_steps;
        self.work
            .begin(trajectories.len(), outcome_at, length_at, config, eq)?;
        while let Some(index) = self.work.race.ask() {
            let scratch = &mut self.work.scratch;
            claims
                .verify(index..index + 1, |_| false, config, scratch)
                .map_err(|error| error.at_trajectory(index))?;
            let verdicts = scratch.rows().next().unwrap_or_default();
            let mean = checked_mean(verdicts, index, config)?;
            if let Some(row) = rows.get_mut(index) {
                row.extend_from_slice(verdicts);
            }
            self.work.settle(index, mean);
        }
        self.work.finish(length_at)
    }
}
