//! How much each point is supported by the weights of the points near it.
//!
//! Each lane holds one of sixteen points, and every other point is broadcast to meet them. Each
//! term is rounded to a fixed grid, on which sums are exact, so the order of the points changes no
//! bit.

use crate::{
    Backend,
    backend::Kernel,
    lanes::{LANES, Lanes},
};

/// Adding this to a number from 0 to 1, and taking it away again, rounds that to a multiple of
/// 2^-32. An `f64` holds the exact sum of 2^21 such numbers.
const ROUNDER: f64 = (3 << 19) as f64;
/// So many coordinates of the sixteen points are turned into columns at a time.
const COORDINATES: usize = 32;
/// So many other points meet those columns before the next are made.
const OTHERS: usize = 64;

/// `similarity * weight` on the grid on which sums are exact. Both are from 0 to 1.
#[inline(always)]
pub fn support_term(similarity: f32, weight: f32) -> f64 {
    (f64::from(similarity) * f64::from(weight) + ROUNDER) - ROUNDER
}

/// The similarity of two points, from their squared distance and one over the squared radius.
#[inline(always)]
fn similarity(squared: f32, sharpness: f32) -> f32 {
    (1.0 - squared * sharpness).max(0.0)
}

/// `max(0, 1 - sharpness * |a - b|^2)`, with the bits that [`Backend::supports`] uses.
pub fn nearness(a: &[f32], b: &[f32], sharpness: f32) -> f32 {
    let squares = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b));
    similarity(squares.fold(0.0, |sum, square| sum + square), sharpness)
}

struct Supports<'a, 'p> {
    point_at: &'a dyn Fn(usize) -> &'p [f32],
    sharpness: f32,
    weights: &'a [[f32; 2]],
    out: &'a mut [[f64; 2]],
}

impl Kernel for Supports<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self {
            point_at,
            sharpness,
            weights,
            out,
        } = self;
        for (first, out) in (0..).step_by(LANES).zip(out.chunks_mut(LANES)) {
            // Spare lanes repeat the last point.
            let own: [&[f32]; LANES] =
                core::array::from_fn(|lane| point_at(first + lane.min(out.len() - 1)));
            let mut sums = [[0.0; LANES]; 2];
            for (first_other, weights) in (0..).step_by(OTHERS).zip(weights.chunks(OTHERS)) {
                let squares = &mut [l.splat(0.0); OTHERS][..weights.len()];
                add_squared_distances(l, &own, |other| point_at(first_other + other), squares);
                for (&squared, weights) in squares.iter().zip(weights) {
                    let squared = l.store(squared);
                    for side in 0..2 {
                        for lane in 0..LANES {
                            sums[side][lane] +=
                                support_term(similarity(squared[lane], sharpness), weights[side]);
                        }
                    }
                }
            }
            for (lane, out) in out.iter_mut().enumerate() {
                *out = [sums[0][lane], sums[1][lane]];
            }
        }
    }
}

/// Adds to each of `squares` the squared distances from one other point to the sixteen `own`.
#[inline(always)]
fn add_squared_distances<'p, L: Lanes>(
    l: L,
    own: &[&[f32]; LANES],
    other_at: impl Fn(usize) -> &'p [f32],
    squares: &mut [L::V],
) {
    let dim = own[0].len();
    let mut columns = [[0.0; LANES]; COORDINATES];
    for start in (0..dim).step_by(COORDINATES) {
        for (lane, point) in own.iter().enumerate() {
            for (column, &value) in columns
                .iter_mut()
                .zip(point.get(start..).unwrap_or_default())
            {
                column[lane] = value;
            }
        }
        for (other, squared) in squares.iter_mut().enumerate() {
            let mut sum = *squared;
            for (column, &value) in columns
                .iter()
                .zip(other_at(other).get(start..).unwrap_or_default())
            {
                let difference = l.sub(l.load(column), l.splat(value));
                sum = l.add(sum, l.mul(difference, difference));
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
    pub fn supports<'p>(
        self,
        point_at: &dyn Fn(usize) -> &'p [f32],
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
