//! The baseline's file: a line of `name: value` for each figure, so that a change reads well in a
//! review.

use std::{collections::BTreeMap, fs, io, path::Path};

use clr_vote::{Error, ErrorKind, Result};

use crate::markdown::write_file;

const HEADER: &str = "clr baseline, format 1";

#[derive(Default)]
pub(super) struct Stored(BTreeMap<String, String>);

impl Stored {
    /// A file that is not there yet holds nothing.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let fault = |cause: String| {
            Error::new(
                ErrorKind::Input,
                format_args!("{}: {cause}", path.display()),
            )
        };
        let text = match fs::read_to_string(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            text => text.map_err(|cause| fault(cause.to_string()))?,
        };
        let mut lines = (1..)
            .zip(text.lines().map(str::trim))
            .filter(|(_, line)| !line.is_empty());
        if lines.next().is_some_and(|(_, first)| first != HEADER) {
            return Err(fault(format!("it does not start with `{HEADER}`")));
        }
        let entry = |(number, line): (usize, &str)| match line.rsplit_once(':') {
            Some((name, value)) => Ok((name.into(), value.trim().into())),
            None => Err(fault(format!("line {number}: expected `name: value`"))),
        };
        lines.map(entry).collect::<Result<_>>().map(Self)
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let lines: String = self
            .0
            .iter()
            .map(|(name, value)| format!("{name}: {value}\n"))
            .collect();
        write_file(path, &format!("{HEADER}\n{lines}"))
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn set(&mut self, name: String, value: String) {
        self.0.insert(name, value);
    }
}
