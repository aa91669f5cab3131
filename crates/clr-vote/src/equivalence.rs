//! Says which outcomes are the same, and numbers them.

use alloc::vec::Vec;
use core::hash::Hash;

use ahash::RandomState;
use hashbrown::{HashTable, hash_table::Entry};

/// The label of a trajectory without an answer. Labels are plain `u32` so that SIMD can compare
/// them.
pub(crate) const NO_LABEL: u32 = u32::MAX;

/// Fixed seeds, because random ones allocate on first use. No result depends on them.
const HASHER: RandomState =
    RandomState::with_seeds(0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344);

/// Says which outcomes are the same, and which are no answer at all.
///
/// ```
/// use clr_vote::Equivalence;
///
/// let exact = Equivalence::<Option<String>>::hashed().leaving_out(&Option::is_none);
/// let any_case = Equivalence::by(&|a: &&str, b: &&str| a.eq_ignore_ascii_case(b));
/// ```
pub struct Equivalence<'a, T> {
    sameness: Sameness<'a, T>,
    unanswered: Option<&'a dyn Fn(&T) -> bool>,
}

enum Sameness<'a, T> {
    By(&'a dyn Fn(&T, &T) -> bool),
    Hashed {
        hash: fn(&T) -> u64,
        same: fn(&T, &T) -> bool,
    },
    Ids(fn(&[T]) -> &[u32]),
}

impl Equivalence<'_, u32> {
    /// Outcomes are integer ids, of any size. The fastest form: up to 64 are compared in SIMD.
    #[inline]
    pub fn ids() -> Self {
        Self {
            sameness: Sameness::Ids(|ids| ids),
            unanswered: None,
        }
    }
}

impl<'a, T> Equivalence<'a, T> {
    /// An outcome joins the first cluster whose first member is the `same`. Takes `K x clusters`
    /// calls at worst.
    pub fn by(same: &'a dyn Fn(&T, &T) -> bool) -> Self {
        Self {
            sameness: Sameness::By(same),
            unanswered: None,
        }
    }

    /// Outcomes are compared with `==`, in time linear in their number.
    pub fn hashed() -> Self
    where
        T: Hash + Eq,
    {
        Self {
            sameness: Sameness::Hashed {
                hash: |outcome| HASHER.hash_one(outcome),
                same: T::eq,
            },
            unanswered: None,
        }
    }

    /// Outcomes that are `unanswered` are not verified, never vote, and are counted as left out.
    #[must_use]
    pub fn leaving_out(self, unanswered: &'a dyn Fn(&T) -> bool) -> Self {
        Self {
            unanswered: Some(unanswered),
            ..self
        }
    }

    #[inline]
    pub(crate) fn leaves_out(&self, outcome: &T) -> bool {
        self.unanswered
            .is_some_and(|unanswered| unanswered(outcome))
    }

    #[inline]
    pub(crate) fn can_leave_out(&self) -> bool {
        self.unanswered.is_some()
    }

    /// The outcomes themselves, when they can serve as keys without being labelled.
    #[inline]
    pub(crate) fn as_keys<'t>(&self, outcomes: &'t [T]) -> Option<&'t [u32]> {
        match self.sameness {
            Sameness::Ids(ids) if self.unanswered.is_none() => Some(ids(outcomes)),
            _ => None,
        }
    }
}

/// Numbers the distinct outcomes in order of appearance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labeller {
    pub(crate) labels: Vec<u32>,
    /// The first member of each cluster.
    pub(crate) firsts: Vec<usize>,
    /// The labels by their outcomes' hashes, so that outcomes are neither cloned nor kept.
    table: HashTable<u32>,
}

impl Labeller {
    pub(crate) fn with_capacity(k: usize) -> Self {
        Self {
            labels: Vec::with_capacity(k),
            firsts: Vec::with_capacity(k),
            table: HashTable::with_capacity(k),
        }
    }

    pub(crate) fn label<'t, T: 't>(
        &mut self,
        len: usize,
        at: impl Fn(usize) -> &'t T,
        eq: &Equivalence<'_, T>,
    ) {
        self.labels.clear();
        self.firsts.clear();
        self.table.clear();
        for index in 0..len {
            let outcome = at(index);
            let label = match eq.sameness {
                _ if eq.leaves_out(outcome) => NO_LABEL,
                Sameness::By(same) => self.compare(index, |first| same(at(first), outcome)),
                Sameness::Hashed { hash, same } => self.look_up(
                    index,
                    |index| hash(at(index)),
                    |first| same(at(first), outcome),
                ),
                Sameness::Ids(ids) => {
                    let id = |index: usize| ids(core::slice::from_ref(at(index)))[0];
                    let own = id(index);
                    self.look_up(
                        index,
                        |index| HASHER.hash_one(id(index)),
                        |first| id(first) == own,
                    )
                }
            };
            self.labels.push(label);
        }
    }

    /// Takes integer ids as labels, unnumbered, if that is what the outcomes are.
    #[inline]
    pub(crate) fn copy_ids<'t, T: 't>(
        &mut self,
        outcomes: impl Iterator<Item = &'t T>,
        eq: &Equivalence<'_, T>,
    ) -> bool {
        let (Sameness::Ids(ids), None) = (&eq.sameness, eq.unanswered) else {
            return false;
        };
        self.labels.clear();
        self.labels
            .extend(outcomes.map(|outcome| ids(core::slice::from_ref(outcome))[0]));
        true
    }

    /// The label of the first cluster whose first member is the `same_as` the outcome at `index`,
    /// or a new one.
    fn compare(&mut self, index: usize, same_as: impl Fn(usize) -> bool) -> u32 {
        let known = self.firsts.iter().position(|&first| same_as(first));
        if known.is_none() {
            self.firsts.push(index);
        }
        known.unwrap_or(self.firsts.len() - 1) as u32
    }

    /// As [`Self::compare`], by hash.
    #[inline]
    fn look_up(
        &mut self,
        index: usize,
        hash_at: impl Fn(usize) -> u64,
        same_as: impl Fn(usize) -> bool,
    ) -> u32 {
        let Self { firsts, table, .. } = self;
        let first_of = |label: &u32| firsts[*label as usize];
        match table.entry(
            hash_at(index),
            |label| same_as(first_of(label)),
            |label| hash_at(first_of(label)),
        ) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let label = firsts.len() as u32;
                place.insert(label);
                firsts.push(index);
                label
            }
        }
    }
}
