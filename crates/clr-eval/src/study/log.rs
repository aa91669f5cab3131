//! What voting did in a server's log, as a whole and by group.

use std::collections::BTreeMap;

use clr_decide::{Prepared, Prices};
use clr_methods::{generator_names, signal_names};
use clr_vote::Result;

use super::{
    groups::{Group, places},
    served::{Request, Served},
};

/// What voting did in a whole log, and in each group of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServedLog {
    all: Option<Served>,
    by: BTreeMap<String, Served>,
}

impl ServedLog {
    /// Of those `problems` that are lines of a log. `groups` has a value for each problem, or is empty.
    pub fn of(
        problems: &[Prepared],
        groups: &[String],
        prices: &Prices,
        seed: u64,
    ) -> Result<Self> {
        let pools = || problems.iter().map(|own| &own.pool);
        let mut names = signal_names(pools())?;
        names.extend(generator_names(pools()).into_iter().flatten());
        prices.check_names(&names)?;
        let lines = problems.iter().map(|own| Request::of(own, prices));
        let lines: Vec<_> = lines.collect::<Result<_>>()?;
        let of_group = |(value, places): (&str, Vec<usize>)| {
            let own = places.iter().filter_map(|&place| lines.get(place));
            Some((value.into(), Served::of(own, seed)?))
        };
        Ok(Self {
            all: Served::of(lines.iter(), seed),
            by: (places(groups)?.into_iter()).filter_map(of_group).collect(),
        })
    }

    /// Puts it into the fields `served` and `by` of a report.
    pub fn add_to(self, served: &mut Option<Served>, by: &mut BTreeMap<String, Group>) {
        *served = self.all;
        for (value, own) in self.by {
            by.entry(value).or_default().served = Some(own);
        }
    }
}
