//! From a problem's record to its pool: answers clustered and graded, and embeddings turned into
//! verdicts.

use std::collections::HashMap;

use clr_answers::{AnswerRules, Said, Split};
use clr_methods::{Ballot, Pool};
use clr_record::{Problem, Sample};
use clr_vote::{
    ClaimRef, ClaimVerifier, DirectionPool, DirectionsId, Result, SigmoidProjectionVerifier,
};

use crate::{
    outcome::Outcome,
    reading::{read_answer, said, withdraw_unsound_answers},
    rules::Rules,
};

/// How problems become pools. The crate's front page has an example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Preparation<'a> {
    /// What they leave open, each problem's own file may say.
    pub rules: &'a Rules,
    /// Turns the claims' embeddings into verdicts, in place of any that the samples have.
    pub directions: Option<&'a DirectionPool>,
    /// Grade the samples. Off, nothing reads a grade or a gold answer.
    pub grade: bool,
    /// Leave the embeddings in the problem, to fit directions to.
    pub keep_embeddings: bool,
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
    /// What the numbers in its ballots' parts stand for.
    pub(crate) part_names: Option<Split>,
    rules: Rules,
    has_unused_embeddings: bool,
    has_chosen_signals: bool,
}

impl Prepared {
    /// The rules in force: those that it was prepared with, and else those of its file.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The answer of the sample at `index`, as written.
    pub fn answer(&self, index: usize) -> Option<&str> {
        self.problem.samples.get(index)?.answer.as_deref()
    }

    /// Whether `outcome` has a right answer. One that no sample gave needs a gold answer for that.
    pub fn is_right(&self, outcome: &Outcome) -> bool {
        match (outcome.index, &outcome.answer, &self.problem.gold) {
            (Some(index), ..) => self
                .pool
                .samples()
                .get(index)
                .is_some_and(|ballot| ballot.correct),
            (None, Some(answer), Some(gold)) => {
                self.rules
                    .answers()
                    .is_right_among(answer, gold, &self.problem.gold_items)
            }
            _ => false,
        }
    }

    /// The fields to ignore that none of its answers has.
    pub fn unmatched_fields(&self) -> Vec<String> {
        let answers = self
            .problem
            .samples
            .iter()
            .filter_map(|sample| sample.answer.as_deref());
        self.rules.answers().unmatched_fields(answers)
    }

    /// Whether the user chose its signals: by name, or by giving directions to make its verdicts.
    pub fn has_chosen_signals(&self) -> bool {
        self.has_chosen_signals
    }

    /// Whether its claims had embeddings and no verdicts, and there were no directions to make any.
    pub fn has_unused_embeddings(&self) -> bool {
        self.has_unused_embeddings
    }
}

impl<'a> Preparation<'a> {
    /// Without directions or grades.
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            directions: None,
            grade: false,
            keep_embeddings: false,
        }
    }

    /// Makes the pool of one problem.
    pub fn prepare(&self, mut problem: Problem) -> Result<Prepared> {
        let rules = self.rules.or(&Rules::from_fields(&problem.rules)?);
        let answers = rules.answers();
        for sample in &mut problem.samples {
            read_answer(sample, &answers);
            sample.answer.take_if(|answer| answer.trim().is_empty());
        }
        problem.drop_words();
        let rules = rules.fitted_to(&problem.samples);
        // Few answers are lists, and only for those is the question read.
        let mut given = problem
            .samples
            .iter()
            .filter_map(|sample| sample.answer.as_deref());
        let question = problem
            .question_end()
            .filter(|_| given.any(|answer| answer.contains([',', ';', '、', '，'])));
        let answers = rules
            .clone()
            .for_question(question.unwrap_or_default())
            .answers();
        withdraw_unsound_answers(&mut problem.samples, &answers);
        let has_embeddings = problem
            .samples
            .iter()
            .any(|sample| !sample.embeddings.is_empty());
        let directions = self.directions.filter(|_| has_embeddings);
        if let Some(directions) = directions {
            project(&mut problem.samples, directions)?;
        }
        let (mut ballots, part_names) = ballots_of(&mut problem.samples, &answers);
        let has_chosen_signals = !self.rules.signals.is_empty();
        if has_chosen_signals {
            clr_methods::choose_signals(&rules.signals, &mut ballots)?;
        } else if !rules.signals.is_empty() {
            // The file's choice says how it was voted on. Its other signals can still be studied.
            clr_methods::make_verdicts(&rules.signals, &mut ballots)?;
        }
        for sample in &mut problem.samples {
            if !self.keep_embeddings {
                sample.embeddings = Vec::new();
            }
            if rules.ignores_verdicts() {
                sample.unchecked.clear();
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
            has_chosen_signals: has_chosen_signals || directions.is_some(),
            problem,
            pool,
            graded: grades.is_some(),
            part_names,
            rules,
            directions: directions.map(DirectionsId::of),
        })
    }
}

/// What to tell a user about one of the [unmatched fields](Prepared::unmatched_fields).
pub fn unmatched_field(path: &str) -> String {
    format!("no answer has the field {path:?} that was to be ignored")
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
                let mut is_right = |form| {
                    *by_spelling
                        .entry(form)
                        .or_insert_with(|| rules.is_right_among(form, gold, &problem.gold_items))
                };
                is_right(answer) || sample.reading.restated.as_deref().is_some_and(is_right)
            }
        });
    }
    Some(grades)
}

/// Moves the evidence out of `samples`. Where their answers were split, the names of the parts come
/// with the ballots.
pub(crate) fn ballots_of(
    samples: &mut [Sample],
    rules: &AnswerRules,
) -> (Vec<Ballot>, Option<Split>) {
    let answers: Vec<Said<'_>> = samples.iter().filter_map(said).collect();
    let (clusters, mut split) = rules.cluster_and_split(&answers);
    let mut clusters = clusters.into_iter();
    let mut parts = split
        .iter_mut()
        .flat_map(|split| std::mem::take(&mut split.parts));
    let ballot = |sample: &mut Sample| {
        let cluster = sample.answer.as_ref().and_then(|_| clusters.next());
        let mut ballot = Ballot::new(cluster, sample.length).with_verdicts(sample.verdicts.take());
        ballot.parts = cluster.and_then(|_| parts.next()).map(Into::into);
        ballot.signals = std::mem::take(&mut sample.signals);
        ballot.generator = sample.generator.take();
        ballot.cost = sample.cost;
        ballot.failed = sample.has_failed();
        ballot
    };
    (samples.iter_mut().map(ballot).collect(), split)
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
        sample.unchecked.clear();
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
        // A claim without an embedding is absent, and keeps the later ones in their places.
        let verify = |(place, embedding): (usize, &Vec<f32>)| {
            let claim = (!embedding.is_empty()).then(|| ClaimRef::new(embedding, &()));
            let verdict = claim.map(|claim| verifier.verify(claim, place)).transpose();
            verdict.map_err(|error| error.at_trajectory(index).at_claim(place))
        };
        let verdicts: Vec<_> = match sample.embeddings.iter().enumerate().map(verify).collect() {
            Err(_) if sample.answer.is_none() => Vec::new(),
            verdicts => verdicts?,
        };
        sample.set_verdicts(verdicts);
    }
    Ok(())
}
