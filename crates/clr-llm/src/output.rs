//! The problems file. Lines wait on disk as problems finish, and are put in the input's order at
//! the end.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

use clr_record::Problem;

pub(crate) struct Output {
    waiting: File,
    /// Where each line waits, by its place in the input.
    lines: BTreeMap<usize, Range<u64>>,
}

fn folder(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

impl Output {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        Ok(Self {
            waiting: tempfile::tempfile_in(folder(path))?,
            lines: BTreeMap::new(),
        })
    }

    pub(crate) fn add(&mut self, place: usize, problem: &Problem) -> io::Result<()> {
        let mut line = serde_json::to_vec(problem)?;
        line.push(b'\n');
        let start = self.waiting.stream_position()?;
        self.waiting.write_all(&line)?;
        self.lines.insert(place, start..start + line.len() as u64);
        Ok(())
    }

    /// Replaces `path` in one step. With nothing solved, it leaves no file.
    pub(crate) fn finish(mut self, path: &Path) -> io::Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        clr_io::replace_file(path, |file| {
            for bytes in self.lines.values() {
                self.waiting.seek(SeekFrom::Start(bytes.start))?;
                io::copy(&mut (&self.waiting).take(bytes.end - bytes.start), file)?;
            }
            Ok(())
        })
    }
}
