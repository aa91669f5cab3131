//! Whether a run of problems is like those that a model was fitted on.

use std::collections::BTreeMap;

use clr_vote::{Error, ErrorKind, Result};

use super::{
    FittedModel,
    observation::{Input, MUCH, Observation, drift_fault},
    parameters::EvidenceKind,
};

/// A model cannot do without all of its signals, unless together they made up less than this.
const LITTLE: f64 = 0.05;

/// A run is refused where the model cannot judge this share of its problems.
const MOST_FOREIGN: f64 = 0.2;

/// An input is lacking where it comes this much less often than expected, provided that having
/// none at all would be this unlikely.
const RARE: f64 = 0.25;
const UNLIKELY: f64 = 0.1;

/// A run is stopped before its end only on the evidence of so many problems.
const FEWEST_TO_STOP_EARLY: usize = 20;

/// How often one input came.
#[derive(Clone, Copy, Debug, Default)]
struct Attendance {
    problems: usize,
    present: usize,
    expected: f64,
    /// The log of the chance that problems like those of training would all lack it.
    log_chance_of_none: f64,
}

impl Attendance {
    fn is_lacking(&self, fewest_problems: usize) -> bool {
        self.problems >= fewest_problems
            && (self.present as f64) < RARE * self.expected
            && self.log_chance_of_none < UNLIKELY.ln()
    }

    fn complaint(&self) -> String {
        match self.present {
            0 => "which no sample here has".into(),
            present => format!(
                "which only {present} of {} problems with differing answers have",
                self.problems
            ),
        }
    }
}

/// Watches a model's problems go by, for signs that the problems are not like its training data.
///
/// One problem may lack a signal because a judge failed. A whole run that lacks one, or has it on
/// another scale, is another kind of input, on which the confidence would be false.
#[derive(Clone, Debug)]
pub struct Familiarity {
    model: FittedModel,
    problems: usize,
    /// How many the model could not judge, and why not the first.
    foreign: Option<(usize, String)>,
    /// Over the problems whose answers differ.
    inputs: BTreeMap<Input, Attendance>,
    /// For each source, the sum of the problems' mean normal scores and their number.
    scores: BTreeMap<EvidenceKind, (f64, usize)>,
    /// The signals that some problem was expected to have.
    wanted: Vec<String>,
}

impl Familiarity {
    /// Has seen no problem yet.
    pub fn of(model: &FittedModel) -> Self {
        Self {
            model: model.clone(),
            problems: 0,
            foreign: None,
            inputs: BTreeMap::new(),
            scores: BTreeMap::new(),
            wanted: Vec::new(),
        }
    }

    /// Takes note of one problem.
    pub fn add(&mut self, observation: &Observation) {
        self.problems += 1;
        if let Some(why) = &observation.foreign {
            self.foreign.get_or_insert_with(|| (0, why.clone())).0 += 1;
        }
        for presence in &observation.inputs {
            if let Input::Signal(name) = &presence.input
                && !self.wanted.contains(name)
            {
                self.wanted.push(name.clone());
            }
            if observation.is_disputed {
                let attendance = self.inputs.entry(presence.input.clone()).or_default();
                attendance.problems += 1;
                attendance.present += usize::from(presence.is_there);
                attendance.expected += presence.chance;
                attendance.log_chance_of_none += libm::log1p(-presence.chance);
            }
        }
        for (source, score) in &observation.scores {
            let (sum, count) = self.scores.entry(source.clone()).or_default();
            *sum += score;
            *count += 1;
        }
    }

    /// Counts a signal as there, because the caller says that it was sought and not measured.
    pub fn excuse(&mut self, signal: &str) {
        self.inputs.retain(|input, _| !matches!(input, Input::Signal(name) if clr_record::is_same_name(name, signal)));
    }

    fn foreign_fault(&self, fewest_problems: usize) -> Option<String> {
        let (count, why) = self.foreign.as_ref()?;
        (self.problems >= fewest_problems && *count as f64 >= MOST_FOREIGN * self.problems as f64)
            .then(|| why.clone())
    }

    fn lacking_fault(&self, fewest_problems: usize) -> Option<String> {
        let mut signals = Vec::new();
        let mut lost = 0.0;
        let lacking = self
            .inputs
            .iter()
            .filter(|(_, attendance)| attendance.is_lacking(fewest_problems));
        let mut complaint = None;
        for (input, attendance) in lacking {
            complaint.get_or_insert_with(|| attendance.complaint());
            match input {
                Input::Generator(name) => {
                    return Some(format!(
                        "the model relies on the generator `{name}`, {}",
                        attendance.complaint()
                    ));
                }
                Input::Signal(name) => {
                    // A strategy may read verdicts that its model does not.
                    lost += self
                        .model
                        .parameters()?
                        .share_of(&EvidenceKind::Signal(name.clone()))
                        .unwrap_or(1.0);
                    signals.push(name.as_str());
                }
            }
        }
        let cannot_do_without =
            lost >= MUCH || signals.len() == self.wanted.len() && lost >= LITTLE;
        let complaint = complaint.filter(|_| cannot_do_without)?;
        Some(format!(
            "the model relies on `{}`, {complaint}",
            signals.join("`, `")
        ))
    }

    fn drift_fault(&self, fewest_problems: usize) -> Option<String> {
        self.scores.iter().find_map(|(source, &(sum, count))| {
            // One problem's lengths were judged when it was observed.
            let fewest = fewest_problems.max(if *source == EvidenceKind::Length {
                2
            } else {
                1
            });
            drift_fault(source, sum / count as f64, count).filter(|_| count >= fewest)
        })
    }

    /// Why the problems so far are unlike the training data, if at least so many show it.
    pub fn fault(&self, fewest_problems: usize) -> Option<String> {
        self.foreign_fault(fewest_problems)
            .or_else(|| self.lacking_fault(fewest_problems))
            .or_else(|| self.drift_fault(fewest_problems))
    }

    fn refuse(&self, fewest_problems: usize) -> Result<()> {
        self.fault(fewest_problems).map_or(Ok(()), |fault| {
            let why = match self.model.is_calibrated() {
                true => "Its confidence would be false",
                false => "What it learned does not hold there",
            };
            let cause = format_args!("{fault}. {why}, so fit or tune again on problems like these");
            Err(Error::new(ErrorKind::Input, cause))
        })
    }

    /// Refuses a whole run that is unlike the training data.
    pub fn check(&self) -> Result<()> {
        self.refuse(1)
    }

    /// Refuses a run that is still going, once enough of its problems have shown that it is.
    pub fn check_so_far(&self) -> Result<()> {
        self.refuse(FEWEST_TO_STOP_EARLY)
    }

    /// What was lacking or new in a run that is not refused, in sentences.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let unseen: Vec<&str> = self
            .wanted
            .iter()
            .filter(|name| {
                !self
                    .scores
                    .contains_key(&EvidenceKind::Signal(name.to_string()))
            })
            .map(String::as_str)
            .collect();
        if !unseen.is_empty() {
            warnings.push(format!(
                "no sample has `{}`, so the model did without",
                unseen.join("`, `")
            ));
        }
        if let Some((count, why)) = &self.foreign {
            warnings.push(format!(
                "the model gave no confidence on {count} of {} problems; on the first, {why}",
                self.problems
            ));
        }
        warnings
    }
}
