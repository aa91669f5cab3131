//! Finds where the rows of a table end, without reading their cells, and notices a quote that is left
//! open. The CSV reader takes one in silence, and with it the rows that follow.

use memchr::{memchr, memrchr};

/// A scan of bytes that start with a row, and to which more are added.
pub(crate) struct RowEnds {
    separator: u8,
    line_end: u8,
    scanned: usize,
    /// Where the quote is that opened the current cell.
    opened: Option<usize>,
    /// Where the last whole row ends.
    end: usize,
}

/// The place of a quote that is not closed where its cell ends.
pub(crate) struct LeftOpen(pub(crate) usize);

impl RowEnds {
    pub(crate) fn new(separator: u8, line_end: u8) -> Self {
        Self {
            separator,
            line_end,
            scanned: 0,
            opened: None,
            end: 0,
        }
    }

    fn ends_a_cell(&self, byte: u8) -> bool {
        byte == self.separator || byte == self.line_end
    }

    /// How many of `bytes` are whole rows. The caller removes those before the next call.
    pub(crate) fn cut(&mut self, bytes: &[u8], are_all: bool) -> Result<usize, LeftOpen> {
        while self.scanned < bytes.len() {
            let rest = &bytes[self.scanned..];
            let quote = self.scanned + memchr(b'"', rest).unwrap_or(rest.len());
            let Some(opened) = self.opened else {
                if let Some(offset) = memrchr(self.line_end, &bytes[self.scanned..quote]) {
                    self.end = self.scanned + offset + 1;
                }
                let starts_a_cell = quote == 0 || self.ends_a_cell(bytes[quote - 1]);
                self.opened = (quote < bytes.len() && starts_a_cell).then_some(quote);
                self.scanned = bytes.len().min(quote + 1);
                continue;
            };
            match bytes.get(quote + 1) {
                // What a quote means depends on the byte after it.
                None if quote == bytes.len() || !are_all => {
                    self.scanned = quote;
                    break;
                }
                Some(b'"') => self.scanned = quote + 2,
                // This quote was meant to open a later row's cell.
                Some(&next)
                    if !self.ends_a_cell(next)
                        && !next.is_ascii_whitespace()
                        && bytes[opened..quote].contains(&self.line_end) =>
                {
                    return Err(LeftOpen(opened));
                }
                _ => (self.opened, self.scanned) = (None, quote + 1),
            }
        }
        if are_all {
            return self.opened.map_or(Ok(bytes.len()), |at| Err(LeftOpen(at)));
        }
        self.scanned -= self.end;
        self.opened = self.opened.map(|at| at - self.end);
        Ok(std::mem::take(&mut self.end))
    }
}
