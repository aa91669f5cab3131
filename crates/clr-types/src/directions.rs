//! Where a projecting verifier gets its directions, and how a trail names them.

use core::fmt;

/// A versioned set of directions, one for each place that a claim can have.
///
/// ```
/// use clr_types::{DirectionVectorSource, DirectionsId};
///
/// /// One direction that is compiled in.
/// struct Fixed;
///
/// impl DirectionVectorSource for Fixed {
///     fn direction(&self, idx: usize) -> Option<&[f32]> {
///         (idx == 0).then_some(&[1.0, -1.0])
///     }
///     fn bias(&self, _idx: usize) -> Option<f32> {
///         Some(0.5)
///     }
///     fn blake3(&self) -> [u8; 32] {
///         [0xab; 32] // A build script would work this out.
///     }
///     fn version(&self) -> u64 {
///         7
///     }
/// }
/// assert!(DirectionsId::of(&Fixed).to_string().starts_with("version 7 blake3 abab"));
/// ```
pub trait DirectionVectorSource {
    /// The direction for the claim at `idx`.
    fn direction(&self, idx: usize) -> Option<&[f32]>;
    /// What is added to the projection of the claim at `idx`, if anything.
    #[inline]
    fn bias(&self, _idx: usize) -> Option<f32> {
        None
    }
    /// A BLAKE3 hash of the shape, the values and any biases.
    fn blake3(&self) -> [u8; 32];
    /// A number that rises whenever the directions are frozen anew.
    fn version(&self) -> u64;

    /// All the directions at once, if they lie together.
    #[doc(hidden)]
    #[inline]
    fn packed(&self) -> Option<PackedDirections<'_>> {
        None
    }
}

/// Directions of one length, one after another.
#[derive(Clone, Copy, Debug)]
pub struct PackedDirections<'a> {
    /// The directions.
    pub values: &'a [f32],
    /// One for each, or none.
    pub biases: &'a [f32],
    /// The length of each.
    pub dim: usize,
}

macro_rules! through {
    ($pointer:ty) => {
        impl<D: DirectionVectorSource + ?Sized> DirectionVectorSource for $pointer {
            #[inline]
            fn direction(&self, idx: usize) -> Option<&[f32]> {
                (**self).direction(idx)
            }
            #[inline]
            fn bias(&self, idx: usize) -> Option<f32> {
                (**self).bias(idx)
            }
            fn blake3(&self) -> [u8; 32] {
                (**self).blake3()
            }
            fn version(&self) -> u64 {
                (**self).version()
            }
            #[inline]
            fn packed(&self) -> Option<PackedDirections<'_>> {
                (**self).packed()
            }
        }
    };
}

through!(&D);
through!(alloc::rc::Rc<D>);
#[cfg(target_has_atomic = "ptr")]
through!(alloc::sync::Arc<D>);

/// Says exactly which directions a vote used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DirectionsId {
    /// See [`DirectionVectorSource::version`].
    pub version: u64,
    /// See [`DirectionVectorSource::blake3`].
    pub blake3: [u8; 32],
}

impl DirectionsId {
    /// The version and hash of `source`.
    pub fn of(source: &impl DirectionVectorSource) -> Self {
        Self {
            version: source.version(),
            blake3: source.blake3(),
        }
    }
}

impl fmt::Display for DirectionsId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "version {} blake3 ", self.version)?;
        self.blake3
            .iter()
            .try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
