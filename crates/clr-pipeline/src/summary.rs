//! Counts what was read, and notices signs that a file was not read as its user meant.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use clr_decide::{Ballot, Confidence, Prepared, SignalChoice, unmatched_field};
use clr_record::{Advice, Ending, Error, Extra, Setting, is_same_name};
use unicode_normalization::UnicodeNormalization;

/// Up to this many problems of one sample each may well be meant so.
const FEW_PROBLEMS: usize = 3;

const MOST_SIGNALS_NAMED: usize = 8;
/// With more, the column names samples and no generators, and their spellings do not matter.
const MOST_GENERATORS: usize = 256;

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
    ignored_score: Option<&'static str>,
    /// The names of the first signals in problems without verdicts.
    signals: BTreeSet<String>,
    /// The first columns of numbers that were not read, unless the user chose signals.
    unread_columns: Vec<String>,
    generators: BTreeSet<String>,
    misshapen: BTreeSet<Extra>,
    /// The chosen signals that no sample has had so far.
    unseen: Vec<String>,
    /// The fields to count or to ignore that no answer has had so far. `None` until there is an answer.
    unmatched_fields: Option<Vec<String>>,
    confidence: Option<Confidence>,
    fewest_samples: Option<usize>,
}

/// A sign that a result may not mean what it seems to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    sign: String,
    advice: Option<Advice>,
}

/// Is given each warning before the work begins.
pub type OnWarning<'a> = &'a mut (dyn FnMut(Warning) + Send);

impl Warning {
    pub(crate) fn new(sign: impl Into<String>) -> Self {
        Self {
            sign: sign.into(),
            advice: None,
        }
    }

    pub(crate) fn advising(
        self,
        sentence: &'static str,
        settings: impl Into<Vec<Setting>>,
    ) -> Self {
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
    /// An empty summary that watches for the `chosen` signals.
    pub fn watching(chosen: &[SignalChoice]) -> Self {
        Self {
            unseen: chosen.iter().map(|choice| choice.name().into()).collect(),
            ..Self::default()
        }
    }

    /// Fails if there were answers, and none had some chosen signal.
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

    /// Counts one problem, and notes which of the `chosen` signals it lacks.
    pub fn of(prepared: &Prepared, chosen: &[SignalChoice]) -> Self {
        let Prepared { pool, problem, .. } = prepared;
        let names = || pool.samples().iter().flat_map(Ballot::signal_names);
        let mut summary = Self {
            problems: 1,
            ungraded: usize::from(!prepared.graded),
            samples: pool.samples().len(),
            answered: pool.answered(),
            verified: pool.verified(),
            unused_embeddings: prepared.has_unused_embeddings(),
            ignored_score: problem.ignored_score,
            confidence: Some(Confidence::of(pool)),
            fewest_samples: prepared.graded.then_some(pool.samples().len()),
            ..Self::watching(chosen)
        };
        summary
            .unseen
            .retain(|name| !names().any(|own| is_same_name(own, name)));
        if summary.verified == 0 {
            add_names(&mut summary.signals, names(), MOST_SIGNALS_NAMED);
        }
        if !prepared.has_chosen_signals() {
            summary.unread_columns.clone_from(&problem.unread_columns);
        }
        let generators = pool
            .samples()
            .iter()
            .filter_map(|own| own.generator.as_deref());
        add_names(&mut summary.generators, generators, MOST_GENERATORS);
        summary.unmatched_fields = (summary.answered > 0).then(|| prepared.unmatched_fields());
        for sample in &problem.samples {
            summary.misshapen.extend(sample.misshapen);
            if sample.answer.is_none() {
                summary.cut_off +=
                    usize::from(!matches!(sample.ending, Ending::Finished | Ending::Failed));
                summary.failed += usize::from(sample.has_failed());
            }
        }
        summary
    }

    /// Adds the counts of `later` problems. Both summaries must watch for the same signals.
    pub fn merge(&mut self, later: Self) {
        self.problems += later.problems;
        self.ungraded += later.ungraded;
        self.samples += later.samples;
        self.answered += later.answered;
        self.verified += later.verified;
        self.cut_off += later.cut_off;
        self.failed += later.failed;
        self.unused_embeddings |= later.unused_embeddings;
        self.ignored_score = self.ignored_score.or(later.ignored_score);
        add_names(&mut self.signals, &later.signals, MOST_SIGNALS_NAMED);
        add_names(&mut self.generators, &later.generators, MOST_GENERATORS);
        if self.unread_columns.is_empty() {
            self.unread_columns = later.unread_columns;
        }
        self.misshapen.extend(later.misshapen);
        self.unseen.retain(|name| later.unseen.contains(name));
        match (&mut self.unmatched_fields, later.unmatched_fields) {
            (Some(so_far), Some(here)) => so_far.retain(|path| here.contains(path)),
            (so_far @ None, here) => *so_far = here,
            (Some(_), None) => {}
        }
        self.confidence = self.confidence.into_iter().chain(later.confidence).min();
        self.fewest_samples = (self.fewest_samples.into_iter())
            .chain(later.fewest_samples)
            .min();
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
        if let Some(name) = self.ignored_score {
            let warning =
                Warning::new("this tool's score comes from the gold answer, so it is ignored");
            warnings.push(warning.advising(
                "if yours does not, pass {}",
                [Setting::with_value("column", format!("score={name}"))],
            ));
        }
        for field in &self.misshapen {
            let shape = match *field {
                Extra::Signals => {
                    "an object of at most 256 numbers, truth values and lists of numbers"
                }
                Extra::Outputs => "a list",
                Extra::Cost => "a number from 0 up",
                Extra::Generator => "a name",
            };
            warnings.push(Warning::new(format!(
                "where `{field}` is not {shape}, what does not fit is ignored"
            )));
        }
        warnings.extend(self.generators_spelt_alike());
        for path in self.unmatched_fields.iter().flatten() {
            warnings.push(Warning::new(unmatched_field(path)));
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

    /// Names the generators that a reader would take for one. They stay apart, since their user may mean it.
    fn generators_spelt_alike(&self) -> impl Iterator<Item = Warning> {
        let mut spellings: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for name in &self.generators {
            let folded = name.nfkc().flat_map(char::to_lowercase);
            let folded = folded.map(|c| if matches!(c, ' ' | '-') { '_' } else { c });
            // Escaped, since they may look exactly alike.
            let shown = format!("`{}`", name.escape_default());
            spellings.entry(folded.collect()).or_default().push(shown);
        }
        let alike = spellings.into_values().filter(|names| names.len() > 1);
        alike.map(|names| {
            Warning::new(format!(
                "the generators {} differ only in spelling, and are kept apart",
                names.join(", ")
            ))
        })
    }

    fn unread_columns_hint(&self) -> Option<Warning> {
        let signal = Setting::with_value("signal", self.unread_columns.first()?);
        let names = self.unread_columns.join("`, `");
        let sign = format!("the numbers in the columns `{names}` were not used");
        Some(Warning::new(sign).advising("to use one as a score, pass {}", [signal]))
    }

    /// For a fixed method: names the signals, or else the unread columns, if no sample has verdicts and so
    /// members were counted.
    pub fn unused_signals_hint(&self) -> Option<Warning> {
        if self.verified > 0 {
            return None;
        }
        let Some(first) = self.signals.first() else {
            return self.unread_columns_hint();
        };
        let names = self
            .signals
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("`, `");
        let sign = format!(
            "no sample has verdicts, so answers were counted, and the signals `{names}` were not used"
        );
        let settings = [
            Setting::with_value("signal", format!("{first}:SCALE")),
            Setting::named("model"),
        ];
        Some(Warning::new(sign).advising(
            "to use one, pass {}, or fit a model to all for {}",
            settings,
        ))
    }

    /// For the DeepConf methods: says what stood in for their measure, if anything did.
    pub fn deepconf_caveat(&self) -> Option<Warning> {
        self.confidence?.caveat().map(Warning::new)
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
        let mut warnings = Vec::from_iter(self.unread_columns_hint());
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
        if (1..answered).contains(&verified) {
            let warning = Warning::new(format!(
                "the file is only partly verified ({verified} of {answered} answers), and the \
                 others borrow a reliability, as in any vote"
            ));
            warnings.push(warning.advising(
                "to see what verifying all would give, solve with {}",
                [Setting::named("verify_all")],
            ));
        }
        warnings
    }
}

/// Adds `more` to `names`, up to the `most` that it may hold.
fn add_names(names: &mut BTreeSet<String>, more: impl IntoIterator<Item: AsRef<str>>, most: usize) {
    for name in more {
        if names.len() == most {
            return;
        }
        if !names.contains(name.as_ref()) {
            names.insert(name.as_ref().into());
        }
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
