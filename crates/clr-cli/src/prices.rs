//! `--price`, which `tune` and `eval` share.

use clr_decide::Prices;

#[derive(clap::Args)]
pub(crate) struct PriceArgs {
    /// What one sample of a generator, or a signal on one sample, costs (repeatable) [default: a
    /// sample's own `cost`, else 1; log-probs are free]
    #[arg(long, value_name = "NAME=P", value_parser = named_price)]
    price: Vec<(String, f64)>,
}

fn named_price(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(name, price)| Some((name.trim().into(), price.trim().parse().ok()?)));
    parsed.ok_or("expected NAME=P, such as judge=0.25")
}

impl PriceArgs {
    pub(crate) fn prices(&self) -> clr_vote::Result<Prices> {
        let mut prices = Prices::default();
        for (name, price) in &self.price {
            prices.set(name, *price)?;
        }
        Ok(prices)
    }
}
