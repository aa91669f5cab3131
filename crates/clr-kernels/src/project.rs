//! From rows of vectors to verdicts, or straight to each row's mean verdict.

use core::{marker::PhantomData, ops::Range};

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    block::Block,
    dot::LONG,
    element::{Element, Embeddings, with_values},
    lanes::{HALF, Lanes, QUARTER, one_nan},
    logits::{Exactly, Logits, Long, TILE},
    quads::{Halves, Quarters, Tiny},
    reliability::counted,
    sigmoid::sigmoid,
};

/// More rows than this are taken to be many pools, which come from memory and not from a cache.
const MOST_CACHED_ROWS: usize = 64;
/// How far ahead of their use embeddings are asked for: about what memory delivers while a request
/// is on its way.
const PREFETCH_BYTES: usize = 8 << 10;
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

/// Projects the first block of `vectors`, a tile of places at a time. Every field is whole words, so
/// that they all travel in registers.
struct Project<'a, E, F, const R: usize> {
    layout: &'a Layout<'a>,
    vectors: &'a [E],
    wanted: &'a Wanted,
    out: &'a mut [f32],
    form: PhantomData<F>,
}

impl<E: Element, F: Logits, const R: usize> Kernel for Project<'_, E, F, R> {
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
        let dim = layout.dim;
        let mut sums = l.splat(0.0);
        let mut first = 0;
        while first < layout.per_row {
            let end = layout.per_row.min(first + TILE * Block::<R>::PLACES);
            let mut tile = [l.splat(0.0); TILE];
            let tile = &mut tile[..(end - first).div_ceil(Block::<R>::PLACES)];
            F::write::<L, E, R>(l, vectors, layout.directions, first..end, dim, tile);
            // Long vectors ask for their memory as they go.
            if layout.rows > MOST_CACHED_ROWS && dim < LONG {
                let per_place = Block::<R>::ROWS * dim;
                prefetch(l, vectors, per_place * first..per_place * end);
            }
            if !layout.biases.is_empty() {
                let biases = layout.biases.get(first..).unwrap_or_default();
                for (logits, biases) in tile.iter_mut().zip(biases.chunks(Block::<R>::PLACES)) {
                    *logits = l.add(*logits, Block::<R>::biases(l, biases));
                }
            }
            match *wanted {
                Wanted::Mean { threshold } => {
                    for &logits in &*tile {
                        let verdicts = counted(l, sigmoid(l, logits), threshold);
                        sums = Block::<R>::add(l, sums, verdicts, end - first);
                        first += Block::<R>::PLACES;
                    }
                }
                Wanted::Verdicts => {
                    for &logits in &*tile {
                        let verdicts = l.store(sigmoid(l, logits));
                        Block::<R>::scatter(verdicts, first, layout.per_row, out);
                        first += Block::<R>::PLACES;
                    }
                }
            }
        }
        if let Wanted::Mean { .. } = wanted {
            let means = l.div(sums, l.splat(layout.per_row as f32));
            l.store_partial(Block::<R>::by_row(l, means), out);
        }
    }
}

/// Starts loading the memory that lies some way ahead of a `span` of `values`.
#[inline(always)]
fn prefetch<L: Lanes, E>(l: L, values: &[E], span: Range<usize>) {
    let address = |place| values.as_ptr().wrapping_add(place).cast::<i8>();
    let mut line = address(span.start);
    while line < address(span.end) {
        l.prefetch(line.wrapping_add(PREFETCH_BYTES));
        line = line.wrapping_add(CACHE_LINE_BYTES);
    }
}

impl Backend {
    /// Writes the [`sigmoid`](Self::sigmoid) of every vector's projection to `out`, which is
    /// `rows x per_row`.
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
        macro_rules! by {
            ($logits:ty) => {
                self.project_blocks::<E, $logits>(vectors, layout, wanted, out)
            };
        }
        // Narrow types are for long vectors, and are not worth compiling again for one dimension.
        match layout.dim {
            QUARTER if E::IS_WIDE => by!(Exactly<QUARTER, Quarters>),
            HALF if E::IS_WIDE => by!(Exactly<HALF, Halves>),
            LONG if E::IS_WIDE => by!(Exactly<LONG, Long>),
            LONG.. => by!(Long),
            HALF.. => by!(Halves),
            QUARTER.. => by!(Quarters),
            _ => by!(Tiny),
        }
    }

    /// A block is a call of its own. In a loop over blocks, the compiler spends more on keeping the
    /// address of each row than a small pool does on its products.
    #[inline(always)]
    fn project_blocks<E: Element, F: Logits>(
        self,
        vectors: &[E],
        layout: &Layout<'_>,
        wanted: &Wanted,
        out: &mut [f32],
    ) {
        let out_per_row = match wanted {
            Wanted::Verdicts => layout.per_row,
            Wanted::Mean { .. } => 1,
        };
        let mut row = 0;
        while row < layout.rows {
            macro_rules! block_of {
                ($r:expr) => {{
                    self.run(Project::<E, F, $r> {
                        layout,
                        vectors: &vectors[row * layout.directions.len()..],
                        wanted,
                        out: &mut out[row * out_per_row..],
                        form: PhantomData,
                    });
                    Block::<$r>::ROWS
                }};
            }
            // No more than three rows are ever worked out in vain.
            row += match layout.rows - row {
                13.. => block_of!(4),
                5.. => block_of!(2),
                _ => block_of!(1),
            };
        }
    }
}
