//! Keeps work on a large request from holding up the others.

use std::{future::poll_fn, pin::pin};

use clr_llm::Allowance;
use tokio::{
    runtime::{Handle, RuntimeFlavor},
    task::block_in_place,
};

/// Runs `work`. While its `allowance` is large, the thread first hands all other tasks to a new one, and
/// the system then shares the cores between them.
pub(crate) async fn apart_if_large<T>(allowance: &Allowance, work: impl Future<Output = T>) -> T {
    let has_threads = Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
    let mut work = pin!(work);
    poll_fn(|context| match has_threads && allowance.is_large() {
        true => block_in_place(|| work.as_mut().poll(context)),
        false => work.as_mut().poll(context),
    })
    .await
}
