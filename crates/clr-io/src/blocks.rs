//! Reads a text a block at a time, for the formats that cut it into chunks.

use std::io::{self, Read};

use crate::row::CHUNK_BYTES;

/// A carriage return if the first line ends with that alone, as older Mac software writes; else a
/// line feed.
pub(crate) fn line_end(preview: &str) -> u8 {
    let Some(first_end) = memchr::memchr2(b'\r', b'\n', preview.as_bytes()) else {
        return b'\n';
    };
    let after_returns = preview[first_end..].trim_start_matches('\r');
    if after_returns.is_empty() || after_returns.starts_with('\n') {
        b'\n'
    } else {
        b'\r'
    }
}

pub(crate) fn count(byte: u8, bytes: &[u8]) -> usize {
    memchr::memchr_iter(byte, bytes).count()
}

pub(crate) struct Blocks {
    source: Box<dyn Read>,
    /// What was read, and is in no chunk yet.
    pub(crate) held: Vec<u8>,
    /// It is reported after the rows that were read before it.
    failure: Option<io::Error>,
}

impl Blocks {
    pub(crate) fn new(source: impl Read + 'static) -> Self {
        Self {
            source: Box::new(source),
            held: Vec::new(),
            failure: None,
        }
    }

    /// Adds a block to what is held. It gives `false` at the end of the text.
    pub(crate) fn read_more(&mut self) -> io::Result<bool> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let before = self.held.len();
        self.held.reserve(CHUNK_BYTES);
        let mut block = (&mut self.source).take(CHUNK_BYTES as u64);
        self.failure = block.read_to_end(&mut self.held).err();
        Ok(self.held.len() > before || self.failure.is_some())
    }

    /// The first `len` bytes of what is held.
    pub(crate) fn take(&mut self, len: usize) -> Vec<u8> {
        let mut rest = Vec::with_capacity(self.held.len() - len + CHUNK_BYTES);
        rest.extend_from_slice(&self.held[len..]);
        self.held.truncate(len);
        std::mem::replace(&mut self.held, rest)
    }
}
