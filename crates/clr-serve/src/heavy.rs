//! Keeps work on a large request from holding up the others.

use std::{future::poll_fn, pin::pin, sync::Arc, task::ready, thread::available_parallelism};

use clr_llm::Allowance;
use tokio::{
    runtime::{Handle, RuntimeFlavor},
    sync::Semaphore,
    task::block_in_place,
};
use tokio_util::sync::PollSemaphore;

/// So many more large requests than cores are worked on at once. Each takes a thread, and each thread
/// megabytes that no budget counts.
const SPARE_THREADS: usize = 4;

pub(crate) struct Threads(Arc<Semaphore>);

impl Default for Threads {
    fn default() -> Self {
        let cores = available_parallelism().map_or(1, usize::from);
        Self(Semaphore::new(cores + SPARE_THREADS).into())
    }
}

impl Threads {
    /// Runs `work`, which must not call this again. While its `allowance` is large, the thread first hands
    /// all other tasks to another, and the system then shares the cores between them.
    pub(crate) async fn apart_if_large<T>(
        &self,
        allowance: &Allowance,
        work: impl Future<Output = T>,
    ) -> T {
        let has_threads = Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
        let (mut work, mut threads) = (pin!(work), PollSemaphore::new(self.0.clone()));
        // Once it waits for a thread, it must take that, even if it has become small.
        let mut is_large = false;
        poll_fn(|context| {
            is_large |= has_threads && allowance.is_large();
            if !is_large {
                return work.as_mut().poll(context);
            }
            let _thread = ready!(threads.poll_acquire(context));
            block_in_place(|| work.as_mut().poll(context))
        })
        .await
    }
}
