//! The settings of a vote, and their ranges.

use core::fmt;

use crate::{Error, ErrorKind, Result, Verdict, required::RequiredClaims};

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

/// What to do with a trajectory that does not have `m` claims. The exponent stays as it is.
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
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[non_exhaustive]
pub struct ClrConfig {
    /// Expected trajectories per vote (32). It sizes the scratch and is no limit.
    pub k: usize,
    /// Claims per trajectory (5), from 1 to 1,000,000. It is also the exponent of the mean verdict,
    /// unless that is [set apart](Self::with_exponent).
    pub m: usize,
    /// The threshold (0.5). A binary verdict is 1 above it, and a required claim holds above it.
    pub tau_v: f32,
    /// A trajectory counts as sound, and worth remembering, only above this reliability (0.5). A
    /// vote among sound trajectories takes it as a share of the best one's.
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
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    exponent: Option<usize>,
    #[cfg_attr(
        feature = "serde",
        serde(skip_serializing_if = "RequiredClaims::is_empty")
    )]
    required_claims: RequiredClaims,
}

/// Settings that are not in use are left out, since users keep this form in snapshots.
impl fmt::Debug for ClrConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("ClrConfig");
        shown
            .field("k", &self.k)
            .field("m", &self.m)
            .field("tau_v", &self.tau_v)
            .field("tau_reliable", &self.tau_reliable)
            .field("tau_curiosity", &self.tau_curiosity)
            .field("alpha_freeze_thaw", &self.alpha_freeze_thaw)
            .field("gamma_mgpo", &self.gamma_mgpo)
            .field("lambda_long2short", &self.lambda_long2short)
            .field("tiebreak_eps", &self.tiebreak_eps)
            .field("verdict_mode", &self.verdict_mode)
            .field("claim_count", &self.claim_count);
        if let Some(exponent) = self.exponent {
            shown.field("exponent", &exponent);
        }
        if !self.required_claims.is_empty() {
            shown.field("required_claims", &self.required_claims);
        }
        shown.finish()
    }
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
            exponent: None,
            required_claims: RequiredClaims::default(),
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
        with_verdict_mode(verdict_mode: VerdictMode);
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

    /// Sets the power to which a mean verdict is raised, from 1 to 1,000,000, and leaves
    /// [`m`](Self::m) to count the claims. The larger it is, the less a flawed majority weighs.
    /// With `None` it is `m` again.
    #[must_use]
    pub fn with_exponent(self, exponent: impl Into<Option<usize>>) -> Self {
        Self {
            exponent: exponent.into(),
            ..self
        }
    }

    /// Requires the claims at these `places`, which are below 256 and counted from 0.
    ///
    /// A trajectory is *ruled out* unless each of them has a verdict above [`tau_v`](Self::tau_v).
    /// Its reliability is then 0, and it cannot win. If all are ruled out, the vote gives
    /// [`ErrorKind::RuledOut`]. So the winner has always passed these checks.
    ///
    /// A required claim that is absent has not passed, and a trajectory that is not verified borrows
    /// no reliability. Where such a claim does not apply, give it a verdict of 1.
    ///
    /// ```
    /// let mut config = clr_types::ClrConfig::default().with_m(3).with_required_claims([0]);
    /// assert_eq!(config.ruled_out_by(&[0.4, 1.0, 1.0]), Some(0));
    /// assert_eq!(config.ruled_out_by(&[0.6, 0.0, 0.0]), None);
    /// config.tau_v = 0.9;
    /// assert_eq!(config.ruled_out_by(&[0.6, 0.0, 0.0]), Some(0));
    /// ```
    #[must_use]
    pub fn with_required_claims(self, places: impl IntoIterator<Item = usize>) -> Self {
        Self {
            required_claims: places.into_iter().collect(),
            ..self
        }
    }

    /// The power to which a mean verdict is raised.
    #[inline]
    pub fn exponent(&self) -> usize {
        self.exponent.unwrap_or(self.m)
    }

    /// The places of the required claims, in ascending order.
    pub fn required_claims(&self) -> impl Iterator<Item = usize> {
        self.required_claims.places()
    }

    /// Whether any claim is required.
    #[inline]
    pub fn requires_claims(&self) -> bool {
        !self.required_claims.is_empty()
    }

    /// The place of the first required claim that a trajectory with these `verdicts` has not passed.
    #[inline]
    pub fn ruled_out_by(&self, verdicts: &[Verdict]) -> Option<usize> {
        let has_passed = |place: usize| verdicts.get(place).is_some_and(|&own| own > self.tau_v);
        self.required_claims().find(|&place| !has_passed(place))
    }

    /// The value above which a verdict counts as 1; `None` where verdicts count as they are.
    #[inline]
    pub fn threshold(&self) -> Option<f32> {
        (self.verdict_mode == VerdictMode::Binary).then_some(self.tau_v)
    }

    /// Names the first setting that is out of range. Every vote calls this.
    ///
    /// # Errors
    ///
    /// If a setting is outside the range that its field gives, or a required claim is at a place that
    /// no trajectory may have.
    #[inline(always)]
    pub fn validate(&self) -> Result<()> {
        let require = |holds: bool, rule: &'static str| {
            if holds {
                Ok(())
            } else {
                Err(Error::new(ErrorKind::Config, rule))
            }
        };
        // Floats from 0 up order as their bits do, and the others come after them. Only -0 needs the
        // second test.
        let up_to = |most: f32, value: f32| value.to_bits() <= most.to_bits() || is_zero(value);
        let unit = |value| up_to(1.0, value);
        let size = |value| up_to(f32::MAX, value);
        let count = |value| (1..=MAX_M).contains(&value);
        require(count(self.m), "m must be from 1 to 1,000,000")?;
        require(
            self.exponent.is_none_or(count),
            "the exponent must be from 1 to 1,000,000",
        )?;
        require(unit(self.tau_v), "tau_v must be from 0 to 1")?;
        require(unit(self.tau_reliable), "tau_reliable must be from 0 to 1")?;
        require(
            unit(self.alpha_freeze_thaw),
            "alpha_freeze_thaw must be from 0 to 1",
        )?;
        require(
            size(self.tau_curiosity),
            "tau_curiosity must be finite and not negative",
        )?;
        require(
            size(self.gamma_mgpo),
            "gamma_mgpo must be finite and not negative",
        )?;
        require(
            size(self.lambda_long2short),
            "lambda_long2short must be finite and not negative",
        )?;
        require(
            up_to(1f32.next_down(), self.tiebreak_eps),
            "tiebreak_eps must be at least 0 and below 1",
        )?;
        require(
            self.has_places_for_required_claims(),
            "a required claim's place must be below m, and below 256",
        )
    }

    #[inline]
    fn has_places_for_required_claims(&self) -> bool {
        let end = self.required_claims.end();
        let has_m_claims = self.claim_count == ClaimCount::Exact;
        end == 0 || (end <= RequiredClaims::CAPACITY && (end <= self.m || !has_m_claims))
    }
}

/// Out of line, so that the usual settings take one comparison each.
#[cold]
#[inline(never)]
fn is_zero(value: f32) -> bool {
    value == 0.0
}
