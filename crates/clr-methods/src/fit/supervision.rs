//! The fitted vote as users fit it, and its cross-validation.

use std::borrow::Borrow;

use clr_vote::{ClrConfig, Error, ErrorKind, Result};

use super::{abstain, describe, labelled::STEPS};
use crate::{
    fit,
    model::{FittedModel, choice::FittedChoice, parameters::Parameters},
    parallel::{OnProgress, Progress, in_parallel},
    pool::Pool,
    questions::{FOLDS, Questions},
};

/// What a fit goes by.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Supervision {
    /// The grades.
    #[default]
    Grades,
    /// The grades, and the model abstains so that at most this share of its answers is wrong. That
    /// holds with 95% confidence, on problems drawn like those that it was fitted on.
    MaxError(f64),
    /// Agreement among the samples. No grade is read.
    Unlabelled,
}

impl FittedModel {
    /// Learns from graded pools, with whatever signals and generators they have. The same pools
    /// always give the same model.
    ///
    /// It needs 20 problems, with 5 right and 5 wrong distinct answers among them.
    pub fn fit(pools: &[impl Borrow<Pool>], config: &ClrConfig) -> Result<Self> {
        Self::fit_with(pools, config, Supervision::Grades, &drop)
    }

    /// [`fit`](Self::fit), with any supervision.
    pub fn fit_with(
        pools: &[impl Borrow<Pool>],
        config: &ClrConfig,
        supervision: Supervision,
        on_progress: OnProgress<'_>,
    ) -> Result<Self> {
        let all: Vec<&Pool> = pools.iter().map(Borrow::borrow).collect();
        let parameters = match supervision {
            Supervision::Unlabelled => fit::without_labels(&all, config)?,
            Supervision::Grades => {
                let progress = Progress::new(STEPS, on_progress);
                fit::with_labels(&all, config, &|| progress.step())?
            }
            Supervision::MaxError(max_error) => abstaining(&all, config, max_error, on_progress)?,
        };
        parameters.try_into()
    }

    /// What it learned to trust, as lines for a person to read.
    pub fn describe(&self) -> Vec<String> {
        self.parameters()
            .map(describe::describe)
            .unwrap_or_default()
    }
}

fn abstaining(
    pools: &[&Pool],
    config: &ClrConfig,
    max_error: f64,
    on_progress: OnProgress<'_>,
) -> Result<Parameters> {
    if !(max_error > 0.0 && max_error < 1.0) {
        return Err(Error::new(
            ErrorKind::Config,
            "max_error must be above 0 and below 1",
        ));
    }
    let progress = Progress::new((FOLDS + 1) * STEPS, on_progress);
    let fit = |pools: &[&Pool]| fit::with_labels(pools, config, &|| progress.step());
    let mut parameters = fit(pools)?;
    let choices = CrossValidated::new(pools, fit)?.choices(pools)?;
    let graded = |(choice, pool): (&Option<FittedChoice>, &Pool)| {
        choice
            .as_ref()
            .map(|choice| (choice.confidence, pool.samples()[choice.index()].correct))
    };
    // The bound takes its answers for independent, which those to one question are not.
    let questions = Questions::of(pools.iter().copied());
    let firsts = questions
        .firsts()
        .map(|first| (&choices[first], pools[first]));
    let predictions: Vec<_> = firsts.filter_map(graded).collect();
    let abstention = abstain::learn(&predictions, questions.count(), max_error).map_err(|bound| {
        let cause = format_args!(
            "these {} problems cannot support an error of at most {max_error}: among the surest \
             answers it may still be {bound:.3}. Allow more error, or grade more problems", questions.count()
        );
        Error::new(ErrorKind::Input, cause)
    })?;
    parameters.abstention = Some(abstention);
    Ok(parameters)
}

/// A model for each fold, which never saw that fold's problems.
#[derive(Debug)]
pub struct CrossValidated {
    /// The model of each fold.
    pub models: Vec<FittedModel>,
    /// Says in which fold each problem is held out.
    pub questions: Questions,
}

impl CrossValidated {
    fn new(pools: &[&Pool], fit: impl Fn(&[&Pool]) -> Result<Parameters> + Sync) -> Result<Self> {
        let questions = Questions::of(pools.iter().copied());
        let models = in_parallel(FOLDS, |fold| {
            let training: Vec<&Pool> = questions.outside(fold).map(|place| pools[place]).collect();
            fit(&training)?.try_into()
        });
        Ok(Self {
            models: models.into_iter().collect::<Result<_>>()?,
            questions,
        })
    }

    /// Fits each model to grades.
    pub fn with_labels(
        pools: &[Pool],
        config: &ClrConfig,
        on_progress: OnProgress<'_>,
    ) -> Result<Self> {
        let progress = Progress::new(FOLDS * STEPS, on_progress);
        let fit = |pools: &[&Pool]| fit::with_labels(pools, config, &|| progress.step());
        Self::new(&Vec::from_iter(pools), fit)
    }

    /// Fits each model to agreement alone.
    pub fn without_labels(pools: &[Pool], config: &ClrConfig) -> Result<Self> {
        Self::new(&Vec::from_iter(pools), |pools| {
            fit::without_labels(pools, config)
        })
    }

    /// The choice in each of the `pools` that it was made from, by the model that did not see it.
    pub fn choices(&self, pools: &[impl Borrow<Pool>]) -> Result<Vec<Option<FittedChoice>>> {
        let model = |place| &self.models[self.questions.fold(place)];
        let pools = pools.iter().map(Borrow::borrow).enumerate();
        pools
            .map(|(place, pool)| model(place).choose(pool))
            .collect()
    }
}
