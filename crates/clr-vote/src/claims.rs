//! From trajectories to their verdicts, through an extractor and a verifier.

use alloc::vec::Vec;

use clr_kernels::Projection;
use clr_types::{
    Claim, ClaimCount, ClaimExtractor, ClaimSink, ClaimVerifier, ClrConfig, Error, Result,
    Trajectory, Verdict,
    internal::{Lent, check_places, mark_absent, room},
};

use crate::{
    scratch::ClrScratch,
    verdicts::{Coverage, Rows, clear_means},
};

/// A pool, and what finds and judges its claims.
pub(crate) struct Claims<'a, T, P, E: ?Sized, V: ?Sized> {
    pub(crate) trajectories: &'a [Trajectory<T, P>],
    pub(crate) extractor: &'a mut E,
    pub(crate) verifier: &'a mut V,
}

impl<T, P, E: ClaimExtractor<T, P> + ?Sized, V: ClaimVerifier<P> + ?Sized> Claims<'_, T, P, E, V> {
    /// How many places a trajectory's claims must fill. Where each must have `m` claims, none can be
    /// missing unseen.
    #[inline]
    pub(crate) fn places(&self, config: &ClrConfig) -> Option<usize> {
        (config.claim_count != ClaimCount::Exact)
            .then(|| self.verifier.places())
            .flatten()
    }

    /// Writes the scores of one trajectory after the first `scored`, and says how many there are.
    #[inline(always)]
    fn score(
        &mut self,
        trajectory: &Trajectory<T, P>,
        scored: usize,
        places: Option<usize>,
        scores: &mut Vec<f32>,
        gaps: &mut Vec<usize>,
    ) -> Result<usize> {
        let earlier_gaps = gaps.len();
        let verifier = &mut Lent(&mut *self.verifier);
        let mut sink = ClaimSink::new(verifier, scores, scored).noting_gaps(gaps);
        self.extractor.extract(trajectory, &mut sink)?;
        let count = sink.count();
        check_places(count, gaps.len() - earlier_gaps, places)?;
        Ok(count)
    }

    /// Turns the first `scored` scores into verdicts, each in its place, and says how many places that
    /// makes.
    #[inline(always)]
    fn finish(&mut self, scored: usize, scratch: &mut ClrScratch) -> Result<usize> {
        let ClrScratch { verdicts, gaps, .. } = scratch;
        self.verifier.finish_batch(&mut verdicts[..scored])?;
        if !gaps.is_empty() {
            verdicts.truncate(scored);
            mark_absent(verdicts, gaps);
        }
        Ok(scored + gaps.len())
    }

    /// Whether a trajectory that is [`whole`] can do without a sink, whose calls through a pointer cost
    /// as much as a cheap check.
    #[inline(always)]
    fn can_read_claims(&self, m: usize, places: Option<usize>) -> bool {
        self.extractor.lends_stored_claims() && places.is_none_or(|places| places <= m)
    }

    /// The verdicts on one trajectory.
    #[inline(always)]
    pub(crate) fn verify<'s>(
        &mut self,
        index: usize,
        m: usize,
        places: Option<usize>,
        scratch: &'s mut ClrScratch,
    ) -> Result<&'s [Verdict]> {
        let at_fault = |error: Error| error.at_trajectory(index);
        let trajectory = &self.trajectories[index];
        if self.can_read_claims(m, places)
            && let Some(claims) = whole(trajectory, m)
        {
            let scores = room(&mut scratch.verdicts, 0, m);
            score_claims(claims, self.verifier, scores).map_err(at_fault)?;
            self.verifier.finish_batch(scores).map_err(at_fault)?;
            return Ok(scores);
        }
        scratch.gaps.clear();
        let (scores, gaps) = (&mut scratch.verdicts, &mut scratch.gaps);
        let scored = self
            .score(trajectory, 0, places, scores, gaps)
            .map_err(at_fault)?;
        let len = self.finish(scored, scratch).map_err(at_fault)?;
        Ok(&scratch.verdicts[..len])
    }

    /// Verifies all but those that are `left_out`. It leaves their verdicts in the scratch, as
    /// [`rows`] reads them, and writes their means.
    #[inline(always)]
    pub(crate) fn write_means(
        &mut self,
        left_out: Option<impl Fn(usize) -> bool>,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let (count, width, places) = (self.trajectories.len(), config.m, self.places(config));
        let mut done = 0;
        // It keeps to the room that there is, since a huge `m` must fail on its count of claims and not
        // on its memory.
        if left_out.is_none()
            && self.can_read_claims(width, places)
            && count.saturating_mul(width) <= scratch.verdicts.capacity()
        {
            let all = room(&mut scratch.verdicts, 0, count * width);
            done = score_while_whole(self.trajectories, self.verifier, width, all)?;
            if done == count {
                self.verifier.finish_batch(all)?;
                scratch.ends.clear();
                let (rows, means) = (Rows::Even { all, width, count }, &mut scratch.weights.means);
                return rows.write_means(scratch.backend, |_| false, config, means);
            }
        }
        self.write_means_from(done, left_out, config, scratch)
    }

    /// Goes on from so many trajectories that are `done`, with `m` scores each.
    #[inline(never)]
    fn write_means_from(
        &mut self,
        done: usize,
        left_out: Option<impl Fn(usize) -> bool>,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Result<Coverage> {
        let is_left_out = |index: usize| left_out.as_ref().is_some_and(|holds| holds(index));
        let (count, width, places) = (self.trajectories.len(), config.m, self.places(config));
        scratch.ends.resize(count, 0);
        (1..)
            .zip(&mut scratch.ends[..done])
            .for_each(|(rows, end)| *end = rows * width);
        scratch.gaps.clear();
        let (mut scored, mut start, mut all_have_m) = (done * width, done * width, true);
        let ClrScratch {
            verdicts,
            gaps,
            ends,
            ..
        } = scratch;
        for (index, (trajectory, end)) in self.trajectories.iter().zip(ends).enumerate().skip(done)
        {
            if !is_left_out(index) {
                let own = self.score(trajectory, scored, places, verdicts, gaps);
                scored += own.map_err(|error| error.at_trajectory(index))?;
            }
            *end = scored + gaps.len();
            all_have_m &= *end - start == width;
            start = *end;
        }
        let len = self.finish(scored, scratch)?;
        let (all, ends) = (&scratch.verdicts[..len], &scratch.ends);
        let means = &mut scratch.weights.means;
        if all_have_m {
            let rows = Rows::Even { all, width, count };
            return rows.write_means(scratch.backend, |_| false, config, means);
        }
        let rows = Rows::Ragged {
            all,
            start: 0,
            ends,
        };
        let coverage = rows.write_means(scratch.backend, is_left_out, config, means)?;
        clear_means(&mut means[..count], is_left_out);
        Ok(coverage)
    }

    /// Writes the means as the flat vote does, without any verdict, if the claims are stored and the
    /// verifier only projects them. A broken embedding gives NaN.
    #[inline]
    pub(crate) fn project_means(
        &self,
        left_out: Option<impl Fn(usize) -> bool>,
        config: &ClrConfig,
        scratch: &mut ClrScratch,
    ) -> Option<Coverage> {
        let is_plain = self.extractor.lends_stored_claims() && !config.requires_claims();
        let directions = self.verifier.projects_onto().filter(|_| is_plain)?;
        let fills_the_places = directions.values.len() == config.m * directions.dim;
        if config.claim_count != ClaimCount::Exact && !fills_the_places {
            return None;
        }
        let (room, means) = (&mut scratch.gathered, &mut scratch.weights.means);
        let projection =
            Projection::of_claims(self.trajectories, &directions, config.m, |claims| {
                room.resize(claims, [0.0; _]);
                room
            })?;
        (scratch.backend)
            .project_means_padded(&projection, config.threshold(), means)
            .ok()?;
        if let Some(left_out) = left_out {
            clear_means(&mut means[..self.trajectories.len()], left_out);
        }
        Some(Coverage::Whole)
    }
}

/// The claims of a trajectory, if it makes just `m`.
#[inline(always)]
fn whole<T, P>(trajectory: &Trajectory<T, P>, m: usize) -> Option<&[Claim<P>]> {
    let claims = &trajectory.claims[..];
    if claims.len() != m {
        return None;
    }
    let any_is_absent = claims
        .iter()
        .fold(false, |any, claim| any | claim.is_absent());
    (!any_is_absent).then_some(claims)
}

#[inline(always)]
fn score_claims<P>(
    claims: &[Claim<P>],
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    scores: &mut [f32],
) -> Result<()> {
    for (place, (claim, score)) in claims.iter().zip(scores).enumerate() {
        *score = (verifier.score(claim.into(), place)).map_err(|error| error.at_claim(place))?;
    }
    Ok(())
}

/// Scores trajectories up to the first that is not [`whole`], and says how many that were. As a
/// function of its own it knows that no score overwrites the verifier, and keeps that in registers.
#[inline(never)]
fn score_while_whole<T, P>(
    trajectories: &[Trajectory<T, P>],
    verifier: &mut (impl ClaimVerifier<P> + ?Sized),
    m: usize,
    mut scores: &mut [f32],
) -> Result<usize> {
    for (index, trajectory) in trajectories.iter().enumerate() {
        let (Some(claims), Some(row)) = (whole(trajectory, m), scores.split_off_mut(..m)) else {
            return Ok(index);
        };
        score_claims(claims, verifier, row).map_err(|error| error.at_trajectory(index))?;
    }
    Ok(trajectories.len())
}

/// The verdicts that [`Claims::write_means`] left in the scratch. With no `ends`, each row has `m`.
#[inline]
pub(crate) fn rows<'s>(config: &ClrConfig, scratch: &'s ClrScratch) -> Rows<'s> {
    let (all, width, count) = (&scratch.verdicts[..], config.m, scratch.weights.len);
    match &scratch.ends[..] {
        [] => Rows::Even {
            all: &all[..count * width],
            width,
            count,
        },
        ends => Rows::Ragged {
            all,
            start: 0,
            ends,
        },
    }
}
