//! Reads and writes files that are used whole.

use std::{
    fs::File,
    io::{BufReader, Read, Write},
    path::Path,
};

use serde::de::DeserializeOwned;

use clr_record::{Error, ErrorKind, Location};

use crate::{container::decoded, row::MAX_RECORD_BYTES};

/// Reads a file that holds one JSON value, such as a directions file or a fitted model.
///
/// ```
/// let completion: serde_json::Value = clr_io::read_json("tests/layouts/chat-completion-n-logprobs.json".as_ref())?;
/// assert!(completion["choices"].is_array());
/// # Ok::<(), clr_io::Error>(())
/// ```
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let location = Location::of(path);
    let file = File::open(path).map_err(|cause| location.io_error(cause))?;
    let text = BufReader::new(decoded(file).take(MAX_RECORD_BYTES as u64));
    serde_json::from_reader(text)
        .map_err(|cause| Error::caused_by(ErrorKind::Malformed, cause).at(&location))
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
    write().map_err(|cause| Location::of(path).io_error(cause))
}
