use crate::{
    Backend, ShapeError,
    backend::Kernel,
    lanes::{LANES, Lanes, Scalar},
    sigmoid::sigmoid,
};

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
    /// `vectors` is `rows x per_row x dim` and `directions` is `per_row x dim`. Only `rows` may be 0.
    #[inline]
    pub fn new(
        vectors: &'a [f32],
        directions: &'a [f32],
        [rows, per_row, dim]: [usize; 3],
    ) -> Result<Self, ShapeError> {
        let fits = !directions.is_empty()
            && per_row.checked_mul(dim) == Some(directions.len())
            && rows.checked_mul(directions.len()) == Some(vectors.len());
        if fits { Ok(Self { vectors, directions, rows, per_row, dim }) } else { Err(ShapeError) }
    }

    /// The logits at `place` of eight rows from `first`, a row in each lane. `FULL` says that all eight exist;
    /// otherwise the last row fills the spare lanes.
    #[inline(always)]
    fn logits<L: Lanes, const FULL: bool>(&self, l: L, first: usize, place: usize) -> L::V {
        let mut sums = [l.splat(0.0); LANES];
        let row = |lane: usize| if FULL { first + lane } else { (first + lane).min(self.rows - 1) };
        if self.dim == LANES {
            let direction = l.load(&self.directions.as_chunks().0[place]);
            let vectors = self.vectors.as_chunks().0;
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum = l.mul(l.load(&vectors[row(lane) * self.per_row + place]), direction);
            }
            return l.sum_each(sums);
        }
        let direction = &self.directions[place * self.dim..][..self.dim];
        let (body, tail) = direction.as_chunks::<LANES>();
        let mut vectors = [direction; LANES];
        let mut bodies = [body; LANES];
        for lane in 0..LANES {
            vectors[lane] = &self.vectors[(row(lane) * self.per_row + place) * self.dim..][..self.dim];
            bodies[lane] = &vectors[lane].as_chunks().0[..body.len()];
        }
        for (at, part) in body.iter().enumerate() {
            let part = l.load(part);
            for lane in 0..LANES {
                sums[lane] = l.add(sums[lane], l.mul(l.load(&bodies[lane][at]), part));
            }
        }
        if !tail.is_empty() {
            let part = l.load_partial(tail);
            for lane in 0..LANES {
                sums[lane] = l.add(sums[lane], l.mul(l.load_partial(&vectors[lane][body.len() * LANES..]), part));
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
        let mut sums = [l.splat(0.0); N];
        for place in 0..self.per_row {
            let mut logits = sums;
            for (block, logit) in logits.iter_mut().enumerate() {
                *logit = self.logits::<L, FULL>(l, first + block * LANES, place);
            }
            let mut values = sigmoid(l, logits);
            if let Some(threshold) = threshold {
                for value in &mut values {
                    // `value - value` carries a NaN past the comparison.
                    *value = l.add(l.above(*value, l.splat(threshold)), l.sub(*value, *value));
                }
            }
            for block in 0..N {
                sums[block] = l.add(sums[block], values[block]);
            }
        }
        for (block, sum) in sums.into_iter().enumerate() {
            l.store_partial(l.div(sum, l.splat(self.per_row as f32)), &mut out[first + block * LANES..]);
        }
    }
}

struct Means<'a, const DIM: usize>(&'a Projection<'a>, Option<f32>, &'a mut [f32]);

impl<const DIM: usize> Kernel for Means<'_, DIM> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self(projection, threshold, out) = self;
        // A constant dimension lets the compiler drop the general loop.
        let projection = Projection { dim: if DIM == 0 { projection.dim } else { DIM }, ..*projection };
        let mut first = 0;
        while DIM != 0 && projection.rows - first >= 4 * LANES {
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
                let values = l.store(sigmoid(l, [projection.logits::<L, false>(l, block * LANES, place)])[0]);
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
        let ((a, a_tail), (b, b_tail)) = (self.0.as_chunks(), self.1.as_chunks());
        let mut sum = l.splat(0.0);
        for (a, b) in a.iter().zip(b) {
            sum = l.add(sum, l.mul(l.load(a), l.load(b)));
        }
        if !a_tail.is_empty() {
            sum = l.add(sum, l.mul(l.load_partial(a_tail), l.load_partial(b_tail)));
        }
        l.sum(sum)
    }
}

impl Backend {
    /// The dot product of two vectors of one length.
    #[inline]
    pub fn dot(self, a: &[f32], b: &[f32]) -> Result<f32, ShapeError> {
        // For one vector's worth, the call into SIMD code would cost more than the arithmetic.
        if let (Ok(a), Ok(b)) = (<[f32; LANES]>::try_from(a), <[f32; LANES]>::try_from(b)) {
            return Ok(Scalar.sum(Scalar.mul(a, b)));
        }
        if a.len() == b.len() { Ok(self.run(Dot(a, b))) } else { Err(ShapeError) }
    }

    /// Writes the [`sigmoid`](Self::sigmoid) of every vector's projection to `out`, which is `rows x per_row`.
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
        match projection.dim {
            LANES => self.run(Means::<LANES>(projection, threshold, out)),
            _ => self.run(Means::<0>(projection, threshold, out)),
        }
        Ok(())
    }
}
