//! JSON Lines, JSON arrays and indented JSON, cut into chunks of whole objects.

use std::ops::Range;

use clr_record::{Error, ErrorKind, Location};
use memchr::{memchr, memchr2, memchr3};
use serde::de::IgnoredAny;

use crate::{
    blocks::{Blocks, count, line_end},
    row::{Chunk, Chunks, Entry, MAX_RECORD_BYTES, NextChunk, VisitEntry, too_long},
};

/// Some objects, not yet parsed.
#[derive(Default)]
pub(crate) struct Objects {
    pub(crate) bytes: Vec<u8>,
    /// Where each is in `bytes`, and the line on which it starts.
    pub(crate) spans: Vec<(Range<usize>, usize)>,
    pub(crate) place: usize,
}

impl Chunk for Objects {
    fn place(&self) -> Option<usize> {
        Some(self.place)
    }

    fn each_entry(&self, visit: VisitEntry<'_>) {
        let all = simdutf8::basic::from_utf8(&self.bytes).ok();
        let _ = self.spans.iter().try_for_each(|(span, line)| {
            let json = (all.and_then(|all| all.get(span.clone())))
                .or_else(|| str::from_utf8(&self.bytes[span.clone()]).ok());
            let entry = match json {
                _ if span.len() > MAX_RECORD_BYTES => Err(too_long()),
                Some(json) => Ok(Entry::Json(json)),
                None => Err(malformed("the text is not UTF-8; save the file as UTF-8")),
            };
            visit(*line, entry)
        });
    }
}

/// Where a scan of objects that may span lines or share them, and stand in an array, has got to.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_array: bool,
    in_string: bool,
}

struct Cutter {
    blocks: Blocks,
    location: Location,
    /// `None` where each line is an object, so that a broken one costs only its line.
    nesting: Option<Nesting>,
    line_end: u8,
    /// Where the next object starts in what is held, and on which line.
    start: usize,
    line: usize,
    /// How far what is held has been looked at.
    scanned: usize,
    spans: Vec<(Range<usize>, usize)>,
    place: usize,
    /// The rest of a line that is too long is passed over.
    is_skipping: bool,
    /// It is reported after the objects before it, and ends the file.
    fault: Option<Error>,
    has_ended: bool,
}

pub(crate) fn open(blocks: Blocks, preview: &str, location: Location) -> Box<dyn Chunks> {
    let line_end = line_end(preview);
    Box::new(Cutter {
        blocks,
        location,
        nesting: (!has_an_object_a_line(preview, line_end)).then(Nesting::default),
        line_end,
        start: 0,
        line: 1,
        scanned: 0,
        spans: Vec::new(),
        place: 0,
        is_skipping: false,
        fault: None,
        has_ended: false,
    })
}

fn has_an_object_a_line(preview: &str, line_end: u8) -> bool {
    let mut lines = preview
        .split(char::from(line_end))
        .filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or_default().trim_start();
    let first_goes_on =
        || serde_json::from_str::<IgnoredAny>(first).is_err_and(|error| error.is_eof());
    match lines.next() {
        None => !first.starts_with('['),
        // After a torn first line, JSON Lines goes on with an object at the margin.
        Some(second) => !first.starts_with('[') && second.starts_with('{') || !first_goes_on(),
    }
}

fn malformed(cause: &str) -> Error {
    Error::new(ErrorKind::Malformed, cause)
}

impl Cutter {
    fn end_line(&mut self, end: usize) {
        let len = self.blocks.held[self.start..end].trim_ascii_end().len();
        if len > 0 && !self.is_skipping {
            self.spans.push((self.start..self.start + len, self.line));
        }
        self.is_skipping = false;
        self.line += 1;
    }

    fn scan_lines(&mut self) {
        while let Some(offset) = memchr(self.line_end, &self.blocks.held[self.scanned..]) {
            self.end_line(self.scanned + offset);
            self.scanned += offset + 1;
            self.start = self.scanned;
        }
        self.scanned = self.blocks.held.len();
        if self.is_skipping {
            self.start = self.scanned;
        }
    }

    fn scan_objects(&mut self, nesting: &mut Nesting) -> Result<(), Error> {
        let held = &self.blocks.held;
        while let Some(rest) = held.get(self.scanned..).filter(|rest| !rest.is_empty()) {
            let offset = match nesting {
                Nesting { depth: 0, .. } => Some(0),
                Nesting {
                    in_string: true, ..
                } => memchr2(b'"', b'\\', rest),
                _ => memchr3(b'"', b'{', b'}', rest),
            };
            let Some(offset) = offset else {
                self.scanned = held.len();
                break;
            };
            self.scanned += offset + 1;
            match (rest[offset], nesting.depth) {
                (b'{', _) => nesting.depth += 1,
                (byte @ (b' ' | b'\t' | b'\r' | b'\n' | b','), _) => {
                    self.line += usize::from(byte == self.line_end)
                }
                (byte @ (b'[' | b']'), _) if nesting.in_array == (byte == b']') => {
                    nesting.in_array = !nesting.in_array
                }
                (_, 0) => return Err(malformed("expected a JSON object")),
                (b'"', _) => nesting.in_string = !nesting.in_string,
                (b'\\', _) => self.scanned += 1,
                (_, 1) => {
                    let span = self.start..self.scanned;
                    let lines = count(self.line_end, &held[span.clone()]);
                    self.spans.push((span, self.line));
                    self.line += lines;
                    nesting.depth = 0;
                }
                _ => nesting.depth -= 1,
            }
            if nesting.depth == 0 {
                self.start = self.scanned;
            }
        }
        Ok(())
    }

    /// Reads one more block, and finds the objects that end in it.
    fn advance(&mut self) -> Result<(), Error> {
        let has_more = self.blocks.read_more();
        self.has_ended = !has_more.map_err(|cause| Error::caused_by(ErrorKind::Io, cause))?;
        let Some(mut nesting) = self.nesting.take() else {
            match self.has_ended {
                true => self.end_line(self.blocks.held.len()),
                false => self.scan_lines(),
            }
            return Ok(());
        };
        self.scan_objects(&mut nesting)?;
        if self.has_ended && (nesting.in_array || nesting.depth > 0) {
            return Err(malformed("the JSON ends too early"));
        }
        self.nesting = Some(nesting);
        Ok(())
    }

    /// What has been scanned, up to the object that has yet to end.
    fn take(&mut self) -> Objects {
        let end = (self.spans.last())
            .map_or(0, |(span, _)| span.end)
            .max(self.start);
        (self.start, self.scanned) = (0, self.scanned.saturating_sub(end));
        self.place += self.spans.len();
        let next = Vec::with_capacity(self.spans.len());
        Objects {
            bytes: self.blocks.take(end),
            place: self.place - self.spans.len(),
            spans: std::mem::replace(&mut self.spans, next),
        }
    }
}

impl Iterator for Cutter {
    type Item = NextChunk;

    fn next(&mut self) -> Option<NextChunk> {
        while !self.has_ended {
            if self.blocks.held.len() > MAX_RECORD_BYTES {
                (self.start, self.is_skipping) = (self.blocks.held.len(), true);
                self.has_ended = self.nesting.is_some();
                self.take();
                self.place += 1;
                return Some(Err(too_long().at(&self.location.at(self.line))));
            }
            if let Err(error) = self.advance() {
                self.fault = Some(error.at(&self.location.at(self.line)));
                self.has_ended = true;
            }
            if self.start > 0 || !self.spans.is_empty() {
                let objects = self.take();
                if !objects.spans.is_empty() {
                    return Some(Ok(Box::new(objects)));
                }
            }
        }
        self.fault.take().map(Err)
    }
}

impl Chunks for Cutter {}
