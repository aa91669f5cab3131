//! The store on disk: every reply, a line each, written as it arrives.
//!
//! Memory holds only where the lines of earlier runs start.

use std::{
    collections::HashMap,
    fs::{File, TryLockError},
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use clr_record::Reply;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    bill::Bill,
    error::Error,
    identity::Identity,
    store::{Slot, Stage, Store},
};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header<S> {
    clr_format: u32,
    settings: S,
}

#[derive(Serialize, Deserialize)]
struct Entry<R> {
    /// The problem's place in the input.
    problem: usize,
    stage: Stage,
    index: usize,
    reply: R,
}

/// Where an entry of an earlier run starts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    problem: usize,
    offset: u64,
}

/// What earlier runs left in a journal.
#[derive(Default)]
struct Contents {
    header: Option<Header<Value>>,
    marks: Vec<Mark>,
    /// Up to the end of the last whole line. One without its line feed was torn, and is dropped.
    whole_bytes: u64,
    bill: Bill,
}

pub(crate) struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    /// Sorted.
    marks: Vec<Mark>,
}

fn conflict(output: &Path, why: &str) -> Error {
    Error::Conflict(format!("{}: {why}", output.display()))
}

impl Contents {
    fn read(file: &File, path: &Path, output: &Path) -> Result<Self, Error> {
        let failed = Error::in_file(path);
        let mut contents = Self::default();
        let mut reader = BufReader::new(file);
        for number in 1.. {
            let mut line = Vec::new();
            reader.read_until(b'\n', &mut line).map_err(&failed)?;
            if !line.ends_with(b"\n") {
                break;
            }
            if contents.header.is_none() {
                contents.header = Some(read_header(&line, output)?);
            } else {
                let entry: Entry<Reply> = serde_json::from_slice(&line).map_err(|cause| {
                    failed(io::Error::other(format!(
                        "line {number} is damaged; delete it to go on: {cause}"
                    )))
                })?;
                contents.bill.add_reply(entry.stage, &entry.reply);
                contents.bill.resumed += 1;
                contents.marks.push(Mark {
                    problem: entry.problem,
                    offset: contents.whole_bytes,
                });
            }
            contents.whole_bytes += line.len() as u64;
        }
        contents.marks.sort_unstable();
        Ok(contents)
    }
}

fn read_header(line: &[u8], output: &Path) -> Result<Header<Value>, Error> {
    match serde_json::from_slice::<Header<Value>>(line) {
        Ok(header) if header.clr_format <= FORMAT => Ok(header),
        Ok(_) => Err(conflict(output, "its journal needs a newer clr")),
        Err(_) => Err(conflict(output, "the file beside it is not a journal")),
    }
}

impl Journal {
    /// Locks the journal beside `output` and checks that it is of this run. The bill is of what it
    /// holds.
    pub(crate) fn open(output: &Path, identity: &Identity) -> Result<(Self, Bill), Error> {
        let path = output.with_added_extension("journal");
        let output_is_taken = output
            .metadata()
            .is_ok_and(|existing| existing.len() > 0 || !existing.is_file());
        if output_is_taken && !path.exists() {
            let why =
                "it exists and has no journal, so it is not ours to replace; choose another output";
            return Err(conflict(output, why));
        }
        let failed = Error::in_file(&path);
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .map_err(&failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => conflict(output, "another run is writing to this output"),
            TryLockError::Error(cause) => failed(cause),
        })?;

        let Contents {
            header,
            marks,
            whole_bytes,
            bill,
        } = Contents::read(&file, &path, output)?;
        // With nothing bought, as after a mistyped model name, there is nothing to be consistent
        // with.
        let header = header.filter(|_| !marks.is_empty());
        if let Some(change) = header
            .as_ref()
            .and_then(|header| identity.change_from(&header.settings))
        {
            let why = format!(
                "its journal is of a run with other settings ({change}); \
                 restore them or choose another output"
            );
            return Err(conflict(output, &why));
        }
        file.set_len(if header.is_some() { whole_bytes } else { 0 })
            .map_err(&failed)?;
        let journal = Self {
            path: path.clone(),
            file: Mutex::new(file),
            marks,
        };
        if header.is_none() {
            journal.append(&Header {
                clr_format: FORMAT,
                settings: identity,
            })?;
        }
        Ok((journal, bill))
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One write, straight to the system, so that killing the process loses nothing before it.
    fn append(&self, line: &impl Serialize) -> Result<(), Error> {
        let write = || {
            let mut bytes = serde_json::to_vec(line)?;
            bytes.push(b'\n');
            self.file().write_all(&bytes)
        };
        write().map_err(Error::in_file(&self.path))
    }

    fn entry_at(&self, offset: u64) -> io::Result<Entry<Reply>> {
        let file = self.file();
        let mut reader = BufReader::new(&*file);
        reader.seek(SeekFrom::Start(offset))?;
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }

    /// The store of the problem at this place in the input.
    pub(crate) fn page(&self, problem: usize) -> Result<Page<'_>, Error> {
        let first = self.marks.partition_point(|mark| mark.problem < problem);
        let mut earlier = HashMap::new();
        for mark in self.marks[first..]
            .iter()
            .take_while(|mark| mark.problem == problem)
        {
            let Entry {
                stage,
                index,
                reply,
                ..
            } = self
                .entry_at(mark.offset)
                .map_err(Error::in_file(&self.path))?;
            earlier.insert(Slot { stage, index }, reply);
        }
        Ok(Page {
            journal: self,
            problem,
            earlier,
        })
    }
}

/// One problem's part of a journal.
pub(crate) struct Page<'a> {
    journal: &'a Journal,
    problem: usize,
    earlier: HashMap<Slot, Reply>,
}

impl Store for Page<'_> {
    fn get(&self, slot: Slot) -> Option<Reply> {
        self.earlier.get(&slot).cloned()
    }

    fn keep(&self, Slot { stage, index }: Slot, reply: &Reply) -> Result<(), Error> {
        self.journal.append(&Entry {
            problem: self.problem,
            stage,
            index,
            reply,
        })
    }
}
