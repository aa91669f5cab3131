//! From rows of vectors to verdicts, or straight to each row's mean verdict.

use core::marker::PhantomData;

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    dot::LONG,
    element::{Element, Embeddings, with_values},
    lanes::{HALF, LANES, Lanes, QUARTER, one_nan},
    logits::{Block, Form, Four, Long, PREFETCH_BYTES, Short, TILE, Tiny, rows_from},
    reliability::counted,
    sigmoid::sigmoid,
};

/// More rows than this are taken to be many pools, which come from memory and not from a cache.
const MOST_CACHED_ROWS: usize = 64;
const CACHE_LINE_BYTES: usize = 64;

/// Rows of vectors, and the direction onto which each place in a row is projected.
///
/// ```
/// use clr_kernels::{Backend, Projection};
///
/// // One row of two claims, each of dimension 1.
/// let projection = Projection::new(&[1.0, 15.0], &[1.0, 2.0], [1, 2, 1])?.with_biases(&[-1.0, 0.0]);
/// let mut verdicts = [0.0; 2];
/// Backend::detect().project(&projection, &mut verdicts)?;
/// assert_eq!(verdicts, [0.5, 1.0]);
///
/// let of_bytes = Projection::of([0_i8, 15][..].into(), &[1.0, 2.0], [1, 2, 1])?;
/// let mut mean = [0.0];
/// Backend::detect().project_means(&of_bytes, None, &mut mean)?;
/// assert_eq!(mean, [0.75]);
/// # Ok::<(), clr_kernels::ShapeError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Projection<'a> {
    vectors: Embeddings<'a>,
    layout: Layout<'a>,
}

#[derive(Clone, Copy, Debug)]
struct Layout<'a> {
    directions: &'a [f32],
    /// One for each place, or none.
    biases: &'a [f32],
    rows: usize,
    per_row: usize,
    dim: usize,
}

impl<'a> Projection<'a> {
    /// `vectors` is `rows x per_row x dim` and `directions` is `per_row x dim`. Only `rows` may be
    /// 0.
    ///
    /// See the example on [`Projection`].
    ///
    /// # Errors
    ///
    /// If a length does not fit `shape`, which is `[rows, per_row, dim]`.
    #[inline]
    pub fn new(
        vectors: &'a [f32],
        directions: &'a [f32],
        shape: [usize; 3],
    ) -> Result<Self, ShapeError> {
        Self::of(vectors.into(), directions, shape)
    }

    /// [`new`](Self::new), for vectors of any type.
    ///
    /// See the example on [`Projection`].
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    #[inline]
    pub fn of(
        vectors: Embeddings<'a>,
        directions: &'a [f32],
        [rows, per_row, dim]: [usize; 3],
    ) -> Result<Self, ShapeError> {
        let fits = !directions.is_empty()
            && per_row.checked_mul(dim) == Some(directions.len())
            && rows.checked_mul(directions.len()) == Some(vectors.len());
        if !fits {
            return Err(ShapeError);
        }
        Ok(Self {
            vectors,
            layout: Layout {
                directions,
                biases: &[],
                rows,
                per_row,
                dim,
            },
        })
    }

    /// Adds `biases[place]` to each projection, at the places that have one.
    ///
    /// See the example on [`Projection`].
    #[must_use]
    #[inline]
    pub fn with_biases(mut self, biases: &'a [f32]) -> Self {
        self.layout.biases = biases;
        self
    }
}

/// What is written of each row.
#[derive(Clone, Copy)]
enum Wanted {
    Verdicts,
    Mean { threshold: Option<f32> },
}

/// Every field is whole words, so that they all travel in registers.
struct Project<'a, E, F> {
    layout: &'a Layout<'a>,
    vectors: &'a [E],
    wanted: &'a Wanted,
    out: &'a mut [f32],
    form: PhantomData<F>,
}

impl<E: Element, F: Form> Kernel for Project<'_, E, F> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self {
            layout,
            vectors,
            wanted,
            out,
            ..
        } = self;
        let Layout {
            directions,
            biases,
            rows,
            per_row,
            dim,
        } = *layout;
        // Long vectors ask for their memory as they go.
        let streams = rows > MOST_CACHED_ROWS && dim < LONG;
        let mut ahead = vectors.as_ptr().cast::<i8>().wrapping_add(PREFETCH_BYTES);
        let mut tile = [l.splat(0.0); TILE];
        let mut first_row = 0;
        while first_row < rows {
            let block = Block {
                rows: rows_from(&vectors[first_row * directions.len()..], directions.len()),
                wanted: rows - first_row,
                directions,
                dim,
            };
            let mut sum = l.splat(0.0);
            let mut first_place = 0;
            while first_place < per_row {
                // Two short loops overlap their own iterations, where one long loop would wait for
                // each sigmoid.
                let places = first_place..per_row.min(first_place + TILE);
                let logits = &mut tile[..places.len()];
                F::logits(l, &block, places.clone(), logits);
                for (place, &logit) in places.zip(&*logits) {
                    if streams {
                        prefetch(l, &mut ahead, LANES * dim * size_of::<E>());
                    }
                    let logit = match biases.get(place) {
                        Some(&bias) => l.add(logit, l.splat(bias)),
                        None => logit,
                    };
                    let verdicts = sigmoid(l, logit);
                    match *wanted {
                        Wanted::Mean { threshold } => {
                            sum = l.add(sum, counted(l, verdicts, threshold))
                        }
                        Wanted::Verdicts => {
                            scatter(l.store(verdicts), out, first_row, place, per_row)
                        }
                    }
                }
                first_place += TILE;
            }
            if let Wanted::Mean { .. } = wanted {
                l.store_partial(l.div(sum, l.splat(per_row as f32)), &mut out[first_row..]);
            }
            first_row += LANES;
        }
    }
}

/// Starts loading so many `bytes` from `next`, and moves it past them.
#[inline(always)]
fn prefetch<L: Lanes>(l: L, next: &mut *const i8, bytes: usize) {
    let end = next.wrapping_add(bytes);
    let mut line = core::mem::replace(next, end);
    while line < end {
        l.prefetch(line);
        line = line.wrapping_add(CACHE_LINE_BYTES);
    }
}

/// Writes the verdicts at one `place` of sixteen rows. Out of line, to keep it out of the way of
/// the means.
#[cold]
#[inline(never)]
fn scatter(
    verdicts: [f32; LANES],
    out: &mut [f32],
    first_row: usize,
    place: usize,
    per_row: usize,
) {
    for (row, verdict) in out.chunks_mut(per_row).skip(first_row).zip(verdicts) {
        row[place] = one_nan(verdict);
    }
}

impl Backend {
    /// Writes the [`sigmoid`](Self::sigmoid) of every vector's projection to `out`, which is
    /// `rows x per_row`.
    ///
    /// See the example on [`Projection`].
    ///
    /// # Errors
    ///
    /// If `out` has another length.
    pub fn project(self, projection: &Projection<'_>, out: &mut [f32]) -> Result<(), ShapeError> {
        if out.len() != projection.layout.rows * projection.layout.per_row {
            return Err(ShapeError);
        }
        self.project_any(projection, &Wanted::Verdicts, out);
        Ok(())
    }

    /// Writes each row's [`mean`](crate::mean) of [`project`](Self::project) to `out`, in one pass.
    /// A row with a projection that is not finite gets NaN.
    ///
    /// See the example on [`Projection`].
    ///
    /// # Errors
    ///
    /// If `out` does not have an entry for each row.
    pub fn project_means(
        self,
        projection: &Projection<'_>,
        threshold: Option<f32>,
        out: &mut [f32],
    ) -> Result<(), ShapeError> {
        if out.len() != projection.layout.rows {
            return Err(ShapeError);
        }
        self.project_any(projection, &Wanted::Mean { threshold }, out);
        out.iter_mut().for_each(|mean| *mean = one_nan(*mean));
        Ok(())
    }

    /// [`project_means`](Self::project_means), which is faster where `out` has room for a whole
    /// number of vectors, and may write to all of that room. Its NaNs have any bits.
    #[doc(hidden)]
    #[inline]
    pub fn project_means_padded(
        self,
        projection: &Projection<'_>,
        threshold: Option<f32>,
        out: &mut [f32],
    ) -> Result<(), ShapeError> {
        if out.len() < projection.layout.rows {
            return Err(ShapeError);
        }
        self.project_any(projection, &Wanted::Mean { threshold }, out);
        Ok(())
    }

    /// Not generic, so that the kernels are compiled here once and not in each caller.
    fn project_any(self, projection: &Projection<'_>, wanted: &Wanted, out: &mut [f32]) {
        with_values!(projection.vectors, |vectors| self.project_from(
            vectors,
            &projection.layout,
            wanted,
            out
        ));
    }

    #[inline]
    fn project_from<E: Element>(
        self,
        vectors: &[E],
        layout: &Layout<'_>,
        wanted: &Wanted,
        out: &mut [f32],
    ) {
        macro_rules! run {
            ($form:ty) => {
                self.run(Project {
                    layout,
                    vectors,
                    wanted,
                    out,
                    form: PhantomData::<$form>,
                })
            };
        }
        match layout.dim {
            QUARTER => run!(Four),
            LONG.. => run!(Long),
            _ if layout.directions.len() < HALF => run!(Tiny),
            _ => run!(Short),
        }
    }
}
