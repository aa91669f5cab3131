//! The problems file. Lines wait on disk as problems finish, and are put in the input's order at
//! the end.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

use clr_record::Problem;

use crate::{edits, secrets::Secrets, sources::Fingerprints};

const SPARE_HANDLES: usize = 3;

#[derive(serde::Deserialize)]
struct Named {
    id: String,
}

pub(crate) struct Output {
    waiting: File,
    /// Closed at the end, so that there are handles for writing even if connections took all
    /// others.
    spare: Vec<File>,
    /// Where each line waits, by its place in the input.
    lines: BTreeMap<usize, Range<u64>>,
    secrets: Secrets,
    last_scorers: Fingerprints,
}

fn folder(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

impl Output {
    pub(crate) fn new(
        path: &Path,
        secrets: Secrets,
        last_scorers: Fingerprints,
    ) -> io::Result<Self> {
        let waiting = tempfile::tempfile_in(folder(path))?;
        Ok(Self {
            spare: (0..SPARE_HANDLES)
                .map(|_| waiting.try_clone())
                .collect::<io::Result<_>>()?,
            waiting,
            lines: BTreeMap::new(),
            secrets,
            last_scorers,
        })
    }

    pub(crate) fn add(&mut self, place: usize, problem: &Problem) -> io::Result<()> {
        let line = self
            .secrets
            .blanked_in_record(serde_json::to_string(problem)?);
        self.add_line(place, line.into())
    }

    fn add_line(&mut self, place: usize, mut line: Vec<u8>) -> io::Result<()> {
        line.push(b'\n');
        let start = self.waiting.seek(SeekFrom::End(0))?;
        self.waiting.write_all(&line)?;
        self.lines.insert(place, start..start + line.len() as u64);
        Ok(())
    }

    fn waiting_line(&mut self, bytes: Range<u64>) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.waiting.seek(SeekFrom::Start(bytes.start))?;
        (&self.waiting)
            .take(bytes.end - bytes.start)
            .read_to_end(&mut line)?;
        Ok(line)
    }

    /// Takes over from the earlier output whatever this run would drop: problems that it did not
    /// reach, fields that were added by hand, and at the end any line that is no problem of its own.
    fn keep_earlier(
        &mut self,
        path: &Path,
        ids: impl Iterator<Item = u64>,
        digest: fn(&str) -> u64,
    ) -> io::Result<()> {
        if !path.is_file() {
            return Ok(());
        }
        let mut places: HashMap<u64, usize> = ids.zip(0..).collect();
        let mut past_the_last = places.values().max().map_or(0, |last| last + 1);
        for old in BufReader::new(File::open(path)?).split(b'\n') {
            let old = old?;
            let named = serde_json::from_slice(&old).ok();
            let Some(place) = named.and_then(|Named { id }| places.remove(&digest(&id))) else {
                if !old.trim_ascii().is_empty() {
                    self.add_line(past_the_last, old)?;
                    past_the_last += 1;
                }
                continue;
            };
            let Some(bytes) = self.lines.get(&place).cloned() else {
                self.add_line(place, old)?;
                continue;
            };
            let new = self.waiting_line(bytes)?;
            if new.trim_ascii() != old.trim_ascii() {
                let line = edits::carried_over(&new, &old, &self.last_scorers)?;
                self.add_line(place, line)?;
            }
        }
        Ok(())
    }

    /// Replaces `path` in one step, and never with fewer problems. `ids` has the `digest` of each
    /// place's id. With nothing solved, it writes nothing.
    pub(crate) fn finish(
        mut self,
        path: &Path,
        ids: impl Iterator<Item = u64>,
        digest: fn(&str) -> u64,
    ) -> io::Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        self.spare.clear();
        self.keep_earlier(path, ids, digest)?;
        clr_io::replace_file(path, |file| {
            for bytes in self.lines.values() {
                self.waiting.seek(SeekFrom::Start(bytes.start))?;
                io::copy(&mut (&self.waiting).take(bytes.end - bytes.start), file)?;
            }
            Ok(())
        })
    }
}
