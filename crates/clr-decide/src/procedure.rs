//! The whole method on a problem that has no samples yet: what to buy next, and then the outcome.
//!
//! It is a state machine, so the caller does the buying. It ends by deciding on the record that it
//! gathered, just as a later vote on that record will.

use clr_answers::AnswerRules;
use clr_record::{Problem, Sample, Verdict};
use clr_vote::{ClrConfig, LazyVote, Result, Winner};

use crate::{
    decider::Decider,
    finding::withdraw_tentative_answers,
    lazy::samples_wanted,
    method::Method,
    model::Model,
    outcome::Outcome,
    pool::Pool,
    prepare::{Preparation, unverified_ballots},
};

/// Which samples have their claims checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verify {
    /// Only as many as it takes for the winner to be certain.
    #[default]
    Lazily,
    /// All that have an answer.
    All,
    /// None, so members are counted.
    None,
}

/// How to solve a problem. Start from `new` and set fields.
///
/// ```
/// use clr_decide::Procedure;
/// use clr_record::{Reply, Sample, Verdict};
///
/// let mut procedure = Procedure::new(32);
/// procedure.stops_early = true;
/// let mut sampling = procedure.start();
/// while sampling.samples_wanted()? > 0 {
///     sampling.add(Sample::from_reply(Reply::new("Invented."), Some("42".into())));
/// }
/// let mut verifying = sampling.finish()?;
/// while let Some(sample) = verifying.next_to_verify().pop() {
///     verifying.report(sample, [Verdict::Measured(1.0)])?;
/// }
/// let decision = verifying.finish()?;
/// assert_eq!((decision.outcome.answer.as_deref(), decision.problem.samples.len()), (Some("42"), 4));
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Procedure {
    /// The most samples to draw.
    pub k: usize,
    /// The exponent of the mean verdict.
    pub m: usize,
    /// Stop sampling once the lead is safe. This is approximate.
    pub stops_early: bool,
    /// A model that learned from verdicts needs them all, and gets them whatever this says.
    pub verify: Verify,
    /// Says which answers are the same.
    pub answers: AnswerRules,
    /// Picks the cluster in place of the plain vote, and gives a confidence.
    pub model: Option<Model>,
    /// With a model, abstain below this confidence.
    pub min_confidence: f64,
}

impl Procedure {
    /// Draws `k` samples, and verifies lazily.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            m: ClrConfig::default().m,
            stops_early: false,
            verify: Verify::default(),
            answers: AnswerRules::default(),
            model: None,
            min_confidence: 0.0,
        }
    }

    /// Refuses settings that would fail only after samples were paid for.
    pub fn validate(&self) -> Result<()> {
        self.config().validate()?;
        self.decider().validate()
    }

    /// Begins on a new problem.
    pub fn start(&self) -> Sampling<'_> {
        Sampling {
            procedure: self,
            samples: Vec::new(),
        }
    }

    fn config(&self) -> ClrConfig {
        ClrConfig::default().with_m(self.m)
    }

    fn decider(&self) -> Decider<'_> {
        match &self.model {
            Some(model) => Decider::by_model(model, self.min_confidence),
            None => Decider::by_method(Method::Clr, self.config()),
        }
    }

    fn verification(&self) -> Verify {
        match (&self.model, self.verify) {
            (Some(model), _) if model.uses_verdicts() => Verify::All,
            (Some(_), Verify::Lazily) => Verify::None,
            (_, asked) => asked,
        }
    }
}

/// The first stage of a [`Procedure`].
#[derive(Debug)]
pub struct Sampling<'a> {
    procedure: &'a Procedure,
    samples: Vec<Sample>,
}

impl<'a> Sampling<'a> {
    /// How many samples it has.
    pub fn drawn(&self) -> usize {
        self.samples.len()
    }

    /// How many more are sure to be needed, and so can be drawn at once. 0 means that sampling is
    /// over.
    pub fn samples_wanted(&self) -> Result<usize> {
        let Procedure {
            k,
            stops_early,
            answers,
            ..
        } = self.procedure;
        if !stops_early {
            return Ok(k.saturating_sub(self.drawn()));
        }
        // Clustered anew, because a later answer with a unit can change the clusters of earlier
        // ones.
        samples_wanted(&unverified_ballots(&self.samples, answers), *k)
    }

    /// Records a sample, with its claims in its transcript.
    pub fn add(&mut self, sample: Sample) {
        self.samples.push(sample);
        withdraw_tentative_answers(&mut self.samples);
    }

    /// Goes on to verifying. An answer without claims cannot be checked, and gets one assumed
    /// verdict.
    pub fn finish(self) -> Result<Verifying<'a>> {
        let Self { procedure, samples } = self;
        let pool = Pool::new(unverified_ballots(&samples, &procedure.answers))?;
        let vote = pool.lazy_vote(&procedure.config())?;
        let mut verifying = Verifying {
            procedure,
            samples,
            vote,
            has_asked_for_all: false,
        };
        if procedure.verification() != Verify::None {
            for index in verifying.unverified() {
                if verifying.claims(index).is_empty() {
                    verifying.report(index, [Verdict::Assumed])?;
                }
            }
        }
        Ok(verifying)
    }
}

/// The second stage of a [`Procedure`].
#[derive(Debug)]
pub struct Verifying<'a> {
    procedure: &'a Procedure,
    samples: Vec<Sample>,
    vote: LazyVote<u32>,
    has_asked_for_all: bool,
}

/// The end of a [`Procedure`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// All that was bought, ready for a problems file.
    pub problem: Problem,
    /// The answer.
    pub outcome: Outcome,
    /// The plain vote behind it; `None` on abstaining, and where a model decided.
    pub winner: Option<Winner>,
}

impl Verifying<'_> {
    /// The samples that have an answer and no verdicts yet.
    pub fn unverified(&self) -> Vec<usize> {
        let is_open = |&index: &usize| {
            self.samples[index].answer.is_some() && self.samples[index].verdicts.is_none()
        };
        (0..self.samples.len()).filter(is_open).collect()
    }

    /// The claims of a sample.
    pub fn claims(&self, sample: usize) -> &[String] {
        self.samples.get(sample).map_or(&[], Sample::claims)
    }

    /// The samples to verify now, each named once. It is empty when enough are verified or on their
    /// way.
    pub fn next_to_verify(&mut self) -> Vec<usize> {
        match self.procedure.verification() {
            Verify::Lazily => self.vote.next_to_verify(usize::MAX),
            Verify::All if !self.has_asked_for_all => {
                self.has_asked_for_all = true;
                self.unverified()
            }
            Verify::All | Verify::None => Vec::new(),
        }
    }

    /// Records a sample's verdicts, whether or not they were asked for. After an error nothing has
    /// changed.
    pub fn report(
        &mut self,
        sample: usize,
        verdicts: impl IntoIterator<Item = Verdict>,
    ) -> Result<()> {
        let verdicts: Vec<Verdict> = verdicts.into_iter().collect();
        let values: Vec<f32> = verdicts.iter().map(|verdict| verdict.value()).collect();
        self.vote.report(sample, &values)?;
        self.samples[sample].set_verdicts(verdicts);
        Ok(())
    }

    /// Decides on what has been reported.
    pub fn finish(self) -> Result<Decision> {
        let Self {
            procedure, samples, ..
        } = self;
        let mut problem = Problem::new(samples);
        problem.m = Some(procedure.m);
        let prepared = Preparation::new(&procedure.answers).prepare(problem.clone())?;
        let outcome = procedure.decider().decide(&prepared)?;
        let winner = match procedure.model {
            Some(_) => None,
            None => Method::Clr.winner(&prepared.pool, &procedure.config())?,
        };
        Ok(Decision {
            problem,
            outcome,
            winner,
        })
    }
}
