//! How much each point is supported by the weights of the points near it.
//!
//! Each lane holds one of sixteen points, and every other point is broadcast to meet them. Each
//! term is rounded to a fixed grid, on which sums are exact, so the order of the points changes no
//! bit.

use core::{array::from_fn, ops::Sub};

use crate::{
    Backend,
    backend::Kernel,
    lanes::{LANES, Lanes},
};

/// So many coordinates of the sixteen points are turned into columns at a time.
const COORDINATES: usize = 16;
/// So many other points meet those columns before the next are made.
const OTHERS: usize = 64;

/// A type in which points are given: `f32` or `f64`. Their differences are taken in that type, and
/// then rounded to `f32`.
pub trait Coordinate:
    Copy + Sub<Output = Self> + Into<f64> + From<f32> + sealed::Sealed + 'static
{
}

impl Coordinate for f32 {}
impl Coordinate for f64 {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

#[inline(always)]
fn difference<C: Coordinate>(a: C, b: C) -> f32 {
    (a - b).into() as f32
}

/// The multiples of 2^-32 times a power of two. An `f64` holds the exact sum of 2^21 of them.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    /// Adding this to a term rounds it to the grid, and leaves its steps in the lowest bits.
    rounder: f64,
}

impl Grid {
    const UP_TO_ONE: Self = Self {
        rounder: (3 << 19) as f64,
    };

    /// For terms up to `top`, which is a power of two.
    #[inline(always)]
    pub(crate) fn up_to(top: f64) -> Self {
        Self {
            rounder: Self::UP_TO_ONE.rounder * top,
        }
    }

    /// A term, as bits that can be added up with wrapping.
    #[inline(always)]
    pub(crate) fn term(self, similarity: f32, weight: f32) -> u64 {
        (f64::from(similarity) * f64::from(weight) + self.rounder).to_bits()
    }

    /// Adds a term to each of `sums`.
    #[inline(always)]
    pub(crate) fn add<L: Lanes>(
        self,
        l: L,
        sums: &mut [u64; LANES],
        similarities: L::V,
        weight: f32,
    ) {
        *sums = l.add_wide_bits(*sums, similarities, weight.into(), self.rounder);
    }

    /// What a `sum` of so many `terms` stands for, as a multiple of the top.
    #[inline(always)]
    pub(crate) fn value(self, sum: u64, terms: usize) -> f64 {
        let rounders = self.rounder.to_bits().wrapping_mul(terms as u64);
        sum.wrapping_sub(rounders) as i64 as f64 / (1u64 << 32) as f64
    }
}

/// `similarity * weight` on the grid on which sums are exact. Both are from 0 to 1.
#[inline(always)]
pub fn support_term(similarity: f32, weight: f32) -> f64 {
    let Grid { rounder } = Grid::UP_TO_ONE;
    f64::from_bits(Grid::UP_TO_ONE.term(similarity, weight)) - rounder
}

/// `max(0, 1 - sharpness * |a - b|^2)`, with the bits that [`Backend::supports`] uses.
pub fn nearness<C: Coordinate>(a: &[C], b: &[C], sharpness: f32) -> f32 {
    let differences = a.iter().zip(b).map(|(&a, &b)| difference(a, b));
    let squared = differences.fold(0.0, |sum, difference| sum + difference * difference);
    (1.0 - squared * sharpness).max(0.0)
}

/// The squared differences between sixteen points and another, in one coordinate.
#[inline(always)]
pub(crate) fn squares<L: Lanes, C: Coordinate>(l: L, column: &[C; LANES], other: C) -> L::V {
    let differences = l.load(&from_fn(|lane| difference(column[lane], other)));
    l.mul(differences, differences)
}

/// [`nearness`] from squared distances, none of which is NaN.
#[inline(always)]
pub(crate) fn similarities<L: Lanes>(l: L, squared: L::V, sharpness: f32) -> L::V {
    let falling = l.sub(l.splat(1.0), l.mul(squared, l.splat(sharpness)));
    l.max(falling, l.splat(0.0))
}

struct Supports<'a, 'p, C> {
    point_at: &'a dyn Fn(usize) -> &'p [C],
    sharpness: f32,
    weights: &'a [[f32; 2]],
    out: &'a mut [[f64; 2]],
}

impl<C: Coordinate> Kernel for Supports<'_, '_, C> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self {
            point_at,
            sharpness,
            weights,
            out,
        } = self;
        let grid = Grid::UP_TO_ONE;
        let mut others: [&[C]; OTHERS] = [&[]; OTHERS];
        let mut squared = [l.splat(0.0); OTHERS];
        let mut columns = [[C::from(0.0); LANES]; COORDINATES];
        out.fill([0.0; 2]);
        for (first, weights) in (0..).step_by(OTHERS).zip(weights.chunks(OTHERS)) {
            let others = &mut others[..weights.len()];
            (first..)
                .zip(&mut *others)
                .for_each(|(index, point)| *point = point_at(index));
            for (first, out) in (0..).step_by(LANES).zip(out.chunks_mut(LANES)) {
                let own = (first..first + out.len()).map(point_at);
                add_squared_distances(l, own, others, &mut columns, &mut squared);
                let mut sums = [[0; LANES]; 2];
                for (squared, &[weight, head]) in squared.iter_mut().zip(weights) {
                    let near = similarities(l, *squared, sharpness);
                    grid.add(l, &mut sums[0], near, weight);
                    grid.add(l, &mut sums[1], near, head);
                    *squared = l.splat(0.0);
                }
                for (lane, out) in out.iter_mut().enumerate() {
                    out[0] += grid.value(sums[0][lane], weights.len());
                    out[1] += grid.value(sums[1][lane], weights.len());
                }
            }
        }
    }
}

/// Adds to each of `squared` the squared distances from one of the `others` to up to sixteen `own`
/// points. Spare lanes keep whatever `columns` held.
#[inline(always)]
fn add_squared_distances<'p, L: Lanes, C: Coordinate>(
    l: L,
    own: impl Iterator<Item = &'p [C]> + Clone,
    others: &[&[C]],
    columns: &mut [[C; LANES]; COORDINATES],
    squared: &mut [L::V],
) {
    for start in (0..others[0].len()).step_by(COORDINATES) {
        for (lane, point) in (0..LANES).zip(own.clone()) {
            let rest = point.get(start..).unwrap_or_default();
            for (column, &value) in columns.iter_mut().zip(rest) {
                column[lane] = value;
            }
        }
        for (other, squared) in others.iter().zip(&mut *squared) {
            let mut sum = *squared;
            for (column, &value) in columns.iter().zip(other.get(start..).unwrap_or_default()) {
                sum = l.add(sum, squares(l, column, value));
            }
            *squared = sum;
        }
    }
}

impl Backend {
    /// For each entry `i` of `out` and each side of `weights`, writes the sum over `j` of
    /// [`support_term`] of the [`nearness`] of points `i` and `j` and of `weights[j]`. The points
    /// are finite and of one length.
    ///
    /// ```
    /// use clr_kernels::{Backend, nearness, support_term};
    ///
    /// let points = [[0.0], [0.5]];
    /// let mut supports = [[0.0; 2]; 2];
    /// Backend::detect().supports(&|at| &points[at], 1.0, &[[1.0, 1.0], [0.5, 1.0]], &mut supports);
    /// let from_the_other = support_term(nearness(&points[0], &points[1], 1.0), 0.5);
    /// assert_eq!(supports[0], [1.0 + from_the_other, 1.75]);
    /// ```
    pub fn supports<'p, C: Coordinate>(
        self,
        point_at: &dyn Fn(usize) -> &'p [C],
        sharpness: f32,
        weights: &[[f32; 2]],
        out: &mut [[f64; 2]],
    ) {
        self.run(Supports {
            point_at,
            sharpness,
            weights,
            out,
        });
    }
}
