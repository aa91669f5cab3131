//! Votes on many problems that are already numbers, as NumPy holds them.

use std::{
    fmt,
    num::NonZeroUsize,
    ops::Range,
    sync::{Mutex, PoisonError},
};

use clr_vote::{
    Batch, ClrConfig, ClrScratch, DirectionPool, Embeddings, Equivalence, Error, ErrorKind, Winner,
    clr_vote_many,
};

use crate::{
    ballot::Ballot,
    parallel::on_threads,
    pool::{any_claim_count, by_cluster},
};

/// What is known of every sample, one problem after another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Evidence<'a> {
    /// The same number of verdicts for each sample. With none, members are counted.
    Verdicts(&'a [f32]),
    /// An embedding for each claim of each sample, and the directions that judge them.
    Embeddings(Embeddings<'a>, &'a DirectionPool),
}

/// Problems of `k` samples each, whose answers are ids. A negative id is no answer.
///
/// ```
/// use clr_methods::{Evidence, IdArrays};
///
/// let arrays = IdArrays::new(&[7, 7, 9, /**/ -1, -1, -1], 3, Evidence::Verdicts(&[0.1, 0.1, 0.9, /**/ 1.0, 1.0, 1.0]));
/// let winners = arrays.vote(&Default::default())?;
/// assert_eq!((winners[0].unwrap().index, winners[1]), (2, None));
/// # Ok::<(), clr_methods::ProblemError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct IdArrays<'a> {
    answers: &'a [i64],
    k: usize,
    evidence: Evidence<'a>,
    lengths: Option<&'a [usize]>,
    verified: Option<&'a [bool]>,
    threads: NonZeroUsize,
}

/// A fault in [`IdArrays`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ProblemError {
    /// The problem at fault, if one is.
    pub problem: Option<usize>,
    /// The fault.
    pub source: Error,
}

impl fmt::Display for ProblemError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(problem) = self.problem {
            write!(f, "problem {problem}: ")?;
        }
        self.source.fmt(f)
    }
}

impl std::error::Error for ProblemError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.source)
    }
}

impl<'a> IdArrays<'a> {
    /// Samples of equal length, voted on by the calling thread.
    pub fn new(answers: &'a [i64], k: usize, evidence: Evidence<'a>) -> Self {
        Self {
            answers,
            k,
            evidence,
            lengths: None,
            verified: None,
            threads: NonZeroUsize::MIN,
        }
    }

    /// Sets each sample's length. The shorter wins a tie.
    #[must_use]
    pub fn with_lengths(self, lengths: Option<&'a [usize]>) -> Self {
        Self { lengths, ..self }
    }

    /// Says of each sample whether it was verified. One that was not borrows a reliability, and its
    /// evidence is not read.
    #[must_use]
    pub fn with_verified(self, verified: Option<&'a [bool]>) -> Self {
        Self { verified, ..self }
    }

    /// Shares the problems among up to so many threads. The winners are the same with any number.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// The winner of each problem; `None` where no sample has an answer.
    pub fn vote(&self, config: &ClrConfig) -> Result<Vec<Option<Winner>>, ProblemError> {
        let Self {
            answers,
            k,
            evidence,
            lengths,
            verified,
            threads,
        } = *self;
        let fits = k > 0
            && answers.len().is_multiple_of(k)
            && evidence.len().is_multiple_of(answers.len())
            && lengths.is_none_or(|lengths| lengths.len() == answers.len())
            && verified.is_none_or(|verified| verified.len() == answers.len());
        if !fits {
            let source = Error::new(
                ErrorKind::Input,
                "the arrays must have an entry for each of K samples a problem",
            );
            return Err(ProblemError {
                problem: None,
                source,
            });
        }
        let config = &any_claim_count(config);
        let mut winners = vec![None; answers.len() / k];
        let share = winners.len().div_ceil(threads.get()).max(1);
        // Each is locked once, by the thread that fills it.
        let shares: Vec<_> = winners.chunks_mut(share).map(Mutex::new).collect();
        let fill = |place: usize| {
            let mut winners = shares[place].lock().unwrap_or_else(PoisonError::into_inner);
            self.vote_from(place * share, config, &mut winners)
        };
        let filled = on_threads(threads, shares.len(), fill);
        filled.into_iter().collect::<Result<(), _>>()?;
        Ok(winners)
    }

    /// Fills `winners` for the problems from `first`.
    fn vote_from(
        &self,
        first: usize,
        config: &ClrConfig,
        winners: &mut [Option<Winner>],
    ) -> Result<(), ProblemError> {
        let k = self.k;
        let width = self.evidence.len() / self.answers.len();
        let per_stretch = (STRETCH / k).max(1);
        let equal_lengths = vec![0; per_stretch * k];
        let scratch = &mut ClrScratch::new(k, 0);
        let mut small_ids = Vec::new();
        for (stretch, winners) in winners.chunks_mut(per_stretch).enumerate() {
            let problem = first + stretch * per_stretch;
            let samples = problem * k..(problem + winners.len()) * k;
            let answers = &self.answers[samples.clone()];
            let lengths = self
                .lengths
                .map_or(&equal_lengths[..answers.len()], |all| &all[samples.clone()]);
            let evidence = self
                .evidence
                .part(samples.start * width..samples.end * width);
            let verified = self.verified.map(|all| &all[samples.clone()]);
            let voted = match narrow(answers, &mut small_ids) {
                Ids::Small => clr_vote_many(
                    evidence.batch(&small_ids, lengths, verified),
                    k,
                    config,
                    &Equivalence::ids(),
                    scratch,
                    winners,
                ),
                Ids::SmallOrAbsent => clr_vote_many(
                    evidence.batch(&small_ids, lengths, verified),
                    k,
                    config,
                    &by_cluster(),
                    scratch,
                    winners,
                ),
                Ids::Large => {
                    let any_id = Equivalence::hashed().leaving_out(&|id: &i64| *id < 0);
                    clr_vote_many(
                        evidence.batch(answers, lengths, verified),
                        k,
                        config,
                        &any_id,
                        scratch,
                        winners,
                    )
                }
            };
            voted.map_err(|source| match source.trajectory() {
                Some(index) => ProblemError {
                    problem: Some(problem + index / k),
                    source: source.at_pool(None).at_trajectory(index % k),
                },
                None => ProblemError {
                    problem: Some(problem + source.pool().unwrap_or(0)),
                    source: source.at_pool(None),
                },
            })?;
        }
        Ok(())
    }
}

/// Samples in one call of the vote: few enough for their narrowed ids to stay in the nearest cache.
const STRETCH: usize = 2048;

enum Ids {
    Small,
    SmallOrAbsent,
    Large,
}

/// The vote compares `u32` fastest. Unless the ids are large, `small` gets them as that.
fn narrow(answers: &[i64], small: &mut Vec<u32>) -> Ids {
    small.clear();
    small.extend(answers.iter().map(|&id| id as u32));
    if i32::try_from(answers.iter().fold(0, |bits, id| bits | id)).is_ok_and(|bits| bits >= 0) {
        return Ids::Small;
    }
    if answers.iter().any(|&id| id > i32::MAX.into()) {
        return Ids::Large;
    }
    for (small, &id) in small.iter_mut().zip(answers) {
        *small = Ballot::new(u32::try_from(id).ok(), 0).outcome();
    }
    Ids::SmallOrAbsent
}

impl<'a> Evidence<'a> {
    fn len(self) -> usize {
        match self {
            Self::Verdicts(values) => values.len(),
            Self::Embeddings(values, _) => values.len(),
        }
    }

    fn part(self, range: Range<usize>) -> Self {
        match self {
            Self::Verdicts(values) => Self::Verdicts(&values[range]),
            Self::Embeddings(values, directions) => {
                Self::Embeddings(values.get(range).unwrap_or(values), directions)
            }
        }
    }

    fn batch<T>(
        self,
        outcomes: &'a [T],
        lengths: &'a [usize],
        verified: Option<&'a [bool]>,
    ) -> Batch<'a, T> {
        let batch = Batch::new(outcomes, lengths);
        let batch = verified.map_or(batch, |verified| batch.with_verified(verified));
        match self {
            Self::Verdicts(values) => batch.with_verdicts(values),
            Self::Embeddings(values, directions) => batch.with_any_embeddings(values, directions),
        }
    }
}
