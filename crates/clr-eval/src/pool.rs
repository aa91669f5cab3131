use clr_vote::{ClaimCount, ClrConfig, Equivalence, Error, ErrorKind, LazyVote, Result, Verdict};

/// The outcome of a sample without an answer.
const UNANSWERED: u32 = u32::MAX;

/// One sample of a problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// Samples with the same answer share this number; `None` is no answer.
    pub cluster: Option<u32>,
    /// Its length in tokens.
    pub length: usize,
    /// `None` if it was not verified.
    pub verdicts: Option<Vec<Verdict>>,
    /// Its grade. No vote reads it.
    pub correct: bool,
}

impl Sample {
    /// A sample that is not verified and not correct.
    pub fn new(cluster: Option<u32>, length: usize) -> Self {
        Self {
            cluster,
            length,
            verdicts: None,
            correct: false,
        }
    }

    /// Sets the verdicts.
    #[must_use]
    pub fn with_verdicts(self, verdicts: impl Into<Option<Vec<Verdict>>>) -> Self {
        Self {
            verdicts: verdicts.into(),
            ..self
        }
    }

    /// Sets the grade.
    #[must_use]
    pub fn with_correct(self, correct: bool) -> Self {
        Self { correct, ..self }
    }

    pub(crate) fn is_verified_answer(&self) -> bool {
        self.cluster.is_some() && self.verdicts.is_some()
    }
}

/// The samples of one problem, with verdicts known to be in range.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    samples: Vec<Sample>,
    pub(crate) outcomes: Vec<u32>,
    pub(crate) lengths: Vec<usize>,
}

impl Pool {
    /// Refuses an empty pool and any verdict outside `[0, 1]`.
    pub fn new(samples: Vec<Sample>) -> Result<Self> {
        if samples.is_empty() {
            return Err(Error::new(
                ErrorKind::EmptyPool,
                "there are no trajectories",
            ));
        }
        for (index, sample) in samples.iter().enumerate() {
            if let Some((claim, verdict)) = sample
                .verdicts
                .iter()
                .flatten()
                .enumerate()
                .find(|(_, v)| !(0.0..=1.0).contains(*v))
            {
                let fault = if verdict.is_nan() {
                    "the verdict is missing or not a number (NaN)".into()
                } else {
                    format!("the verdict {verdict} is outside [0, 1]")
                };
                return Err(Error::new(ErrorKind::Verdict, fault)
                    .at_trajectory(index)
                    .at_claim(claim));
            }
        }
        Ok(Self::from_checked(samples))
    }

    fn from_checked(samples: Vec<Sample>) -> Self {
        let (outcomes, lengths) = samples
            .iter()
            .map(|sample| (sample.cluster.unwrap_or(UNANSWERED), sample.length))
            .unzip();
        Self {
            samples,
            outcomes,
            lengths,
        }
    }

    /// The samples, in order.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// How many samples have an answer.
    pub fn answered(&self) -> usize {
        self.samples
            .iter()
            .filter(|sample| sample.cluster.is_some())
            .count()
    }

    /// How many samples have an answer and were verified.
    pub fn verified(&self) -> usize {
        self.samples
            .iter()
            .filter(|sample| sample.is_verified_answer())
            .count()
    }

    /// A lazy vote on these samples that has seen none of their verdicts, and takes any number of claims.
    pub fn lazy_vote(&self, config: &ClrConfig) -> Result<LazyVote<u32>> {
        LazyVote::new(
            &self.outcomes,
            &self.lengths,
            &config.with_claim_count(ClaimCount::MeanOfPresent),
            &by_cluster(),
        )
    }

    /// So that "not verified" does not read as "refuted": such a sample borrows the verdicts of the first verified
    /// member of its cluster, or else gets a neutral one half.
    pub(crate) fn with_gaps_filled(&self) -> Self {
        let mut lenders = std::collections::HashMap::new();
        for sample in self
            .samples
            .iter()
            .filter(|sample| sample.is_verified_answer())
        {
            lenders.entry(sample.cluster).or_insert(&sample.verdicts);
        }
        let filled = |sample: &Sample| match &sample.verdicts {
            Some(_) => sample.clone(),
            None => sample.clone().with_verdicts(
                lenders
                    .get(&sample.cluster)
                    .map_or(Some(vec![0.5]), |&lent| lent.clone()),
            ),
        };
        Self::from_checked(self.samples.iter().map(filled).collect())
    }
}

/// `pools`, with the gaps filled if some but not all answers were verified.
pub(crate) fn completed(pools: &[Pool]) -> std::borrow::Cow<'_, [Pool]> {
    let verified: usize = pools.iter().map(Pool::verified).sum();
    let answered: usize = pools.iter().map(Pool::answered).sum();
    if verified == 0 || verified == answered {
        pools.into()
    } else {
        pools.iter().map(Pool::with_gaps_filled).collect()
    }
}

pub(crate) fn by_cluster() -> Equivalence<'static, u32> {
    Equivalence::ids().leaving_out(&|&outcome| outcome == UNANSWERED)
}

/// Turns abstaining into `None`.
pub(crate) fn unless_abstaining<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NoAnswer => Ok(None),
        other => other.map(Some),
    }
}
