//! The vote on plain slices.

use alloc::{vec, vec::Vec};

use clr_types::{ClrConfig, DirectionsId, Error, ErrorKind, ReliabilityScore, Result, Verdict};

use crate::{
    ClrScratch, DirectionPool, Equivalence, VoteResult, Winner, scratch::misshapen, verdicts,
};

/// A pool as slices, with an entry for each trajectory.
#[derive(Debug)]
pub struct Batch<'a, T> {
    outcomes: &'a [T],
    lengths: &'a [usize],
    evidence: Evidence<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Evidence<'a> {
    None,
    Dense(&'a [Verdict]),
    Ragged(&'a [Verdict], &'a [usize]),
    Embeddings(&'a [f32], &'a DirectionPool),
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
            evidence: Evidence::None,
        }
    }

    /// The same number of verdicts for every trajectory, one trajectory after another.
    #[must_use]
    pub fn with_verdicts(self, verdicts: &'a [Verdict]) -> Self {
        Self {
            evidence: Evidence::Dense(verdicts),
            ..self
        }
    }

    /// Trajectory `i` has the verdicts from `ends[i - 1]`, or from the start, up to `ends[i]`.
    #[must_use]
    pub fn with_ragged_verdicts(self, verdicts: &'a [Verdict], ends: &'a [usize]) -> Self {
        Self {
            evidence: Evidence::Ragged(verdicts, ends),
            ..self
        }
    }

    /// `trajectories x claims x dim` values. A verdict is the sigmoid of a claim's projection on
    /// its direction.
    #[must_use]
    pub fn with_embeddings(self, embeddings: &'a [f32], directions: &'a DirectionPool) -> Self {
        Self {
            evidence: Evidence::Embeddings(embeddings, directions),
            ..self
        }
    }

    #[inline]
    fn write_means(
        &self,
        config: &ClrConfig,
        eq: &Equivalence<'_, T>,
        scratch: &mut ClrScratch,
    ) -> Result<()> {
        let len = self.outcomes.len();
        let means = &mut scratch.means;
        let left_out = |index: usize| eq.leaves_out(&self.outcomes[index]);
        match self.evidence {
            Evidence::None => means.fill(0.0),
            Evidence::Dense(all)
                if Some(all.len()) == len.checked_mul(config.m) && !eq.can_leave_out() =>
            {
                verdicts::write_uniform_means(all, config.m, config, means)?;
            }
            Evidence::Dense(all) if all.len() == len && !eq.can_leave_out() => {
                verdicts::write_uniform_means(all, 1, config, means)?;
            }
            Evidence::Dense(all) => {
                verdicts::write_means(all, dense_rows(all, len)?, left_out, config, means)?
            }
            Evidence::Ragged(all, ends) => {
                if ends.len() != len || !ends.is_sorted() || ends.last() != Some(&all.len()) {
                    let fault = "ends must have an entry for each trajectory and rise to the number of verdicts";
                    return Err(Error::new(ErrorKind::Input, fault));
                }
                verdicts::write_means(all, verdicts::rows(all, ends), left_out, config, means)?;
            }
            Evidence::Embeddings(embeddings, directions) => {
                let (projection, claims) = directions.projection(embeddings, len, config.m)?;
                verdicts::check_claim_count(claims, 0, config)?;
                scratch
                    .backend
                    .project_means(&projection, verdicts::threshold(config), means)
                    .map_err(misshapen)?;
                if eq.can_leave_out() {
                    (0..len)
                        .filter(|&index| left_out(index))
                        .for_each(|index| means[index] *= 0.0);
                }
            }
        }
        Ok(())
    }

    fn verdict_rows(&self) -> Result<Vec<Option<Vec<Verdict>>>> {
        let len = self.outcomes.len();
        let own = |row: &[Verdict]| Some(row.to_vec());
        Ok(match self.evidence {
            Evidence::None => vec![None; len],
            Evidence::Dense(all) => dense_rows(all, len)?.map(own).collect(),
            Evidence::Ragged(all, ends) => verdicts::rows(all, ends).map(own).collect(),
            Evidence::Embeddings(all, directions) => {
                dense_rows(&directions.verdicts(all, len)?, len)?
                    .map(own)
                    .collect()
            }
        })
    }
}

fn dense_rows(all: &[Verdict], len: usize) -> Result<impl Iterator<Item = &[Verdict]> + Clone> {
    let width = all.len() / len;
    if width * len != all.len() {
        let fault = format_args!(
            "{} verdicts do not divide among {len} trajectories",
            all.len()
        );
        return Err(Error::new(ErrorKind::ClaimCount, fault));
    }
    Ok((0..len).map(move |row| &all[row * width..][..width]))
}

/// The result of [`clr_vote_flat`], which borrows its details from the scratch.
#[derive(Debug)]
pub struct Tally<'a> {
    /// The outcome of the vote.
    pub winner: Winner,
    scratch: &'a ClrScratch,
}

impl Tally<'_> {
    /// Each trajectory's reliability; 0 for those left out.
    pub fn reliabilities(&self) -> impl ExactSizeIterator<Item = ReliabilityScore> {
        self.scratch.reliabilities()
    }

    /// How many distinct outcomes there were.
    pub fn cluster_count(&self) -> usize {
        self.scratch.cluster_count()
    }

    /// How many trajectories had no answer.
    pub fn left_out(&self) -> usize {
        self.scratch.left_out()
    }
}

/// Votes on slices. Allocates nothing while the pool fits the scratch. The crate's front page has
/// an example.
pub fn clr_vote_flat<'s, T>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &'s mut ClrScratch,
) -> Result<Tally<'s>> {
    let Batch {
        outcomes, lengths, ..
    } = batch;
    check_lengths(outcomes.len(), lengths.len())?;
    scratch.begin(outcomes.len(), config)?;
    batch.write_means(config, outcome_eq, scratch)?;
    if !scratch.weigh(config.m)? {
        // Only a broken embedding gets this far, and listing the verdicts names it.
        batch.verdict_rows()?;
    }
    let winner = match outcome_eq.as_keys(outcomes) {
        Some(keys) if scratch.is_small() => {
            scratch.decide_by_keys(Some(keys), config, |index| lengths[index])?
        }
        _ => {
            scratch
                .labeller
                .label(outcomes.len(), |index| &outcomes[index], outcome_eq);
            scratch.decide_by_labels(config, |index| lengths[index])?
        }
    };
    Ok(Tally { winner, scratch })
}

/// Votes as [`clr_vote_flat`] does, and returns the whole audit trail.
pub fn clr_vote_flat_audited<T: Clone>(
    batch: Batch<'_, T>,
    config: &ClrConfig,
    outcome_eq: &Equivalence<'_, T>,
    scratch: &mut ClrScratch,
) -> Result<VoteResult<T>> {
    let winner = clr_vote_flat(batch, config, outcome_eq, scratch)?.winner;
    let outcome_at = |index: usize| batch.outcomes[index].clone();
    let mut result = VoteResult::new(
        winner,
        config,
        scratch,
        outcome_at,
        batch.lengths.to_vec(),
        batch.verdict_rows()?,
    );
    if let Evidence::Embeddings(_, directions) = batch.evidence {
        result.directions = Some(DirectionsId::of(directions));
    }
    Ok(result)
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
