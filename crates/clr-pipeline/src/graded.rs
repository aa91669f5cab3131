//! The graded problems of some files, and the studies that need them all at once.

use clr_decide::{Pool, Prepared, Weighting};
use clr_eval::{Evaluation, FittedModel};
use clr_record::{Advice, Error, Setting};
use clr_vote::{ClrConfig, Result};

use crate::{cost_table::verification_cost_table, page::html_report};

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

    fn pools(&self) -> Vec<Pool> {
        self.problems
            .iter()
            .map(|problem| problem.pool.clone())
            .collect()
    }

    /// What `clr eval` reports. `seed` fixes the intervals and the subsets.
    pub fn evaluate(&self, seed: u64) -> Result<Evaluation> {
        clr_eval::evaluate(&self.pools(), &self.config, seed)
    }

    /// What `clr fit` writes.
    pub fn fit(&self) -> Result<FittedModel> {
        FittedModel::fit(&self.pools(), &self.config)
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
