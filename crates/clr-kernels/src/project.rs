//! Projects vectors onto directions.

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    lanes::{LANES, LONG, Lanes},
    sigmoid::sigmoid,
};

/// How many places are projected before their sigmoids are taken.
const TILE: usize = 6;

/// Rows of vectors, and the direction onto which each place in a row is projected.
#[derive(Clone, Copy, Debug)]
pub struct Projection<'a> {
    vectors: &'a [f32],
    directions: &'a [f32],
    rows: usize,
    per_row: usize,
    dim: usize,
}

impl<'a> Projection<'a> {
    /// `vectors` is `rows x per_row x dim` and `directions` is `per_row x dim`. Only `rows` may be
    /// 0.
    #[inline]
    pub fn new(
        vectors: &'a [f32],
        directions: &'a [f32],
        [rows, per_row, dim]: [usize; 3],
    ) -> Result<Self, ShapeError> {
        let fits = !directions.is_empty()
            && per_row.checked_mul(dim) == Some(directions.len())
            && rows.checked_mul(directions.len()) == Some(vectors.len());
        if fits {
            Ok(Self {
                vectors,
                directions,
                rows,
                per_row,
                dim,
            })
        } else {
            Err(ShapeError)
        }
    }

    /// The logits at `place` of eight rows from `first`, a row in each lane. `FULL` says that all
    /// eight exist; otherwise the last row fills the spare lanes.
    #[inline(always)]
    fn logits<L: Lanes, const FULL: bool>(&self, l: L, first: usize, place: usize) -> L::V {
        let mut sums = [l.splat(0.0); LANES];
        let row = |lane: usize| {
            if FULL {
                first + lane
            } else {
                (first + lane).min(self.rows - 1)
            }
        };
        if self.dim == LANES {
            let direction = l.load(&self.directions.as_chunks().0[..self.per_row][place]);
            let vectors = &self.vectors.as_chunks().0[first * self.per_row..];
            let vectors = if FULL {
                &vectors[..LANES * self.per_row]
            } else {
                vectors
            };
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum = l.mul(
                    l.load(&vectors[(row(lane) - first) * self.per_row + place]),
                    direction,
                );
            }
            return l.sum_each(sums);
        }
        let direction = &self.directions[place * self.dim..][..self.dim];
        let vector = |lane: usize| {
            &self.vectors[(row(lane) * self.per_row + place) * self.dim..][..self.dim]
        };
        if self.dim >= LONG {
            // Four streams from memory at a time measured faster than one, two or eight.
            for (sums, lane) in sums.as_chunks_mut().0.iter_mut().zip([0, 4]) {
                let vectors = [
                    vector(lane),
                    vector(lane + 1),
                    vector(lane + 2),
                    vector(lane + 3),
                ];
                *sums = l.long_products(vectors, direction, unaligned_head(self.vectors));
            }
        } else {
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum = products(l, vector(lane), direction);
            }
        }
        l.sum_each(sums)
    }

    /// The means of `N` blocks of eight rows from `first`.
    #[inline(always)]
    fn means<L: Lanes, const N: usize, const FULL: bool>(
        &self,
        l: L,
        first: usize,
        threshold: Option<f32>,
        out: &mut [f32],
    ) {
        // The strides below are none that hardware foresees. Asking for the next rows in one go
        // would stall, so that is spread over both loops.
        let ahead = N > 1 && self.dim < LONG && self.rows - first >= 2 * N * LANES;
        let mut next = self
            .vectors
            .as_ptr()
            .wrapping_add((first + N * LANES) * self.per_row * self.dim);
        let mut sums = [l.splat(0.0); N];
        let mut tile = [sums; TILE];
        for start in (0..self.per_row).step_by(TILE) {
            // Two short loops overlap their own iterations; one long loop would wait for each
            // sigmoid.
            let tile = &mut tile[..TILE.min(self.per_row - start)];
            for block in 0..N {
                for (logits, place) in tile.iter_mut().zip(start..) {
                    logits[block] = self.logits::<L, FULL>(l, first + block * LANES, place);
                    if ahead {
                        prefetch(l, &mut next, LANES * self.dim / 2);
                    }
                }
            }
            for logits in tile {
                if ahead {
                    prefetch(l, &mut next, N * LANES * self.dim / 2);
                }
                for (sum, value) in sums.iter_mut().zip(sigmoid(l, *logits)) {
                    let value = match threshold {
                        // `value - value` carries a NaN past the comparison.
                        Some(threshold) => {
                            l.add(l.above(value, l.splat(threshold)), l.sub(value, value))
                        }
                        None => value,
                    };
                    *sum = l.add(*sum, value);
                }
            }
        }
        for (block, sum) in sums.into_iter().enumerate() {
            l.store_partial(
                l.div(sum, l.splat(self.per_row as f32)),
                &mut out[first + block * LANES..],
            );
        }
    }
}

/// Starts loading `len` values from `next`, and moves it past them.
#[inline(always)]
fn prefetch<L: Lanes>(l: L, next: &mut *const f32, len: usize) {
    for line in 0..len.div_ceil(16) {
        l.prefetch(next.wrapping_add(16 * line));
    }
    *next = next.wrapping_add(len);
}

/// How many values come before the first cache line's start.
#[inline(always)]
fn unaligned_head(values: &[f32]) -> usize {
    values.as_ptr().addr().wrapping_neg() % 64 / size_of::<f32>()
}

/// The lanes whose sum is the dot product of two slices of one length.
#[inline(always)]
fn products<L: Lanes>(l: L, a: &[f32], b: &[f32]) -> L::V {
    if a.len() >= LONG {
        return l.long_products([a], b, unaligned_head(a))[0];
    }
    let (a, a_tail) = a.as_chunks();
    let (b, b_tail) = b.as_chunks();
    let mut sum = l.splat(0.0);
    for (a, b) in a.iter().zip(b) {
        sum = l.add(sum, l.mul(l.load(a), l.load(b)));
    }
    if a_tail.is_empty() {
        sum
    } else {
        l.add(sum, l.mul(l.load_partial(a_tail), l.load_partial(b_tail)))
    }
}

/// `PAPER` fixes the shape at five places of eight values, so that every offset is a constant.
struct Means<'a, const PAPER: bool>(&'a Projection<'a>, Option<f32>, &'a mut [f32]);

impl<const PAPER: bool> Kernel for Means<'_, PAPER> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self(projection, threshold, out) = self;
        let projection = if PAPER {
            Projection {
                per_row: 5,
                dim: LANES,
                ..*projection
            }
        } else {
            *projection
        };
        let mut first = 0;
        while projection.rows - first >= 4 * LANES {
            projection.means::<L, 4, true>(l, first, threshold, out);
            first += 4 * LANES;
        }
        while projection.rows - first >= LANES {
            projection.means::<L, 1, true>(l, first, threshold, out);
            first += LANES;
        }
        if first < projection.rows {
            projection.means::<L, 1, false>(l, first, threshold, out);
        }
    }
}

struct Sigmoids<'a>(&'a Projection<'a>, &'a mut [f32]);

impl Kernel for Sigmoids<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self(projection, out) = self;
        for (block, rows) in out.chunks_mut(LANES * projection.per_row).enumerate() {
            for place in 0..projection.per_row {
                let values = l
                    .store(sigmoid(l, [projection.logits::<L, false>(l, block * LANES, place)])[0]);
                for (row, value) in rows.chunks_mut(projection.per_row).zip(values) {
                    row[place] = value;
                }
            }
        }
    }
}

struct Dot<'a>(&'a [f32], &'a [f32]);

impl Kernel for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> f32 {
        l.sum(products(l, self.0, self.1))
    }
}

impl Backend {
    /// The dot product of two vectors of one length.
    #[inline]
    pub fn dot(self, a: &[f32], b: &[f32]) -> Result<f32, ShapeError> {
        // For one vector's worth, the call into SIMD code would cost more than the arithmetic.
        if let (Ok(a), Ok(b)) = (a.try_into(), b.try_into()) {
            return Ok(self.dot_of_eight(a, b));
        }
        if a.len() == b.len() {
            Ok(self.long_dot(a, b))
        } else {
            Err(ShapeError)
        }
    }

    /// Cold only to keep it out of the way of the short case, where a few instructions matter.
    #[cold]
    #[inline(never)]
    fn long_dot(self, a: &[f32], b: &[f32]) -> f32 {
        self.run(Dot(a, b))
    }

    /// Writes the [`sigmoid`](Self::sigmoid) of every vector's projection to `out`, which is
    /// `rows x per_row`.
    pub fn project(self, projection: &Projection<'_>, out: &mut [f32]) -> Result<(), ShapeError> {
        if out.len() != projection.rows * projection.per_row {
            return Err(ShapeError);
        }
        self.run(Sigmoids(projection, out));
        Ok(())
    }

    /// Writes each row's [`mean`](crate::mean) of [`project`](Self::project) to `out`, in one pass.
    /// A row with a projection that is not finite gets NaN.
    pub fn project_means(
        self,
        projection: &Projection<'_>,
        threshold: Option<f32>,
        out: &mut [f32],
    ) -> Result<(), ShapeError> {
        if out.len() != projection.rows {
            return Err(ShapeError);
        }
        match (projection.per_row, projection.dim) {
            (5, LANES) => self.run(Means::<true>(projection, threshold, out)),
            _ => self.run(Means::<false>(projection, threshold, out)),
        }
        Ok(())
    }
}
