//! How a block of up to sixteen rows lies in the lanes.
//!
//! Each quarter of the lanes has `R` rows. A small block fills its quarters with further places of
//! those rows, so that few lanes idle. Here `5b` is row 5 at its second place:
//!
//! ```text
//! R = 4   0a 1a 2a 3a | 4a 5a 6a 7a | 8a 9a 10a 11a | 12a 13a 14a 15a
//! R = 2   0a 1a 0b 1b | 2a 3a 2b 3b | 4a 5a  4b  5b |  6a  7a  6b  7b
//! R = 1   0a 0b 0c 0d | 1a 1b 1c 1d | 2a 2b  2c  2d |  3a  3b  3c  3d
//! ```
//!
//! Lane `i` of every quarter comes from one quad.

use core::array::from_fn;

use crate::lanes::{LANES, Lanes, QUARTER, one_nan};

/// A block with `R` rows in each quarter, where `R` is 1, 2 or 4.
pub(crate) struct Block<const R: usize>;

impl<const R: usize> Block<R> {
    pub(crate) const ROWS: usize = QUARTER * R;
    /// How many places one vector holds.
    pub(crate) const PLACES: usize = QUARTER / R;

    /// The rows at the start of `values`, which holds at least one, by their lane and their quarter.
    /// If there are too few, the last is repeated.
    #[inline(always)]
    pub(crate) fn rows<E>(values: &[E], row_len: usize) -> [[&[E]; 4]; R] {
        let mut rows = [[&values[..row_len]; 4]; R];
        // Known to be so small, a length lets the compiler drop the check on each row.
        if let Ok(len) = u32::try_from(row_len)
            && let len = len as usize
            && let Some(whole) = values.get(..len.saturating_mul(Self::ROWS))
        {
            for row in 1..Self::ROWS {
                rows[row % R][row / R] = &whole[row * len..][..row_len];
            }
        } else {
            let last = values.len() - row_len;
            for row in 1..Self::ROWS {
                rows[row % R][row / R] = &values[last.min(row * row_len)..][..row_len];
            }
        }
        rows
    }

    /// The `biases` of the places from that of the first lane. A place without one gets 0.
    #[inline(always)]
    pub(crate) fn biases<L: Lanes>(l: L, biases: &[f32]) -> L::V {
        let quarter = from_fn(|lane| biases.get(lane / R).copied().unwrap_or(0.0));
        l.load_quarters([&quarter; 4])
    }

    /// Adds each row's `verdicts` at up to so many `places` to its sum, in order. The sums lie in
    /// the lanes of the first place.
    #[inline(always)]
    pub(crate) fn add<L: Lanes>(l: L, sums: L::V, mut verdicts: L::V, places: usize) -> L::V {
        let mut sums = l.add(sums, verdicts);
        for _ in (1..Self::PLACES).take_while(|&place| place < places) {
            verdicts = l.rotate_quarters(verdicts, R);
            sums = l.add(sums, verdicts);
        }
        sums
    }

    /// The lanes of the first place, in the order of their rows, and repeated to fill a vector.
    #[inline(always)]
    pub(crate) fn by_row<L: Lanes>(l: L, v: L::V) -> L::V {
        let v = l.store(v);
        l.load(&from_fn(|row| v[Self::lane(row % Self::ROWS, 0)]))
    }

    #[inline(always)]
    fn lane(row: usize, place: usize) -> usize {
        row / R * QUARTER + place * R + row % R
    }

    /// Writes the `verdicts` of the places from `first` to the rows of `out`.
    #[inline(always)]
    pub(crate) fn scatter(verdicts: [f32; LANES], first: usize, per_row: usize, out: &mut [f32]) {
        for (row, out) in out.chunks_mut(per_row).take(Self::ROWS).enumerate() {
            for (place, out) in out[first..].iter_mut().take(Self::PLACES).enumerate() {
                *out = one_nan(verdicts[Self::lane(row, place)]);
            }
        }
    }
}
