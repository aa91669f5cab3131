//! Has the system put a file on disk about once a second, so that a power cut loses little.

use std::{
    fs::File,
    io,
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::Duration,
};

const PERIOD: Duration = Duration::from_secs(1);

/// A thread of its own, since a slow disk must hold up no reply. It ends when this is dropped.
pub(crate) struct Syncer(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Syncer {
    pub(crate) fn start(file: File) -> io::Result<Self> {
        let (running, stop) = mpsc::channel();
        let keep_syncing = move || {
            while stop.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                // The owner syncs once more at the end, and reports a disk that still fails.
                let _ = file.sync_data();
            }
        };
        Ok(Self(Some((
            running,
            thread::Builder::new().spawn(keep_syncing)?,
        ))))
    }
}

impl Drop for Syncer {
    /// Waits for the thread, whose handle on the file also holds any lock on it.
    fn drop(&mut self) {
        if let Some((running, thread)) = self.0.take() {
            drop(running);
            let _ = thread.join();
        }
    }
}
