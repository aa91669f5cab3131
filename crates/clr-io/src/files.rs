//! Whole files.

use std::{
    fs::File,
    io::{BufReader, Read, Write},
    path::Path,
};

use serde::de::DeserializeOwned;

use crate::{
    Error, Location,
    rows::{MAX_RECORD_BYTES, decoded},
};

/// Reads a file that holds one JSON value, such as a directions file or a fitted model.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let location = Location::of(path);
    let file = File::open(path).map_err(|cause| location.error(cause))?;
    serde_json::from_reader(BufReader::new(decoded(file).take(MAX_RECORD_BYTES as u64)))
        .map_err(|cause| location.error(cause))
}

/// Replaces the file at `path` in one step, so that it is never seen half-written.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    let write = || -> std::io::Result<()> {
        if path.exists() && !path.is_file() {
            // A pipe or a device must not be replaced.
            return std::fs::write(path, &contents);
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(contents.as_ref())?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|cause| Location::of(path).error(cause))
}
