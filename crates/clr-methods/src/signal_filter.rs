//! Which signals a user chooses, and the scales that turn them into verdicts.

use std::{fmt, str::FromStr};

use clr_record::{Signal, is_same_name};
use clr_vote::{Error, ErrorKind, Result, Verdict};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    ballot::Ballot,
    method::Method,
    numbers::{mean, sigmoid},
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scale {
    Logit,
    Log,
    /// The values that mean refuted and sound. The first may be the larger.
    Between(f64, f64),
    /// From the lowest to the highest value within a problem, and at least from 0 to 1.
    Relative,
    /// No scale was given, and the values must be verdicts already.
    Verdicts,
    /// No scale was given, and only the order within a problem matters.
    Order,
}

impl Scale {
    /// `None` if `text` is no scale, and so a part of the name.
    fn parse(text: &str) -> Result<Option<Self>> {
        let Some((low, high)) = text.split_once("..") else {
            return Ok(match text.to_lowercase().as_str() {
                "logit" => Some(Self::Logit),
                "log" => Some(Self::Log),
                "relative" => Some(Self::Relative),
                _ => None,
            });
        };
        match (low.trim().parse::<f64>(), high.trim().parse::<f64>()) {
            (Ok(low), Ok(high)) if (high - low).is_normal() => Ok(Some(Self::Between(low, high))),
            _ => Err(Error::new(
                ErrorKind::Config,
                "a range must be two different numbers, such as 1..10",
            )),
        }
    }

    /// It is outside `[0, 1]` for a value that is not on the scale.
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Logit => sigmoid(value),
            Self::Log => libm::exp(value),
            Self::Between(low, high) => (value - low) / (high - low),
            Self::Relative | Self::Verdicts | Self::Order => value,
        }
    }

    /// Fits a scale that has no ends of its own to the values of one problem.
    fn covering(self, values: impl Iterator<Item = f64>) -> Self {
        if !matches!(self, Self::Relative | Self::Order) {
            return self;
        }
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), widen);
        // A sole value has no order, and must not pass for a refutation.
        if low == high && low < 0.0 {
            return Self::Between(2.0 * low, low);
        }
        Self::Between(low.min(0.0), high.max(1.0))
    }
}

/// A signal to use, as `--signal` names it: `NAME`, or `NAME:SCALE` to make it CLR's verdicts.
///
/// A scale is `logit`, `log`, `relative` or `LOW..HIGH`. With several scaled signals, the mean of each is one
/// claim.
///
/// ```
/// let choice: clr_methods::SignalChoice = "logprob:mean:log".parse()?;
/// assert_eq!(choice.name(), "logprob:mean");
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SignalChoice {
    name: String,
    scale: Option<Scale>,
}

impl FromStr for SignalChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (before, last) = text.rsplit_once(':').unwrap_or((text, ""));
        let scale = Scale::parse(last)?;
        let name = if scale.is_some() { before } else { text }.trim();
        if name.is_empty() {
            return Err(Error::new(ErrorKind::Config, "a signal needs a name"));
        }
        let is_verdicts = is_same_name(name, Signal::VERDICTS);
        Ok(Self {
            name: if is_verdicts { Signal::VERDICTS } else { name }.into(),
            scale,
        })
    }
}

impl Serialize for SignalChoice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for SignalChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

/// As it is parsed.
impl fmt::Display for SignalChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.scale {
            None | Some(Scale::Order) => f.write_str(name),
            Some(Scale::Logit) => write!(f, "{name}:logit"),
            Some(Scale::Log) => write!(f, "{name}:log"),
            Some(Scale::Relative) => write!(f, "{name}:relative"),
            Some(Scale::Between(low, high)) => write!(f, "{name}:{low}..{high}"),
            Some(Scale::Verdicts) => write!(f, "{name}:0..1"),
        }
    }
}

impl SignalChoice {
    /// The signal called `name`, on a scale that takes any values.
    pub fn relative(name: &str) -> Self {
        Self {
            name: name.into(),
            scale: Some(Scale::Relative),
        }
    }

    /// The signal's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has a scale, and so makes verdicts.
    pub fn is_scaled(&self) -> bool {
        self.scale.is_some()
    }

    /// The choice with which `method` goes by this signal, although it may have no scale.
    #[must_use]
    pub fn for_method(self, method: Method) -> Self {
        let implied = match method {
            Method::Majority | Method::Fitted | Method::Unlabelled => None,
            _ if method.goes_by_order() => Some(Scale::Order),
            _ => Some(Scale::Verdicts),
        };
        Self {
            scale: self.scale.or(implied),
            ..self
        }
    }

    fn is_of_verdicts(&self) -> bool {
        self.name == Signal::VERDICTS
    }

    fn values(&self, ballot: &Ballot) -> Vec<f64> {
        match ballot.signals.get(&self.name) {
            _ if ballot.cluster.is_none() => Vec::new(),
            Some(signal) => signal.values().to_vec(),
            None if self.is_of_verdicts() => ballot
                .verdicts
                .iter()
                .flatten()
                .map(|&verdict| verdict.into())
                .collect(),
            None => Vec::new(),
        }
    }

    /// The verdicts of each ballot, which are none where the signal was not measured.
    fn verdicts(&self, scale: Scale, ballots: &[Ballot]) -> Result<Vec<Vec<f64>>> {
        let mut rows: Vec<Vec<f64>> = ballots.iter().map(|ballot| self.values(ballot)).collect();
        let scale = scale.covering(rows.iter().flatten().copied());
        for (index, row) in rows.iter_mut().enumerate() {
            for value in row {
                let verdict = scale.apply(*value);
                if !(0.0..=1.0).contains(&verdict) {
                    return Err(self.refusal(scale, *value).at_trajectory(index));
                }
                *value = verdict.abs();
            }
        }
        Ok(rows)
    }

    fn refusal(&self, scale: Scale, value: f64) -> Error {
        let name = &self.name;
        let cause = match scale {
            Scale::Between(low, high) => format!("outside its scale {low}..{high}"),
            Scale::Log => "no log of a probability".into(),
            _ => format!(
                "no verdict from 0 to 1; give it a scale, as in {name}:logit, {name}:log or {name}:LOW..HIGH"
            ),
        };
        Error::new(
            ErrorKind::Verdict,
            format_args!("the signal `{name}` is {value}, which is {cause}"),
        )
    }
}

/// Drops the signals that were not chosen, and [makes verdicts](make_verdicts) of the others.
pub fn choose_signals(choices: &[SignalChoice], ballots: &mut [Ballot]) -> Result<()> {
    let is_chosen = |name: &str| {
        choices
            .iter()
            .any(|choice| is_same_name(&choice.name, name))
    };
    ballots
        .iter_mut()
        .for_each(|ballot| ballot.signals.retain(is_chosen));
    make_verdicts(choices, ballots)
}

/// Replaces the verdicts with the chosen signals that have a scale.
pub fn make_verdicts(choices: &[SignalChoice], ballots: &mut [Ballot]) -> Result<()> {
    let mut scaled = Vec::new();
    for choice in choices {
        if let Some(scale) = choice.scale {
            scaled.push(choice.verdicts(scale, ballots)?);
        }
    }
    let keeps_verdicts = choices.iter().any(SignalChoice::is_of_verdicts);
    for (index, ballot) in ballots.iter_mut().enumerate() {
        let claims: Vec<f64> = match &scaled[..] {
            [] if keeps_verdicts => continue,
            [only] => only[index].clone(),
            several => {
                let measured = several
                    .iter()
                    .map(|rows| &rows[index])
                    .filter(|row| !row.is_empty());
                measured.map(|row| mean(row.iter().copied())).collect()
            }
        };
        ballot.verdicts =
            (!claims.is_empty()).then(|| claims.iter().map(|&claim| claim as Verdict).collect());
        ballot.verdicts_are_measured &= keeps_verdicts;
    }
    Ok(())
}
