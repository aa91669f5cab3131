//! From a problem as read to a pool: answers found, clustered, graded, and embeddings projected.

use std::{collections::HashMap, ops::ControlFlow, path::Path};

use clr_answers::{
    Answer, cluster_answers, extract_answer, last_number, may_be_cut_short, without_reasoning,
};
use clr_eval::Pool;
use clr_io::{Event, Problem, ReadOptions, Sample};
use clr_vote::{
    ClaimRef, ClaimVerifier, ClrConfig, DirectionPool, DirectionsId, Error, ErrorKind, Result,
    SigmoidProjectionVerifier,
};
use regex::Regex;

/// How problems become pools. Start from `default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preparer {
    /// Compare answers as trimmed strings, for code, labels and actions.
    pub exact: bool,
    /// Take the last number of a finished sample that marks no answer.
    pub last_number: bool,
    /// Turns the claims' embeddings into verdicts, in place of any that the file has.
    pub directions: Option<DirectionPool>,
    /// Grade the samples. Off, nothing reads a grade or a gold answer.
    pub grade: bool,
    /// How files are laid out.
    pub read: ReadOptions,
    pattern: Option<Regex>,
}

/// A problem that is ready for any vote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prepared {
    /// The problem as read, less its verdicts and embeddings.
    pub problem: Problem,
    /// Its clusters, lengths, verdicts and grades.
    pub pool: Pool,
    /// Whether every answer has a grade.
    pub graded: bool,
    pub(crate) directions: Option<DirectionsId>,
    pub(crate) has_unused_embeddings: bool,
}

impl Prepared {
    /// The default settings, with the exponent that the problem's file states, if it does.
    pub fn default_config(&self) -> ClrConfig {
        let config = ClrConfig::default();
        config.with_m(self.problem.m.unwrap_or(config.m))
    }

    /// The answer of the sample at `index`, as written.
    pub fn answer(&self, index: usize) -> Option<&str> {
        self.problem.samples.get(index)?.answer.as_deref()
    }
}

impl Preparer {
    /// Finds answers with a regular expression before any marker: its last match, or that match's first group.
    pub fn set_pattern(&mut self, pattern: &str) -> Result<()> {
        self.pattern =
            Some(Regex::new(pattern).map_err(|error| Error::new(ErrorKind::Config, error))?);
        Ok(())
    }

    /// The answer in `text`. If that was `cut_off`, an answer that runs to its very end may be incomplete, and is none.
    pub fn find_answer(&self, text: &str, cut_off: bool) -> Option<String> {
        let by_pattern = |pattern: &Regex| {
            let visible = without_reasoning(text)?;
            let found = pattern
                .captures_iter(&visible)
                .filter_map(|found| found.get(1).or(found.get(0)))
                .filter(|found| !found.is_empty());
            found.last().map(|found| found.as_str().trim().to_string())
        };
        let answer = self
            .pattern
            .as_ref()
            .and_then(by_pattern)
            .or_else(|| extract_answer(text));
        match cut_off {
            true => answer.filter(|answer| !may_be_cut_short(text, answer)),
            false => answer.or_else(|| self.last_number.then(|| last_number(text)).flatten()),
        }
    }

    /// A cluster number for each answer.
    pub fn cluster<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        if !self.exact {
            return cluster_answers(answers);
        }
        let mut numbers = HashMap::new();
        let number = |answer: &'a str| {
            let next = numbers.len() as u32;
            *numbers.entry(answer.trim()).or_insert(next)
        };
        answers.into_iter().map(number).collect()
    }

    /// Makes the pool of one problem.
    pub fn prepare(&self, mut problem: Problem) -> Result<Prepared> {
        problem
            .samples
            .iter_mut()
            .for_each(|sample| drop(sample.answer.take_if(|answer| answer.trim().is_empty())));
        let has_embeddings = problem
            .samples
            .iter()
            .any(|sample| !sample.embeddings.is_empty());
        let directions = self.directions.as_ref().filter(|_| has_embeddings);
        if let Some(directions) = directions {
            project(&mut problem.samples, directions)?;
        }
        let grades = if self.grade {
            self.grades(&problem)
        } else {
            None
        };
        let mut clusters = self
            .cluster(
                problem
                    .samples
                    .iter()
                    .filter_map(|sample| sample.answer.as_deref()),
            )
            .into_iter();
        let sample = |(index, sample): (usize, &mut Sample)| {
            sample.embeddings = Vec::new();
            clr_eval::Sample::new(
                sample.answer.as_ref().and_then(|_| clusters.next()),
                sample.length,
            )
            .with_verdicts(sample.verdicts.take())
            .with_correct(grades.as_ref().is_some_and(|grades| grades[index]))
        };
        let pool = Pool::new(problem.samples.iter_mut().enumerate().map(sample).collect())?;
        let has_unused_embeddings = has_embeddings && directions.is_none() && pool.verified() == 0;
        Ok(Prepared {
            problem,
            pool,
            graded: grades.is_some(),
            directions: directions.map(DirectionsId::of),
            has_unused_embeddings,
        })
    }

    /// A sample's own grade comes first, then the gold answer. A sample with no answer needs neither to be wrong.
    fn grades(&self, problem: &Problem) -> Option<Vec<bool>> {
        let mut gold = None;
        let mut known = HashMap::new();
        let mut is_right = |answer| {
            let text = problem.gold.as_deref()?;
            Some(*known.entry(answer).or_insert_with(|| {
                match self.exact {
                    true => str::trim(answer) == text.trim(),
                    false => Answer::parse(answer)
                        .matches_gold(gold.get_or_insert_with(|| Answer::parse(text))),
                }
            }))
        };
        let has_any = problem.gold.is_some()
            || problem
                .samples
                .iter()
                .any(|sample| sample.correct.is_some());
        let grades = problem.samples.iter().map(|sample| {
            sample
                .correct
                .or_else(|| sample.answer.as_deref().map_or(Some(false), &mut is_right))
        });
        grades.collect::<Option<_>>().filter(|_| has_any)
    }

    /// Reads and prepares the problems in `paths`, until `on_problem` breaks. A bad one does not stop the rest.
    /// `on_progress` gets the bytes read so far.
    pub fn read(
        &self,
        paths: &[impl AsRef<Path>],
        mut on_progress: impl FnMut(u64),
        mut on_problem: impl FnMut(Result<Prepared, clr_io::Error>) -> ControlFlow<()>,
    ) {
        let prepare = |problem: Problem| {
            let location = problem.location.clone();
            let id = problem.id.clone();
            self.prepare(problem)
                .map_err(|cause| location.error(format_args!("problem {id}: {cause}")))
        };
        clr_io::read_problems(
            paths,
            &self.read,
            &|text, cut_off| self.find_answer(text, cut_off),
            prepare,
            |event| match event {
                Event::Problem(prepared) => on_problem(prepared),
                Event::Error(error) => on_problem(Err(error)),
                Event::Progress(bytes) => {
                    on_progress(bytes);
                    ControlFlow::Continue(())
                }
                _ => ControlFlow::Continue(()),
            },
        );
    }
}

fn project(samples: &mut [Sample], directions: &DirectionPool) -> Result<()> {
    let claims = samples[0].embeddings.len();
    let is_regular = |sample: &Sample| {
        sample.embeddings.len() == claims
            && sample
                .embeddings
                .iter()
                .all(|e| e.len() == directions.dim())
    };
    if claims <= directions.count() && samples.iter().all(is_regular) {
        let mut embeddings = Vec::with_capacity(samples.len() * claims * directions.dim());
        samples
            .iter()
            .flat_map(|sample| &sample.embeddings)
            .for_each(|embedding| embeddings.extend_from_slice(embedding));
        let verdicts = directions.verdicts(&embeddings, samples.len())?;
        samples
            .iter_mut()
            .zip(verdicts.chunks(claims))
            .for_each(|(sample, row)| sample.verdicts = Some(row.to_vec()));
        return Ok(());
    }
    // Claim by claim gives the same bits, and names the one that is out of shape.
    let mut verifier = SigmoidProjectionVerifier::new(directions);
    for (index, sample) in samples
        .iter_mut()
        .enumerate()
        .filter(|(_, sample)| !sample.embeddings.is_empty())
    {
        let verify = |(place, embedding): (usize, &Vec<f32>)| {
            verifier
                .verify(ClaimRef::new(embedding, &()), place)
                .map_err(|error| error.at_trajectory(index).at_claim(place))
        };
        sample.verdicts = Some(
            sample
                .embeddings
                .iter()
                .enumerate()
                .map(verify)
                .collect::<Result<_>>()?,
        );
    }
    Ok(())
}
