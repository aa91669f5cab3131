//! Text for a terminal.

use std::{
    error::Error,
    fmt::Display,
    io::{self, Write},
};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The widest that a cell of text gets.
const CELL_WIDTH: usize = 40;
/// A streamed table takes its widths from this many rows.
const ROWS_MEASURED: usize = 1000;

/// Spells out control characters, so that text from a file or a model cannot drive the terminal.
pub(crate) fn plain(text: &str) -> String {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut plain = String::with_capacity(text.len());
    text.chars().for_each(|c| {
        if is_control(c) {
            plain.extend(c.escape_default())
        } else {
            plain.push(c)
        }
    });
    plain
}

/// [`plain`], cut to the width of a cell.
pub(crate) fn cell(text: &str) -> String {
    let text = plain(text);
    let mut width = 0;
    if text.width() <= CELL_WIDTH {
        return text;
    }
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width < CELL_WIDTH
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// A line on standard error. If that is closed, there is nobody to tell.
pub(crate) fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain(&message.to_string()));
}

pub(crate) fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

pub(crate) fn stdout() -> impl Write {
    io::BufWriter::new(io::stdout())
}

pub(crate) fn json_line(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Aligned columns that stream. A heading that starts with `>` is aligned to the right.
pub(crate) struct Table {
    right: Vec<bool>,
    widths: Vec<usize>,
    held: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn new(headings: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let split = |heading: &str| {
            (
                heading.starts_with('>'),
                heading.trim_start_matches('>').to_string(),
            )
        };
        let (right, headings) = headings
            .into_iter()
            .map(|heading| split(heading.as_ref()))
            .unzip();
        Self {
            right,
            widths: Vec::new(),
            held: vec![headings],
        }
    }

    pub(crate) fn row(
        &mut self,
        out: &mut impl Write,
        cells: impl IntoIterator<Item = String>,
    ) -> io::Result<()> {
        self.held.push(cells.into_iter().collect());
        if self.widths.is_empty() && self.held.len() < ROWS_MEASURED {
            Ok(())
        } else {
            self.finish(out)
        }
    }

    /// Writes the rows held back. A table without rows writes nothing.
    pub(crate) fn finish(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.widths.is_empty() {
            if self.held.len() == 1 {
                return Ok(());
            }
            self.widths = (0..self.right.len())
                .map(|at| {
                    self.held
                        .iter()
                        .map(|row| row[at].width())
                        .max()
                        .unwrap_or(0)
                })
                .collect();
        }
        for row in self.held.drain(..) {
            let mut line = String::new();
            for ((cell, width), &right) in row.iter().zip(&self.widths).zip(&self.right) {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                line.extend(if right {
                    [&padding, cell, "  "]
                } else {
                    [cell, &padding, "  "]
                });
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
