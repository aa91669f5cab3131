//! Shares work among threads, in bounded memory and without changing its order.

use std::{
    collections::VecDeque,
    ops::ControlFlow,
    sync::{OnceLock, mpsc},
};

use rayon::{ThreadPool, prelude::*};

/// A thread for each core, started when there is first work for two. They are a pool of our own, since the
/// global one does not survive a fork of the caller's process.
#[derive(Default)]
pub(crate) struct Workers(OnceLock<Option<ThreadPool>>);

impl Workers {
    fn pool(&self) -> Option<&ThreadPool> {
        let pool = self
            .0
            .get_or_init(|| rayon::ThreadPoolBuilder::new().build().ok());
        pool.as_ref().filter(|pool| pool.current_num_threads() > 1)
    }

    /// `emit` gets the results in order, on the caller's thread.
    pub(crate) fn map_in_order<J: Send, T: Send>(
        &self,
        jobs: impl Iterator<Item = J>,
        work: impl Fn(J) -> T + Sync,
        mut emit: impl FnMut(T) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut jobs = jobs.fuse();
        let first: Vec<J> = jobs.by_ref().take(2).collect();
        let pool = (first.len() > 1).then(|| self.pool()).flatten();
        let mut jobs = first.into_iter().chain(jobs);
        let Some(pool) = pool else {
            return jobs.try_for_each(|job| emit(work(job)));
        };
        let work = &work;
        pool.in_place_scope(|scope| {
            let mut running = VecDeque::new();
            loop {
                // With a job in wait for each, no thread goes to sleep between two.
                while running.len() < 2 * pool.current_num_threads()
                    && let Some(job) = jobs.next()
                {
                    let (sender, result) = mpsc::sync_channel(1);
                    // Nobody listens once `emit` has broken.
                    scope.spawn(move |_| drop(sender.send(work(job))));
                    running.push_back(result);
                }
                // A job that panicked sends nothing, and the scope passes the panic on.
                let Some(Ok(result)) = running.pop_front().map(|oldest| oldest.recv()) else {
                    return ControlFlow::Continue(());
                };
                emit(result)?;
            }
        })
    }

    /// The results of `work` on each share of `len` items, which it gets with the place of its first.
    pub(crate) fn map_shares<I: Sync, T: Send>(
        &self,
        items: &[I],
        len: usize,
        work: impl Fn(usize, &[I]) -> T + Sync,
    ) -> Vec<T> {
        let work = |(share, items)| work(share * len, items);
        match self.pool() {
            Some(pool) => pool.install(|| items.par_chunks(len).enumerate().map(work).collect()),
            None => items.chunks(len).enumerate().map(work).collect(),
        }
    }
}
