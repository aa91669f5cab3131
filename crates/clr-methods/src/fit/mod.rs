//! Fits a model, with grades or without.

mod abstain;
mod describe;
pub(crate) mod full_vote;
mod labelled;
mod newton;
pub(crate) mod scaling;
mod subsets;
mod supervision;
pub(crate) mod terms;
mod trust;
mod unlabelled;

pub use supervision::{CrossValidated, Supervision};

use std::collections::HashMap;

use clr_vote::{ClrConfig, Error, ErrorKind, Result};

use crate::{
    model::{
        FittedModel, Subset,
        coverage::Coverage,
        features::FeatureMatrix,
        parameters::{Parameters, Rule, Target, Trust},
        scaling::Scaling,
        subset::SubsetView,
    },
    pool::Pool,
    questions::Questions,
};
use labelled::Example;

const FEWEST_PROBLEMS: usize = 20;
const FEWEST_OF_EACH_GRADE: usize = 5;

/// Those of `pools` in which some sample has an answer.
fn answered<'a>(pools: &[&'a Pool]) -> Vec<&'a Pool> {
    pools
        .iter()
        .copied()
        .filter(|pool| pool.answered() > 0)
        .collect()
}

/// Refuses `pools` with too few questions, or too few right or wrong answers, to learn from.
pub fn check_size(pools: &[&Pool], target: Target) -> Result<()> {
    let mut problems = 0;
    let mut right = 0;
    let mut wrong = 0;
    let pools = answered(pools);
    for pool in Questions::of(pools.iter().copied())
        .firsts()
        .map(|first| pools[first])
    {
        let graded = pool
            .samples()
            .iter()
            .filter_map(|ballot| Some((ballot.cluster?, ballot.correct)));
        let grades: HashMap<u32, bool> = graded.rev().collect();
        problems += 1;
        right += grades.values().filter(|&&correct| correct).count();
        wrong += grades.values().filter(|&&correct| !correct).count();
    }
    if problems >= FEWEST_PROBLEMS && right.min(wrong) >= FEWEST_OF_EACH_GRADE {
        return Ok(());
    }
    let fault = match target {
        Target::Grades => format!(
            "too little data to fit: it takes {FEWEST_PROBLEMS} graded problems on different questions with \
             {FEWEST_OF_EACH_GRADE} right and {FEWEST_OF_EACH_GRADE} wrong answers among them, \
             and there are {problems} with {right} right and {wrong} wrong"
        ),
        Target::FullVote => format!(
            "too little data to tune: it takes {FEWEST_PROBLEMS} problems on different questions, and \
             {FEWEST_OF_EACH_GRADE} answers that differ from the full vote's. There are {problems} problems \
             and {wrong} such answers"
        ),
    };
    Err(Error::new(ErrorKind::Input, fault))
}

fn parameters(
    pools: &[&Pool],
    config: &ClrConfig,
    scaling: Scaling,
    rule: Rule,
    trust: Vec<Trust>,
) -> Parameters {
    Parameters {
        clr_format: Parameters::FORMAT,
        problems: pools.len(),
        coverage: Some(Coverage::of(&scaling, pools)),
        config: *config,
        rules: Default::default(),
        traffic: None,
        trust,
        abstention: None,
        target: Target::Grades,
        rule,
        scaling,
    }
}

/// `on_step` is called [`labelled::STEPS`] times.
pub(crate) fn with_labels(
    pools: &[&Pool],
    config: &ClrConfig,
    on_step: &dyn Fn(),
) -> Result<Parameters> {
    crate::check_config(config)?;
    check_size(pools, Target::Grades)?;
    let pools = answered(pools);
    let scaling = scaling::learn(&pools, &scaling::signal_names(pools.iter().copied())?);
    let examples = Example::all(&scaling, &pools);
    let matrices = || examples.iter().map(|example| &example.matrix);
    let rule = labelled::learn(
        &scaling,
        &examples,
        &|visit| {
            matrices()
                .enumerate()
                .for_each(|(place, matrix)| visit(place, matrix))
        },
        &|visit| subsets::show(&scaling, &examples, visit),
        on_step,
    );
    let trust = trust::of_labelled(&scaling, &rule, matrices());
    Ok(parameters(
        &pools,
        config,
        scaling,
        Rule::Labelled(rule),
        trust,
    ))
}

/// Shows subsets of problems to its argument, each with the place of its pool.
pub type Subsets<'a> = &'a dyn Fn(&mut dyn FnMut(usize, Subset<'_>));

impl FittedModel {
    /// Learns to judge such `subsets` of `pools` as a strategy will come to. It reads only `signals`, of
    /// which the subsets may lack the `priced` ones. `target` says where the pools' grades are from.
    pub fn fit_to_subsets(
        pools: &[&Pool],
        config: &ClrConfig,
        target: Target,
        signals: &[&str],
        priced: &[&str],
        subsets: Subsets<'_>,
    ) -> Result<Self> {
        let scaling = scaling::learn(pools, signals);
        let examples = Example::all(&scaling, pools);
        let views = |visit: &mut dyn FnMut(usize, &FeatureMatrix)| {
            let mut view = SubsetView::new(&scaling, priced);
            subsets(&mut |place, subset| visit(place, view.of(&examples[place].matrix, subset)));
        };
        let rule = labelled::learn(&scaling, &examples, &views, &views, &|| ());
        let matrices = examples.iter().map(|example| &example.matrix);
        let trust = trust::of_labelled(&scaling, &rule, matrices);
        Parameters {
            target,
            clr_format: match target {
                Target::Grades => Parameters::FORMAT,
                Target::FullVote => Parameters::TARGETED_FORMAT,
            },
            ..parameters(pools, config, scaling, Rule::Labelled(rule), trust)
        }
        .try_into()
    }
}

pub(crate) fn without_labels(pools: &[&Pool], config: &ClrConfig) -> Result<Parameters> {
    crate::check_config(config)?;
    let pools = answered(pools);
    if pools.len() < FEWEST_PROBLEMS {
        let fault = format_args!(
            "too little data to fit: it takes {FEWEST_PROBLEMS} problems with answers, and there are {}",
            pools.len()
        );
        return Err(Error::new(ErrorKind::Input, fault));
    }
    let scaling = scaling::learn(&pools, &scaling::signal_names(pools.iter().copied())?);
    let matrices: Vec<FeatureMatrix> = pools.iter().map(|pool| scaling.features(pool)).collect();
    let rule = unlabelled::learn(&scaling, &pools, &matrices)?;
    let trust = trust::of_unlabelled(&scaling, &rule);
    Ok(parameters(
        &pools,
        config,
        scaling,
        Rule::Unlabelled(rule),
        trust,
    ))
}
