//! Named measurements of a sample, each on a scale of its own.

use std::hash::{BuildHasherDefault, Hash, Hasher};

use ahash::AHasher;
use indexmap::{Equivalent, IndexMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

use crate::{json::parse_leniently, numbers::number};

/// What tables write where nothing was measured.
const NOT_MEASURED: [&str; 7] = ["", "null", "none", "nan", "na", "n/a", "<na>"];

/// Infinite values keep their place in the order, and sums of them stay finite.
const LARGEST: f64 = 1e300;

/// One measurement of a sample.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Signal {
    /// A score, a rating, or 1 and 0 for true and false.
    Number(f64),
    /// A score for each step.
    Steps(Vec<f64>),
}

/// A value that is neither a [`Signal`] nor "not measured".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Misshapen;

fn measurement(value: &Value) -> Result<Option<f64>, Misshapen> {
    let is_a_gap = |text: &str| {
        NOT_MEASURED
            .iter()
            .any(|gap| gap.eq_ignore_ascii_case(text.trim()))
    };
    if value.is_null() || value.as_str().is_some_and(is_a_gap) {
        return Ok(None);
    }
    number(value).map(Some).ok_or(Misshapen)
}

impl Signal {
    /// The name under which a sample's verdicts are a signal.
    pub const VERDICTS: &str = "verdicts";

    /// Its number, or its steps.
    pub fn values(&self) -> &[f64] {
        match self {
            Self::Number(value) => std::slice::from_ref(value),
            Self::Steps(values) => values,
        }
    }

    /// Reads a JSON value or a table's cell. `None` is "not measured".
    pub fn read(value: &Value) -> Result<Option<Self>, Misshapen> {
        let steps: Result<Vec<Option<f64>>, _> = match value {
            Value::Array(items) => items.iter().map(measurement).collect(),
            Value::String(text) if text.trim_start().starts_with('[') => {
                let items = text.split([',', ' ', '\n', '[', ']']);
                items.map(|item| measurement(&item.into())).collect()
            }
            single => {
                return Ok(measurement(single)?
                    .map(Self::Number)
                    .and_then(Self::tidied));
            }
        };
        Ok(Self::Steps(steps?.into_iter().flatten().collect()).tidied())
    }

    /// Without NaN and infinities; `None` if nothing is left.
    fn tidied(self) -> Option<Self> {
        let tidy = |value: f64| (!value.is_nan()).then(|| value.clamp(-LARGEST, LARGEST));
        match self {
            Self::Number(value) => tidy(value).map(Self::Number),
            Self::Steps(values) => {
                let values: Vec<f64> = values.into_iter().filter_map(tidy).collect();
                (!values.is_empty()).then_some(Self::Steps(values))
            }
        }
    }
}

impl From<f64> for Signal {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<Vec<f64>> for Signal {
    fn from(values: Vec<f64>) -> Self {
        Self::Steps(values)
    }
}

fn plain(byte: u8) -> u8 {
    match byte {
        b' ' | b'-' => b'_',
        other => other.to_ascii_lowercase(),
    }
}

/// Whether two names differ at most as the headers of tables do: in case, spaces and hyphens.
pub fn is_same_name(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a == b || a.bytes().map(plain).eq(b.bytes().map(plain)))
}

/// A signal's name. Those that are [the same](is_same_name) share a hash, so either finds the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Name<S>(S);

impl<S: AsRef<str>> Hash for Name<S> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mix = |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(plain(byte).into());
        state.write_u64(self.0.as_ref().bytes().fold(0, mix));
    }
}

impl Equivalent<Name<String>> for Name<&str> {
    fn equivalent(&self, own: &Name<String>) -> bool {
        self.0 == own.0
    }
}

#[derive(Hash)]
struct AnySpelling<'a>(Name<&'a str>);

impl Equivalent<Name<String>> for AnySpelling<'_> {
    fn equivalent(&self, own: &Name<String>) -> bool {
        is_same_name(self.0.0, &own.0)
    }
}

type ByName = IndexMap<Name<String>, Signal, BuildHasherDefault<AHasher>>;

/// The signals of one sample. One that was not measured is absent.
///
/// ```
/// use clr_record::Signals;
///
/// let mut signals = Signals::default();
/// signals.set("Reward-Model", -3.1);
/// signals.set("judge", f64::NAN);
/// assert_eq!(signals.get("reward_model").unwrap().values(), [-3.1]);
/// assert_eq!(signals.get("judge"), None);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Signals(
    /// Boxed, since most samples have none and every sample is moved several times.
    Option<Box<ByName>>,
);

impl PartialEq for Signals {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Signals {
    /// The most that a sample may have, which is far above any use.
    pub const MOST: usize = 256;

    /// The signal of this name, whatever its case, spaces and hyphens.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Signal> {
        let by_name = self.0.as_ref()?;
        let exact = by_name.get(&Name(name));
        exact.or_else(|| by_name.get(&AnySpelling(Name(name))))
    }

    /// Adds or replaces a signal. NaN, or a list with no number, is "not measured".
    pub fn set(&mut self, name: &str, signal: impl Into<Signal>) {
        let by_name = self.0.get_or_insert_default();
        by_name.shift_remove(&Name(name));
        if let Some(signal) = signal.into().tidied() {
            by_name.insert(Name(name.into()), signal);
        }
    }

    /// Keeps those whose names pass.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        if let Some(by_name) = &mut self.0 {
            by_name.retain(|name, _| keep(&name.0));
        }
    }

    /// Each name and signal, in the order in which they were set.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Signal)> {
        let entries = self.0.as_ref().map(|by_name| by_name.iter());
        (entries.unwrap_or_default()).map(|(name, signal)| (name.0.as_str(), signal))
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_none_or(|by_name| by_name.is_empty())
    }

    /// Sets one from a JSON value or a table's cell.
    pub fn read_one(&mut self, name: &str, value: &Value) -> Result<(), Misshapen> {
        if let Some(signal) = Signal::read(value)? {
            self.set(name, signal);
        }
        Ok(())
    }

    /// Sets those in an object, or in a cell that spells one. The usable ones are set even if
    /// others are not.
    pub fn read(&mut self, value: &Value) -> Result<(), Misshapen> {
        match value {
            Value::Object(named) if named.len() <= Self::MOST => {
                self.0.get_or_insert_default().reserve_exact(named.len());
                let results = named.iter().map(|(name, value)| self.read_one(name, value));
                results.reduce(Result::and).unwrap_or(Ok(()))
            }
            Value::String(text) if text.trim_start().starts_with('{') => self.read(&spelled(text)?),
            other => measurement(other)?.map_or(Ok(()), |_| Err(Misshapen)),
        }
    }
}

/// An object as JSON writes it, or as Python prints it.
fn spelled(text: &str) -> Result<Value, Misshapen> {
    let parse = |text: &str| parse_leniently(text, |text| serde_json::from_str(text));
    let from_python = || {
        let words = [
            ("True", "true"),
            ("False", "false"),
            ("None", "null"),
            ("nan", "null"),
        ];
        let mut json = text.replace('\'', "\"");
        for (python, word) in words {
            json = json.replace(&format!(": {python}"), &format!(": {word}"));
        }
        parse(&json)
    };
    parse(text)
        .or_else(|_| from_python())
        .map_err(|_| Misshapen)
}

impl Serialize for Signals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Signals {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut signals = Self::default();
        match signals.read(&Value::deserialize(deserializer)?) {
            Ok(()) => Ok(signals),
            Err(Misshapen) => Err(D::Error::custom(
                "each signal must be a number, a truth value, a list of numbers or null",
            )),
        }
    }
}
