//! From trajectories to their verdicts, through an extractor and a verifier.

use alloc::vec::Vec;
use core::ops::Range;

use clr_types::{
    ClaimCount, ClaimExtractor, ClaimSink, ClaimVerifier, ClrConfig, Lent, Result, Trajectory,
    Verdict, check_places, mark_absent,
};

use crate::{
    scratch::ClrScratch,
    verdicts::{Coverage, Rows, clear_left_out},
};

/// A pool, and what finds and judges its claims.
pub(crate) struct Claims<'a, T, P, E: ?Sized, V: ?Sized> {
    pub(crate) trajectories: &'a [Trajectory<T, P>],
    pub(crate) extractor: &'a mut E,
    pub(crate) verifier: &'a mut V,
}

impl<T, P, E: ClaimExtractor<T, P> + ?Sized, V: ClaimVerifier<P> + ?Sized> Claims<'_, T, P, E, V> {
    /// Leaves the verdicts on the trajectories in `range` in the scratch, each in its place. Those
    /// for which `is_left_out` holds get none. It says whether each has `m`.
    #[inline]
    pub(crate) fn verify(
        &mut self,
        range: Range<usize>,
        is_left_out: impl Fn(&T) -> bool,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<bool> {
        let ClrScratch {
            verdicts: scores,
            ends,
            gaps,
            ..
        } = scratch;
        // Where each must have `m` claims, none can be missing unseen.
        let places = (config.claim_count != ClaimCount::Exact)
            .then(|| self.verifier.places())
            .flatten();
        ends.resize(range.len(), 0);
        gaps.clear();
        let mut scored = 0;
        let mut all_have_m = true;
        let trajectories = &self.trajectories[range.clone()];
        for ((index, trajectory), end) in range.zip(trajectories).zip(ends.iter_mut()) {
            let start = scored + gaps.len();
            if !is_left_out(&trajectory.outcome) {
                let earlier_gaps = gaps.len();
                let verifier = &mut Lent(&mut *self.verifier);
                let mut sink = ClaimSink::new(verifier, scores, scored).noting_gaps(gaps);
                let extracted = self.extractor.extract(trajectory, &mut sink);
                let count = sink.count();
                extracted
                    .and_then(|()| check_places(count, gaps.len() - earlier_gaps, places))
                    .map_err(|error| error.at_trajectory(index))?;
                scored += count;
            }
            *end = scored + gaps.len();
            all_have_m &= *end - start == config.m;
        }
        self.verifier.finish_batch(&mut scores[..scored])?;
        if !gaps.is_empty() {
            scores.truncate(scored);
            mark_absent(scores, gaps);
        }
        Ok(all_have_m)
    }

    /// Verifies the whole pool, and writes its mean verdicts to the scratch.
    #[inline]
    pub(crate) fn write_means(
        &mut self,
        is_left_out: impl Fn(&T) -> bool,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let trajectories = self.trajectories;
        let count = trajectories.len();
        let all_have_m = self.verify(0..count, &is_left_out, config, scratch)?;
        let ClrScratch {
            backend,
            verdicts,
            ends,
            means,
            ..
        } = scratch;
        let is_left_out = |index: usize| is_left_out(&trajectories[index].outcome);
        let width = config.m;
        if all_have_m {
            let all = &verdicts[..count * width];
            return Rows::Even { all, width, count }.write_means(
                *backend,
                is_left_out,
                config,
                means,
            );
        }
        let rows = Rows::Ragged {
            all: verdicts,
            start: 0,
            ends,
        };
        let coverage = rows.write_means(*backend, is_left_out, config, means)?;
        clear_left_out(&mut means[..count], is_left_out);
        Ok(coverage)
    }

    pub(crate) fn lengths(&self) -> Vec<usize> {
        self.trajectories
            .iter()
            .map(|own| own.tokens_or_steps)
            .collect()
    }
}

impl ClrScratch {
    /// The verdicts on each trajectory of the last [`Claims::verify`].
    pub(crate) fn rows(&self) -> impl Iterator<Item = &[Verdict]> {
        let rows = Rows::Ragged {
            all: &self.verdicts,
            start: 0,
            ends: &self.ends,
        };
        (0..self.ends.len()).map(move |index| rows.row(index))
    }
}
