//! Accuracy within groups of problems, and at other exponents.

use std::collections::BTreeMap;

use clr_methods::{Method, Pool, Questions};
use clr_vote::{ClrConfig, Error, ErrorKind, Result};
use serde::Serialize;

use crate::{
    report::MethodReport,
    statistics::{paired_by_question, share},
};

/// A field with more values names problems, and no groups of them.
const MOST_GROUPS: usize = 500;

/// An accuracy, and a paired 95% bootstrap interval for it less majority's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gain {
    /// The share of problems answered rightly.
    pub accuracy: f64,
    /// The interval.
    pub vs_majority: [f64; 2],
}

/// The problems that share one value of a field.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// How many there are.
    pub problems: usize,
    /// Each method on them. The fitted ones learned from all groups.
    pub methods: BTreeMap<Method, Gain>,
}

/// CLR at one exponent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AtM {
    /// The exponent.
    pub m: usize,
    /// What it comes to.
    #[serde(flatten)]
    pub gain: Gain,
}

fn gain(questions: &Questions, grades: &[bool], majority: &[bool], seed: u64) -> Gain {
    Gain {
        accuracy: share(grades),
        vs_majority: paired_by_question(questions, grades, majority, seed),
    }
}

fn is_right(pool: &Pool, choice: Option<usize>) -> bool {
    choice.is_some_and(|index| pool.samples()[index].correct)
}

/// The places of the problems that have each of `values`.
pub(crate) fn places(values: &[String]) -> Result<BTreeMap<&str, Vec<usize>>> {
    let mut places: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (place, value) in values.iter().enumerate() {
        places.entry(value).or_default().push(place);
    }
    if places.len() > MOST_GROUPS {
        let cause = format_args!(
            "the field has {} different values, and at most {MOST_GROUPS} can be groups",
            places.len()
        );
        return Err(Error::new(ErrorKind::Input, cause));
    }
    Ok(places)
}

pub(crate) fn group(
    places: &[usize],
    pools: &[Pool],
    methods: &BTreeMap<Method, MethodReport>,
    seed: u64,
) -> Group {
    let grades = |report: &MethodReport| {
        places
            .iter()
            .map(|&place| is_right(&pools[place], report.choices[place]))
            .collect::<Vec<_>>()
    };
    let questions = Questions::of(places.iter().map(|&place| &pools[place]));
    let majority = grades(&methods[&Method::Majority]);
    let methods = methods
        .iter()
        .map(|(&method, report)| (method, gain(&questions, &grades(report), &majority, seed)));
    Group {
        problems: places.len(),
        methods: methods.collect(),
    }
}

pub(crate) fn at_m(
    m: usize,
    pools: &[Pool],
    config: &ClrConfig,
    majority: &MethodReport,
    seed: u64,
) -> Result<AtM> {
    let grade = |pool: &Pool| {
        Ok(is_right(
            pool,
            Method::Clr
                .winner(pool, &config.with_m(m))?
                .map(|winner| winner.index),
        ))
    };
    let grades: Vec<bool> = pools.iter().map(grade).collect::<Result<_>>()?;
    let majority: Vec<bool> = pools
        .iter()
        .zip(&majority.choices)
        .map(|(pool, &choice)| is_right(pool, choice))
        .collect();
    Ok(AtM {
        m,
        gain: gain(&Questions::of(pools), &grades, &majority, seed),
    })
}
