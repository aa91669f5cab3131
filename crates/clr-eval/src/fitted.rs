//! The fitted vote as users fit it, and its cross-validation.

use clr_decide::{FittedChoice, Model, Pool, Reliance, parts::Parameters};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::{
    folds::{FOLDS, OnProgress, Progress, in_parallel, training},
    learn::{self, abstain, labelled::STEPS, words},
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

/// How far to trust counts, lengths, signals and generators. Serde gives its versioned file.
///
/// ```
/// use clr_eval::{FittedModel, Pool, Sample};
///
/// // Invented: the sample with the higher reward is the right one.
/// let sample = |cluster, reward: f64| Sample::new(Some(cluster), 10).with_signal("reward", reward);
/// let pool = Pool::new(vec![sample(0, -7.5), sample(1, 3.0).with_correct(true)])?;
/// let model = FittedModel::fit(&vec![pool.clone(); 30], &Default::default())?;
/// assert_eq!(model.vote(&pool)?.unwrap().index(), 1);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FittedModel(Model);

impl AsRef<Model> for FittedModel {
    fn as_ref(&self) -> &Model {
        &self.0
    }
}

impl From<Model> for FittedModel {
    fn from(model: Model) -> Self {
        Self(model)
    }
}

impl FittedModel {
    /// Learns from graded pools, with whatever signals and generators they have. The same pools
    /// always give the same model.
    ///
    /// It needs 20 problems, with 5 right and 5 wrong distinct answers among them.
    pub fn fit(pools: &[Pool], config: &ClrConfig) -> Result<Self> {
        Self::fit_with(pools, config, Supervision::Grades, &drop)
    }

    /// [`fit`](Self::fit), with any supervision.
    pub fn fit_with(
        pools: &[Pool],
        config: &ClrConfig,
        supervision: Supervision,
        on_progress: OnProgress<'_>,
    ) -> Result<Self> {
        let all: Vec<&Pool> = pools.iter().collect();
        let parameters = match supervision {
            Supervision::Unlabelled => learn::without_labels(&all, config)?,
            Supervision::Grades => {
                let progress = Progress::new(STEPS, on_progress);
                learn::with_labels(&all, config, &|| progress.step())?
            }
            Supervision::MaxError(max_error) => abstaining(pools, config, max_error, on_progress)?,
        };
        parameters.try_into().map(Self)
    }

    /// How many problems it learned from.
    pub fn problems(&self) -> usize {
        self.0.problems()
    }

    /// What it learned to trust, as lines for a person to read.
    pub fn describe(&self) -> Vec<String> {
        self.0.parameters().map(words::describe).unwrap_or_default()
    }

    /// Picks a cluster, with the settings that it was fitted under; `None` if no sample has an
    /// answer.
    ///
    /// It refuses a pool that has a choice to make and lacks what the model relies on. For one pool
    /// among many, use [`Model::vote`] and a [`Reliance`].
    pub fn vote(&self, pool: &Pool) -> Result<Option<FittedChoice>> {
        let mut reliance = Reliance::of(&self.0);
        reliance.add(pool);
        reliance.check()?;
        self.0.vote(pool)
    }
}

fn abstaining(
    pools: &[Pool],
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
    let fit = |pools: &[&Pool]| learn::with_labels(pools, config, &|| progress.step());
    let mut parameters = fit(&training(FOLDS, pools))?;
    let choices = CrossValidated::new(pools, fit)?.choices(pools)?;
    let graded = |(choice, pool): (&Option<FittedChoice>, &Pool)| {
        choice
            .as_ref()
            .map(|choice| (choice.confidence, pool.samples()[choice.index()].correct))
    };
    let predictions: Vec<_> = choices.iter().zip(pools).filter_map(graded).collect();
    let abstention = abstain::learn(&predictions, pools.len(), max_error).map_err(|bound| {
        let cause = format_args!(
            "these {} problems cannot support an error of at most {max_error}: among the surest \
             answers it may still be {bound:.3}. Allow more error, or grade more problems",
            pools.len()
        );
        Error::new(ErrorKind::Input, cause)
    })?;
    parameters.abstention = Some(abstention);
    Ok(parameters)
}

/// A model for each fold, which never saw that fold's problems.
pub(crate) struct CrossValidated(Vec<Model>);

impl CrossValidated {
    pub(crate) fn new(
        pools: &[Pool],
        fit: impl Fn(&[&Pool]) -> Result<Parameters> + Sync,
    ) -> Result<Self> {
        let models = in_parallel(FOLDS, |fold| fit(&training(fold, pools))?.try_into());
        models.into_iter().collect::<Result<_>>().map(Self)
    }

    pub(crate) fn model_for(&self, problem: usize) -> &Model {
        &self.0[problem % FOLDS]
    }

    pub(crate) fn choices(&self, pools: &[Pool]) -> Result<Vec<Option<FittedChoice>>> {
        pools
            .iter()
            .enumerate()
            .map(|(place, pool)| self.model_for(place).vote(pool))
            .collect()
    }
}
