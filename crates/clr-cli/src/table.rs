//! Aligned columns that stream.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

/// A table takes its widths from this many rows, and then writes each as it comes.
const ROWS_MEASURED: usize = 1000;
const GAP: &str = "  ";

#[derive(Clone, Copy)]
enum Alignment {
    Left,
    Right,
}

pub(crate) struct Column {
    heading: String,
    alignment: Alignment,
    width: usize,
}

pub(crate) fn left(heading: impl Into<String>) -> Column {
    Column {
        heading: heading.into(),
        alignment: Alignment::Left,
        width: 0,
    }
}

pub(crate) fn right(heading: impl Into<String>) -> Column {
    Column {
        alignment: Alignment::Right,
        ..left(heading)
    }
}

pub(crate) struct Table {
    columns: Vec<Column>,
    held: Vec<Vec<String>>,
    has_begun: bool,
}

impl Table {
    pub(crate) fn new(columns: impl Into<Vec<Column>>) -> Self {
        Self {
            columns: columns.into(),
            held: Vec::new(),
            has_begun: false,
        }
    }

    /// Cells past the last column are not shown.
    pub(crate) fn row(
        &mut self,
        out: &mut impl Write,
        cells: impl Into<Vec<String>>,
    ) -> io::Result<()> {
        self.held.push(cells.into());
        if self.has_begun || self.held.len() >= ROWS_MEASURED {
            self.finish(out)?;
        }
        Ok(())
    }

    /// Writes the rows held back. A table without rows writes nothing.
    pub(crate) fn finish(&mut self, out: &mut impl Write) -> io::Result<()> {
        if !self.has_begun && !self.held.is_empty() {
            self.begin();
        }
        for row in self.held.drain(..) {
            let mut line = String::new();
            for (cell, column) in row.iter().zip(&self.columns) {
                let padding = " ".repeat(column.width.saturating_sub(cell.width()));
                line.extend(match column.alignment {
                    Alignment::Left => [cell, &padding, GAP],
                    Alignment::Right => [&padding, cell, GAP],
                });
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }

    fn begin(&mut self) {
        let headings = self.columns.iter().map(|column| column.heading.clone());
        self.held.insert(0, headings.collect());
        for row in &self.held {
            for (cell, column) in row.iter().zip(&mut self.columns) {
                column.width = column.width.max(cell.width());
            }
        }
        self.has_begun = true;
    }
}

/// After an empty line. Without rows, it writes nothing.
pub(super) fn section<H: Into<String>>(
    out: &mut impl Write,
    heads: impl IntoIterator<Item = H>,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let column = |(place, head)| if place == 0 { left(head) } else { right(head) };
    let mut table = Table::new(
        heads
            .into_iter()
            .enumerate()
            .map(column)
            .collect::<Vec<_>>(),
    );
    for (place, row) in rows.enumerate() {
        if place == 0 {
            writeln!(out)?;
        }
        table.row(out, row)?;
    }
    table.finish(out)
}
