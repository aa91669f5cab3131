//! The store on disk: every reply, a line each, written as it arrives.
//!
//! Memory holds only where the lines of earlier runs start.

use std::{
    collections::HashMap,
    fs::{File, TryLockError},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use clr_record::{Ending, Reply, Score};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    bill::Bill,
    error::Error,
    prompts::Prompts,
    resume::{Identity, STOP_AT},
    secrets::Secrets,
    settings::Settings,
    sources::{Fingerprints, Scorer},
    store::{EarlyEnd, Kept, Slot, Stage, Store},
    syncer::Syncer,
};

const FORMAT: u32 = 2;

/// How a header, and a line of the output, begin.
const OUR_START: &[u8] = br#"{"clr_format":"#;
const ENTRY_START: &[u8] = br#"{"problem":"#;

#[derive(Serialize, Deserialize)]
struct Header<S> {
    clr_format: u32,
    settings: S,
    /// Format 1 has none.
    prompts: Option<Prompts>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The problem's place in the input, whose content the header's hash vouches for.
    problem: usize,
    #[serde(flatten)]
    kept: Kept,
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
    last_scorers: Fingerprints,
}

struct Appender {
    /// Not opened to append, since Windows cannot shorten such a file.
    file: File,
    whole_bytes: u64,
    /// Lines that the disk has not taken yet.
    unsaved: Vec<u8>,
}

impl Appender {
    /// One write, straight to the system, so that killing the process loses nothing before it. What
    /// a failure leaves half written is written over by the next try.
    fn flush(&mut self) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.whole_bytes))?;
        self.file.write_all(&self.unsaved)?;
        self.whole_bytes += self.unsaved.len() as u64;
        self.unsaved.clear();
        Ok(())
    }
}

pub(crate) struct Journal {
    path: PathBuf,
    appender: Mutex<Appender>,
    /// Sorted.
    marks: Vec<Mark>,
    secrets: Secrets,
    _syncer: Syncer,
    pub(crate) prompts: Prompts,
    /// A run of format 1 took every question for a plain one, and goes on so.
    pub(crate) knows_conversations: bool,
    /// Likewise, a run from before pools doubled.
    pub(crate) draws_sparingly: bool,
    /// Those that gave its last scores, before this run.
    pub(crate) last_scorers: Fingerprints,
}

fn conflict(output: &Path, why: &str) -> Error {
    Error::Conflict(format!("{}: {why}", output.display()))
}

/// The entry that a line ends with, and where it starts. A full disk could leave half of another
/// before it in a journal of format 1.
fn entry_in(line: &[u8]) -> serde_json::Result<(usize, Entry)> {
    serde_json::from_slice(line)
        .map(|entry| (0, entry))
        .or_else(|error| {
            let start = line
                .windows(ENTRY_START.len())
                .rposition(|bytes| bytes == ENTRY_START)
                .ok_or(error)?;
            Ok((start, serde_json::from_slice(&line[start..])?))
        })
}

impl Contents {
    fn read(file: &File, path: &Path, output: &Path) -> Result<Self, Error> {
        let failed = Error::in_file(path);
        let mut contents = Self::default();
        let mut reader = BufReader::new(file);
        for number in 1.. {
            let mut line = Vec::new();
            reader.read_until(b'\n', &mut line).map_err(&failed)?;
            let is_whole = line.ends_with(b"\n");
            if contents.header.is_none() {
                contents.header = read_header(&line, is_whole, output)?;
            } else if is_whole {
                let (start, entry) = entry_in(&line).map_err(|cause| {
                    failed(io::Error::other(format!(
                        "line {number} is damaged; delete it to go on: {cause}"
                    )))
                })?;
                contents.count(&entry.kept);
                contents.marks.push(Mark {
                    problem: entry.problem,
                    offset: contents.whole_bytes + start as u64,
                });
            }
            if !is_whole {
                break;
            }
            contents.whole_bytes += line.len() as u64;
        }
        contents.marks.sort_unstable();
        Ok(contents)
    }

    fn count(&mut self, kept: &Kept) {
        match kept {
            Kept::Reply { reply, .. } if reply.ending() == Ending::Failed => return,
            Kept::End { .. } => return,
            Kept::Reply { stage, reply, .. } => self.bill.add_reply(*stage, reply),
            Kept::Score { scorer, at, .. } => {
                self.bill.scores += 1;
                if let Some(at) = at {
                    self.last_scorers.insert(scorer.clone(), at.clone());
                }
            }
        }
        self.bill.resumed += 1;
    }
}

/// `None` for an empty file, or one of ours that was torn in its first line.
fn read_header(line: &[u8], is_whole: bool, output: &Path) -> Result<Option<Header<Value>>, Error> {
    let starts_as_ours = line.starts_with(OUR_START) || OUR_START.starts_with(line);
    match serde_json::from_slice::<Header<Value>>(line) {
        Ok(header) if header.clr_format > FORMAT => {
            Err(conflict(output, "its journal needs a newer clr"))
        }
        Ok(header) => Ok(is_whole.then_some(header)),
        Err(error) if !is_whole && starts_as_ours && error.is_eof() => Ok(None),
        Err(_) => Err(conflict(output, "the file beside it is not a journal")),
    }
}

fn starts_as_ours(output: &Path) -> bool {
    let mut start = [0; OUR_START.len()];
    File::open(output)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == OUR_START
}

/// Beside the file that `output` leads to, so that all its names share one journal and one lock.
fn place_for(output: &Path) -> io::Result<PathBuf> {
    let beside = |file: &Path| file.with_added_extension("journal");
    let (path, beside_the_link) = (beside(&clr_io::link_target(output)?), beside(output));
    // That is where released versions kept it.
    if !path.exists() && beside_the_link.is_file() {
        std::fs::rename(&beside_the_link, &path)
            .or_else(|_| std::fs::copy(&beside_the_link, &path).map(drop))?;
    }
    Ok(path)
}

impl Journal {
    /// Locks the journal beside `output` and checks that it is of this run. The bill is of what it
    /// holds.
    pub(crate) fn open(
        output: &Path,
        identity: &Identity,
        settings: &Settings,
    ) -> Result<(Self, Bill), Error> {
        let path = place_for(output).map_err(Error::in_file(output))?;
        let output_is_taken = output
            .metadata()
            .is_ok_and(|existing| existing.len() > 0 || !existing.is_file());
        let not_ours = || {
            conflict(
                output,
                "it exists and no journal made it, so it is not ours to replace; choose another output",
            )
        };
        if output_is_taken && !(path.exists() && output.is_file() && starts_as_ours(output)) {
            return Err(not_ours());
        }
        let failed = Error::in_file(&path);
        let file = clr_io::private_file()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(&failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => conflict(output, "another run is writing to this output"),
            TryLockError::Error(cause) => failed(cause),
        })?;
        let Contents {
            header,
            marks,
            last_scorers,
            whole_bytes,
            bill,
        } = Contents::read(&file, &path, output)?;
        // With nothing bought, as after a mistyped model name, there is nothing to be consistent
        // with.
        let header = header.filter(|_| !marks.is_empty());
        if header.is_none() && output_is_taken {
            return Err(not_ours());
        }
        if let Some(change) = header
            .as_ref()
            .and_then(|header| identity.change_from(&header.settings))
        {
            let why = format!(
                "its journal is of a run with other settings ({change}); restore them or choose another output"
            );
            return Err(conflict(output, &why));
        }
        let whole_bytes = if header.is_some() { whole_bytes } else { 0 };
        file.set_len(whole_bytes).map_err(&failed)?;
        let journal = Self {
            _syncer: file.try_clone().and_then(Syncer::start).map_err(&failed)?,
            path: path.clone(),
            appender: Mutex::new(Appender {
                file,
                whole_bytes,
                unsaved: Vec::new(),
            }),
            marks,
            last_scorers,
            secrets: Secrets::of(settings),
            knows_conversations: header.as_ref().is_none_or(|header| header.clr_format > 1),
            draws_sparingly: header
                .as_ref()
                .is_some_and(|header| header.settings.get(STOP_AT).is_none()),
            prompts: match &header {
                Some(header) => header
                    .prompts
                    .clone()
                    .unwrap_or_else(|| Prompts::first(settings)),
                None => Prompts::new(settings),
            },
        };
        if header.is_none() {
            journal.append(&Header {
                clr_format: FORMAT,
                settings: identity,
                prompts: Some(journal.prompts.clone()),
            })?;
        }
        Ok((journal, bill))
    }

    fn appender(&self) -> MutexGuard<'_, Appender> {
        self.appender.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A line that cannot be written now waits for the next one, or for [`flush`](Self::flush).
    fn append(&self, line: &impl Serialize) -> Result<(), Error> {
        let write = || {
            let line = self.secrets.blanked_in_record(serde_json::to_string(line)?);
            let mut appender = self.appender();
            appender.unsaved.extend(line.bytes());
            appender.unsaved.push(b'\n');
            appender.flush()
        };
        write().map_err(Error::in_file(&self.path))
    }

    /// Writes the lines that are waiting, and returns once all are on disk.
    pub(crate) fn flush(&self) -> Result<(), Error> {
        let mut appender = self.appender();
        appender
            .flush()
            .and_then(|()| appender.file.sync_data())
            .map_err(Error::in_file(&self.path))
    }

    fn entry_at(&self, offset: u64) -> io::Result<Entry> {
        let appender = self.appender();
        let mut reader = BufReader::new(&appender.file);
        reader.seek(SeekFrom::Start(offset))?;
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }

    /// The store of the problem at this place in the input.
    pub(crate) fn page(&self, problem: usize) -> Result<Page<'_>, Error> {
        let first = self.marks.partition_point(|mark| mark.problem < problem);
        let mut page = Page {
            journal: self,
            problem,
            replies: HashMap::new(),
            scores: HashMap::new(),
            end: None,
        };
        for mark in self.marks[first..]
            .iter()
            .take_while(|mark| mark.problem == problem)
        {
            match self
                .entry_at(mark.offset)
                .map_err(Error::in_file(&self.path))?
                .kept
            {
                Kept::Reply {
                    stage,
                    index,
                    reply,
                } => drop(page.replies.insert(Slot { stage, index }, reply)),
                Kept::Score {
                    scorer,
                    at,
                    index,
                    signals,
                    outputs,
                } => {
                    let signal = signals.get(&scorer).cloned();
                    page.scores
                        .insert((scorer, at, index), Score { signal, outputs });
                }
                Kept::End { end } => page.end = Some(end),
            }
        }
        Ok(page)
    }
}

/// One problem's part of a journal.
pub(crate) struct Page<'a> {
    journal: &'a Journal,
    problem: usize,
    replies: HashMap<Slot, Reply>,
    /// By the scorer's name and fingerprint, and the sample.
    scores: HashMap<(String, Option<String>, usize), Score>,
    end: Option<EarlyEnd>,
}

impl Store for Page<'_> {
    fn reply(&self, slot: Slot) -> Option<&Reply> {
        self.replies.get(&slot)
    }

    fn score(&self, scorer: &Scorer, index: usize) -> Option<&Score> {
        let from = |at| self.scores.get(&(scorer.name.clone(), at, index));
        from(scorer.fingerprint()).or_else(|| from(None))
    }

    fn last_sample(&self) -> Option<usize> {
        let samples = self
            .replies
            .keys()
            .filter(|slot| slot.stage == Stage::Sample);
        samples.map(|slot| slot.index).max()
    }

    fn end(&self) -> Option<EarlyEnd> {
        self.end
    }

    fn keep(&self, kept: Kept) -> Result<(), Error> {
        self.journal.append(&Entry {
            problem: self.problem,
            kept,
        })
    }
}

#[test]
fn lines_that_a_full_disk_refused_are_written_once_it_takes_them() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "whole\nha").unwrap();
    let read_only = File::open(&file).unwrap();
    let mut appender = Appender {
        file: read_only,
        whole_bytes: 6,
        unsaved: b"half\n".into(),
    };
    assert!(appender.flush().is_err());
    appender.file = file.reopen().unwrap();
    appender.unsaved.extend(b"next\n");
    appender.flush().unwrap();
    assert_eq!(
        std::fs::read_to_string(&file).unwrap(),
        "whole\nhalf\nnext\n"
    );
}
