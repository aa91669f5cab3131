//! Trajectories as plain slices, and the way from their evidence to their mean verdicts.

use alloc::vec::Vec;

use clr_kernels::Embeddings;
use clr_types::{ClrConfig, DirectionsId, Error, ErrorKind, Result, Verdict};

use crate::{
    directions::DirectionPool,
    equivalence::Equivalence,
    scratch::{ClrScratch, misshapen},
    verdicts::{self, Rows},
    verifiers::not_finite,
};

/// A pool as slices, with an entry for each trajectory. For
/// [`clr_vote_many`](crate::clr_vote_many), several pools.
#[derive(Debug)]
pub struct Batch<'a, T> {
    pub(crate) outcomes: &'a [T],
    pub(crate) lengths: &'a [usize],
    given: Given<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Given<'a> {
    Nothing,
    Verdicts(&'a [Verdict]),
    RaggedVerdicts(&'a [Verdict], &'a [usize]),
    Embeddings(Embeddings<'a>, &'a DirectionPool),
}

// Derived, these would require `T: Copy`.
impl<T> Copy for Batch<'_, T> {}
impl<T> Clone for Batch<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> Batch<'a, T> {
    /// A pool in which nothing is verified yet. Voting on it as it is counts members.
    pub fn new(outcomes: &'a [T], lengths: &'a [usize]) -> Self {
        Self {
            outcomes,
            lengths,
            given: Given::Nothing,
        }
    }

    /// The same number of verdicts for every trajectory, one trajectory after another.
    #[must_use]
    pub fn with_verdicts(self, verdicts: &'a [Verdict]) -> Self {
        Self {
            given: Given::Verdicts(verdicts),
            ..self
        }
    }

    /// Trajectory `i` has the verdicts from `ends[i - 1]`, or from the start, up to `ends[i]`.
    #[must_use]
    pub fn with_ragged_verdicts(self, verdicts: &'a [Verdict], ends: &'a [usize]) -> Self {
        Self {
            given: Given::RaggedVerdicts(verdicts, ends),
            ..self
        }
    }

    /// `trajectories x claims x dim` values. A verdict is the sigmoid of a claim's projection on
    /// its direction.
    #[must_use]
    pub fn with_embeddings(self, embeddings: &'a [f32], directions: &'a DirectionPool) -> Self {
        self.with_any_embeddings(embeddings, directions)
    }

    /// [`with_embeddings`](Self::with_embeddings) for a slice of `i8`, or with the feature `half`
    /// of `f16` or `bf16`.
    ///
    /// The result has the bits that the same values would give as `f32`.
    #[must_use]
    pub fn with_any_embeddings(
        self,
        embeddings: impl Into<Embeddings<'a>>,
        directions: &'a DirectionPool,
    ) -> Self {
        Self {
            given: Given::Embeddings(embeddings.into(), directions),
            ..self
        }
    }

    /// The evidence, once its shape is known to fit the trajectories, of which there are some.
    #[inline]
    pub(crate) fn evidence(&self, config: &ClrConfig) -> Result<Evidence<'a>> {
        let count = self.outcomes.len();
        Ok(match self.given {
            Given::Nothing => Evidence::None,
            Given::Verdicts(all) => Evidence::Verdicts(Rows::Even {
                all,
                width: width(all, count, config.m)?,
                count,
            }),
            Given::RaggedVerdicts(all, ends) => {
                if ends.len() != count || !ends.is_sorted() || ends.last() != Some(&all.len()) {
                    let fault = "ends must have an entry for each trajectory and rise to the number of verdicts";
                    return Err(Error::new(ErrorKind::Input, fault));
                }
                Evidence::Verdicts(Rows::Ragged {
                    all,
                    start: 0,
                    ends,
                })
            }
            Given::Embeddings(values, directions) => {
                let claims = directions.claims_in(values, count, config.m)?;
                verdicts::check_claim_count(claims, 0, config)?;
                Evidence::Embeddings {
                    values,
                    directions,
                    claims,
                }
            }
        })
    }
}

/// Trying the `likely` one first saves a division.
#[inline]
fn width(all: &[Verdict], rows: usize, likely: usize) -> Result<usize> {
    if rows.checked_mul(likely) == Some(all.len()) {
        return Ok(likely);
    }
    if !all.len().is_multiple_of(rows) {
        let fault = format_args!(
            "{} verdicts do not divide among {rows} trajectories",
            all.len()
        );
        return Err(Error::new(ErrorKind::ClaimCount, fault));
    }
    Ok(all.len() / rows)
}

#[derive(Clone, Copy)]
pub(crate) enum Evidence<'a> {
    None,
    Verdicts(Rows<'a>),
    Embeddings {
        values: Embeddings<'a>,
        directions: &'a DirectionPool,
        claims: usize,
    },
}

impl Evidence<'_> {
    /// That of the `count` trajectories from `first`.
    pub(crate) fn part(self, first: usize, count: usize) -> Self {
        match self {
            Self::None => Self::None,
            Self::Verdicts(rows) => Self::Verdicts(rows.part(first, count)),
            Self::Embeddings {
                values,
                directions,
                claims,
            } => {
                let row_len = claims * directions.dim();
                let values = values
                    .get(first * row_len..(first + count) * row_len)
                    .unwrap_or(values);
                Self::Embeddings {
                    values,
                    directions,
                    claims,
                }
            }
        }
    }

    /// Writes the mean verdict of each of `outcomes` to the scratch. A broken embedding gives NaN.
    #[inline]
    pub(crate) fn write_means<T>(
        self,
        outcomes: &[T],
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
        scratch: &mut ClrScratch,
    ) -> Result<()> {
        let ClrScratch { backend, means, .. } = scratch;
        let left_out = |index: usize| eq.leaves_out(&outcomes[index]);
        match self {
            Self::None => means[..outcomes.len()].fill(0.0),
            Self::Verdicts(rows) => rows.write_means(*backend, left_out, config, means)?,
            Self::Embeddings {
                values,
                directions,
                claims,
            } => {
                let projection = directions.projection(values, outcomes.len(), claims)?;
                backend
                    .project_means_padded(&projection, verdicts::threshold(config), means)
                    .map_err(misshapen)?;
            }
        }
        if eq.can_leave_out() {
            verdicts::clear_left_out(&mut means[..outcomes.len()], left_out);
        }
        Ok(())
    }

    /// Each trajectory's verdicts; `None` where it has none or is left out. It names a broken
    /// embedding.
    pub(crate) fn rows<T>(
        self,
        outcomes: &[T],
        eq: &Equivalence<'_, T>,
    ) -> Result<Vec<Option<Vec<Verdict>>>> {
        let count = outcomes.len();
        let projected;
        let rows = match self {
            Self::None => return Ok(alloc::vec![None; count]),
            Self::Verdicts(rows) => rows,
            Self::Embeddings {
                values,
                directions,
                claims,
            } => {
                projected = directions.unchecked_verdicts(values, count, claims)?;
                Rows::Even {
                    all: &projected,
                    width: claims,
                    count,
                }
            }
        };
        let own = |(index, outcome)| {
            let row = rows.row(index);
            match row.iter().position(|verdict| verdict.is_nan()) {
                _ if eq.leaves_out(outcome) => Ok(None),
                Some(claim) => Err(not_finite().at_trajectory(index).at_claim(claim)),
                None => Ok(Some(row.to_vec())),
            }
        };
        outcomes.iter().enumerate().map(own).collect()
    }

    pub(crate) fn directions_id(self) -> Option<DirectionsId> {
        match self {
            Self::Embeddings { directions, .. } => Some(DirectionsId::of(directions)),
            _ => None,
        }
    }
}

#[inline]
pub(crate) fn check_lengths(outcomes: usize, lengths: usize) -> Result<()> {
    if outcomes == lengths {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Input,
        format_args!("there are {outcomes} outcomes but {lengths} lengths"),
    ))
}
