//! The samples in one of Inspect's `.eval` files, which is a zip archive.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    path::Path,
};

use clr_record::Location;
use zip::ZipArchive;

use crate::{
    inspect::NO_SAMPLES,
    json::Objects,
    row::{CHUNK_BYTES, Chunks, MAX_RECORD_BYTES, NextChunk},
};

struct Entries {
    archive: ZipArchive<BufReader<File>>,
    names: Vec<String>,
    place: usize,
    location: Location,
}

/// `None` if it is any other archive.
pub(crate) fn open(
    path: &Path,
    location: &Location,
) -> Option<Result<Box<dyn Chunks>, clr_record::Error>> {
    let archive = ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok()?;
    let names = archive
        .file_names()
        .flatten()
        .filter(|name| name.starts_with("samples/") && name.ends_with(".json"));
    let names: Vec<String> = names.map(String::from).collect();
    if names.is_empty() {
        let is_a_log = ["header.json", "_journal/start.json"]
            .iter()
            .any(|name| archive.index_for_name(name).is_some());
        return is_a_log.then(|| Err(location.error(NO_SAMPLES)));
    }
    Some(Ok(Box::new(Entries {
        archive,
        names,
        place: 0,
        location: location.clone(),
    })))
}

impl Entries {
    fn read_into(&mut self, objects: &mut Objects) -> io::Result<()> {
        let entry = self.archive.by_name(&self.names[self.place])?;
        let start = objects.bytes.len();
        (entry.take(MAX_RECORD_BYTES as u64 + 1)).read_to_end(&mut objects.bytes)?;
        self.place += 1;
        objects.spans.push((start..objects.bytes.len(), self.place));
        Ok(())
    }
}

impl Iterator for Entries {
    type Item = NextChunk;

    fn next(&mut self) -> Option<NextChunk> {
        let mut objects = Objects {
            place: self.place,
            ..Objects::default()
        };
        while self.place < self.names.len() && objects.bytes.len() < CHUNK_BYTES {
            match self.read_into(&mut objects) {
                Ok(()) => {}
                // It fails again in the next call, after those that came before it.
                Err(_) if !objects.spans.is_empty() => break,
                Err(cause) => {
                    self.place += 1;
                    return Some(Err(self.location.at(self.place).io_error(cause)));
                }
            }
        }
        (!objects.spans.is_empty()).then(|| Ok(Box::new(objects) as _))
    }
}

impl Chunks for Entries {}
