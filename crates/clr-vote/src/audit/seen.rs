//! The lengths and verdicts that an audit keeps, in two lists however many trajectories there are.

use alloc::vec::Vec;

use clr_types::{ABSENT, Verdict};

use crate::{pool::Pool, verdicts::Rows};

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    length: usize,
    /// Where its verdicts end.
    end: usize,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Seen {
    entries: Vec<Entry>,
    /// Those of the claims that are present, one trajectory after another.
    verdicts: Vec<Verdict>,
    /// The places that each trajectory left empty. It is empty itself if none did.
    pub(super) skipped: Vec<Vec<usize>>,
}

fn has_gaps(verdicts: &[Verdict]) -> bool {
    // No early exit, so that the loop is vectorised.
    verdicts
        .iter()
        .fold(false, |any, &own| any | (own == ABSENT))
}

impl Seen {
    /// A pool with these `rows`, but for those of which `unread` holds.
    pub(crate) fn of<T>(
        pool: impl Pool<T>,
        rows: Rows<'_>,
        unread: Option<impl Fn(usize) -> bool>,
    ) -> Self {
        let all = rows.together();
        if has_gaps(all) || unread.is_some() {
            let is_unread = |index: usize| unread.as_ref().is_some_and(|holds| holds(index));
            return Self::row_by_row(pool, |index| {
                if is_unread(index) {
                    &[]
                } else {
                    rows.row(index)
                }
            });
        }
        let entry = |index| Entry {
            length: pool.length(index),
            end: rows.end(index),
        };
        Self {
            entries: (0..pool.len()).map(entry).collect(),
            verdicts: all.to_vec(),
            skipped: Vec::new(),
        }
    }

    /// `row_at` gives a trajectory's verdicts in their places.
    pub(crate) fn row_by_row<'r, T>(
        pool: impl Pool<T>,
        row_at: impl Fn(usize) -> &'r [Verdict],
    ) -> Self {
        let len = pool.len();
        let mut seen = Self {
            entries: Vec::with_capacity(len),
            verdicts: Vec::with_capacity((0..len).map(|index| row_at(index).len()).sum()),
            skipped: Vec::new(),
        };
        for index in 0..len {
            let row = row_at(index);
            if has_gaps(row) {
                seen.skipped.resize(len, Vec::new());
                seen.skipped[index].extend((0..row.len()).filter(|&place| row[place] == ABSENT));
                seen.verdicts
                    .extend(row.iter().filter(|&&own| own != ABSENT));
            } else {
                seen.verdicts.extend_from_slice(row);
            }
            seen.entries.push(Entry {
                length: pool.length(index),
                end: seen.verdicts.len(),
            });
        }
        seen
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn length(&self, trajectory: usize) -> usize {
        self.entries[trajectory].length
    }

    /// `None` if it has none, or is not in the pool.
    pub(super) fn verdicts(&self, trajectory: usize) -> Option<&[Verdict]> {
        let end = self.entries.get(trajectory)?.end;
        let start = trajectory
            .checked_sub(1)
            .map_or(0, |before| self.entries[before].end);
        (start < end).then(|| &self.verdicts[start..end])
    }

    /// A trajectory's verdicts, each with the place of its claim.
    pub(super) fn placed(&self, trajectory: usize) -> impl Iterator<Item = (usize, Verdict)> {
        let skipped = self.skipped.get(trajectory).map_or(&[][..], Vec::as_slice);
        let places = (0..).filter(|place| skipped.binary_search(place).is_err());
        places.zip(
            self.verdicts(trajectory)
                .unwrap_or_default()
                .iter()
                .copied(),
        )
    }
}
