//! G4: a vote allocates nothing.

use std::{
    hint::black_box,
    sync::{Mutex, PoisonError},
};

use clr_vote::{ClaimExtractor, ClaimVerifier, ClrScratch, LikenessRule, Result};

use crate::{
    report::{Check, Finding, Gate},
    subject::{GradedPool, Subject},
};

/// dhat takes a backtrace of each allocation, so the control is kept short.
const CONTROL_POOLS: usize = 8;

/// What `work` returns, and how often the whole process allocated meanwhile. That is always 0
/// unless [`Alloc`](crate::Alloc) is the global allocator.
///
/// # Panics
///
/// If you have a dhat profiler of your own running.
pub fn count_allocations<R>(work: impl FnOnce() -> R) -> (R, u64) {
    static ONE_PROFILER: Mutex<()> = Mutex::new(());
    let _turn = ONE_PROFILER.lock().unwrap_or_else(PoisonError::into_inner);
    let _profiler = dhat::Profiler::builder()
        .testing()
        .trim_backtraces(Some(4))
        .build();
    let result = work();
    (result, dhat::HeapStats::get().total_blocks)
}

impl<T, E, V, R: LikenessRule<T>> Subject<'_, T, E, V, R> {
    /// G4, on a scratch that has grown to fit. It needs [`Alloc`](crate::Alloc) as the global
    /// allocator.
    pub fn allocations<P>(&mut self, pools: &[GradedPool<T, P>]) -> Result<Gate>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let scratch = &mut self.scratch_for(pools)?;
        let own = self.counted(pools, scratch)?;
        let allowed = self.limits.allocations;
        let allocate = || (0..=allowed).for_each(|value| drop(black_box(Box::new(value))));
        let few = &pools[..pools.len().min(CONTROL_POOLS)];
        let control = self.burdened(allocate, |allocating| allocating.counted(few, scratch))?;
        let name = if control.holds {
            "an extractor that allocates (is `clr_gates::Alloc` the global allocator?)"
        } else {
            "an extractor that allocates"
        };
        Ok(Gate::new(
            "G4",
            "allocations",
            Check::new(own, control.of(name)),
        ))
    }

    fn counted<P>(
        &mut self,
        pools: &[GradedPool<T, P>],
        scratch: &mut ClrScratch,
    ) -> Result<Finding>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let (voted, count) = count_allocations(|| {
            pools
                .iter()
                .try_for_each(|pool| self.vote(pool, scratch).map(drop))
        });
        voted?;
        let votes = pools.len() as u64;
        let most = self.limits.allocations.saturating_mul(votes);
        let measured = format!("{count} allocations in {votes} votes");
        let limit = match most {
            0 => "none".into(),
            _ => format!("at most {most}"),
        };
        Ok(Finding::new(count <= most, &measured).with_figure(measured, limit))
    }
}
