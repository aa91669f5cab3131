//! The settings of a vote, and their ranges.

use crate::{Error, ErrorKind, Result};

/// Beyond this, rounding in the mean alone would change a reliability by several per cent.
const MAX_M: usize = 1_000_000;
const DEFAULT_TAU_V: f32 = 0.5;

/// How verdicts enter the mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum VerdictMode {
    /// As they are.
    #[default]
    Soft,
    /// As 1 when above [`ClrConfig::tau_v`] and 0 otherwise, as in the paper.
    Binary,
}

/// What to do with a trajectory that does not have `m` claims. The exponent is `m` either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum ClaimCount {
    /// Refuse it. Claims that are [absent](crate::ABSENT) in their places count toward `m`.
    #[default]
    Exact,
    /// Average the claims that it has. With none, it is not verified, and borrows a reliability.
    MeanOfPresent,
}

/// The settings of the vote and of the curiosity signals. Start from `default()` and set fields.
///
/// ```
/// use clr_types::{ClaimCount, ClrConfig, VerdictMode};
///
/// let vote = ClrConfig::default().with_k(8).with_m(3).with_tiebreak_eps(0.01);
/// let vote = vote.with_claim_count(ClaimCount::MeanOfPresent).with_tau_v(0.9);
/// assert_eq!(vote.threshold(), Some(0.9));
/// assert_eq!(vote.with_verdict_mode(VerdictMode::Soft).threshold(), None);
///
/// let learning = vote.with_tau_reliable(0.6).with_tau_curiosity(1.0).with_alpha_freeze_thaw(0.05);
/// learning.with_gamma_mgpo(1.0).with_lambda_long2short(0.1).validate()?;
/// assert!(vote.with_m(0).validate().is_err());
/// # Ok::<(), clr_types::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[non_exhaustive]
pub struct ClrConfig {
    /// Expected trajectories per vote (32). It sizes the scratch and is no limit.
    pub k: usize,
    /// Claims per trajectory, and the exponent of the mean verdict (5). From 1 to 1,000,000.
    pub m: usize,
    /// A binary verdict is 1 above this (0.5). Any other value makes verdicts binary, whatever
    /// [`verdict_mode`](Self::verdict_mode) says.
    pub tau_v: f32,
    /// A trajectory counts as sound, and worth remembering, only above this reliability (0.5).
    pub tau_reliable: f32,
    /// A trajectory is worth remembering only above this learning potential (0.7).
    pub tau_curiosity: f32,
    /// The rate at which a thawed direction learns from each claim (0.01).
    pub alpha_freeze_thaw: f32,
    /// How sharply sampling favours success rates near one half (2).
    pub gamma_mgpo: f32,
    /// The largest reward shift for brevity (0.2).
    pub lambda_long2short: f32,
    /// Clusters tie within `tiebreak_eps * min(1, best total)` (0.001). At least 0 and below 1.
    pub tiebreak_eps: f32,
    /// How verdicts enter the mean.
    pub verdict_mode: VerdictMode,
    /// What to do with another number of claims than `m`.
    pub claim_count: ClaimCount,
}

impl Default for ClrConfig {
    fn default() -> Self {
        Self {
            k: 32,
            m: 5,
            tau_v: DEFAULT_TAU_V,
            tau_reliable: 0.5,
            tau_curiosity: 0.7,
            alpha_freeze_thaw: 0.01,
            gamma_mgpo: 2.0,
            lambda_long2short: 0.2,
            tiebreak_eps: 1e-3,
            verdict_mode: VerdictMode::Soft,
            claim_count: ClaimCount::Exact,
        }
    }
}

macro_rules! setters {
    ($($setter:ident($field:ident: $kind:ty);)*) => {$(
        #[doc = concat!("Sets [`Self::", stringify!($field), "`].")]
        #[must_use]
        pub fn $setter(self, $field: $kind) -> Self {
            Self { $field, ..self }
        }
    )*};
}

impl ClrConfig {
    setters! {
        with_k(k: usize);
        with_m(m: usize);
        with_tau_reliable(tau_reliable: f32);
        with_tau_curiosity(tau_curiosity: f32);
        with_alpha_freeze_thaw(alpha_freeze_thaw: f32);
        with_gamma_mgpo(gamma_mgpo: f32);
        with_lambda_long2short(lambda_long2short: f32);
        with_tiebreak_eps(tiebreak_eps: f32);
        with_claim_count(claim_count: ClaimCount);
    }

    /// Makes verdicts binary: 1 above `tau_v`, and 0 otherwise.
    #[must_use]
    pub fn with_tau_v(self, tau_v: f32) -> Self {
        Self {
            tau_v,
            verdict_mode: VerdictMode::Binary,
            ..self
        }
    }

    /// Sets [`Self::verdict_mode`]. Soft verdicts have no threshold, so that mode resets
    /// [`Self::tau_v`].
    #[must_use]
    pub fn with_verdict_mode(self, verdict_mode: VerdictMode) -> Self {
        let tau_v = match verdict_mode {
            VerdictMode::Soft => DEFAULT_TAU_V,
            VerdictMode::Binary => self.tau_v,
        };
        Self {
            tau_v,
            verdict_mode,
            ..self
        }
    }

    /// The value above which a verdict counts as 1; `None` where verdicts count as they are.
    #[inline]
    pub fn threshold(&self) -> Option<f32> {
        (self.verdict_mode == VerdictMode::Binary || self.tau_v != DEFAULT_TAU_V)
            .then_some(self.tau_v)
    }

    /// Names the first setting that is out of range. Every vote calls this.
    ///
    /// # Errors
    ///
    /// If a setting is outside the range that its field gives.
    #[inline]
    pub fn validate(&self) -> Result<()> {
        if self.is_plainly_valid() {
            Ok(())
        } else {
            self.check_each()
        }
    }

    /// Floats from 0 up order as their bits do, and negative ones and NaN come after them all. So a
    /// few comparisons of integers pass every valid setting but -0.
    #[inline]
    fn is_plainly_valid(&self) -> bool {
        let largest = |values: [f32; 3]| {
            values[0]
                .to_bits()
                .max(values[1].to_bits())
                .max(values[2].to_bits())
        };
        let units = largest([self.tau_v, self.tau_reliable, self.alpha_freeze_thaw]);
        let sizes = largest([self.tau_curiosity, self.gamma_mgpo, self.lambda_long2short]);
        (1..=MAX_M).contains(&self.m)
            && units <= 1f32.to_bits()
            && sizes <= f32::MAX.to_bits()
            && self.tiebreak_eps.to_bits() < 1f32.to_bits()
    }

    #[cold]
    fn check_each(&self) -> Result<()> {
        let unit = |value: f32| (0.0..=1.0).contains(&value);
        let size = |value: f32| (0.0..f32::INFINITY).contains(&value);
        let rules = [
            (
                (1..=MAX_M).contains(&self.m),
                "m must be from 1 to 1,000,000",
            ),
            (unit(self.tau_v), "tau_v must be from 0 to 1"),
            (unit(self.tau_reliable), "tau_reliable must be from 0 to 1"),
            (
                unit(self.alpha_freeze_thaw),
                "alpha_freeze_thaw must be from 0 to 1",
            ),
            (
                size(self.tau_curiosity),
                "tau_curiosity must be finite and not negative",
            ),
            (
                size(self.gamma_mgpo),
                "gamma_mgpo must be finite and not negative",
            ),
            (
                size(self.lambda_long2short),
                "lambda_long2short must be finite and not negative",
            ),
            (
                (0.0..1.0).contains(&self.tiebreak_eps),
                "tiebreak_eps must be at least 0 and below 1",
            ),
        ];
        match rules.into_iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err(Error::new(ErrorKind::Config, rule)),
            None => Ok(()),
        }
    }
}
