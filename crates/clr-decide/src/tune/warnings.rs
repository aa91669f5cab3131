//! Warns of what tuning left out, and where the default price of 1 is unlikely to be meant.

use clr_methods::{Ballot, Pool};

use super::trials::Trials;

pub(super) fn all(trials: &Trials<'_>, budget: f64) -> Vec<String> {
    let mut warnings = unaffordable_signals(trials, budget);
    warnings.extend(missing_costs(trials));
    warnings.extend(trials.scarce.iter().map(|(name, share)| {
        format!("`{name}` is missing from {:.0}% of the file, so what it is worth cannot be told, and the strategy does not buy it", 100.0 * (1.0 - share))
    }));
    warnings
}

fn unaffordable_signals(trials: &Trials<'_>, budget: f64) -> Vec<String> {
    let warning = |name| {
        format!(
            "the signal `{name}` has no price and so costs 1, which this budget cannot pay; \
             if it is free, price it at 0"
        )
    };
    trials
        .signals
        .iter()
        .filter(|name| !trials.prices.has(name) && trials.prices.of_signal(name) >= budget)
        .map(warning)
        .collect()
}

fn missing_costs(trials: &Trials<'_>) -> Option<String> {
    let mut answered = trials
        .pools
        .iter()
        .flat_map(Pool::samples)
        .filter(|ballot| ballot.cluster.is_some());
    let is_unpriced = |ballot: &&Ballot| {
        let generator = ballot.generator.as_deref();
        ballot.cost.is_none() && !generator.is_some_and(|name| trials.prices.has(name))
    };
    let unpriced = answered.clone().filter(is_unpriced).count();
    (unpriced > 0 && answered.any(|ballot| ballot.cost.is_some()))
        .then(|| format!("{unpriced} samples are of a generator with no `cost` although others have one, and so count as 1"))
}
