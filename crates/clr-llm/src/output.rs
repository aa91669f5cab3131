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
}

fn folder(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

impl Output {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        let waiting = tempfile::tempfile_in(folder(path))?;
        Ok(Self {
            spare: (0..SPARE_HANDLES)
                .map(|_| waiting.try_clone())
                .collect::<io::Result<_>>()?,
            waiting,
            lines: BTreeMap::new(),
        })
    }

    pub(crate) fn add(&mut self, place: usize, problem: &Problem) -> io::Result<()> {
        self.add_line(place, serde_json::to_vec(problem)?)
    }

    fn add_line(&mut self, place: usize, mut line: Vec<u8>) -> io::Result<()> {
        line.push(b'\n');
        let start = self.waiting.stream_position()?;
        self.waiting.write_all(&line)?;
        self.lines.insert(place, start..start + line.len() as u64);
        Ok(())
    }

    /// Takes over the lines of an earlier run, for the places that this one did not reach.
    fn keep_earlier(
        &mut self,
        path: &Path,
        ids: impl Iterator<Item = u64>,
        digest: fn(&str) -> u64,
    ) -> io::Result<()> {
        let open: HashMap<u64, usize> = ids
            .zip(0..)
            .filter(|(_, place)| !self.lines.contains_key(place))
            .collect();
        if open.is_empty() || !path.is_file() {
            return Ok(());
        }
        for line in BufReader::new(File::open(path)?).split(b'\n') {
            let line = line?;
            if let Ok(Named { id }) = serde_json::from_slice(&line)
                && let Some(&place) = open.get(&digest(&id))
            {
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
