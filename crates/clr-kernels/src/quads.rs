//! The dot products of sixteen rows at once, a row in each lane. There is a form for each range of
//! dimensions.
//!
//! All add in the order that `dot` states. Rows are slices of one length, so that one check of
//! bounds serves them all.

use core::ops::Range;

use crate::{
    dot::{long_products, part},
    element::Element,
    lanes::{HALF, LANES, Lanes, QUARTER},
};

pub(crate) type Rows<'a, E> = [&'a [E]; LANES];

/// The first sixteen rows of `values`, which holds at least one. If there are fewer, the last is
/// repeated.
#[inline(always)]
pub(crate) fn rows_from<E>(values: &[E], row_len: usize) -> Rows<'_, E> {
    let mut rows = [&values[..row_len]; LANES];
    // Known to be so small, a length lets the compiler drop the check on each row.
    if let Ok(len) = u32::try_from(row_len)
        && let len = len as usize
        && let Some(whole) = values.get(..len.saturating_mul(LANES))
    {
        for lane in 1..LANES {
            rows[lane] = &whole[lane * len..][..row_len];
        }
    } else {
        let last = values.len() - row_len;
        for lane in 1..LANES {
            rows[lane] = &values[last.min(lane * row_len)..][..row_len];
        }
    }
    rows
}

/// Sixteen rows, and the directions, which are as long as a row.
pub(crate) struct Block<'a, E> {
    pub(crate) rows: Rows<'a, E>,
    /// How many of the rows are wanted. The others may get any logits.
    pub(crate) wanted: usize,
    pub(crate) directions: &'a [f32],
    pub(crate) dim: usize,
}

pub(crate) trait Form {
    /// Writes the dot products at each of `places` to `out`.
    fn logits<L: Lanes, E: Element>(
        l: L,
        block: &Block<'_, E>,
        places: Range<usize>,
        out: &mut [L::V],
    );
}

/// A vector is a quarter of the lanes.
pub(crate) struct Four;
/// A whole row is shorter than half the lanes, so nothing can be loaded from it in one piece.
pub(crate) struct Tiny;
/// Two rows share the lanes.
pub(crate) struct Short;
/// From `LONG` values, a row has the lanes to itself.
pub(crate) struct Long;

impl Form for Four {
    #[inline(always)]
    fn logits<L: Lanes, E: Element>(
        l: L,
        block: &Block<'_, E>,
        places: Range<usize>,
        out: &mut [L::V],
    ) {
        let rows = block.rows;
        for (place, out) in places.zip(out) {
            let start = place * QUARTER;
            let direction = l.load_quarters([part(block.directions, start); 4]);
            let mut products = [direction; 4];
            for i in 0..4 {
                let quarters = [
                    part(rows[i], start),
                    part(rows[4 + i], start),
                    part(rows[8 + i], start),
                    part(rows[12 + i], start),
                ];
                products[i] = l.mul(E::load_quarters(l, quarters), direction);
            }
            *out = l.sum_quarters(products);
        }
    }
}

impl Form for Tiny {
    #[inline(always)]
    fn logits<L: Lanes, E: Element>(
        l: L,
        block: &Block<'_, E>,
        places: Range<usize>,
        out: &mut [L::V],
    ) {
        let rows = block.rows;
        for (place, out) in places.zip(out) {
            let mut sums = [l.splat(0.0); QUARTER];
            for i in 0..block.dim {
                let at = place * block.dim + i;
                let mut column = [E::default(); LANES];
                for lane in 0..LANES {
                    column[lane] = rows[lane][at];
                }
                let products = l.mul(E::load(l, &column), l.splat(block.directions[at]));
                sums[i % QUARTER] = l.add(sums[i % QUARTER], products);
            }
            *out = l.add(l.add(sums[0], sums[2]), l.add(sums[1], sums[3]));
        }
    }
}

/// The rows that share a vector, such that [`sum_halves`] leaves each row's sum in its own lane.
const PAIRS: [(usize, usize); HALF] = [
    (0, 4),
    (8, 12),
    (1, 5),
    (9, 13),
    (2, 6),
    (10, 14),
    (3, 7),
    (11, 15),
];

#[inline(always)]
fn sum_halves<L: Lanes>(l: L, pairs: [L::V; HALF]) -> L::V {
    l.sum_quarters([
        l.fold_quarters(pairs[0], pairs[1]),
        l.fold_quarters(pairs[2], pairs[3]),
        l.fold_quarters(pairs[4], pairs[5]),
        l.fold_quarters(pairs[6], pairs[7]),
    ])
}

/// For each of [`PAIRS`], the products of the eight values from `start`.
#[inline(always)]
fn pair_products<L: Lanes, E: Element>(
    l: L,
    rows: &Rows<'_, E>,
    directions: &[f32],
    start: usize,
) -> [L::V; HALF] {
    let direction = l.load_halves([part(directions, start); 2]);
    let mut products = [direction; HALF];
    for i in 0..HALF {
        let (low, high) = PAIRS[i];
        products[i] = l.mul(
            E::load_halves(l, [part(rows[low], start), part(rows[high], start)]),
            direction,
        );
    }
    products
}

impl Form for Short {
    #[inline(always)]
    fn logits<L: Lanes, E: Element>(
        l: L,
        block: &Block<'_, E>,
        places: Range<usize>,
        out: &mut [L::V],
    ) {
        let Block {
            directions, dim, ..
        } = *block;
        let rows = block.rows;
        for (place, out) in places.zip(out) {
            let mut next = place * dim;
            let end = next + dim;
            let mut sums = [l.splat(0.0); HALF];
            if dim >= HALF {
                sums = pair_products(l, &rows, directions, next);
                next += HALF;
            }
            while next + HALF <= end {
                let products = pair_products(l, &rows, directions, next);
                for i in 0..HALF {
                    sums[i] = l.add(sums[i], products[i]);
                }
                next += HALF;
            }
            if next < end {
                // The last few values are loaded with their neighbours in the row, which are then
                // dropped.
                let start = next.min(directions.len() - HALF);
                let products = pair_products(l, &rows, directions, start);
                for i in 0..HALF {
                    sums[i] = l.add(sums[i], l.window(products[i], next - start, end - next));
                }
            }
            *out = sum_halves(l, sums);
        }
    }
}

/// The most places that [`Form::logits`] is asked for at once.
pub(crate) const TILE: usize = 8;
/// How far ahead of their use embeddings are asked for: about what memory delivers while a request
/// is on its way.
pub(crate) const PREFETCH_BYTES: usize = 8 << 10;

impl Form for Long {
    /// Four rows go side by side and share the loads of the direction. Each is read to its end
    /// before the next four, so that memory is read nearly in its own order.
    #[inline(always)]
    fn logits<L: Lanes, E: Element>(
        l: L,
        block: &Block<'_, E>,
        places: Range<usize>,
        out: &mut [L::V],
    ) {
        let Block {
            rows,
            wanted,
            directions,
            dim,
        } = *block;
        let row_bytes = directions.len() * size_of::<E>();
        let lead = (PREFETCH_BYTES / QUARTER).next_multiple_of(dim * size_of::<E>());
        for out in &mut *out {
            *out = l.splat(0.0);
        }
        for (quarter, rows) in rows
            .as_chunks::<QUARTER>()
            .0
            .iter()
            .enumerate()
            .take(wanted.div_ceil(QUARTER))
        {
            for (place, out) in places.clone().zip(&mut *out) {
                let span = place * dim..(place + 1) * dim;
                // Past the end of its row, a stream goes on four rows further.
                let rows_ahead = (span.start * size_of::<E>() + lead) / row_bytes;
                let ahead = lead + rows_ahead * (QUARTER - 1) * row_bytes;
                let vectors = [
                    &rows[0][span.clone()],
                    &rows[1][span.clone()],
                    &rows[2][span.clone()],
                    &rows[3][span.clone()],
                ];
                let [a, b, c, d] = long_products(l, vectors, &directions[span], ahead);
                let [a, b, c, d] = [folded(l, a), folded(l, b), folded(l, c), folded(l, d)];
                let sums = l.keep(l.sum_quarters([a, b, c, d]), 0b1111 << (QUARTER * quarter));
                *out = l.add(*out, sums);
            }
        }
    }
}

/// Sixteen lanes added down to four, in every quarter.
#[inline(always)]
fn folded<L: Lanes>(l: L, v: L::V) -> L::V {
    let eight = l.add(v, l.swap_halves(v));
    l.fold_quarters(eight, eight)
}
