//! The types that embeddings come in. Each is widened to `f32` as it is loaded, exactly, so all
//! share one kernel.

use core::ops::Range;

use crate::lanes::{HALF, LANES, Lanes, QUARTER, joined};

pub(crate) trait Element: Copy + Default {
    const IS_WIDE: bool = size_of::<Self>() == size_of::<f32>();

    fn load<L: Lanes>(l: L, values: &[Self; LANES]) -> L::V;

    #[inline(always)]
    fn load_halves<L: Lanes>(l: L, halves: [&[Self; HALF]; 2]) -> L::V {
        Self::load(l, &joined(halves))
    }

    #[inline(always)]
    fn load_quarters<L: Lanes>(l: L, quarters: [&[Self; QUARTER]; 4]) -> L::V {
        Self::load(l, &joined(quarters))
    }
}

impl Element for f32 {
    #[inline(always)]
    fn load<L: Lanes>(l: L, values: &[f32; LANES]) -> L::V {
        l.load(values)
    }
    #[inline(always)]
    fn load_halves<L: Lanes>(l: L, halves: [&[f32; HALF]; 2]) -> L::V {
        l.load_halves(halves)
    }
    #[inline(always)]
    fn load_quarters<L: Lanes>(l: L, quarters: [&[f32; QUARTER]; 4]) -> L::V {
        l.load_quarters(quarters)
    }
}

impl Element for i8 {
    #[inline(always)]
    fn load<L: Lanes>(l: L, values: &[i8; LANES]) -> L::V {
        l.load_i8(values)
    }
}

#[cfg(feature = "half")]
impl Element for half::f16 {
    #[inline(always)]
    fn load<L: Lanes>(l: L, values: &[Self; LANES]) -> L::V {
        l.load_f16(values)
    }
}

#[cfg(feature = "half")]
impl Element for half::bf16 {
    #[inline(always)]
    fn load<L: Lanes>(l: L, values: &[Self; LANES]) -> L::V {
        l.load_bf16(&values.map(Self::to_bits))
    }
}

/// A slice of embeddings, in any type that the kernels read in place.
///
/// A narrow type gives the bits that the same values would as `f32`, from fewer bytes of memory.
///
/// ```
/// let bytes = clr_kernels::Embeddings::from(&[1_i8, 2, 3][..]);
/// assert_eq!((bytes.len(), bytes.is_empty()), (3, false));
/// assert_eq!(bytes.get(1..3).unwrap().len(), 2);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Embeddings<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Whole numbers. Put their scale into the directions.
    I8(&'a [i8]),
    /// Half precision.
    #[cfg(feature = "half")]
    F16(&'a [half::f16]),
    /// The upper half of an `f32`.
    #[cfg(feature = "half")]
    Bf16(&'a [half::bf16]),
}

/// Works out `$body` with `$values` as the slice in `$embeddings`, whichever type it has.
macro_rules! with_values {
    ($embeddings:expr, |$values:ident| $body:expr) => {
        match $embeddings {
            Embeddings::F32($values) => $body,
            Embeddings::I8($values) => $body,
            #[cfg(feature = "half")]
            Embeddings::F16($values) => $body,
            #[cfg(feature = "half")]
            Embeddings::Bf16($values) => $body,
        }
    };
}
pub(crate) use with_values;

macro_rules! from_slices {
    ($($variant:ident: $element:ty),*) => {$(
        impl<'a> From<&'a [$element]> for Embeddings<'a> {
            #[inline]
            fn from(values: &'a [$element]) -> Self {
                Self::$variant(values)
            }
        }
    )*};
}

from_slices!(F32: f32, I8: i8);
#[cfg(feature = "half")]
from_slices!(F16: half::f16, Bf16: half::bf16);

impl Embeddings<'_> {
    /// How many values there are.
    #[inline]
    pub fn len(&self) -> usize {
        with_values!(self, |values| values.len())
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values in `range`, if there are so many.
    #[inline]
    pub fn get(self, range: Range<usize>) -> Option<Self> {
        with_values!(self, |values| values.get(range).map(Self::from))
    }
}
