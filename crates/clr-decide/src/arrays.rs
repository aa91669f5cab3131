//! Votes on many problems that are already numbers, as NumPy holds them.

use std::fmt;

use clr_vote::{
    Batch, ClrConfig, ClrScratch, DirectionPool, Equivalence, Error, ErrorKind, Winner,
    clr_vote_flat,
};

use crate::pool::{any_claim_count, unless_abstaining};

/// What is known of every sample, one problem after another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Evidence<'a> {
    /// The same number of verdicts for each sample. With none, members are counted.
    Verdicts(&'a [f32]),
    /// An embedding for each claim of each sample, and the directions that judge them.
    Embeddings(&'a [f32], &'a DirectionPool),
}

/// Problems of `k` samples each, whose answers are ids. A negative id is no answer.
///
/// ```
/// use clr_decide::{Evidence, IdArrays};
///
/// let arrays = IdArrays::new(&[7, 7, 9, /**/ -1, -1, -1], 3, Evidence::Verdicts(&[0.1, 0.1, 0.9, /**/ 1.0, 1.0, 1.0]));
/// let winners = arrays.vote(&Default::default())?;
/// assert_eq!((winners[0].unwrap().index, winners[1]), (2, None));
/// # Ok::<(), clr_decide::ProblemError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct IdArrays<'a> {
    answers: &'a [i64],
    k: usize,
    evidence: Evidence<'a>,
    lengths: Option<&'a [usize]>,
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
    /// Samples of equal length.
    pub fn new(answers: &'a [i64], k: usize, evidence: Evidence<'a>) -> Self {
        Self {
            answers,
            k,
            evidence,
            lengths: None,
        }
    }

    /// Sets each sample's length. The shorter wins a tie.
    #[must_use]
    pub fn with_lengths(self, lengths: Option<&'a [usize]>) -> Self {
        Self { lengths, ..self }
    }

    /// The winner of each problem; `None` where no sample has an answer.
    pub fn vote(&self, config: &ClrConfig) -> Result<Vec<Option<Winner>>, ProblemError> {
        let Self {
            answers,
            k,
            evidence,
            lengths,
        } = *self;
        let (Evidence::Verdicts(values) | Evidence::Embeddings(values, _)) = evidence;
        let fits = k > 0
            && answers.len().is_multiple_of(k)
            && values.len().is_multiple_of(answers.len())
            && lengths.is_none_or(|lengths| lengths.len() == answers.len());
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
        let config = any_claim_count(config);
        let width = k * (values.len() / answers.len().max(1));
        let equal_lengths = vec![0; k];
        let any_id = Equivalence::hashed().leaving_out(&|id: &i64| *id < 0);
        let mut scratch = ClrScratch::new(k, 0);
        let mut winners = Vec::with_capacity(answers.len() / k);
        for (problem, answers) in answers.chunks(k).enumerate() {
            let lengths = lengths.map_or(&equal_lengths[..], |all| &all[problem * k..][..k]);
            let values = &values[problem * width..][..width];
            let batch = match evidence {
                Evidence::Verdicts(_) => Batch::new(answers, lengths).with_verdicts(values),
                Evidence::Embeddings(_, directions) => {
                    Batch::new(answers, lengths).with_embeddings(values, directions)
                }
            };
            let winner =
                clr_vote_flat(batch, &config, &any_id, &mut scratch).map(|tally| tally.winner);
            winners.push(unless_abstaining(winner).map_err(|source| ProblemError {
                problem: Some(problem),
                source,
            })?);
        }
        Ok(winners)
    }
}
