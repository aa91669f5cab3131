//! Says which outcomes are the same.

use alloc::boxed::Box;
use core::{fmt, hash::Hash};

use crate::{
    labeller::{HASHER, Labeller},
    likeness::Likeness,
    pool::Pool,
};

/// 2^64 over the golden ratio, which spreads a run of ids evenly.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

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
pub type Equivalence<'a, T> = Likeness<'a, T, Sameness<'a, T>>;

/// What an [`Equivalence`] goes by.
pub struct Sameness<'a, T>(Test<'a, T>);

enum Test<'a, T> {
    By(&'a dyn Fn(&T, &T) -> bool),
    Keyed(&'a dyn Keyed<T>),
    Hashed(Hashing<T>),
    /// Only where `T` is `u32`.
    Ids,
    Never,
}

/// Compares outcomes by a key whose type need not be named.
trait Keyed<T> {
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
struct Hashing<T> {
    hash: fn(&T) -> u64,
    same: fn(&T, &T) -> bool,
    /// Labels a whole slice with both inlined, which saves two calls for each outcome.
    label: fn(&[T], &Equivalence<'_, T>, &mut Labeller),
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
        Self::testing(Test::Ids)
    }
}

impl<'a, T> Equivalence<'a, T> {
    #[inline]
    fn testing(test: Test<'a, T>) -> Self {
        Self::of(Sameness(test))
    }

    /// An outcome joins the first cluster whose first member is the `same`. Takes `K x clusters`
    /// calls at worst.
    pub fn by(same: &'a dyn Fn(&T, &T) -> bool) -> Self {
        Self::testing(Test::By(same))
    }

    /// Outcomes are the same when their keys are, in time linear in their number. `key` may be
    /// called several times on one outcome.
    pub fn by_key<K: Hash + Eq>(key: &'a impl Fn(&T) -> K) -> Self {
        Self::testing(Test::Keyed(key))
    }

    /// Outcomes are compared with `==`, in time linear in their number.
    pub fn hashed() -> Self
    where
        T: Hash + Eq,
    {
        Self::testing(Test::Hashed(Hashing {
            hash: |outcome| HASHER.hash_one(outcome),
            same: T::eq,
            label: |outcomes, eq, labeller| {
                let at = |index: usize| Some(&outcomes[index]).filter(|own| !eq.leaves_out(own));
                let hash = |outcome: &T| HASHER.hash_one(outcome);
                labeller.by_hash(outcomes.len(), at, |first| &outcomes[first], hash, T::eq);
            },
        }))
    }

    /// No two outcomes are the same, so the most reliable trajectory wins. This is best-of-N, with
    /// the vote's rules for ties and required claims.
    pub fn distinct() -> Self {
        Self::testing(Test::Never)
    }

    #[inline]
    pub(crate) fn is_by_ids(&self) -> bool {
        matches!(self.rule.0, Test::Ids)
    }

    /// Numbers the distinct outcomes of `pool`.
    pub(crate) fn label(&self, pool: impl Pool<T>, labeller: &mut Labeller) {
        let (len, first) = (pool.len(), |index: usize| pool.outcome(index));
        let at = |index: usize| Some(pool.outcome(index)).filter(|own| !self.leaves_out(own));
        match (&self.rule.0, pool.outcomes()) {
            (Test::By(same), _) => labeller.by_comparing(len, at, first, same),
            (Test::Keyed(key), _) => {
                labeller.by_hash(len, at, first, |own| key.hash(own), |a, b| key.same(a, b));
            }
            (Test::Hashed(hashing), Some(outcomes)) => (hashing.label)(outcomes, self, labeller),
            (Test::Hashed(hashing), None) => {
                labeller.by_hash(len, at, first, hashing.hash, hashing.same);
            }
            (Test::Ids, _) => {
                // The upper half of this product depends on every bit of an id.
                let hash = |own: &T| u64::from(id_of(own)).wrapping_mul(GOLDEN_RATIO) >> u32::BITS;
                labeller.by_hash(len, at, first, hash, |a, b| id_of(a) == id_of(b));
            }
            (Test::Never, _) => labeller.apart(len, at),
        }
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

    /// See [`Equivalence::distinct`].
    pub fn distinct() -> Self {
        Self::of(OwnedSameness::Plain(|_| Equivalence::distinct()))
    }

    /// See [`Likeness::leaving_out`].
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
            OwnedSameness::Keyed(key) => Equivalence::testing(Test::Keyed(&**key)),
            OwnedSameness::Plain(make) => make(&()),
        };
        match &self.unanswered {
            Some(unanswered) => equivalence.leaving_out(&**unanswered),
            None => equivalence,
        }
    }
}
