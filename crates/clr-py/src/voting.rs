//! The vote on one problem, full or lazy.

use std::collections::BTreeSet;

use clr_answers::AnswerRules;
use clr_decide::{
    Audit, Decider, Familiarity, FittedModel, LazyDecision, Learned, Method, Outcome, Preparation,
    Prepared, SignalChoice, unmatched_field,
};
use clr_pipeline::Preparer;
use clr_record::{Problem, Signal};
use clr_vote::{Error, ErrorKind};
use pyo3::{
    intern,
    prelude::*,
    types::{PyDict, PyList},
};
use pythonize::pythonize;

use crate::{
    answers::{Rules, Weighting},
    errors::from_vote,
    plain,
    samples::{GivenSample, problem_of},
    stored::Model,
};

/// The settings of `vote`, for any number of problems.
#[pyclass(frozen)]
pub(crate) struct Settings {
    method: Method,
    model: Option<FittedModel>,
    min_confidence: f64,
    preparer: Preparer,
    answers: AnswerRules,
    /// The signals that the caller chose, before a model added its own.
    chosen: Vec<SignalChoice>,
}

#[pymethods]
impl Settings {
    #[new]
    fn new(
        weights: (Weighting, Vec<String>),
        method: &str,
        rules: &Rules,
        model: Option<&Model>,
        min_confidence: f64,
    ) -> PyResult<Self> {
        let method: Method = method.parse().map_err(from_vote)?;
        let model = model.map(|model| model.0.clone());
        let mut preparer = Preparer::default();
        preparer.rules = rules.with(weights.0, &weights.1)?;
        preparer.read.keep_openings = model.is_some();
        let chosen = preparer.rules.signals.clone();
        match model.clone().map(Learned::Model) {
            Some(learned) => preparer.adapt_to(&learned).map_err(from_vote)?,
            None => preparer.rules.scale_signals_for(method),
        }
        let settings = Self {
            method,
            model,
            min_confidence,
            answers: preparer.rules.answers(),
            preparer,
            chosen,
        };
        settings.decider().validate().map_err(from_vote)?;
        Ok(settings)
    }
}

impl Settings {
    fn decider(&self) -> Decider<'_> {
        match &self.model {
            Some(model) => Decider::by_model(model, self.min_confidence),
            None => Decider::new(self.method),
        }
    }

    /// Refuses a chosen signal that was neither `named` by the caller nor found in a reply.
    fn check_signals(&self, named: &BTreeSet<String>, problem: &Problem) -> clr_vote::Result<()> {
        let is_given = |name: &str| {
            let mut measured = problem.samples.iter().map(|sample| &sample.signals);
            name == Signal::VERDICTS
                || named.contains(name)
                || measured.any(|own| own.get(name).is_some())
        };
        match self.chosen.iter().find(|choice| !is_given(choice.name())) {
            Some(absent) => Err(Error::new(
                ErrorKind::Input,
                format_args!("no sample has the signal `{}`", absent.name()),
            )),
            None => Ok(()),
        }
    }

    /// Votes on one problem. The `named` signals were given for it, measured or not.
    fn vote(
        &self,
        problem: Problem,
        named: &BTreeSet<String>,
    ) -> clr_vote::Result<(Prepared, Outcome)> {
        self.check_signals(named, &problem)?;
        let prepared = self.preparer.prepare(problem)?;
        let outcome = self.decider().decide(&prepared)?;
        // An unfamiliar outcome says so itself, and must not end a job on many problems.
        if let (Some(model), None) = (&self.model, &outcome.unfamiliar) {
            let mut familiarity = Familiarity::of(model);
            outcome
                .observation
                .iter()
                .for_each(|seen| familiarity.add(seen));
            named.iter().for_each(|name| familiarity.excuse(name));
            familiarity.check()?;
        }
        Ok((prepared, outcome))
    }
}

/// What a caller should know of an `outcome`, whose answers had none of the `unmatched_fields`.
fn warnings(outcome: &Outcome, unmatched_fields: &[String]) -> Vec<String> {
    let unfamiliar = outcome
        .unfamiliar
        .iter()
        .map(|why| format!("the model gives no confidence, since {why}"));
    let unmatched = unmatched_fields.iter().map(|path| unmatched_field(path));
    unfamiliar.chain(unmatched).collect()
}

/// An outcome, and the means to work out its audit trail if that is ever asked for.
#[pyclass(frozen)]
pub(crate) struct Vote {
    outcome: Outcome,
    unmatched_fields: Vec<String>,
    audit: Box<dyn Fn() -> clr_vote::Result<Audit> + Send + Sync>,
}

impl Vote {
    /// The `named` signals were given for `problem`, measured or not.
    fn on(problem: Problem, named: &BTreeSet<String>, settings: Py<Settings>) -> PyResult<Self> {
        let (prepared, outcome) = settings.get().vote(problem, named).map_err(from_vote)?;
        let unmatched_fields = prepared.unmatched_fields();
        let audit = move || {
            let decider = settings.get().decider().with_audit(true);
            Ok(decider.decide(&prepared)?.audit.unwrap_or_default())
        };
        Ok(Self {
            outcome,
            unmatched_fields,
            audit: Box::new(audit),
        })
    }

    /// Of an outcome that has its audit trail already.
    pub(crate) fn audited(mut outcome: Outcome, unmatched_fields: Vec<String>) -> Self {
        let audit = outcome.audit.take().unwrap_or_default();
        Self {
            outcome,
            unmatched_fields,
            audit: Box::new(move || Ok(audit.clone())),
        }
    }
}

#[pymethods]
impl Vote {
    #[new]
    fn new(py: Python<'_>, samples: Vec<GivenSample>, settings: Py<Settings>) -> PyResult<Self> {
        let named: BTreeSet<String> = samples
            .iter()
            .flat_map(GivenSample::signal_names)
            .cloned()
            .collect();
        py.detach(|| {
            Self::on(
                problem_of(samples, &settings.get().answers),
                &named,
                settings,
            )
        })
    }

    /// The vote on arguments that are plain lists; `None` if they are anything else.
    #[staticmethod]
    fn of_plain(
        answers: &Bound<'_, PyAny>,
        verdicts: Option<&Bound<'_, PyAny>>,
        tokens: Option<&Bound<'_, PyAny>>,
        settings: Py<Settings>,
    ) -> PyResult<Option<Self>> {
        let samples = plain::samples(answers, verdicts, tokens, &settings.get().answers);
        let vote = |samples| Self::on(Problem::new(samples), &BTreeSet::new(), settings);
        answers.py().detach(|| samples.map(vote).transpose())
    }

    /// The attributes of its `VoteResult`. Through serde, making their names would take as long as the vote.
    fn attributes<'py>(own: &Bound<'py, Self>) -> PyResult<Bound<'py, PyDict>> {
        let (py, outcome) = (own.py(), &own.get().outcome);
        let attributes = PyDict::new(py);
        macro_rules! set {
            ($($name:ident),+) => { $(set!($name = &outcome.$name);)+ };
            ($name:ident = $value:expr) => { attributes.set_item(intern!(py, stringify!($name)), $value)? };
        }
        // The class has `None` for these.
        macro_rules! set_any {
            ($($name:ident),+) => { $(if outcome.$name.is_some() { set!($name); })+ };
        }
        set!(
            answer, index, score, share, max_share, left_out, votes, answered, unverified, tied,
            changed, fields
        );
        set_any!(agreement, confidence, verified, unfamiliar, used, cost);
        set!(decided_by = pythonize(py, &outcome.decided_by)?);
        set!(notes = PyList::new(py, outcome.notes.iter().map(ToString::to_string))?);
        if let Some(why) = outcome.stopped_by {
            set!(stopped_by = why.to_string());
        }
        set!(_vote = own);
        Ok(attributes)
    }

    fn warnings(&self) -> Vec<String> {
        warnings(&self.outcome, &self.unmatched_fields)
    }

    /// Its fields, and its text.
    fn audit<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, String)> {
        let audit = py.detach(&self.audit).map_err(from_vote)?;
        let fields = pythonize(py, &audit)?;
        for (trajectory, shown) in audit
            .trajectories
            .iter()
            .zip(fields.get_item("trajectories")?.try_iter()?)
        {
            let verdicts: Vec<f64> = trajectory
                .verdicts
                .iter()
                .copied()
                .map(as_written)
                .collect();
            shown?.set_item("verdicts", verdicts)?;
        }
        Ok((fields, audit.text))
    }
}

/// Plain widening would give a verdict of 0.1 back as 0.10000000149.
fn as_written(verdict: f32) -> f64 {
    verdict.to_string().parse().unwrap_or(verdict.into())
}

#[pyclass]
pub(crate) struct Lazy(LazyDecision);

#[pymethods]
impl Lazy {
    #[new]
    fn new(samples: Vec<GivenSample>, rule: Weighting, rules: &Rules) -> PyResult<Self> {
        let rules = rules.with(rule, &[])?;
        let prepared = Preparation::new(&rules)
            .prepare(problem_of(samples, &rules.answers()))
            .map_err(from_vote)?;
        let decision = LazyDecision::new(prepared, &rules.config());
        decision.map(Self).map_err(from_vote)
    }

    fn next_to_verify(&mut self, most: usize) -> Vec<usize> {
        self.0.next_to_verify(most)
    }

    fn report(&mut self, trajectory: usize, verdicts: Vec<f32>) -> PyResult<()> {
        self.0.report(trajectory, &verdicts).map_err(from_vote)
    }

    fn is_decided(&self) -> bool {
        self.0.is_decided()
    }

    fn finish(&self) -> PyResult<Vote> {
        // A copy, since more may be reported before the audit is read.
        let decision = self.0.clone();
        Ok(Vote {
            outcome: decision.outcome().map_err(from_vote)?,
            unmatched_fields: decision.prepared().unmatched_fields(),
            audit: Box::new(move || Ok(decision.audited()?.audit.unwrap_or_default())),
        })
    }
}
