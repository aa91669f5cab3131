//! Fits the models that `clr-decide` votes with.

pub(crate) mod abstain;
pub(crate) mod labelled;
pub(crate) mod newton;
pub(crate) mod subsets;
pub(crate) mod trust;
mod unlabelled;
pub(crate) mod vocabulary;
pub(crate) mod words;

use std::collections::HashMap;

use clr_decide::{
    Pool,
    parts::{Parameters, Rule, Sheet, Trust, Vocabulary},
};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};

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

pub(crate) fn check_size(pools: &[&Pool]) -> Result<()> {
    let mut problems = 0;
    let mut right = 0;
    let mut wrong = 0;
    for pool in answered(pools) {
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
    let fault = format_args!(
        "too little data to fit: it takes {FEWEST_PROBLEMS} graded problems with \
         {FEWEST_OF_EACH_GRADE} right and {FEWEST_OF_EACH_GRADE} wrong answers among them, \
         and there are {problems} with {right} right and {wrong} wrong"
    );
    Err(Error::new(ErrorKind::Input, fault))
}

pub(crate) fn parameters(
    problems: usize,
    config: &ClrConfig,
    vocabulary: Vocabulary,
    rule: Rule,
    trust: Vec<Trust>,
) -> Parameters {
    Parameters {
        clr_format: Parameters::FORMAT,
        problems,
        config: *config,
        trust,
        abstention: None,
        rule,
        vocabulary,
    }
}

/// `on_step` is called [`labelled::STEPS`] times.
pub(crate) fn with_labels(
    pools: &[&Pool],
    config: &ClrConfig,
    on_step: &dyn Fn(),
) -> Result<Parameters> {
    config.validate()?;
    check_size(pools)?;
    let pools = answered(pools);
    let vocabulary = vocabulary::learn(&pools, &vocabulary::signal_names(pools.iter().copied())?);
    let examples = Example::all(&vocabulary, &pools);
    let sheets = || examples.iter().map(|example| &example.sheet);
    let rule = labelled::learn(
        &vocabulary,
        &examples,
        &|visit| {
            sheets()
                .enumerate()
                .for_each(|(place, sheet)| visit(place, sheet))
        },
        &|visit| subsets::show(&vocabulary, &examples, visit),
        on_step,
    );
    let trust = trust::of_labelled(&vocabulary, &rule, sheets());
    Ok(parameters(
        pools.len(),
        config,
        vocabulary,
        Rule::Labelled(rule),
        trust,
    ))
}

pub(crate) fn without_labels(pools: &[&Pool], config: &ClrConfig) -> Result<Parameters> {
    config.validate()?;
    let pools = answered(pools);
    if pools.len() < FEWEST_PROBLEMS {
        let fault = format_args!(
            "too little data to fit: it takes {FEWEST_PROBLEMS} problems with answers, and there are {}",
            pools.len()
        );
        return Err(Error::new(ErrorKind::Input, fault));
    }
    let vocabulary = vocabulary::learn(&pools, &vocabulary::signal_names(pools.iter().copied())?);
    let sheets: Vec<Sheet> = pools.iter().map(|pool| vocabulary.sheet(pool)).collect();
    let rule = unlabelled::learn(&vocabulary, &sheets);
    let trust = trust::of_unlabelled(&vocabulary, &rule);
    Ok(parameters(
        pools.len(),
        config,
        vocabulary,
        Rule::Unlabelled(rule),
        trust,
    ))
}
