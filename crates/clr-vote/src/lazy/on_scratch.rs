//! The working memory of a lazy vote, and the lazy vote through the traits that needs nothing more.

use alloc::{vec, vec::Vec};

use clr_types::{ABSENT, ClaimExtractor, ClaimVerifier, ClrConfig, Result, Trajectory, Verdict};

use super::race::{Race, State, VerifyUntil};
use crate::{
    audit::{Seen, VoteResult, record_clusters},
    claims::Claims,
    clusters::decide_labelled,
    equivalence::Equivalence,
    pool::Pool,
    scratch::ClrScratch,
    tally::Tally,
    unverified::{bound_the_share, decide_again_with_loans},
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

    #[inline]
    pub(super) fn begin<T>(
        &mut self,
        pool: impl Pool<T>,
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
    ) -> Result<()> {
        self.scratch.begin(pool.len(), config)?;
        self.scratch.weights.means[..pool.len()].fill(ABSENT);
        let labeller = &mut self.scratch.labeller;
        eq.label(pool, labeller);
        let length_at = |index| pool.length(index);
        (self.race).reset(&labeller.labels, labeller.count, length_at, config);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn settle(&mut self, member: usize, label: usize, mean: Option<f32>) {
        self.race.settle(member, label, mean);
        self.scratch.weights.means[member] = mean.unwrap_or(ABSENT);
    }

    /// Leaves the decision in the scratch.
    #[inline]
    pub(super) fn finish<T>(&mut self, pool: impl Pool<T>, config: &ClrConfig) -> Result<()> {
        let scratch = &mut self.scratch;
        scratch.weights.note_verified();
        decide_labelled(pool, config, scratch)?;
        // A loan is within the bounds that made the leader certain, and so cannot change it.
        if !self.race.is_certain() {
            decide_again_with_loans(pool, config, scratch);
        }
        bound_the_share(scratch);
        Ok(())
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
        let all_distinct: Vec<u32> = (0..scratch.weights.room() as u32).collect();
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
        self.run(claims, config, outcome_eq, |_, _| {})?;
        Ok(Tally {
            winner: self.work.scratch.winner()?,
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
        let (mut all, mut rows) = (Vec::new(), vec![0..0; trajectories.len()]);
        let claims = &mut Claims {
            trajectories,
            extractor,
            verifier,
        };
        self.run(claims, config, outcome_eq, |index, verdicts| {
            rows[index] = all.len()..all.len() + verdicts.len();
            all.extend_from_slice(verdicts);
        })?;
        let seen = Seen::row_by_row(trajectories, |index| &all[rows[index].clone()]);
        record_clusters(
            trajectories,
            seen,
            verifier.directions_id(),
            config,
            &self.work.scratch,
        )
    }

    /// `keep` gets each trajectory that is verified, with its verdicts.
    fn run<T, P, E: ClaimExtractor<T, P> + ?Sized, V: ClaimVerifier<P> + ?Sized>(
        &mut self,
        claims: &mut Claims<'_, T, P, E, V>,
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
        mut keep: impl FnMut(usize, &[Verdict]),
    ) -> Result<()> {
        let (work, pool) = (&mut self.work, claims.trajectories);
        work.begin(pool, config, eq)?;
        let places = claims.places(config);
        while let Some((member, label)) = work.race.choose() {
            let verdicts = claims.verify(member, config.m, places, &mut work.scratch)?;
            let mean = checked_mean(verdicts, member, config)?;
            keep(member, verdicts);
            work.settle(member, label, mean);
        }
        work.finish(pool, config)
    }
}
