//! Says which outcomes are the same, and which are no answer at all.

use alloc::boxed::Box;
use core::{fmt, hash::Hash};

use ahash::RandomState;

use crate::labeller::Labeller;

/// Fixed seeds, from the digits of pi, because random ones allocate on first use. No result depends
/// on them.
pub(crate) const HASHER: RandomState = RandomState::with_seeds(
    0x243f_6a88_85a3_08d3,
    0x1319_8a2e_0370_7344,
    0xa409_3822_299f_31d0,
    0x082e_fa98_ec4e_6c89,
);

/// Says which outcomes are the same, and which are no answer at all.
///
/// It borrows its closures. To keep one in a struct or share it among threads, see
/// [`OwnedEquivalence`].
///
/// ```
/// use clr_vote::Equivalence;
///
/// let fastest = Equivalence::ids();
/// let exact = Equivalence::<Option<String>>::hashed().leaving_out(&Option::is_none);
/// let any_case = Equivalence::by(&|a: &&str, b: &&str| a.eq_ignore_ascii_case(b));
/// let first_move = Equivalence::by_key(&|plan: &Vec<u8>| plan.first().copied());
/// ```
pub struct Equivalence<'a, T> {
    pub(crate) sameness: Sameness<'a, T>,
    unanswered: Option<&'a dyn Fn(&T) -> bool>,
}

pub(crate) enum Sameness<'a, T> {
    By(&'a dyn Fn(&T, &T) -> bool),
    Keyed(&'a dyn Keyed<T>),
    Hashed(Hashing<T>),
    /// Only where `T` is `u32`.
    Ids,
}

/// Compares outcomes by a key whose type need not be named.
pub(crate) trait Keyed<T> {
    fn hash(&self, outcome: &T) -> u64;
    fn same(&self, a: &T, b: &T) -> bool;
}

impl<T, K: Hash + Eq, F: Fn(&T) -> K> Keyed<T> for F {
    fn hash(&self, outcome: &T) -> u64 {
        HASHER.hash_one(self(outcome))
    }

    fn same(&self, a: &T, b: &T) -> bool {
        self(a) == self(b)
    }
}

/// What `T: Hash + Eq` gives, for code that has no such bound.
pub(crate) struct Hashing<T> {
    pub(crate) hash: fn(&T) -> u64,
    pub(crate) same: fn(&T, &T) -> bool,
    /// Labels a whole slice with both inlined, which saves two calls for each outcome.
    pub(crate) label: fn(&mut Labeller, &[T], &Equivalence<'_, T>),
}

/// `outcomes` as ids, if that is their type. Which it is is settled when this is compiled.
#[inline(always)]
pub(crate) fn as_ids<T>(outcomes: &[T]) -> Option<&[u32]> {
    castaway::cast!(outcomes, &[u32]).ok()
}

/// The id that `outcome` is; 0 if it has another type.
#[inline(always)]
pub(crate) fn id_of<T>(outcome: &T) -> u32 {
    castaway::cast!(outcome, &u32).map_or(0, |&id| id)
}

impl Equivalence<'_, u32> {
    /// Outcomes are integer ids, of any size. The fastest form: up to 64 are compared in SIMD.
    #[inline]
    pub fn ids() -> Self {
        Self::of(Sameness::Ids)
    }
}

impl<'a, T> Equivalence<'a, T> {
    fn of(sameness: Sameness<'a, T>) -> Self {
        Self {
            sameness,
            unanswered: None,
        }
    }

    /// An outcome joins the first cluster whose first member is the `same`. Takes `K x clusters`
    /// calls at worst.
    pub fn by(same: &'a dyn Fn(&T, &T) -> bool) -> Self {
        Self::of(Sameness::By(same))
    }

    /// Outcomes are the same when their keys are, in time linear in their number. `key` may be
    /// called several times on one outcome.
    pub fn by_key<K: Hash + Eq>(key: &'a impl Fn(&T) -> K) -> Self {
        Self::of(Sameness::Keyed(key))
    }

    /// Outcomes are compared with `==`, in time linear in their number.
    pub fn hashed() -> Self
    where
        T: Hash + Eq,
    {
        Self::of(Sameness::Hashed(Hashing {
            hash: |outcome| HASHER.hash_one(outcome),
            same: T::eq,
            label: |labeller, outcomes, eq| {
                let hash = |outcome: &T| HASHER.hash_one(outcome);
                labeller.label_by_hash(outcomes.len(), &|index| &outcomes[index], eq, hash, T::eq);
            },
        }))
    }

    /// Outcomes that are `unanswered` never vote and are counted as left out. Their claims and
    /// verdicts are not looked at, and may hold anything.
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
}

type Predicate<T> = dyn Fn(&T) -> bool + Send + Sync;
type Relation<T> = dyn Fn(&T, &T) -> bool + Send + Sync;

enum OwnedSameness<T> {
    By(Box<Relation<T>>),
    Keyed(Box<dyn Keyed<T> + Send + Sync>),
    /// Makes one that borrows nothing.
    Plain(for<'a> fn(&'a ()) -> Equivalence<'a, T>),
}

/// An [`Equivalence`] that owns its closures, and is `Send` and `Sync`.
///
/// ```
/// use clr_vote::{Batch, ClrScratch, OwnedEquivalence, clr_vote_flat};
///
/// let numbered = OwnedEquivalence::ids().leaving_out(|&id| id == 0);
/// let exact = OwnedEquivalence::<String>::hashed();
/// let any_case = OwnedEquivalence::by(|a: &String, b| a.eq_ignore_ascii_case(b));
///
/// let cell_size = 10;
/// let same_cell = OwnedEquivalence::by_key(move |position: &i32| position / cell_size);
/// let vote = move || {
///     let batch = Batch::new(&[3, 14, 17], &[1; 3]);
///     clr_vote_flat(batch, &Default::default(), &same_cell.lend(), &mut ClrScratch::new(3, 0)).map(|t| t.winner)
/// };
/// assert_eq!(std::thread::spawn(vote).join().unwrap()?.members, 2);
/// # Ok::<(), clr_vote::Error>(())
/// ```
pub struct OwnedEquivalence<T> {
    sameness: OwnedSameness<T>,
    unanswered: Option<Box<Predicate<T>>>,
}

impl<T> fmt::Debug for OwnedEquivalence<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnedEquivalence").finish_non_exhaustive()
    }
}

impl OwnedEquivalence<u32> {
    /// See [`Equivalence::ids`].
    pub fn ids() -> Self {
        Self::of(OwnedSameness::Plain(|_| Equivalence::ids()))
    }
}

impl<T> OwnedEquivalence<T> {
    fn of(sameness: OwnedSameness<T>) -> Self {
        Self {
            sameness,
            unanswered: None,
        }
    }

    /// See [`Equivalence::by`].
    pub fn by(same: impl Fn(&T, &T) -> bool + Send + Sync + 'static) -> Self {
        Self::of(OwnedSameness::By(Box::new(same)))
    }

    /// See [`Equivalence::by_key`].
    pub fn by_key<K: Hash + Eq>(key: impl Fn(&T) -> K + Send + Sync + 'static) -> Self {
        Self::of(OwnedSameness::Keyed(Box::new(key)))
    }

    /// See [`Equivalence::hashed`].
    pub fn hashed() -> Self
    where
        T: Hash + Eq,
    {
        Self::of(OwnedSameness::Plain(|_| Equivalence::hashed()))
    }

    /// See [`Equivalence::leaving_out`].
    #[must_use]
    pub fn leaving_out(self, unanswered: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        Self {
            unanswered: Some(Box::new(unanswered)),
            ..self
        }
    }

    /// What a vote takes. It costs nothing.
    pub fn lend(&self) -> Equivalence<'_, T> {
        let equivalence = match &self.sameness {
            OwnedSameness::By(same) => Equivalence::by(&**same),
            OwnedSameness::Keyed(key) => Equivalence::of(Sameness::Keyed(&**key)),
            OwnedSameness::Plain(make) => make(&()),
        };
        match &self.unanswered {
            Some(unanswered) => equivalence.leaving_out(&**unanswered),
            None => equivalence,
        }
    }
}
