//! The graded problems of some files, and the studies that need them all at once.

use clr_decide::{Decider, Learned, Method, Pool, Prepared, Prices};
use clr_eval::{
    Attempt, Context, Entry, Evaluation, FittedModel, Goal, OnProgress, Study, Supervision, Tuning,
    Way,
};
use clr_methods::{generator_names, signal_names};
use clr_record::{Advice, Error, Setting};
use clr_vote::{ClrConfig, Result};

use crate::{
    cost_table::verification_cost_table,
    groups::values_of,
    judge::Judge,
    page::html_report,
    per_problem::PerProblem,
    preparer::failure,
    repeats::{self, Repeats},
    summary::Warning,
};

/// At least one graded problem, and the settings to vote with.
///
/// ```
/// use clr_pipeline::{Graded, Preparer};
///
/// let line = r#"{"gold": "42", "trajectories": [{"answer": "42.0"}, {"answer": "41"}]}"#;
/// let problem = clr_record::Problem::parse(line)?;
/// let mut preparer = Preparer::default();
/// preparer.grade = true;
/// let graded = Graded::new(vec![preparer.prepare(problem)?])?;
/// assert_eq!(graded.study(&Default::default(), Vec::new(), &drop)?.pass_at_1, 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Graded {
    problems: Vec<Prepared>,
    config: ClrConfig,
    repeats: Repeats,
    /// The signals that equal the grade, and that the user has not named.
    leaked: Vec<String>,
}

pub(crate) fn pools(problems: &[Prepared]) -> Vec<Pool> {
    problems
        .iter()
        .map(|problem| problem.pool.clone())
        .collect()
}

/// Files that were solved with different exponents may be studied together.
pub(crate) fn keep_own_exponents(problems: &mut [Prepared]) {
    for problem in problems {
        let m = problem.rules().config().m;
        problem.pool.set_exponent(m);
    }
}

impl Graded {
    /// Keeps the `problems` that are graded and no copy of another, and fails if none is.
    pub fn new(mut problems: Vec<Prepared>) -> Result<Self, Error> {
        problems.retain(|problem| problem.graded);
        let repeats = repeats::mark(&mut problems);
        keep_own_exponents(&mut problems);
        let Some(first) = problems.first() else {
            let advice = Advice::new(
                "If the file has other names for them, see {}",
                [Setting::named("column")],
            );
            let cause =
                "no problem is graded: each needs a `gold` answer, or `correct` on its samples";
            return Err(Error::invalid(cause).with_advice(advice));
        };
        // Signals that were chosen by name are the only ones left, and the user vouches for them.
        let leaked = match first.has_chosen_signals() {
            true => Vec::new(),
            false => clr_eval::leaked_signals(problems.iter().map(|problem| &problem.pool))
                .map_err(Error::invalid)?,
        };
        Ok(Self {
            config: first.rules().config(),
            problems,
            repeats,
            leaked,
        })
    }

    /// What was left out or counted once, which a user should know of.
    pub fn warnings(&self) -> Vec<Warning> {
        let Repeats { copies, others } = self.repeats;
        let mut warnings = Vec::new();
        if copies > 0 {
            warnings.push(Warning::new(format!(
                "{copies} problems are exact copies of earlier ones, and are left out"
            )));
        }
        if others > 0 {
            warnings.push(Warning::new(format!("{others} problems repeat an earlier question, so they are held out with it and count once in intervals")));
        }
        for name in &self.leaked {
            let sign = format!(
                "in the signal `{name}` the scores equal the grades, or pick as well as they do, so it probably comes from the gold \
                 answers, and it is left out of fitting and advice"
            );
            warnings.push(Warning::new(sign).advising(
                "if new problems will have it too, name it with {}",
                [Setting::with_value("signal", name)],
            ));
        }
        warnings
    }

    pub(crate) fn problems(&self) -> &[Prepared] {
        &self.problems
    }

    /// The pools that anything is learned from.
    fn trusted_pools(&self) -> Vec<Pool> {
        let mut pools = pools(&self.problems);
        for name in &self.leaked {
            pools.iter_mut().for_each(|pool| pool.remove_signal(name));
        }
        pools
    }

    /// The prices of `study`. Where it has none, those hold that a strategy of `judge` was tuned with.
    pub(crate) fn prices(&self, study: &Study, judge: &Judge) -> Result<Prices> {
        let Some(Learned::Strategy(strategy)) = &judge.learned else {
            return Ok(study.prices.clone());
        };
        let pools = || self.problems.iter().map(|own| &own.pool);
        let mut names = signal_names(pools())?;
        names.extend(generator_names(pools()).into_iter().flatten());
        Ok(study.prices.clone().or(strategy.prices(), &names))
    }

    /// What `clr eval` reports, with all that `study` asks for, and a row for each of the further `entries`.
    pub fn study(
        &self,
        study: &Study,
        entries: Vec<Entry>,
        on_progress: OnProgress<'_>,
    ) -> Result<Evaluation, Error> {
        let rules = self.problems[0].rules();
        let mut context = Context::default();
        context.groups = values_of(&self.problems, study.by.as_deref())?;
        context.leaked.clone_from(&self.leaked);
        context.chosen.clone_from(&rules.signals);
        context.entries = entries;
        let pools = pools(&self.problems);
        if rules.merge_fields {
            let verifiers = clr_eval::verifiers(&rules.signals, &pools);
            context.entries.push(
                self.merging_fields(&verifiers, &study.prices)
                    .map_err(failure)?,
            );
        }
        let mut evaluation =
            clr_eval::evaluate_study(&pools, context, &self.config, study, on_progress)
                .map_err(failure)?;
        if evaluation.oracle == 0.0 {
            evaluation.advice = self.why_nothing_is_right();
        }
        Ok(evaluation)
    }

    /// That is far more often a gold answer of another form than a model that always fails.
    fn why_nothing_is_right(&self) -> String {
        /// In characters.
        const MOST_SHOWN: usize = 80;
        let example = self.problems.iter().find_map(|Prepared { problem, .. }| {
            let answer = problem
                .samples
                .iter()
                .find_map(|sample| sample.answer.as_ref())?;
            let [id, gold, answer] = [&problem.id, problem.gold.as_ref()?, answer]
                .map(|text| text.chars().take(MOST_SHOWN).collect::<String>());
            Some(format!(
                " Problem {id:?} has the gold answer {gold:?}, and the answer {answer:?}."
            ))
        });
        format!(
            "No sample is right anywhere, so check that answers and grades are read as you mean them.{}",
            example.unwrap_or_default()
        )
    }

    /// The methods of an evaluation pick among samples, and this vote may build an answer too.
    fn merging_fields(&self, verifiers: &[&str], prices: &Prices) -> Result<Entry> {
        let attempt = |prepared| {
            let outcome = Decider::new(Method::Clr).decide(prepared)?;
            Ok(Some(Attempt::of_outcome(
                prepared, &outcome, verifiers, prices,
            )))
        };
        let attempts = self.problems.iter().map(attempt).collect::<Result<_>>()?;
        Ok(Entry::new(Way::MergedFields, verifiers, attempts))
    }

    /// Fits a model, which does not hold its rules yet.
    pub(crate) fn fit(
        &self,
        supervision: Supervision,
        on_progress: OnProgress<'_>,
    ) -> Result<FittedModel> {
        FittedModel::fit_with(
            &self.trusted_pools(),
            &self.config,
            supervision,
            on_progress,
        )
    }

    /// Tunes a strategy, which does not hold its rules yet.
    pub(crate) fn tune(
        &self,
        prices: &Prices,
        goal: Goal,
        seed: u64,
        on_progress: OnProgress<'_>,
    ) -> Result<Tuning> {
        clr_eval::tune(
            &self.trusted_pools(),
            &self.config,
            &prices.without(&self.leaked),
            goal,
            seed,
            on_progress,
        )
    }

    /// What `clr eval --per-problem` writes: a row for each problem, with each row's answer.
    pub fn per_problem<'a>(&'a self, evaluation: &'a Evaluation) -> PerProblem<'a> {
        PerProblem::of(evaluation, &self.problems)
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
