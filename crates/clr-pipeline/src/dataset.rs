//! `clr eval`, `clr fit` and `clr tune`, for the command and for Python.

use clr_decide::{Prepared, Prices, Rules};
use clr_eval::{Agreement, Evaluation, FittedModel, Goal, OnProgress, Study, Supervision, Tuning};
use clr_record::Error;

use crate::{
    graded::{Graded, pools},
    preparer::Preparer,
    summary::{Summary, Warning},
};

/// Is given each warning before the work begins.
pub type OnWarning<'a> = &'a mut (dyn FnMut(Warning) + Send);

/// All the problems of some files, for the commands that need them at once.
#[derive(Clone, Debug)]
pub struct Dataset {
    problems: Vec<Prepared>,
    summary: Summary,
    /// The rules that the user gave.
    given: Rules,
}

/// What `clr eval` reports.
#[derive(Debug)]
pub enum Measured {
    /// No problem is graded, so only agreement was measured.
    Agreement(Agreement),
    /// The graded problems, and how each method did on them.
    Accuracy(Box<(Graded, Evaluation)>),
}

fn failure(cause: clr_vote::Error) -> Error {
    Error::invalid(&cause).with_source(cause)
}

/// The `given` rules, and those that the files of all `problems` share.
fn rules_of(problems: &[Prepared], given: &Rules) -> Result<Rules, Error> {
    let mut stored = problems.iter().map(|prepared| &prepared.problem.rules);
    let mut shared = stored.next().cloned().unwrap_or_default();
    for own in stored {
        shared.retain(|name, value| own.get(name) == Some(value));
    }
    let mut shared = Rules::from_fields(&shared).map_err(failure)?;
    // A file's choice of signals does not limit what is learned from.
    shared.signals.clear();
    Ok(given.or(&shared))
}

impl Dataset {
    /// The `problems` that `preparer` made. It fails if none has a signal that was chosen.
    pub fn new(problems: Vec<Prepared>, preparer: &Preparer) -> Result<Self, Error> {
        let mut summary = Summary::watching(&preparer.rules.signals);
        for problem in &problems {
            summary.merge(Summary::of(problem, &preparer.rules.signals));
        }
        summary.check_signals()?;
        Ok(Self {
            problems,
            summary,
            given: preparer.rules.clone(),
        })
    }

    /// What was read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Its graded problems. It fails if there are none.
    pub fn graded(self, on_warning: OnWarning<'_>) -> Result<Graded, Error> {
        self.summary
            .grading_warnings()
            .into_iter()
            .for_each(&mut *on_warning);
        let graded = Graded::new(self.problems)?;
        graded.warnings().into_iter().for_each(on_warning);
        Ok(graded)
    }

    /// Compares the methods. Without grades it measures agreement, unless `study` or the caller
    /// `needs_grades`.
    pub fn evaluate(
        self,
        study: &Study,
        needs_grades: bool,
        on_warning: OnWarning<'_>,
        on_progress: OnProgress<'_>,
    ) -> Result<Measured, Error> {
        let needs_grades = needs_grades || study.by.is_some() || !study.sweep_m.is_empty();
        if !needs_grades && !self.problems.iter().any(|problem| problem.graded) {
            let agreement = clr_eval::agreement(&pools(&self.problems));
            return agreement.map(Measured::Agreement).map_err(failure);
        }
        let graded = self.graded(on_warning)?;
        let evaluation = graded.study(study, on_progress).map_err(failure)?;
        Ok(Measured::Accuracy((graded, evaluation).into()))
    }

    /// Fits a model, which holds the rules that it was fitted under.
    pub fn fit(
        self,
        supervision: Supervision,
        on_warning: OnWarning<'_>,
        on_progress: OnProgress<'_>,
    ) -> Result<FittedModel, Error> {
        let given = self.given.clone();
        let (rules, model) = if supervision == Supervision::Unlabelled {
            let config = self
                .problems
                .first()
                .map_or(&given, Prepared::rules)
                .config();
            let model =
                FittedModel::fit_with(&pools(&self.problems), &config, supervision, on_progress);
            (rules_of(&self.problems, &given)?, model)
        } else {
            let graded = self.graded(on_warning)?;
            (
                rules_of(graded.problems(), &given)?,
                graded.fit(supervision, on_progress),
            )
        };
        Ok(rules.written_into(model.map_err(failure)?))
    }

    /// Tunes a strategy, which holds the rules that it was tuned under.
    pub fn tune(
        self,
        prices: &Prices,
        goal: Goal,
        seed: u64,
        on_warning: OnWarning<'_>,
        on_progress: OnProgress<'_>,
    ) -> Result<Tuning, Error> {
        let given = self.given.clone();
        let graded = self.graded(on_warning)?;
        let mut tuning = graded
            .tune(prices, goal, seed, on_progress)
            .map_err(failure)?;
        tuning.strategy = tuning
            .strategy
            .with_rules(&rules_of(graded.problems(), &given)?);
        Ok(tuning)
    }
}
