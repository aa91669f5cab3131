//! Holds the samples of a few problems in the order in which they came, and sorts them out at the end.
//!
//! With a place of its own for each problem, every row of a shuffled file would wait for memory.

use std::ops::Range;

use clr_record::{Packed, Sample};

/// How many problems share one. A thread unpacks one at a time.
pub(crate) const PROBLEMS: usize = 64;

/// Samples of one problem that came together, from one chunk.
struct Run {
    problem: u8,
    samples: u32,
    bytes: u32,
}

#[derive(Default)]
pub(crate) struct Shelf {
    packed: Packed,
    runs: Vec<Run>,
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
        self.runs.push(Run {
            problem: problem as u8,
            samples: samples as u32,
            bytes: bytes.len() as u32,
        });
        self.packed.append(packed, bytes);
    }

    /// Gives back the room that it has left.
    pub(crate) fn shrink(&mut self) {
        let mut packed = Packed::default();
        packed.append(&self.packed, 0..self.packed.size());
        self.packed = packed;
    }

    /// The samples of each of its problems. They are unpacked as they are asked for.
    pub(crate) fn into_samples(self) -> impl Iterator<Item = Vec<Sample>> {
        let mut problems = vec![(0, Vec::new()); PROBLEMS];
        let mut start = 0;
        for run in self.runs {
            let (samples, places) = &mut problems[usize::from(run.problem)];
            *samples += run.samples as usize;
            places.push(start..start + run.bytes as usize);
            start += run.bytes as usize;
        }
        problems.into_iter().map(move |(count, places)| {
            let mut samples = Vec::with_capacity(count);
            (places.into_iter()).for_each(|bytes| self.packed.unpack(bytes, &mut samples));
            samples
        })
    }
}
