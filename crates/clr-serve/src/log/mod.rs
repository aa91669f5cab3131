//! The problems file to which votes are appended, a line each.
//!
//! A thread of its own writes it, since a pipe with no reader or a lock may block for any time.

mod line;

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

use prometheus_client::metrics::counter::Counter;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, oneshot},
    time::timeout,
};

pub(crate) use line::{Heading, Line};

/// Lines wait in so much memory, and further ones are dropped.
const MOST_BYTES_WAITING: u32 = 32 << 20;
/// A reply waits so long for its line, so that its client can read that at once.
const PATIENCE: Duration = Duration::from_millis(100);
/// At the end, the lines that wait have so long.
const LAST_PATIENCE: Duration = Duration::from_secs(2);

/// An existing file is ours if this much of its first line names the field of a problems file.
const START_BYTES: u64 = 64 << 20;

enum Target {
    /// It is opened for each line, so that it may be moved or removed at any time.
    File(PathBuf),
    /// A pipe or a device, whose reader would take a closing for the end.
    Stream(File),
}

struct Waiting {
    text: String,
    written: oneshot::Sender<io::Result<()>>,
    _room: OwnedSemaphorePermit,
}

pub(crate) struct Log {
    pub(crate) path: PathBuf,
    lines: mpsc::Sender<Waiting>,
    /// A permit for each byte that may wait.
    room: Arc<Semaphore>,
    /// Whether a reply has waited in vain since the last line was written.
    is_stalled: Arc<AtomicBool>,
    failures: Counter,
}

fn count_failure(failures: &Counter, cause: &io::Error) {
    tracing::error!("a vote could not be logged: {cause}");
    failures.inc();
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    // It holds whole prompts.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

fn is_a_problems_file(file: &File) -> io::Result<bool> {
    let mut first = Vec::new();
    BufReader::new(file.take(START_BYTES)).read_until(b'\n', &mut first)?;
    let first = String::from_utf8_lossy(&first);
    let is_torn_and_ours = first.starts_with(r#"{"clr_format":1,"clr_"#);
    Ok(first.is_empty()
        || first.starts_with('{') && first.contains(r#""trajectories""#)
        || is_torn_and_ours)
}

/// Under a lock, so that several servers can share a file. Any of them may have left a torn line.
fn append_to(path: &Path, mut line: String) -> io::Result<()> {
    let mut file = open(path)?;
    // Without locks, as on some network drives, one write to the end is still whole.
    let _ = file.lock();
    let mut last = *b"\n";
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    if last != *b"\n" {
        line.insert(0, '\n');
    }
    file.write_all(line.as_bytes())
}

impl Log {
    /// At an absolute `path`. It counts the lines that are lost in `failures`.
    pub(crate) fn open(path: PathBuf, failures: Counter) -> io::Result<Self> {
        let file = open(&path)?;
        let mut target = if !file.metadata()?.is_file() {
            Target::Stream(file)
        } else if is_a_problems_file(&file)? {
            Target::File(path.clone())
        } else {
            return Err(io::Error::other(
                "this file exists and is no problems file; choose another log",
            ));
        };
        let (lines, waiting) = mpsc::channel::<Waiting>();
        let is_stalled = Arc::new(AtomicBool::new(false));
        let log = Self {
            path,
            lines,
            room: Semaphore::new(MOST_BYTES_WAITING as usize).into(),
            is_stalled: is_stalled.clone(),
            failures: failures.clone(),
        };
        thread::Builder::new().spawn(move || {
            for line in waiting {
                let written = match &mut target {
                    Target::File(path) => append_to(path, line.text),
                    Target::Stream(stream) => stream.write_all(line.text.as_bytes()),
                };
                is_stalled.store(false, Relaxed);
                let _ = line
                    .written
                    .send(written.inspect_err(|cause| count_failure(&failures, cause)));
            }
        })?;
        Ok(log)
    }

    /// It succeeds too if the line still waits to be written.
    pub(crate) async fn append(&self, mut text: String) -> io::Result<()> {
        text.push('\n');
        let bytes = text.len().min(MOST_BYTES_WAITING as usize) as u32;
        let (written, result) = oneshot::channel();
        let room = self.room.clone().try_acquire_many_owned(bytes).ok();
        let queued = room.and_then(|_room| {
            self.lines
                .send(Waiting {
                    text,
                    written,
                    _room,
                })
                .ok()
        });
        if queued.is_none() {
            let cause = io::Error::other("too many lines wait for the log");
            count_failure(&self.failures, &cause);
            return Err(cause);
        }
        if !self.is_stalled.load(Relaxed) {
            match timeout(PATIENCE, result).await {
                Ok(written) => return written.unwrap_or(Ok(())),
                Err(_) => self.is_stalled.store(true, Relaxed),
            }
        }
        Ok(())
    }

    /// Waits a little for the lines that are not written yet.
    pub(crate) async fn close(&self) {
        if timeout(LAST_PATIENCE, self.room.acquire_many(MOST_BYTES_WAITING))
            .await
            .is_err()
        {
            tracing::error!("the log is blocked, and the lines that wait for it are lost");
        }
    }
}
