//! What the commands that call model servers share.

mod args;
mod sources;

pub(crate) use args::{EngineArgs, Verify};

/// Each request in flight holds a file handle, and the usual limit is as low as 256. If it cannot
/// be raised, requests wait for one.
pub(crate) fn allow_many_connections() {
    const HANDLES: u64 = 1 << 16;
    let _ = rlimit::increase_nofile_limit(HANDLES);
}

pub(crate) async fn ctrl_c() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
