//! The dot products of a block of rows, in the order of memory that suits their dimension.

use core::ops::Range;

use crate::{
    block::Block,
    dot::long_products,
    element::Element,
    lanes::{Lanes, QUARTER},
    quads::QuadLayout,
};

/// So many vectors of logits are worked out before their verdicts. Two short loops overlap their
/// own iterations, where one long loop would wait for each sigmoid.
pub(crate) const TILE: usize = 8;

pub(crate) trait Logits {
    /// Writes the dot products at `places` to `tile`, which is zeros and has a vector for each
    /// [`Block::PLACES`] of them. The block's rows are the first of `vectors`.
    fn write<L: Lanes, E: Element, const R: usize>(
        l: L,
        vectors: &[E],
        directions: &[f32],
        places: Range<usize>,
        dim: usize,
        tile: &mut [L::V],
    );
}

/// All rows go side by side, a place at a time, so that their quads stay in registers.
impl<F: QuadLayout> Logits for F {
    #[inline(always)]
    fn write<L: Lanes, E: Element, const R: usize>(
        l: L,
        vectors: &[E],
        directions: &[f32],
        places: Range<usize>,
        dim: usize,
        tile: &mut [L::V],
    ) {
        let rows = Block::<R>::rows(vectors, directions.len());
        let mut start = places.start * dim;
        for logits in tile {
            let mut quads = [l.splat(0.0); QUARTER];
            for quads in quads.as_chunks_mut().0 {
                // Checking the direction's bounds here checks those of all rows.
                if directions
                    .get(start..)
                    .is_some_and(|rest| rest.len() >= dim)
                {
                    *quads = F::quads(l, &rows, directions, start, dim);
                    start += dim;
                }
            }
            *logits = l.sum_quarters(quads);
        }
    }
}

/// From `LONG` values, a row has the lanes to itself.
pub(crate) struct Long;

/// Four rows are read through all the places before the next four, so that memory is read nearly in
/// its own order. Each quad fills its own lane of every quarter.
impl Logits for Long {
    #[inline(always)]
    fn write<L: Lanes, E: Element, const R: usize>(
        l: L,
        vectors: &[E],
        directions: &[f32],
        places: Range<usize>,
        dim: usize,
        tile: &mut [L::V],
    ) {
        let span = places.start * dim..places.end * dim;
        // The next block has the same place so many bytes on.
        let ahead = Block::<R>::ROWS * directions.len() * size_of::<E>();
        let rows = Block::<R>::rows(vectors, directions.len());
        let directions = &directions[span.clone()];
        for (lane, rows) in rows.iter().enumerate() {
            let of = |quarter: usize| &rows[quarter][span.clone()];
            let (a, b, c, d) = (of(0), of(1), of(2), of(3));
            let (mut start, mut quad) = (0, lane);
            while let Some(direction) = directions[start..].get(..dim) {
                let of = |row| &<[E]>::split_at(row, start).1[..dim];
                let [a, b, c, d] = long_products(l, [of(a), of(b), of(c), of(d)], direction, ahead);
                let products = l.fold_quarters(l.fold_halves(a, b), l.fold_halves(c, d));
                let dots = l.keep(l.sum_quarters([products; 4]), 0x1111 << (quad % QUARTER));
                tile[quad / QUARTER] = l.add(tile[quad / QUARTER], dots);
                (start, quad) = (start + dim, quad + R);
            }
        }
    }
}

/// `T`, compiled for the one dimension `DIM`. Its loops and most checks of bounds then vanish.
pub(crate) struct Exactly<const DIM: usize, T>(T);

impl<const DIM: usize, T: Logits> Logits for Exactly<DIM, T> {
    #[inline(always)]
    fn write<L: Lanes, E: Element, const R: usize>(
        l: L,
        vectors: &[E],
        directions: &[f32],
        places: Range<usize>,
        _: usize,
        tile: &mut [L::V],
    ) {
        T::write::<L, E, R>(l, vectors, directions, places, DIM, tile);
    }
}
