//! From a problem's record to its pool: answers clustered and graded, and embeddings turned into
//! verdicts.

use std::collections::HashMap;

use clr_answers::{AnswerRules, Names, asks_for_any_order};
use clr_methods::Pool;
use clr_record::{Problem, Sample};
use clr_vote::{
    ClaimRef, ClaimVerifier, DirectionPool, DirectionsId, Result, SigmoidProjectionVerifier,
};

use crate::{
    ballots::ballots_of,
    reading::{forget_answer, read_answer, settle_voters},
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
    /// Keep the start of each reply, to be shown.
    pub keep_openings: bool,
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
    pub(crate) names: Names,
    unmatched_fields: Vec<String>,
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

    /// Whether an `answer` that no sample gave is right. That takes a gold answer.
    pub(crate) fn accepts(&self, answer: &str) -> bool {
        let Problem {
            gold, gold_items, ..
        } = &self.problem;
        let mut rules = self.rules.answers();
        rules.partial_gold = self.problem.logged().is_some();
        (gold.as_ref()).is_some_and(|gold| rules.is_right_among(answer, gold, gold_items))
    }

    /// The fields to count or to ignore that none of its answers has.
    pub fn unmatched_fields(&self) -> Vec<String> {
        self.unmatched_fields.clone()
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
            keep_openings: false,
        }
    }

    /// Resolves the rules of `problem`, and reads its answers under them.
    fn read(&self, problem: &mut Problem) -> Result<(Rules, AnswerRules)> {
        let stored = Rules::from_fields(&problem.rules)?;
        let rules = self.rules.or(&stored);
        let mut answers = rules.answers();
        // A line with rules has the answers that those found, and any other has its user's.
        let found_under = (!problem.rules.is_empty()).then(|| stored.answers());
        for sample in &mut problem.samples {
            if let Some(stored) = &found_under {
                forget_answer(sample, stored, &answers);
            }
            read_answer(sample, &answers);
            if self.keep_openings {
                sample.keep_opening();
            }
            sample
                .answer
                .take_if(|answer| answer.chars().all(char::is_whitespace));
        }
        problem.drop_words();
        // Few answers are lists, and only for those is the question read.
        let mut given = problem
            .samples
            .iter()
            .filter_map(|sample| sample.answer.as_deref());
        let question = (problem.question_end())
            .filter(|_| given.any(|answer| answer.contains([',', ';', '、', '，'])));
        answers.any_order |= question.is_some_and(asks_for_any_order);
        settle_voters(&mut problem.samples, &answers);
        Ok((rules, answers))
    }

    /// Makes the pool of one problem.
    pub fn prepare(&self, mut problem: Problem) -> Result<Prepared> {
        let (rules, mut answers) = self.read(&mut problem)?;
        let has_embeddings = problem
            .samples
            .iter()
            .any(|sample| !sample.embeddings.is_empty());
        let directions = self.directions.filter(|_| has_embeddings);
        if let Some(directions) = directions {
            project(&mut problem.samples, directions)?;
        }
        let (mut ballots, comparison) = ballots_of(&mut problem.samples, &answers);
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
            // What an application learns of a request later is seldom the whole answer.
            answers.partial_gold = problem.logged().is_some();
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
            names: comparison.names,
            unmatched_fields: comparison.unmatched_fields,
            rules,
            directions: directions.map(DirectionsId::of),
        })
    }
}

/// What to tell a user about one of the [unmatched fields](Prepared::unmatched_fields).
pub fn unmatched_field(path: &str) -> String {
    format!("no answer has the field {path:?} that was named")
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
