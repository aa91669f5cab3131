//! Notices a quote that a table leaves open. The CSV reader takes one in silence, and with it the
//! rows that follow.

use std::io::{self, Read};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    CellStart,
    Plain,
    Quoted,
    /// The quote closes the cell, unless it is the first of a pair.
    AfterQuote,
}

pub(crate) struct QuoteCheck<R> {
    source: R,
    separator: u8,
    line_end: u8,
    place: Place,
    line: usize,
    opened_on: usize,
}

impl<R> QuoteCheck<R> {
    pub(crate) fn new(source: R, separator: u8, line_end: u8) -> Self {
        Self {
            source,
            separator,
            line_end,
            place: Place::CellStart,
            line: 1,
            opened_on: 1,
        }
    }

    fn left_open(&self) -> io::Error {
        io::Error::other(format!(
            "the quote that opens on line {} is not closed where its cell ends",
            self.opened_on
        ))
    }

    fn step(&mut self, byte: u8) -> io::Result<()> {
        let ends_cell = byte == self.separator || byte == self.line_end;
        self.place = match (self.place, byte) {
            (Place::CellStart, b'"') => {
                self.opened_on = self.line;
                Place::Quoted
            }
            (Place::Quoted, b'"') => Place::AfterQuote,
            (Place::Quoted, _) | (Place::AfterQuote, b'"') => Place::Quoted,
            _ if ends_cell => Place::CellStart,
            // This quote was meant to open a later row's cell.
            (Place::AfterQuote, _) if self.line > self.opened_on && !byte.is_ascii_whitespace() => {
                return Err(self.left_open());
            }
            _ => Place::Plain,
        };
        self.line += usize::from(byte == self.line_end);
        Ok(())
    }
}

impl<R: Read> Read for QuoteCheck<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.source.read(buffer)?;
        if len == 0 && self.place == Place::Quoted {
            return Err(self.left_open());
        }
        buffer[..len].iter().try_for_each(|&byte| self.step(byte))?;
        Ok(len)
    }
}
