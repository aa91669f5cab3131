//! The graded problems of some files, and the studies that need them all at once.

use clr_decide::{Pool, Prepared, Prices, Weighting};
use clr_eval::{Evaluation, FittedModel, Goal, OnProgress, Study, Supervision, Tuning};
use clr_record::{Advice, Error, Setting};
use clr_vote::{ClrConfig, ErrorKind, Result};

use crate::{cost_table::verification_cost_table, page::html_report, tables};

/// At least one graded problem, and the settings to vote with.
///
/// ```
/// use clr_pipeline::{Graded, Preparer};
///
/// let line = r#"{"gold": "42", "trajectories": [{"answer": "42.0"}, {"answer": "41"}]}"#;
/// let problem = clr_io::parse_problem(line, Default::default(), &|_, _| None)?;
/// let mut preparer = Preparer::default();
/// preparer.grade = true;
/// let graded = Graded::new(vec![preparer.prepare(problem)?], Default::default())?;
/// assert_eq!(graded.evaluate(0)?.pass_at_1, 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Graded {
    problems: Vec<Prepared>,
    config: ClrConfig,
}

fn pools(problems: &[Prepared]) -> Vec<Pool> {
    problems
        .iter()
        .map(|problem| problem.pool.clone())
        .collect()
}

/// What `clr eval` reports on problems without grades.
pub fn agreement(problems: &[Prepared]) -> Result<clr_eval::Agreement> {
    clr_eval::agreement(&pools(problems))
}

/// What `clr fit --unlabelled` writes.
pub fn fit_unlabelled(problems: &[Prepared], weighting: Weighting) -> Result<FittedModel> {
    let config = problems
        .first()
        .map_or(weighting.config(), |first| weighting.config_for(first));
    FittedModel::fit_with(&pools(problems), &config, Supervision::Unlabelled, &drop)
}

impl Graded {
    /// Keeps the `problems` that are graded, and fails if none is.
    pub fn new(mut problems: Vec<Prepared>, weighting: Weighting) -> Result<Self, Error> {
        problems.retain(|problem| problem.graded);
        for problem in &mut problems {
            let m = weighting.config_for(problem).m;
            problem.pool.set_exponent(m);
        }
        let Some(first) = problems.first() else {
            let advice = Advice::new(
                "If the file has other names for them, see {}",
                [Setting::named("column")],
            );
            let cause =
                "no problem is graded: each needs a `gold` answer, or `correct` on its samples";
            return Err(Error::invalid(cause).with_advice(advice));
        };
        Ok(Self {
            config: weighting.config_for(first),
            problems,
        })
    }

    /// What `clr eval` reports, without its frontier. `seed` fixes the intervals and the subsets.
    pub fn evaluate(&self, seed: u64) -> Result<Evaluation> {
        clr_eval::evaluate(&pools(&self.problems), &self.config, seed)
    }

    /// What `clr eval` reports, with all that `study` asks for.
    pub fn study(&self, study: &Study, on_progress: OnProgress<'_>) -> Result<Evaluation> {
        let groups = study
            .by
            .as_deref()
            .map(|field| self.values_of(field))
            .transpose()?;
        clr_eval::evaluate_study(
            &pools(&self.problems),
            &groups.unwrap_or_default(),
            &self.config,
            study,
            on_progress,
        )
    }

    fn values_of(&self, field: &str) -> Result<Vec<String>> {
        let values = || {
            self.problems
                .iter()
                .map(|prepared| prepared.problem.field(field))
        };
        if values().any(|value| value.is_some()) {
            return Ok(values()
                .map(|value| value.unwrap_or("(none)").into())
                .collect());
        }
        let names: Vec<&str> = self.problems[0]
            .problem
            .fields
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        let known = if names.is_empty() {
            String::new()
        } else {
            format!("; the first has {}", names.join(", "))
        };
        Err(clr_vote::Error::new(
            ErrorKind::Input,
            format_args!("no problem has a field `{field}` to group by{known}"),
        ))
    }

    /// What `clr fit` writes.
    pub fn fit(
        &self,
        supervision: Supervision,
        on_progress: OnProgress<'_>,
    ) -> Result<FittedModel> {
        FittedModel::fit_with(
            &pools(&self.problems),
            &self.config,
            supervision,
            on_progress,
        )
    }

    /// What `clr tune` writes and reports.
    pub fn tune(
        &self,
        prices: &Prices,
        goal: Goal,
        seed: u64,
        on_progress: OnProgress<'_>,
    ) -> Result<Tuning> {
        clr_eval::tune(
            &pools(&self.problems),
            &self.config,
            prices,
            goal,
            seed,
            on_progress,
        )
    }

    /// What `clr eval --per-problem` writes: a row for each problem, with each method's answer.
    pub fn per_problem(&self, evaluation: &Evaluation, format: tables::RowFormat) -> String {
        tables::per_problem(evaluation, &self.problems, format)
    }

    /// The page for an `evaluation` of these problems.
    pub fn page(&self, evaluation: &Evaluation) -> Result<String> {
        html_report(evaluation, &self.problems, &self.config)
    }

    /// What `clr cost table` writes.
    pub fn cost_table(&self) -> Result<Vec<u8>> {
        verification_cost_table(&self.problems, &self.config)
    }
}
