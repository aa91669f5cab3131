//! The baseline's file: a line of `name: value` for each figure, so that a change reads well in a
//! review.

use std::{collections::BTreeMap, fs, io, path::Path};

use clr_vote::{Error, ErrorKind, Result};

use crate::markdown::write_file;

const HEADER: &str = "clr baseline, format 1";

/// The variable that makes a run store what it finds.
pub(super) const ACCEPT: &str = "CLR_GATES_ACCEPT";

pub(super) struct Stored<'a> {
    pub(super) path: &'a Path,
    accepts: bool,
    figures: BTreeMap<String, String>,
}

impl<'a> Stored<'a> {
    /// A file that is not there yet holds nothing.
    pub(super) fn read(path: &'a Path, accepts: bool) -> Result<Self> {
        let fault = |cause: String| {
            Error::new(
                ErrorKind::Input,
                format_args!("{}: {cause}", path.display()),
            )
        };
        let text = match fs::read_to_string(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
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
        Ok(Self {
            path,
            accepts,
            figures: lines.map(entry).collect::<Result<_>>()?,
        })
    }

    pub(super) fn write_if_accepted(&self) -> Result<()> {
        if !self.accepts {
            return Ok(());
        }
        let line = |(name, value)| format!("{name}: {value}\n");
        let lines: String = self.figures.iter().map(line).collect();
        write_file(self.path, &format!("{HEADER}\n{lines}"))
    }

    /// A run that accepts takes it, and so is then held against its own figure.
    pub(super) fn offer(&mut self, name: String, figure: String) {
        if self.accepts {
            self.figures.insert(name, figure);
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.figures.get(name).map(String::as_str)
    }
}
