//! The problems file to which votes are appended, a line each.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

/// Shorter ones are placeholders, whose removal would damage texts.
const SHORTEST_REAL_KEY: usize = 8;

/// An existing file is ours if this much of its first line names the field of a problems file.
const START_BYTES: u64 = 64 << 20;

struct Appender {
    file: File,
    /// The last line lacks its end, as after a crash or on a full disk.
    is_torn: bool,
}

#[derive(Clone)]
pub(crate) struct Log(Arc<Mutex<Appender>>);

impl Log {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        let mut last = *b"\n";
        if file
            .metadata()
            .is_ok_and(|found| found.is_file() && found.len() > 0)
        {
            let mut first = Vec::new();
            BufReader::new((&file).take(START_BYTES)).read_until(b'\n', &mut first)?;
            let first = String::from_utf8_lossy(&first);
            let is_torn_and_ours = first.starts_with(r#"{"clr_format":1,"clr_m":"#);
            if !(first.starts_with('{') && first.contains(r#""trajectories""#) || is_torn_and_ours)
            {
                return Err(io::Error::other(
                    "this file exists and is no problems file; choose another log",
                ));
            }
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        Ok(Self(Arc::new(Mutex::new(Appender {
            file,
            is_torn: last != *b"\n",
        }))))
    }

    /// In one write, so that several servers can share a file, and without any of the `keys`.
    pub(crate) async fn append(&self, mut line: String, keys: &[&str]) -> io::Result<()> {
        for key in keys
            .iter()
            .map(|key| key.trim())
            .filter(|key| key.len() >= SHORTEST_REAL_KEY)
        {
            line = line.replace(key, "[key]");
        }
        line.push('\n');
        let Self(appender) = self.clone();
        let write = move || {
            let mut appender = appender.lock().unwrap_or_else(PoisonError::into_inner);
            if appender.is_torn {
                line.insert(0, '\n');
            }
            let written = appender.file.write_all(line.as_bytes());
            appender.is_torn = written.is_err();
            written
        };
        tokio::task::spawn_blocking(write).await?
    }
}
