//! The set of claims that a trajectory must pass.

use alloc::vec::Vec;
use core::fmt;

const WORD: usize = u64::BITS as usize;

/// A bit for each place, so that the settings that hold it are `Copy`.
#[derive(Clone, Copy, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "Vec<usize>", into = "Vec<usize>")
)]
pub(crate) struct RequiredClaims {
    bits: [u64; Self::CAPACITY / WORD],
    /// One past the last place, also if that has no bit.
    end: usize,
}

impl RequiredClaims {
    pub(crate) const CAPACITY: usize = 256;

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.end == 0
    }

    #[inline]
    pub(crate) fn end(&self) -> usize {
        self.end
    }

    /// Of the places past the capacity it has only the last, which is enough to refuse them.
    #[inline]
    pub(crate) fn places(&self) -> impl Iterator<Item = usize> {
        let has_bit = |place: &usize| self.bits[place / WORD] >> (place % WORD) & 1 == 1;
        let too_far = (self.end > Self::CAPACITY).then(|| self.end - 1);
        (0..self.end.min(Self::CAPACITY))
            .filter(has_bit)
            .chain(too_far)
    }
}

impl FromIterator<usize> for RequiredClaims {
    fn from_iter<I: IntoIterator<Item = usize>>(places: I) -> Self {
        let mut set = Self::default();
        for place in places {
            set.end = set.end.max(place.saturating_add(1));
            match set.bits.get_mut(place / WORD) {
                Some(word) => *word |= 1 << (place % WORD),
                None => break,
            }
        }
        set
    }
}

impl From<Vec<usize>> for RequiredClaims {
    fn from(places: Vec<usize>) -> Self {
        places.into_iter().collect()
    }
}

impl From<RequiredClaims> for Vec<usize> {
    fn from(set: RequiredClaims) -> Self {
        set.places().collect()
    }
}

impl fmt::Debug for RequiredClaims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.places()).finish()
    }
}
