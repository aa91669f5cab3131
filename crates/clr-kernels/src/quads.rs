//! The products of four rows' vectors with one direction.
//!
//! They make a quad, in which each row has a quarter of the lanes. Adding up a quarter gives that
//! row's dot product, in the order that `dot` states:
//!
//! ```text
//! lanes   0  1  2  3 | 4  5  6  7 | 8  9 10 11 | 12 13 14 15
//! quad       row 0   |    row 1   |    row 2   |    row 3
//! ```
//!
//! There is a form for each range of short dimensions. It makes `R` quads side by side, which share
//! each load of the direction.

use crate::{
    dot::part,
    element::Element,
    lanes::{HALF, Lanes, QUARTER, first_lanes},
};

/// The rows of `R` quads. They are as long as the directions, so one check of bounds serves all.
pub(crate) type Rows<'a, E, const R: usize> = [[&'a [E]; 4]; R];

pub(crate) trait QuadLayout {
    /// The quads of the `dim` values from `start`.
    fn quads<L: Lanes, E: Element, const R: usize>(
        l: L,
        rows: &Rows<'_, E, R>,
        directions: &[f32],
        start: usize,
        dim: usize,
    ) -> [L::V; R];
}

/// Below four values, nothing can be loaded in one piece.
pub(crate) struct Tiny;
/// From four values, each row loads a quarter of the lanes.
pub(crate) struct Quarters;
/// From eight values, each row loads half of the lanes.
pub(crate) struct Halves;

/// The first `len` lanes of each quarter.
#[inline(always)]
fn in_each_quarter(len: usize) -> u16 {
    0x1111 * first_lanes(len)
}

impl QuadLayout for Tiny {
    #[inline(always)]
    fn quads<L: Lanes, E: Element, const R: usize>(
        l: L,
        rows: &Rows<'_, E, R>,
        directions: &[f32],
        start: usize,
        dim: usize,
    ) -> [L::V; R] {
        // The last value is loaded again where there are fewer than three, and then dropped.
        let [first, second, last] = [start, start + dim / 2, start + dim - 1];
        let direction = [directions[first], directions[second], directions[last], 0.0];
        let mut quads = [l.load_quarters([&direction; 4]); R];
        for (quad, [a, b, c, d]) in quads.iter_mut().zip(rows) {
            let of = |row: &[E]| [row[first], row[second], row[last], E::default()];
            let values = E::load_quarters(l, [&of(a), &of(b), &of(c), &of(d)]);
            *quad = l.keep(l.mul(values, *quad), in_each_quarter(dim));
        }
        quads
    }
}

/// The products of the four values from `start`.
#[inline(always)]
fn quarter_products<L: Lanes, E: Element, const R: usize>(
    l: L,
    rows: &Rows<'_, E, R>,
    directions: &[f32],
    start: usize,
) -> [L::V; R] {
    let mut products = [l.load_quarters([part(directions, start); 4]); R];
    for i in 0..R {
        let of = |quarter: usize| part(rows[i][quarter], start);
        products[i] = l.mul(
            E::load_quarters(l, [of(0), of(1), of(2), of(3)]),
            products[i],
        );
    }
    products
}

impl QuadLayout for Quarters {
    #[inline(always)]
    fn quads<L: Lanes, E: Element, const R: usize>(
        l: L,
        rows: &Rows<'_, E, R>,
        directions: &[f32],
        start: usize,
        dim: usize,
    ) -> [L::V; R] {
        let mut quads = quarter_products(l, rows, directions, start);
        let rest = dim - QUARTER;
        if rest > 0 {
            // The last four values overlap the first four, and those that were counted are dropped.
            let last = quarter_products(l, rows, directions, start + rest);
            for i in 0..R {
                let moved = l.window(last[i], QUARTER - rest, QUARTER + rest);
                quads[i] = l.add(quads[i], l.keep(moved, in_each_quarter(rest)));
            }
        }
        quads
    }
}

/// For each quad, the products of the eight values from `start`: of rows 0 and 1, and of 2 and 3.
#[inline(always)]
fn half_products<L: Lanes, E: Element, const R: usize>(
    l: L,
    rows: &Rows<'_, E, R>,
    directions: &[f32],
    start: usize,
) -> [[L::V; 2]; R] {
    let direction = l.load_halves([part(directions, start); 2]);
    let mut products = [[direction; 2]; R];
    for i in 0..R {
        let of = |quarter: usize| part(rows[i][quarter], start);
        products[i] = [
            l.mul(E::load_halves(l, [of(0), of(1)]), direction),
            l.mul(E::load_halves(l, [of(2), of(3)]), direction),
        ];
    }
    products
}

impl QuadLayout for Halves {
    #[inline(always)]
    fn quads<L: Lanes, E: Element, const R: usize>(
        l: L,
        rows: &Rows<'_, E, R>,
        directions: &[f32],
        start: usize,
        dim: usize,
    ) -> [L::V; R] {
        let mut sums = half_products(l, rows, directions, start);
        let mut done = HALF;
        while done + HALF <= dim {
            let products = half_products(l, rows, directions, start + done);
            for i in 0..2 * R {
                sums[i / 2][i % 2] = l.add(sums[i / 2][i % 2], products[i / 2][i % 2]);
            }
            done += HALF;
        }
        let rest = dim - done;
        if rest > 0 {
            // The last eight values overlap the ones before, and those that were counted are dropped.
            let last = half_products(l, rows, directions, start + dim - HALF);
            for i in 0..2 * R {
                let moved = l.window(last[i / 2][i % 2], HALF - rest, rest);
                sums[i / 2][i % 2] = l.add(sums[i / 2][i % 2], moved);
            }
        }
        let mut quads = [l.splat(0.0); R];
        for i in 0..R {
            quads[i] = l.fold_quarters(sums[i][0], sums[i][1]);
        }
        quads
    }
}
