//! Accuracy within groups of problems, and at other exponents.

use std::collections::BTreeMap;

use clr_methods::{Pool, Questions, numbers::mean};
use clr_vote::{Error, ErrorKind, Result};
use serde::Serialize;

use super::served::Served;
use crate::{
    rows::{Row, Rows, Way},
    statistics::paired_by_question,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// How many of them are graded.
    pub problems: usize,
    /// Each row on them, by its name. The fitted ones learned from all groups.
    pub methods: BTreeMap<String, Gain>,
    /// What voting did to them, if they are from a server's log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served: Option<Served>,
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

impl Group {
    /// Of the problems at these `places`.
    pub(crate) fn of(places: &[usize], pools: &[Pool], rows: &Rows, seed: u64) -> Self {
        let gain = |row: &Row| {
            let tried = |&place: &usize| {
                let [own, majority] = [row, rows.majority()].map(|own| own.entry.attempts[place]);
                Some((&pools[place], own?.right, majority?.right))
            };
            let tried: Vec<_> = places.iter().filter_map(tried).collect();
            let questions = Questions::of(tried.iter().map(|&(pool, ..)| pool));
            let gains = tried.iter().map(|(_, own, majority)| own - majority);
            let gain = Gain {
                accuracy: mean(tried.iter().map(|&(_, own, _)| own)),
                vs_majority: paired_by_question(&questions, gains, seed),
            };
            (!tried.is_empty()).then(|| (row.name.to_string(), gain))
        };
        Self {
            problems: places.len(),
            methods: rows.iter().filter_map(gain).collect(),
            served: None,
        }
    }
}

impl AtM {
    /// `None` unless `row` is of CLR at some exponent.
    pub(crate) fn of(row: &Row) -> Option<Self> {
        let Way::ClrAt(m) = row.name else { return None };
        let gain = Gain {
            accuracy: row.accuracy,
            vs_majority: row.vs_majority,
        };
        Some(Self { m, gain })
    }
}
