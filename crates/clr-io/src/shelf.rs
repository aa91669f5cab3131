//! Holds the samples of a few problems in the order in which they came, and sorts them out at the end.
//!
//! With a place of its own for each problem, every row of a shuffled file would wait for memory.

use std::ops::Range;

use clr_record::{Packed, Sample};

/// How many problems share one. A thread unpacks one at a time.
pub(crate) const PROBLEMS: usize = 64;

/// Samples are put away in blocks of about this size. One buffer that doubled would leave half unused.
const BLOCK_BYTES: usize = 2048;

/// Samples of one problem that came together, from one chunk.
#[derive(Clone, Copy)]
struct Portion {
    problem: u8,
    samples: u32,
    bytes: u32,
}

#[derive(Clone, Default)]
struct Block {
    packed: Packed,
    portions: Vec<Portion>,
}

#[derive(Default)]
pub(crate) struct Shelf {
    full: Vec<Block>,
    open: Block,
}

impl Shelf {
    /// Adds so many `samples`, which lie in these `bytes` of `packed`, to one of its problems.
    #[inline]
    pub(crate) fn add(
        &mut self,
        problem: usize,
        samples: usize,
        packed: &Packed,
        bytes: Range<usize>,
    ) {
        self.open.portions.push(Portion {
            problem: problem as u8,
            samples: samples as u32,
            bytes: bytes.len() as u32,
        });
        self.open.packed.append(packed, bytes);
        if self.open.packed.size() >= BLOCK_BYTES {
            // A copy has no room to spare.
            self.full.push(self.open.clone());
            self.open.packed.clear();
            self.open.portions.clear();
        }
    }

    /// Gives back the room that it holds for more samples.
    pub(crate) fn shrink(&mut self) {
        self.open = self.open.clone();
    }

    /// The samples of each of its problems. They are unpacked as they are asked for.
    pub(crate) fn into_samples(self) -> impl Iterator<Item = Vec<Sample>> {
        // The blocks have long left the cache, so they are read once, from end to end.
        let mut problems = vec![(0, Packed::default()); PROBLEMS];
        for block in self.full.into_iter().chain([self.open]) {
            let mut start = 0;
            for portion in block.portions {
                let (count, packed) = &mut problems[usize::from(portion.problem)];
                *count += portion.samples as usize;
                packed.append(&block.packed, start..start + portion.bytes as usize);
                start += portion.bytes as usize;
            }
        }
        problems.into_iter().map(|(count, packed)| {
            let mut samples = Vec::with_capacity(count);
            packed.unpack(0..packed.size(), &mut samples);
            samples
        })
    }
}
