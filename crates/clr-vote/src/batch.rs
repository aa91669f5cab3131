//! Trajectories as plain slices, and the checks on their shapes.

use clr_kernels::Embeddings;
use clr_types::{ClrConfig, Error, ErrorKind, Result, Verdict};

use crate::{
    directions::DirectionPool,
    evidence::{Evidence, Material},
    verdicts::{self, Rows},
};

/// A pool as slices, with an entry for each trajectory. For
/// [`clr_vote_many`](crate::clr_vote_many), several pools.
///
/// ```
/// use clr_vote::*;
///
/// // Invented: two plans with two claims each. The first plan does not make its second claim.
/// let plans = Batch::new(&[1, 2], &[10, 12]);
/// let directions = DirectionPool::new(&[[1.0], [1.0]])?;
/// let present = [true, false, true, true];
/// let config = ClrConfig::default().with_m(2).with_claim_count(ClaimCount::MeanOfPresent);
/// for batch in [
///     plans.with_verdicts(&[0.9, ABSENT, 0.9, 0.5]),
///     plans.with_ragged_verdicts(&[0.9, 0.9, 0.5], &[1, 3]),
///     plans.with_embeddings(&[2.0, -9.0, 2.0, 0.0], &directions).with_present_claims(&present),
///     plans.with_any_embeddings(&[2_i8, 2, 2, 0][..], &directions),
/// ] {
///     let scratch = &mut ClrScratch::for_config(&config);
///     assert_eq!(clr_vote_flat(batch, &config, &Equivalence::ids(), scratch)?.winner.index, 0);
/// }
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Debug)]
pub struct Batch<'a, T> {
    pub(crate) outcomes: &'a [T],
    pub(crate) lengths: &'a [usize],
    verified: Option<&'a [bool]>,
    present: Option<&'a [bool]>,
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
            verified: None,
            present: None,
            given: Given::Nothing,
        }
    }

    /// The same number of verdicts for every trajectory, one trajectory after another. An absent claim
    /// has [`ABSENT`](crate::ABSENT) in its place.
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

    /// Says of each trajectory whether it was verified. The verdicts or embeddings of the others
    /// are not read, and they [borrow a reliability](crate::VoteResult::borrowed_reliabilities).
    /// Totals and the winner's share are then the least that they could be.
    ///
    /// ```
    /// use clr_vote::{Batch, ClrConfig, ClrScratch, Equivalence, clr_vote_flat};
    ///
    /// // Invented: nobody checked the two plans that go west, and the other is weak.
    /// let batch = Batch::new(&["west", "west", "east"], &[1; 3])
    ///     .with_verdicts(&[0.0, 0.0, 0.1])
    ///     .with_verified(&[false, false, true]);
    /// let config = ClrConfig::default().with_m(1);
    /// let mut scratch = ClrScratch::for_config(&config);
    /// assert_eq!(clr_vote_flat(batch, &config, &Equivalence::hashed(), &mut scratch)?.winner.index, 0);
    /// # Ok::<(), clr_vote::Error>(())
    /// ```
    #[must_use]
    pub fn with_verified(self, verified: &'a [bool]) -> Self {
        Self {
            verified: Some(verified),
            ..self
        }
    }

    /// With embeddings, says of each claim whether it is there: `trajectories x claims` values. The
    /// embedding of an absent claim may hold anything.
    #[must_use]
    pub fn with_present_claims(self, present: &'a [bool]) -> Self {
        Self {
            present: Some(present),
            ..self
        }
    }

    /// Checks that every trajectory has a length.
    #[inline]
    pub(crate) fn len(&self) -> Result<usize> {
        check_lengths(self.outcomes.len(), self.lengths.len())?;
        Ok(self.outcomes.len())
    }

    /// The evidence, once its shape is known to fit the trajectories, of which there are some.
    #[inline(always)]
    pub(crate) fn evidence(&self, config: &ClrConfig) -> Result<Evidence<'a>> {
        let count = self.outcomes.len();
        let mut embedded_claims = 0;
        let source = match self.given {
            Given::Nothing => Material::None,
            Given::Verdicts(all) => Material::Verdicts(Rows::Even {
                all,
                width: width(all, count, config.m)?,
                count,
            }),
            Given::RaggedVerdicts(all, ends) => {
                if ends.len() != count || !ends.is_sorted() || ends.last() != Some(&all.len()) {
                    let fault = "ends must have an entry for each trajectory and rise to the number of verdicts";
                    return Err(Error::new(ErrorKind::Input, fault));
                }
                Material::Verdicts(Rows::Ragged {
                    all,
                    start: 0,
                    ends,
                })
            }
            Given::Embeddings(values, directions) => {
                let claims = directions.claims_in(values, count, config.m)?;
                verdicts::check_claim_count(claims, 0, config)?;
                embedded_claims = count * claims;
                Material::Embeddings {
                    values,
                    directions,
                    claims,
                }
            }
        };
        check_flags(self.verified, "verified", count, "outcomes")?;
        check_flags(self.present, "present", embedded_claims, "embeddings")?;
        Ok(Evidence {
            source,
            count,
            verified: self.verified,
            present: self.present,
        })
    }
}

#[inline]
fn check_flags(flags: Option<&[bool]>, name: &str, count: usize, things: &str) -> Result<()> {
    match flags.map(<[bool]>::len) {
        Some(entries) if entries != count => {
            let fault =
                format_args!("there are {count} {things} but {entries} entries in `{name}`");
            Err(Error::new(ErrorKind::Input, fault))
        }
        _ => Ok(()),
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
