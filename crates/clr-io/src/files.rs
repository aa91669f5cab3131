//! Reads files that are used whole.

use std::{
    fs::File,
    io::{BufReader, Read},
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
