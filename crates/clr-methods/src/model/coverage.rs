//! What the problems had that a model was fitted on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scaling::Scaling;
use crate::{numbers::mean, pool::Pool};

/// What the training problems had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coverage {
    /// Nine in ten had at least so many answers.
    pub(crate) answers: usize,
    /// For each signal, the share of problems in which some answer had it.
    pub(crate) signals: BTreeMap<String, f64>,
    /// For each generator of the [`Scaling`], the share of problems that had it.
    pub(crate) generators: Vec<f64>,
}

impl Coverage {
    /// Of `pools`, of which there are some.
    pub(crate) fn of(scaling: &Scaling, pools: &[&Pool]) -> Self {
        let share = |has: &dyn Fn(&Pool) -> bool| mean(pools.iter().map(|pool| has(pool).into()));
        let mut answers: Vec<usize> = pools.iter().map(|pool| pool.answered()).collect();
        answers.sort_unstable();
        Self {
            answers: answers.get(answers.len() / 10).copied().unwrap_or(0),
            signals: scaling
                .signals()
                .map(|name| (name.into(), share(&|pool| has_signal(pool, name))))
                .collect(),
            generators: (0..scaling.distinct_generators())
                .map(|place| share(&|pool| has_generator(pool, scaling, place)))
                .collect(),
        }
    }
}

pub(super) fn has_signal(pool: &Pool, name: &str) -> bool {
    pool.samples().iter().any(|ballot| ballot.has_signal(name))
}

pub(super) fn has_generator(pool: &Pool, scaling: &Scaling, place: usize) -> bool {
    let mut ballots = pool.samples().iter().filter(|ballot| !ballot.failed);
    ballots.any(|ballot| scaling.generator(ballot.generator.as_deref()) == Some(place))
}
