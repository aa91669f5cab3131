//! `clr eval`, `clr fit` and `clr tune`, for the command and for Python.

use std::collections::{BTreeMap, BTreeSet};

use clr_decide::{Prepared, Prices, Rules, Target, Traffic, tune_unlabelled};
use clr_eval::{
    Agreement, Evaluation, FittedModel, Goal, OnProgress, ServedLog, Study, Supervision, Tuning,
};
use clr_record::Error;
use clr_vote::ClrConfig;

use crate::{
    frozen,
    graded::{Graded, keep_own_exponents, pools},
    groups::values_of,
    judge::Judge,
    preparer::{Preparer, failure},
    repeats,
    summary::{OnWarning, Summary, Warning},
};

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
    Agreement(Box<Agreement>),
    /// The graded problems, and how each method did on them.
    Accuracy(Box<(Graded, Evaluation)>),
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

/// Routes differ in their traffic, so what is learned from several together fits none of them well.
fn warn_of_several_routes(problems: &[Prepared], on_warning: OnWarning<'_>) {
    let problems = problems.iter().map(|own| &own.problem);
    let logged = problems.filter(|own| own.logged().is_some());
    let routes: BTreeSet<&str> = logged.filter_map(|own| own.field("route")).collect();
    if routes.len() > 1 {
        on_warning(Warning::new(format!(
            "this log has {} routes, which are learned from as one; give a route its own `log` to learn from it alone",
            routes.len()
        )));
    }
}

/// A cost may be in any unit, so a sample that lacks one is given the mean of its generator's.
fn fill_costs(problems: &mut [Prepared]) {
    let mut sums = BTreeMap::<&Option<String>, (f64, f64)>::new();
    for ballot in problems.iter().flat_map(|own| own.pool.samples()) {
        if let Some(cost) = ballot.cost.filter(|_| !ballot.failed) {
            let (sum, count) = sums.entry(&ballot.generator).or_default();
            (*sum, *count) = (*sum + cost, *count + 1.0);
        }
    }
    let means: BTreeMap<Option<String>, f64> = (sums.into_iter())
        .map(|(generator, (sum, count))| (generator.clone(), sum / count))
        .collect();
    for problem in problems {
        problem.pool.fill_costs(|own| means.get(own).copied());
    }
}

impl Dataset {
    /// The `problems` that `preparer` made. It fails if none has a signal that was chosen.
    pub fn new(mut problems: Vec<Prepared>, preparer: &Preparer) -> Result<Self, Error> {
        let mut summary = Summary::watching(&preparer.rules.signals);
        for problem in &problems {
            summary.merge(Summary::of(problem, &preparer.rules.signals));
        }
        summary.check_signals()?;
        fill_costs(&mut problems);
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

    /// Compares the methods, and any model or strategy of `judge`, to which the preparer must have been
    /// [adapted](Judge::adapt). Without grades it measures agreement, unless those or the caller `needs_grades`.
    /// Of a server's log it also says what voting did.
    pub fn evaluate(
        self,
        study: &Study,
        judge: &Judge,
        needs_grades: bool,
        on_warning: OnWarning<'_>,
        on_progress: OnProgress<'_>,
    ) -> Result<Measured, Error> {
        let is_a_log = (self.problems.iter()).any(|own| own.problem.logged().is_some());
        let mut served = ServedLog::default();
        if is_a_log {
            let groups = values_of(&self.problems, study.by.as_deref())?;
            served = ServedLog::of(&self.problems, &groups, &study.prices, study.seed)
                .map_err(failure)?;
        }
        let compares = study.by.is_some() && !is_a_log
            || study.baseline.is_some()
            || !study.sweep_m.is_empty();
        let needs_grades = needs_grades || compares || judge.learned.is_some();
        if !needs_grades && !self.problems.iter().any(|problem| problem.graded) {
            let mut agreement = clr_eval::agreement(&pools(&self.problems)).map_err(failure)?;
            served.add_to(&mut agreement.served, &mut agreement.by);
            return Ok(Measured::Agreement(agreement.into()));
        }
        let (rules, mut study) = (self.given.clone(), study.clone());
        let graded = self.graded(on_warning)?;
        study.prices = graded.prices(&study, judge).map_err(failure)?;
        let frozen = frozen::entry(judge, &rules, graded.problems(), &study.prices, on_warning)?;
        let mut evaluation = graded.study(&study, Vec::from_iter(frozen), on_progress)?;
        served.add_to(&mut evaluation.served, &mut evaluation.by);
        Ok(Measured::Accuracy((graded, evaluation).into()))
    }

    /// Fits a model, which holds its traffic and the rules that it was fitted under.
    pub fn fit(
        self,
        supervision: Supervision,
        on_warning: OnWarning<'_>,
        on_progress: OnProgress<'_>,
    ) -> Result<FittedModel, Error> {
        let (given, traffic) = (
            self.given.clone(),
            self.traffic(supervision == Supervision::Unlabelled),
        );
        warn_of_several_routes(&self.problems, on_warning);
        let (rules, model) = if supervision == Supervision::Unlabelled {
            let model = FittedModel::fit_with(
                &pools(&self.problems),
                &self.config(),
                supervision,
                on_progress,
            );
            (rules_of(&self.problems, &given)?, model)
        } else {
            let graded = self.graded(on_warning)?;
            (
                rules_of(graded.problems(), &given)?,
                graded.fit(supervision, on_progress),
            )
        };
        Ok(traffic.written_into(rules.written_into(model.map_err(failure)?)))
    }

    /// Tunes a strategy for a `target`. It holds its traffic and the rules that it was tuned under.
    pub fn tune(
        mut self,
        (target, goal): (Target, Goal),
        prices: &Prices,
        seed: u64,
        on_warning: OnWarning<'_>,
        on_progress: OnProgress<'_>,
    ) -> Result<Tuning, Error> {
        let (given, traffic) = (self.given.clone(), self.traffic(target == Target::FullVote));
        warn_of_several_routes(&self.problems, on_warning);
        let (rules, tuning) = if target == Target::FullVote {
            // Repeats are told by their gold answers too, and those must change nothing.
            self.problems
                .iter_mut()
                .for_each(|own| own.problem.gold = None);
            repeats::mark(&mut self.problems);
            keep_own_exponents(&mut self.problems);
            let tuning = tune_unlabelled(
                pools(&self.problems),
                &self.config(),
                prices,
                goal,
                seed,
                on_progress,
            );
            (rules_of(&self.problems, &given)?, tuning)
        } else {
            let graded = self.graded(on_warning)?;
            (
                rules_of(graded.problems(), &given)?,
                graded.tune(prices, goal, seed, on_progress),
            )
        };
        let mut tuning = tuning.map_err(failure)?;
        tuning.strategy = tuning.strategy.tuned_on(&traffic, &rules);
        Ok(tuning)
    }

    /// That of the problems that are learned from.
    fn traffic(&self, is_unlabelled: bool) -> Traffic {
        let problems = self.problems.iter();
        Traffic::of(problems.filter(|own| is_unlabelled || own.graded))
    }

    fn config(&self) -> ClrConfig {
        self.problems
            .first()
            .map_or(&self.given, Prepared::rules)
            .config()
    }
}
