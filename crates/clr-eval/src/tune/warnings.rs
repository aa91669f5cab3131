//! Warns where the default price of 1 is unlikely to be what the user meant.

use clr_decide::{Ballot, Pool};
use clr_record::is_same_name;

use super::market::Market;

pub(super) fn about_prices(market: &Market<'_>, budget: f64) -> Vec<String> {
    let mut warnings = unaffordable_signals(market, budget);
    warnings.extend(missing_costs(market));
    warnings
}

fn has_price(market: &Market<'_>, name: &str) -> bool {
    market
        .prices
        .names()
        .any(|priced| is_same_name(priced, name))
}

fn unaffordable_signals(market: &Market<'_>, budget: f64) -> Vec<String> {
    let warning = |name| {
        format!(
            "the signal `{name}` has no price and so costs 1, which this budget cannot pay; \
             if it is free, price it at 0"
        )
    };
    market
        .signals
        .iter()
        .filter(|name| !has_price(market, name) && market.prices.of_signal(name) >= budget)
        .map(warning)
        .collect()
}

fn missing_costs(market: &Market<'_>) -> Option<String> {
    let mut answered = market
        .pools
        .iter()
        .flat_map(Pool::samples)
        .filter(|ballot| ballot.cluster.is_some());
    let is_unpriced = |ballot: &&Ballot| {
        let generator = ballot.generator.as_deref();
        ballot.cost.is_none() && !generator.is_some_and(|name| has_price(market, name))
    };
    let unpriced = answered.clone().filter(is_unpriced).count();
    (unpriced > 0 && answered.any(|ballot| ballot.cost.is_some()))
        .then(|| format!("{unpriced} samples have no `cost` although others do, and so count as 1"))
}
