//! What is put through the gates, and the data that it is judged on.

use std::hint::black_box;

use clr_vote::{
    Claim, ClaimExtractor, ClaimVerifier, ClrConfig, ClrScratch, Error, ErrorKind, Likeness,
    LikenessRule, Result, Sameness, Trajectory, clr_vote_minimal,
};

use crate::limits::Limits;

/// The trajectories of one problem, and which of them are right.
#[derive(Clone, Debug)]
pub struct GradedPool<T, P = ()> {
    pub(crate) trajectories: Vec<Trajectory<T, P>>,
    pub(crate) correct: Vec<bool>,
}

impl<T, P> GradedPool<T, P> {
    /// Grades each of the `trajectories`, in order.
    pub fn new(
        trajectories: Vec<Trajectory<T, P>>,
        is_correct: impl FnMut(&Trajectory<T, P>) -> bool,
    ) -> Self {
        let correct = trajectories.iter().map(is_correct).collect();
        Self {
            trajectories,
            correct,
        }
    }

    /// The trajectories.
    pub fn trajectories(&self) -> &[Trajectory<T, P>] {
        &self.trajectories
    }
}

/// A claim, with its payload, whose soundness is known.
#[derive(Clone, Debug)]
pub struct GradedClaim<P = ()> {
    pub(crate) place: usize,
    pub(crate) claim: Claim<P>,
    pub(crate) sound: bool,
}

impl<P> GradedClaim<P> {
    /// A claim that comes at `place` in its trajectory.
    pub fn new(place: usize, claim: Claim<P>, sound: bool) -> Self {
        Self {
            place,
            claim,
            sound,
        }
    }
}

/// An extractor and a verifier, with all else that a vote needs. The crate's front page has an
/// example.
pub struct Subject<'a, T, E, V, R = Sameness<'a, T>> {
    pub(crate) extractor: &'a mut E,
    pub(crate) verifier: &'a mut V,
    pub(crate) likeness: &'a Likeness<'a, T, R>,
    pub(crate) config: ClrConfig,
    pub(crate) limits: Limits,
}

impl<'a, T, E, V, R: LikenessRule<T>> Subject<'a, T, E, V, R> {
    /// With the default settings and limits. `likeness` is an `Equivalence` or a `Similarity`.
    pub fn new(
        extractor: &'a mut E,
        verifier: &'a mut V,
        likeness: &'a Likeness<'a, T, R>,
    ) -> Self {
        Self {
            extractor,
            verifier,
            likeness,
            config: ClrConfig::default(),
            limits: Limits::default(),
        }
    }

    /// Sets the settings of its votes.
    #[must_use]
    pub fn with_config(self, config: ClrConfig) -> Self {
        Self { config, ..self }
    }

    /// Sets the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// G1 to G4. An error is one of a vote, or says that `pools` or `claims` is empty.
    #[cfg(feature = "dhat")]
    pub fn run<P>(
        &mut self,
        pools: &[GradedPool<T, P>],
        claims: &[GradedClaim<P>],
    ) -> Result<crate::Report>
    where
        T: Clone,
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        [
            self.accuracy(pools),
            self.calibration(claims),
            self.latency(pools),
            self.allocations(pools),
        ]
        .into_iter()
        .collect()
    }

    /// A scratch that fits each of `pools`, whatever number of claims the extractor finds.
    pub(crate) fn scratch_for<P>(&mut self, pools: &[GradedPool<T, P>]) -> Result<ClrScratch>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        require_some(pools, "graded pools")?;
        let mut scratch = ClrScratch::new(0, self.config.m);
        for pool in pools {
            self.vote(pool, &mut scratch)?;
        }
        Ok(scratch)
    }

    /// The winner's index, unless the vote abstains.
    pub(crate) fn vote<P>(
        &mut self,
        pool: &GradedPool<T, P>,
        scratch: &mut ClrScratch,
    ) -> Result<Option<usize>>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let winner = clr_vote_minimal(
            &pool.trajectories,
            self.extractor,
            self.verifier,
            &self.config,
            self.likeness,
            scratch,
        );
        Ok(unless_abstaining(black_box(winner))?.map(|winner| winner.index))
    }

    /// The same subject, but that it does `burden` before it extracts the claims of a trajectory,
    /// given to `measure`.
    pub(crate) fn burdened<P, M>(
        &mut self,
        mut burden: impl FnMut(),
        measure: impl FnOnce(&mut Subject<'_, T, Burdened<'_, E>, V, R>) -> M,
    ) -> M
    where
        E: ClaimExtractor<T, P>,
    {
        let extractor = &mut Burdened {
            extractor: self.extractor,
            burden: &mut burden,
        };
        measure(&mut Subject {
            extractor,
            verifier: self.verifier,
            likeness: self.likeness,
            config: self.config,
            limits: self.limits.clone(),
        })
    }
}

/// An extractor that does needless work, as a negative control.
pub(crate) struct Burdened<'a, E> {
    extractor: &'a mut E,
    burden: &'a mut dyn FnMut(),
}

impl<T, P, E: ClaimExtractor<T, P>> ClaimExtractor<T, P> for Burdened<'_, E> {
    fn extract(
        &mut self,
        trajectory: &Trajectory<T, P>,
        sink: &mut clr_vote::ClaimSink<'_, P>,
    ) -> Result<()> {
        (self.burden)();
        self.extractor.extract(trajectory, sink)
    }
}

pub(crate) fn require_some<T>(items: &[T], name: &str) -> Result<()> {
    if items.is_empty() {
        return Err(Error::new(
            ErrorKind::Input,
            format_args!("there are no {name} to judge by"),
        ));
    }
    Ok(())
}

pub(crate) fn unless_abstaining<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind().is_abstention() => Ok(None),
        other => other.map(Some),
    }
}
