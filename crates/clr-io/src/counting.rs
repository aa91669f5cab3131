//! Counts the bytes that have been read, for a bar of progress.

use std::{
    cell::Cell,
    io::{self, Read},
    rc::Rc,
};

/// A count of bytes, shared by a reader and whoever watches it.
#[derive(Clone, Default)]
pub(crate) struct ByteCount(Rc<Cell<u64>>);

impl ByteCount {
    pub(crate) fn add(&self, bytes: u64) {
        self.0.set(self.0.get() + bytes);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.get()
    }
}

pub(crate) struct Counting<R> {
    pub(crate) source: R,
    pub(crate) count: ByteCount,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.source.read(buffer)?;
        self.count.add(len as u64);
        Ok(len)
    }
}
