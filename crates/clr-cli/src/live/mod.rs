//! What the commands that call model servers share.

mod args;
mod sources;

pub(crate) use args::{EngineArgs, showing_defaults};

/// Each request in flight holds a file handle, and the usual limit is as low as 256. If it cannot
/// be raised, requests wait for one. It gives how many there are.
pub(crate) fn allow_many_connections() -> usize {
    const HANDLES: u64 = 1 << 16;
    rlimit::increase_nofile_limit(HANDLES)
        .unwrap_or(HANDLES)
        .min(HANDLES) as usize
}

pub(crate) async fn ctrl_c() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
