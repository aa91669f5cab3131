//! Every reply, a line each, written as it arrives. Memory holds only where the lines of an earlier run start.

use std::{
    collections::HashMap,
    fs::{File, TryLockError},
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    Sample,
    Verify,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) content: String,
    pub(crate) finish_reason: Option<String>,
    pub(crate) prompt_tokens: Option<u64>,
    pub(crate) completion_tokens: Option<u64>,
}

impl Reply {
    pub(crate) fn is_cut_off(&self) -> bool {
        matches!(
            self.finish_reason.as_deref(),
            Some("length" | "content_filter")
        )
    }

    /// The server's count, or else the number of words.
    pub(crate) fn length(&self) -> u64 {
        self.completion_tokens
            .unwrap_or_else(|| self.content.split_whitespace().count() as u64)
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    clr_format: u32,
    settings: Value,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The problem's place in the input.
    pub(crate) problem: usize,
    pub(crate) stage: Stage,
    pub(crate) index: usize,
    pub(crate) reply: Reply,
}

pub(crate) type Replies = HashMap<(Stage, usize), Reply>;

pub(crate) struct Journal {
    pub(crate) path: PathBuf,
    file: File,
    /// Each earlier entry's problem and offset, sorted.
    earlier: Vec<(usize, u64)>,
}

impl Journal {
    /// Locks the journal beside `output`, checks that it is of this run, and shows `on_entry` what it holds.
    pub(crate) fn open(
        output: &Path,
        settings: Value,
        mut on_entry: impl FnMut(&Entry),
    ) -> Result<Self, Error> {
        let path = output.with_added_extension("journal");
        let conflict = |why: &str| Error::Conflict(format!("{}: {why}", output.display()));
        if !path.exists()
            && output
                .metadata()
                .is_ok_and(|existing| existing.len() > 0 || !existing.is_file())
        {
            return Err(conflict(
                "it exists and has no journal, so it is not ours to replace; choose another output",
            ));
        }
        let failed = Error::in_file(&path);
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .map_err(&failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => conflict("another run is writing to this output"),
            TryLockError::Error(cause) => failed(cause),
        })?;
        let mut reader = BufReader::new(&file);
        let mut line = Vec::new();
        let mut earlier = Vec::new();
        let mut whole = 0;
        let mut header = None::<Header>;
        // A last line without its line feed was torn, and is dropped.
        while reader.read_until(b'\n', &mut line).map_err(&failed)? > 0 && line.ends_with(b"\n") {
            let damaged = |cause| {
                failed(io::Error::other(format!(
                    "line {} is damaged; delete it to go on: {cause}",
                    earlier.len() + 2
                )))
            };
            match &header {
                None => {
                    header = Some(
                        serde_json::from_slice(&line)
                            .map_err(|_| conflict("the file beside it is not a journal"))?,
                    )
                }
                Some(header) if header.clr_format > FORMAT => {
                    return Err(conflict("its journal needs a newer clr"));
                }
                Some(_) => {
                    let entry: Entry = serde_json::from_slice(&line).map_err(damaged)?;
                    on_entry(&entry);
                    earlier.push((entry.problem, whole));
                }
            }
            whole += std::mem::take(&mut line).len() as u64;
        }
        // With nothing bought, as after a mistyped model name, there is nothing to be consistent with.
        let stored = header
            .filter(|_| !earlier.is_empty())
            .map(|header| header.settings);
        if let Some(stored) = &stored
            && let Some((name, now)) = settings
                .as_object()
                .into_iter()
                .flatten()
                .find(|&(name, now)| stored[name] != *now)
        {
            let change = if name == "questions" || name.ends_with("prompt") {
                format!("the {name} changed")
            } else {
                format!("{name} was {} and is now {now}", stored[name])
            };
            return Err(conflict(&format!(
                "its journal is of a run with other settings ({change}); restore them or choose another output"
            )));
        }
        file.set_len(if stored.is_some() { whole } else { 0 })
            .map_err(&failed)?;
        earlier.sort_unstable();
        let mut journal = Self {
            path: path.clone(),
            file,
            earlier,
        };
        if stored.is_none() {
            journal
                .append(&Header {
                    clr_format: FORMAT,
                    settings,
                })
                .map_err(&failed)?;
        }
        Ok(journal)
    }

    /// One write, straight to the system, so that killing the process loses nothing before it.
    pub(crate) fn append(&mut self, line: &impl Serialize) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        self.file.write_all(&bytes)
    }

    /// What earlier runs bought for a problem.
    pub(crate) fn replies(&mut self, problem: usize) -> io::Result<Replies> {
        let start = self.earlier.partition_point(|&(own, _)| own < problem);
        let read = |&(_, offset): &(usize, u64)| {
            let mut reader = BufReader::new(&self.file);
            let mut line = Vec::new();
            reader.seek(SeekFrom::Start(offset))?;
            reader.read_until(b'\n', &mut line)?;
            let entry: Entry = serde_json::from_slice(&line)?;
            Ok(((entry.stage, entry.index), entry.reply))
        };
        self.earlier[start..]
            .iter()
            .take_while(|&&(own, _)| own == problem)
            .map(read)
            .collect()
    }
}
