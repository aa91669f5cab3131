//! From a pool's mean verdicts to its winner, by clusters or by support. Every eager vote ends here.

use clr_types::{ClrConfig, Result};

use crate::{
    clusters, crowd,
    equivalence::{Equivalence, Sameness},
    likeness::Likeness,
    pool::Pool,
    scratch::ClrScratch,
    similarity::{Nearness, Similarity},
    support, unverified,
    verdicts::Coverage,
};

/// What a [`Likeness`] goes by: [`Sameness`] or [`Nearness`]. You need it only to write a function
/// that takes either.
pub trait LikenessRule<T>: Sized {
    /// Other crates cannot name the result, and so cannot add a rule.
    #[doc(hidden)]
    fn either<'a>(likeness: &'a Likeness<'a, T, Self>) -> Either<'a, T>;
}

pub enum Either<'a, T> {
    Equivalence(&'a Equivalence<'a, T>),
    Similarity(&'a Similarity<'a, T>),
}

impl<T> LikenessRule<T> for Sameness<'_, T> {
    #[inline(always)]
    fn either<'a>(likeness: &'a Likeness<'a, T, Self>) -> Either<'a, T> {
        Either::Equivalence(likeness)
    }
}

impl<T> LikenessRule<T> for Nearness<'_, T> {
    #[inline(always)]
    fn either<'a>(likeness: &'a Likeness<'a, T, Self>) -> Either<'a, T> {
        Either::Similarity(likeness)
    }
}

/// How much of a vote its caller will read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Tally,
    Audit,
}

/// Decides a pool whose means are in the scratch, and leaves the decision there.
#[inline(always)]
pub(crate) fn elect<T>(
    pool: impl Pool<T>,
    coverage: Coverage,
    detail: Detail,
    config: &ClrConfig,
    likeness: &Likeness<'_, T, impl LikenessRule<T>>,
    scratch: &mut ClrScratch,
) -> Result<()> {
    match (LikenessRule::either(likeness), coverage) {
        (Either::Equivalence(eq), Coverage::Whole) => clusters::decide(pool, eq, config, scratch),
        (Either::Equivalence(eq), Coverage::Partial) => {
            unverified::decide(pool, eq, config, scratch)
        }
        (Either::Similarity(similarity), _) => {
            let may_skip_counts = coverage == Coverage::Whole && detail == Detail::Tally;
            if may_skip_counts && crowd::decide(pool, similarity, config, scratch) {
                return Ok(());
            }
            support::decide(pool, similarity, config, scratch)
        }
    }
}
