//! Which problems are worth sampling, by the weights of MaxEnt-Guided Policy Optimization (MGPO).

use alloc::collections::BTreeMap;

use clr_types::Result;

use crate::{is_non_negative, require};

fn decay(p: f32, gamma: f32, distance: impl Fn(f64) -> f64) -> Result<f32> {
    check_rate(p)?;
    require(
        is_non_negative(gamma),
        "gamma must be finite and not negative",
    )?;
    Ok(libm::exp(-f64::from(gamma) * distance(p.into())) as f32)
}

fn check_rate(p: f32) -> Result<()> {
    require(
        (0.0..=1.0).contains(&p),
        format_args!("the success rate {p} is outside [0, 1]"),
    )
}

/// `exp(-gamma * |2p - 1|)` for a success rate `p`.
///
/// ```
/// use clr_curiosity::{mgpo_kl_weight, mgpo_sampling_weight};
///
/// assert_eq!(mgpo_sampling_weight(0.5, 2.0)?, 1.0);
/// assert!(mgpo_sampling_weight(1.0, 2.0)? < 0.14);
/// assert_eq!(mgpo_kl_weight(1.0, 2.0)?, 0.25);
/// # Ok::<(), clr_curiosity::Error>(())
/// ```
///
/// # Errors
///
/// If `p` is outside `[0, 1]`, or `gamma` is negative or not finite.
pub fn mgpo_sampling_weight(p: f32, gamma: f32) -> Result<f32> {
    decay(p, gamma, |p| (2.0 * p - 1.0).abs())
}

/// `exp(-gamma * KL(p || 1/2))` for a success rate `p`, with the divergence in nats.
///
/// # Errors
///
/// As [`mgpo_sampling_weight`].
pub fn mgpo_kl_weight(p: f32, gamma: f32) -> Result<f32> {
    let term = |q: f64| if q > 0.0 { q * libm::log(2.0 * q) } else { 0.0 };
    decay(p, gamma, |p| (term(p) + term(1.0 - p)).max(0.0))
}

/// A running success rate for each sampling seed, as an exponential moving average.
///
/// A seed starts at one half, where its weight is highest, so that new seeds get sampled.
/// With the `serde` feature it has a versioned stored form.
///
/// ```
/// let mut rates = clr_curiosity::SuccessRates::new(0.5)?;
/// rates.observe(7, 1.0)?;
/// assert_eq!((rates.rate(7), rates.rate(8)), (0.75, 0.5));
/// assert!(rates.weight(7, 2.0)? < rates.weight(8, 2.0)?);
/// assert!(rates.iter().eq([(7, 0.75)]));
/// # Ok::<(), clr_curiosity::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "stored::Rates", into = "stored::Rates")
)]
pub struct SuccessRates {
    alpha: f32,
    rates: BTreeMap<u64, f32>,
}

impl SuccessRates {
    /// Each observation will move a rate `alpha` of the way toward it. `alpha` is above 0 and at
    /// most 1.
    ///
    /// # Errors
    ///
    /// If `alpha` is out of its range.
    pub fn new(alpha: f32) -> Result<Self> {
        require(
            alpha > 0.0 && alpha <= 1.0,
            "alpha must be above 0 and at most 1",
        )?;
        Ok(Self {
            alpha,
            rates: BTreeMap::new(),
        })
    }

    /// Records the share of a round's samples that succeeded.
    ///
    /// # Errors
    ///
    /// If `success` is outside `[0, 1]`.
    pub fn observe(&mut self, seed: u64, success: f32) -> Result<()> {
        check_rate(success)?;
        let rate = self.rate(seed);
        self.rates
            .insert(seed, (rate + self.alpha * (success - rate)).clamp(0.0, 1.0));
        Ok(())
    }

    /// The current rate of `seed`.
    pub fn rate(&self, seed: u64) -> f32 {
        self.rates.get(&seed).copied().unwrap_or(0.5)
    }

    /// Each seed that has been observed, and its rate, in rising order of seeds.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u64, f32)> {
        self.rates.iter().map(|(&seed, &rate)| (seed, rate))
    }

    /// [`mgpo_sampling_weight`] of the current rate of `seed`.
    ///
    /// # Errors
    ///
    /// If `gamma` is negative or not finite.
    pub fn weight(&self, seed: u64, gamma: f32) -> Result<f32> {
        mgpo_sampling_weight(self.rate(seed), gamma)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use alloc::vec::Vec;

    use clr_types::{Error, Result};

    use super::{SuccessRates, check_rate, require};

    const FORMAT: u32 = 1;

    /// Pairs, since not every format takes numbers as keys.
    #[derive(serde::Serialize, serde::Deserialize)]
    pub(super) struct Rates {
        clr_format: u32,
        alpha: f32,
        rates: Vec<(u64, f32)>,
    }

    impl From<SuccessRates> for Rates {
        fn from(rates: SuccessRates) -> Self {
            Self {
                clr_format: FORMAT,
                alpha: rates.alpha,
                rates: rates.iter().collect(),
            }
        }
    }

    impl TryFrom<Rates> for SuccessRates {
        type Error = Error;

        fn try_from(stored: Rates) -> Result<Self> {
            require(
                stored.clr_format <= FORMAT,
                "these success rates need a newer clr",
            )?;
            let mut rates = Self::new(stored.alpha)?;
            for (seed, rate) in stored.rates {
                check_rate(rate)?;
                rates.rates.insert(seed, rate);
            }
            Ok(rates)
        }
    }
}
