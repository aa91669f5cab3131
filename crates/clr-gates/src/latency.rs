//! G3: a vote is quick.

use std::time::{Duration, Instant};

use clr_vote::{ClaimExtractor, ClaimVerifier, ClrScratch, LikenessRule, Result};

use crate::{
    report::{Check, Finding, Gate},
    subject::{GradedPool, Subject},
};

/// The fewest votes that the subject's median is taken over.
const VOTES: usize = 1001;
/// The control is slow by design, and needs no precision.
const CONTROL_VOTES: usize = 5;

impl<T, E, V, R: LikenessRule<T>> Subject<'_, T, E, V, R> {
    /// G3: the median vote is quick enough.
    pub fn latency<P>(&mut self, pools: &[GradedPool<T, P>]) -> Result<Gate>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let scratch = &mut self.scratch_for(pools)?;
        let own = self.timed(pools, VOTES.max(pools.len()), scratch)?;
        // Half of a pool may be left out, and it is still too slow.
        let shortest = pools
            .iter()
            .map(|pool| pool.trajectories.len())
            .min()
            .unwrap_or(1);
        let delay =
            self.limits.vote_time.saturating_mul(2) / u32::try_from(shortest).unwrap_or(u32::MAX);
        let control = self.burdened(
            || std::thread::sleep(delay),
            |slowed| slowed.timed(pools, CONTROL_VOTES, scratch),
        )?;
        Ok(Gate::new(
            "G3",
            "latency",
            Check::new(own, control.of("a slowed extractor")),
        ))
    }

    fn timed<P>(
        &mut self,
        pools: &[GradedPool<T, P>],
        votes: usize,
        scratch: &mut ClrScratch,
    ) -> Result<Finding>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let mut times: Vec<Duration> = Vec::with_capacity(votes);
        for pool in pools.iter().cycle().take(votes) {
            let start = Instant::now();
            self.vote(pool, scratch)?;
            times.push(start.elapsed());
        }
        times.sort_unstable();
        let median = times[votes / 2];
        let limit = self.limits.vote_time;
        let holds = median <= limit;
        let relation = if holds { "at most" } else { "over" };
        Ok(
            Finding::new(holds, format!("a vote takes {relation} {limit:?}"))
                .with_timing(format!("{median:.2?}"))
                .with_figure(
                    format!("{median:.2?} for a vote"),
                    format!("at most {limit:?}"),
                ),
        )
    }
}
