//! Makes room in a list ahead of need, so that a vote need not allocate.

use alloc::vec::Vec;

/// The most elements reserved ahead of need, so that an absurd size is no crash.
pub(crate) const MOST_RESERVED: usize = 1 << 22;

/// Makes room for `len` elements in all.
pub(crate) fn reserve<T>(list: &mut Vec<T>, len: usize) {
    list.reserve(len.saturating_sub(list.len()));
}
