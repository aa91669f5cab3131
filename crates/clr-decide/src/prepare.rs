//! From a problem's record to its pool: answers clustered and graded, and embeddings turned into
//! verdicts.

use std::{borrow::Cow, collections::HashMap};

use clr_answers::AnswerRules;
use clr_record::{Problem, Sample, Signal};
use clr_vote::{
    ClaimRef, ClaimVerifier, ClrConfig, DirectionPool, DirectionsId, Result,
    SigmoidProjectionVerifier,
};

use crate::{
    choice::{self, SignalChoice},
    finding::withdraw_tentative_answers,
    pool::{Ballot, Pool},
};

/// How problems become pools. The crate's front page has an example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Preparation<'a> {
    /// Says which answers are the same.
    pub answers: &'a AnswerRules,
    /// Turns the claims' embeddings into verdicts, in place of any that the samples have.
    pub directions: Option<&'a DirectionPool>,
    /// Grade the samples. Off, nothing reads a grade or a gold answer.
    pub grade: bool,
    /// Leave the embeddings in the problem, to fit directions to.
    pub keep_embeddings: bool,
    /// The only signals to keep, if there are any.
    pub signals: &'a [SignalChoice],
}

/// A problem that is ready for any vote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prepared {
    /// The problem as read, less what its pool holds, and less its embeddings unless they were to
    /// be kept.
    pub problem: Problem,
    /// Its clusters, lengths, verdicts and grades.
    pub pool: Pool,
    /// Whether every answer has a grade.
    pub graded: bool,
    pub(crate) directions: Option<DirectionsId>,
    /// Kept only where an audit would compare the answers field by field.
    pub(crate) field_rules: Option<Box<AnswerRules>>,
    has_unused_embeddings: bool,
}

impl Prepared {
    /// The default settings, with the exponent that the problem's file states, if it does.
    pub fn default_config(&self) -> ClrConfig {
        let config = ClrConfig::default();
        config.with_m(self.problem.m.unwrap_or(config.m))
    }

    /// The rules with which it was prepared, given those that the user chose.
    pub(crate) fn rules<'a>(&self, chosen: &'a AnswerRules) -> Cow<'a, AnswerRules> {
        rules_for(&self.problem, chosen)
    }

    /// The answer of the sample at `index`, as written.
    pub fn answer(&self, index: usize) -> Option<&str> {
        self.problem.samples.get(index)?.answer.as_deref()
    }

    /// Whether its claims had embeddings and no verdicts, and there were no directions to make any.
    pub fn has_unused_embeddings(&self) -> bool {
        self.has_unused_embeddings
    }
}

impl<'a> Preparation<'a> {
    /// Without directions or grades.
    pub fn new(answers: &'a AnswerRules) -> Self {
        Self {
            answers,
            directions: None,
            grade: false,
            keep_embeddings: false,
            signals: &[],
        }
    }

    /// Makes the pool of one problem.
    pub fn prepare(&self, mut problem: Problem) -> Result<Prepared> {
        for sample in &mut problem.samples {
            sample.answer.take_if(|answer| answer.trim().is_empty());
        }
        withdraw_tentative_answers(&mut problem.samples);
        let has_embeddings = problem
            .samples
            .iter()
            .any(|sample| !sample.embeddings.is_empty());
        let directions = self.directions.filter(|_| has_embeddings);
        if let Some(directions) = directions {
            project(&mut problem.samples, directions)?;
        }
        let answers = rules_for(&problem, self.answers);
        let mut ballots = ballots_of(&mut problem.samples, &answers);
        if !self.signals.is_empty() {
            choice::apply(self.signals, &mut ballots)?;
        }
        let replaces_verdicts = !self.signals.is_empty()
            && self
                .signals
                .iter()
                .all(|choice| choice.name() != Signal::VERDICTS);
        for sample in &mut problem.samples {
            if !self.keep_embeddings {
                sample.embeddings = Vec::new();
            }
            if replaces_verdicts {
                sample.assumed.clear();
            }
        }
        let grades = if self.grade {
            grades(&problem, &answers)
        } else {
            None
        };
        for (ballot, &correct) in ballots.iter_mut().zip(grades.iter().flatten()) {
            ballot.correct = correct;
        }
        let pool = Pool::new(ballots)?;
        Ok(Prepared {
            has_unused_embeddings: has_embeddings && directions.is_none() && pool.verified() == 0,
            problem,
            pool,
            graded: grades.is_some(),
            field_rules: answers
                .compares_fields()
                .then(|| answers.into_owned().into()),
            directions: directions.map(DirectionsId::of),
        })
    }
}

/// `rules`, with the kind of answer that the problem's file names if theirs is the default.
fn rules_for<'a>(problem: &Problem, rules: &'a AnswerRules) -> Cow<'a, AnswerRules> {
    let mut rules = Cow::Borrowed(rules);
    if let Some(Ok(kind)) = problem.answer_kind.as_deref().map(str::parse)
        && rules.kind == Default::default()
    {
        rules.to_mut().kind = kind;
    }
    rules
}

/// A sample's own grade comes first, then the gold answer. A sample with no answer needs
/// neither to be wrong.
fn grades(problem: &Problem, rules: &AnswerRules) -> Option<Vec<bool>> {
    if problem.gold.is_none()
        && problem
            .samples
            .iter()
            .all(|sample| sample.correct.is_none())
    {
        return None;
    }
    let mut by_spelling = HashMap::new();
    let mut grades = Vec::with_capacity(problem.samples.len());
    for sample in &problem.samples {
        grades.push(match (sample.correct, &sample.answer) {
            (Some(correct), _) => correct,
            (None, None) => false,
            (None, Some(answer)) => {
                let gold = problem.gold.as_deref()?;
                *by_spelling
                    .entry(answer)
                    .or_insert_with(|| rules.is_right_among(answer, gold, &problem.gold_items))
            }
        });
    }
    Some(grades)
}

/// Moves the evidence out of `samples`.
pub(crate) fn ballots_of(samples: &mut [Sample], rules: &AnswerRules) -> Vec<Ballot> {
    let answers = samples.iter().filter_map(|sample| sample.answer.as_deref());
    let mut clusters = rules.cluster(answers).into_iter();
    let ballot = |sample: &mut Sample| Ballot {
        cluster: sample.answer.as_ref().and_then(|_| clusters.next()),
        length: sample.length,
        verdicts_are_measured: sample
            .verdicts
            .as_ref()
            .is_none_or(|all| sample.assumed.len() < all.len()),
        verdicts: sample.verdicts.take(),
        correct: false,
        signals: std::mem::take(&mut sample.signals),
        generator: sample.generator.take(),
        cost: sample.cost,
    };
    samples.iter_mut().map(ballot).collect()
}

fn project(samples: &mut [Sample], directions: &DirectionPool) -> Result<()> {
    let claims = samples[0].embeddings.len();
    let is_regular = |sample: &Sample| {
        let has_the_dimension = |embedding: &Vec<f32>| embedding.len() == directions.dim();
        sample.embeddings.len() == claims && sample.embeddings.iter().all(has_the_dimension)
    };
    if claims > directions.count() || !samples.iter().all(is_regular) {
        return project_one_by_one(samples, directions);
    }
    let mut embeddings = Vec::with_capacity(samples.len() * claims * directions.dim());
    for embedding in samples.iter().flat_map(|sample| &sample.embeddings) {
        embeddings.extend_from_slice(embedding);
    }
    let Ok(verdicts) = directions.verdicts(&embeddings, samples.len()) else {
        return project_one_by_one(samples, directions);
    };
    for (sample, row) in samples.iter_mut().zip(verdicts.chunks(claims)) {
        sample.verdicts = Some(row.to_vec());
        sample.assumed.clear();
    }
    Ok(())
}

/// Gives the same bits, and names the claim that is out of shape, unless its sample has no answer.
fn project_one_by_one(samples: &mut [Sample], directions: &DirectionPool) -> Result<()> {
    let mut verifier = SigmoidProjectionVerifier::new(directions);
    for (index, sample) in samples.iter_mut().enumerate() {
        if sample.embeddings.is_empty() {
            continue;
        }
        let verify = |(place, embedding): (usize, &Vec<f32>)| {
            let verdict = verifier.verify(ClaimRef::new(embedding, &()), place);
            verdict.map_err(|error| error.at_trajectory(index).at_claim(place))
        };
        sample.verdicts = match sample.embeddings.iter().enumerate().map(verify).collect() {
            Err(_) if sample.answer.is_none() => None,
            verdicts => Some(verdicts?),
        };
        sample.assumed.clear();
    }
    Ok(())
}
