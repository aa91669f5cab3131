//! Counts what was read, and notices signs that a file was not read as its user meant.

use std::{collections::BTreeSet, fmt};

use clr_decide::{Prepared, SignalChoice};
use clr_record::{Advice, Error, Setting, is_same_name};

/// Up to this many problems of one sample each may well be meant so.
const FEW_PROBLEMS: usize = 3;

/// Two graders differ on at most about one sample in so many.
const SAMPLES_PER_GRADING_SLIP: usize = 50;

/// Counts over the problems read, and what a user should know of them. It displays as one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    problems: usize,
    ungraded: usize,
    samples: usize,
    answered: usize,
    verified: usize,
    cut_off: usize,
    failed: usize,
    unused_embeddings: bool,
    ignored_score: bool,
    misshapen: BTreeSet<&'static str>,
    /// The chosen signals that no sample has had so far.
    unseen: Vec<String>,
    fewest_samples: Option<usize>,
    /// Among the graded samples that were verified: how many are wrong, and how many have verdicts
    /// other than their grade.
    verified_wrong: usize,
    unlike_their_grade: usize,
}

/// A sign that a result may not mean what it seems to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    sign: String,
    advice: Option<Advice>,
}

impl Warning {
    fn new(sign: impl Into<String>) -> Self {
        Self {
            sign: sign.into(),
            advice: None,
        }
    }

    fn advising(self, sentence: &'static str, settings: impl Into<Vec<Setting>>) -> Self {
        Self {
            advice: Some(Advice::new(sentence, settings)),
            ..self
        }
    }

    /// The message, with each setting that it advises as `spell` writes it.
    pub fn spelled(&self, spell: impl Fn(&Setting) -> String) -> String {
        match &self.advice {
            Some(advice) => format!("{}; {}", self.sign, advice.spelled(spell)),
            None => self.sign.clone(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Setting::to_string))
    }
}

impl Summary {
    /// One that also watches for the `chosen` signals.
    #[doc(hidden)]
    pub fn watching(chosen: &[SignalChoice]) -> Self {
        Self {
            unseen: chosen.iter().map(|choice| choice.name().into()).collect(),
            ..Self::default()
        }
    }

    /// Fails if there were answers, and none had some chosen signal.
    #[doc(hidden)]
    pub fn check_signals(&self) -> Result<(), Error> {
        match self.unseen.first().filter(|_| self.answered > 0) {
            Some(name) => Err(
                Error::invalid(format_args!("no sample has the signal `{name}`")).with_advice(
                    Advice::new(
                        "Run eval without {} to list them",
                        [Setting::named("signal")],
                    ),
                ),
            ),
            None => Ok(()),
        }
    }

    /// Counts one problem.
    pub fn add(&mut self, prepared: &Prepared) {
        self.problems += 1;
        self.ignored_score |= prepared.problem.has_ignored_score;
        self.misshapen.extend(
            prepared
                .problem
                .samples
                .iter()
                .filter_map(|sample| sample.misshapen),
        );
        let names = || {
            prepared
                .pool
                .samples()
                .iter()
                .flat_map(|ballot| ballot.signal_names())
        };
        self.unseen
            .retain(|name| !names().any(|own| is_same_name(own, name)));
        let size = prepared.graded.then_some(prepared.pool.samples().len());
        self.fewest_samples = self.fewest_samples.into_iter().chain(size).min();
        for ballot in prepared
            .pool
            .samples()
            .iter()
            .filter(|ballot| prepared.graded && ballot.cluster.is_some())
        {
            if let Some(verdicts) = &ballot.verdicts {
                self.verified_wrong += usize::from(!ballot.correct);
                self.unlike_their_grade += usize::from(verdicts[..] != [f32::from(ballot.correct)]);
            }
        }
        self.ungraded += usize::from(!prepared.graded);
        self.samples += prepared.pool.samples().len();
        self.answered += prepared.pool.answered();
        self.verified += prepared.pool.verified();
        self.unused_embeddings |= prepared.has_unused_embeddings();
        for sample in prepared
            .problem
            .samples
            .iter()
            .filter(|sample| sample.answer.is_none())
        {
            self.cut_off += usize::from(sample.cut_off);
            self.failed += usize::from(sample.failed);
        }
    }

    /// How many problems were counted.
    pub fn problems(&self) -> usize {
        self.problems
    }

    /// How many of their samples have an answer.
    pub fn answered(&self) -> usize {
        self.answered
    }

    /// What matters to any use of the problems.
    pub fn reading_warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if self.ignored_score {
            let warning = Warning::new("verl's score comes from the gold answer, so it is ignored");
            warnings.push(warning.advising(
                "if yours does not, pass {}",
                [Setting::with_value("column", "score=score")],
            ));
        }
        for field in &self.misshapen {
            let shape = match *field {
                "signals" => "an object of at most 256 numbers, truth values and lists of numbers",
                "cost" => "a number from 0 up",
                _ => "a name",
            };
            warnings.push(Warning::new(format!(
                "where `{field}` is not {shape}, what does not fit is ignored"
            )));
        }
        if self.unused_embeddings {
            let warning = Warning::new("the claims have embeddings but no verdicts");
            warnings.push(warning.advising("pass {} to use them", [Setting::named("directions")]));
        }
        if self.problems > FEW_PROBLEMS && self.samples == self.problems {
            let column = Setting::with_value("column", "id=NAME");
            let warning = Warning::new("every problem has one sample");
            warnings.push(warning.advising(
                "if the id numbers the rows, group them with {} or {}",
                [column, Setting::named("id_pattern")],
            ));
        }
        let unmarked = self
            .samples
            .saturating_sub(self.answered + self.cut_off + self.failed);
        if unmarked > self.answered {
            let settings = ["answer", "last_number", "pattern"].map(Setting::named);
            warnings.push(
                Warning::new("most samples mark no answer").advising("see {}, {} and {}", settings),
            );
        }
        warnings
    }

    /// What matters only to evaluating and fitting.
    pub fn grading_warnings(&self) -> Vec<Warning> {
        let Self {
            problems,
            ungraded,
            answered,
            verified,
            ..
        } = *self;
        let mut warnings = Vec::new();
        if (1..problems).contains(&ungraded) {
            warnings.push(Warning::new(format!(
                "{ungraded} of {problems} problems have neither grades nor a gold answer, \
                 and are left out"
            )));
        }
        let is_unusual = |&fewest: &usize| 2 * fewest <= self.samples / problems.max(1);
        if let Some(fewest) = self.fewest_samples.filter(is_unusual) {
            warnings.push(Warning::new(format!(
                "the shortest problem has only {}, so the curves stop there",
                counted(fewest, "sample")
            )));
        }
        if self.verified_wrong > 0 && self.unlike_their_grade <= verified / SAMPLES_PER_GRADING_SLIP
        {
            let warning = Warning::new(
                "the scores equal the grades, so they probably come from the gold answers, and any gain is false",
            );
            warnings.push(warning.advising(
                "ignore them with {}",
                [Setting::with_value("column", "score=")],
            ));
        }
        if (1..answered).contains(&verified) {
            let warning = Warning::new(format!(
                "the file is only partly verified ({verified} of {answered} answers), so these \
                 figures are rough. Each gap borrows its cluster's verdicts"
            ));
            warnings.push(warning.advising(
                "for true ones, solve with {}",
                [Setting::named("verify_all")],
            ));
        }
        warnings
    }

    /// The reading warnings as text, and with `needs_grades` the grading ones too.
    pub fn warnings(&self, needs_grades: bool) -> Vec<String> {
        let mut warnings = self.reading_warnings();
        if needs_grades {
            warnings.extend(self.grading_warnings());
        }
        warnings.iter().map(Warning::to_string).collect()
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, {}",
            counted(self.problems, "problem"),
            counted(self.samples, "sample")
        )?;
        if self.answered < self.samples {
            write!(
                f,
                ", {} left out with no answer",
                self.samples - self.answered
            )?;
        }
        if self.cut_off + self.failed > 0 {
            write!(
                f,
                " ({} cut off, {})",
                self.cut_off,
                counted(self.failed, "failed request")
            )?;
        }
        Ok(())
    }
}
