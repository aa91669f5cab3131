//! The problems file to which votes are appended, a line each.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::Mutex;

/// An existing file is ours if this much of its first line names the field of a problems file.
const START_BYTES: u64 = 64 << 20;

enum Target {
    /// It is opened for each line, so that it may be moved or removed at any time.
    File(PathBuf),
    /// A pipe or a device, whose reader would take a closing for the end.
    Stream(File),
}

pub(crate) struct Log(Arc<Mutex<Target>>);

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
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        let target = if !file.metadata()?.is_file() {
            Target::Stream(file)
        } else if is_a_problems_file(&file)? {
            Target::File(std::path::absolute(path)?)
        } else {
            return Err(io::Error::other(
                "this file exists and is no problems file; choose another log",
            ));
        };
        Ok(Self(Arc::new(Mutex::new(target))))
    }

    pub(crate) async fn append(&self, mut line: String) -> io::Result<()> {
        line.push('\n');
        let mut target = self.0.clone().lock_owned().await;
        let write = move || match &mut *target {
            Target::File(path) => append_to(path, line),
            Target::Stream(stream) => stream.write_all(line.as_bytes()),
        };
        tokio::task::spawn_blocking(write).await?
    }
}
