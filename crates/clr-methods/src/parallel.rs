//! Work on several threads, and its progress.

use std::{
    num::NonZeroUsize,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// Is told what share of some work is done, from any thread.
pub type OnProgress<'a> = &'a (dyn Fn(f64) + Sync);

/// Counts the steps of some work, from any thread, and reports the share that is done.
pub struct Progress<'a> {
    report: OnProgress<'a>,
    done: AtomicUsize,
    steps: usize,
}

impl<'a> Progress<'a> {
    /// Of so many `steps`, none is done.
    pub fn new(steps: usize, report: OnProgress<'a>) -> Self {
        report(0.0);
        Self {
            report,
            done: AtomicUsize::new(0),
            steps,
        }
    }

    /// One more step is done.
    pub fn step(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        (self.report)(f64::min(done as f64 / self.steps as f64, 1.0));
    }
}

/// The results of `work` on 0 up to `count`, in order, from a thread for each core.
pub fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    on_threads(NonZeroUsize::MAX, count, work)
}

/// [`in_parallel`], on at `most` so many threads. They are its own, since a shared pool would hang in a
/// process that forks, as Python's do.
pub(crate) fn on_threads<T: Send>(
    most: NonZeroUsize,
    count: usize,
    work: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let wanted = most.get().min(count);
    if wanted < 2 {
        return (0..count).map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places
            .take_while(|&place| place < count)
            .map(|place| (place, work(place)))
            .collect::<Vec<_>>()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let helpers = wanted.min(cores) - 1;
    let mut results = thread::scope(|scope| {
        // If no thread can be had, this one does all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, take_turns).ok();
        let helpers: Vec<_> = (0..helpers).filter_map(spawn).collect();
        let mut results = take_turns();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}
