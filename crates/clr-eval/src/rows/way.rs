//! The ways to pick an answer that a study compares, and their names.

use std::fmt;

use clr_methods::Method;
use serde::{Serialize, Serializer};

/// What one row of a study measures. It displays as its name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Way {
    /// One of the methods.
    Method(Method),
    /// A model that was fitted on other problems.
    Model,
    /// A strategy that was tuned on other problems.
    Strategy,
    /// The majority vote, drawing only until the lead is safe. Without verdicts, `clr-adaptive` is that.
    StoppingEarly,
    /// CLR, which builds an answer from each field's winner.
    MergedFields,
    /// Any one sample.
    OneSample,
    /// CLR at this exponent.
    ClrAt(usize),
    /// CLR with this signal for its verdicts.
    ClrBy(String),
    /// The sample that this signal rates highest.
    BestBy(String),
    /// The largest sum of this signal.
    WeightedBy(String),
    /// Any one sample of this generator.
    OneSampleOf(String),
    /// The majority vote on this generator's samples.
    MajorityOf(String),
}

impl Way {
    /// Whether it is a method, a model or a strategy, and not a part of one or a yardstick.
    pub fn is_a_method(&self) -> bool {
        matches!(self, Self::Method(_)) || self.is_frozen()
    }

    /// Whether it is a model or a strategy from a file.
    pub fn is_frozen(&self) -> bool {
        matches!(self, Self::Model | Self::Strategy)
    }

    /// Whether chance picks among some samples, so that a problem may be right in part.
    pub fn leaves_it_to_chance(&self) -> bool {
        use Way::*;
        matches!(
            self,
            OneSample | BestBy(_) | WeightedBy(_) | OneSampleOf(_) | MajorityOf(_)
        )
    }

    /// The signal or the generator that it stands for, if a user names no more than that. Of a generator's
    /// rows, the last does.
    pub(super) fn source(&self) -> Option<&str> {
        match self {
            Self::BestBy(name) | Self::OneSampleOf(name) | Self::MajorityOf(name) => Some(name),
            _ => None,
        }
    }
}

impl From<Method> for Way {
    fn from(method: Method) -> Self {
        Self::Method(method)
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Method(method) => method.fmt(f),
            Self::Model => f.write_str("model"),
            Self::Strategy => f.write_str("strategy"),
            Self::StoppingEarly => f.write_str("majority stopping early"),
            Self::MergedFields => f.write_str("clr with merged fields"),
            Self::OneSample => f.write_str("one sample"),
            Self::ClrAt(m) => write!(f, "clr at m={m}"),
            Self::ClrBy(signal) => write!(f, "clr by {signal}"),
            Self::BestBy(signal) => write!(f, "best-of-n by {signal}"),
            Self::WeightedBy(signal) => write!(f, "vote weighted by {signal}"),
            Self::OneSampleOf(generator) => write!(f, "one sample of {generator}"),
            Self::MajorityOf(generator) => write!(f, "majority of {generator}"),
        }
    }
}

impl Serialize for Way {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
