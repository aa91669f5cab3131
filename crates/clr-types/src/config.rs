//! The settings of a vote, and their ranges.

use crate::{Error, ErrorKind, Result};

/// Beyond this, rounding in the mean alone would change a reliability by several per cent.
const MAX_M: usize = 1_000_000;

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
    /// Refuse it.
    #[default]
    Exact,
    /// Average the claims that it has. With none, its reliability is 0.
    MeanOfPresent,
}

/// The settings of the vote and of the curiosity signals. Start from `default()` and set fields.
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
    /// A binary verdict is 1 above this (0.5).
    pub tau_v: f32,
    /// A trajectory is worth remembering only above this reliability (0.5).
    pub tau_reliable: f32,
    /// A trajectory is worth remembering only above this learning potential (0.7).
    pub tau_curiosity: f32,
    /// How far one remembered trajectory moves a thawed direction (0.01).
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
            tau_v: 0.5,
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

impl ClrConfig {
    /// Sets [`Self::m`].
    #[must_use]
    pub fn with_m(self, m: usize) -> Self {
        Self { m, ..self }
    }

    /// Sets [`Self::verdict_mode`].
    #[must_use]
    pub fn with_verdict_mode(self, verdict_mode: VerdictMode) -> Self {
        Self {
            verdict_mode,
            ..self
        }
    }

    /// Sets [`Self::claim_count`].
    #[must_use]
    pub fn with_claim_count(self, claim_count: ClaimCount) -> Self {
        Self {
            claim_count,
            ..self
        }
    }

    /// Names the first setting that is out of range. Every vote calls this.
    #[inline]
    pub fn validate(&self) -> Result<()> {
        let unit = |value: f32| (0.0..=1.0).contains(&value);
        let non_negative = |value: f32| (0.0..f32::INFINITY).contains(&value);
        let require = |holds: bool, rule: &str| {
            if holds {
                Ok(())
            } else {
                Err(Error::new(ErrorKind::Config, rule))
            }
        };
        require(
            (1..=MAX_M).contains(&self.m),
            "m must be from 1 to 1,000,000",
        )?;
        require(unit(self.tau_v), "tau_v must be from 0 to 1")?;
        require(unit(self.tau_reliable), "tau_reliable must be from 0 to 1")?;
        require(
            unit(self.alpha_freeze_thaw),
            "alpha_freeze_thaw must be from 0 to 1",
        )?;
        require(
            non_negative(self.tau_curiosity),
            "tau_curiosity must be finite and not negative",
        )?;
        require(
            non_negative(self.gamma_mgpo),
            "gamma_mgpo must be finite and not negative",
        )?;
        require(
            non_negative(self.lambda_long2short),
            "lambda_long2short must be finite and not negative",
        )?;
        require(
            (0.0..1.0).contains(&self.tiebreak_eps),
            "tiebreak_eps must be at least 0 and below 1",
        )
    }
}
