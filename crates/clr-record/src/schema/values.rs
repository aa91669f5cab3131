//! Single values of a problems file, read as leniently as people write them.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, Error},
};
use serde_json::{Value, value::RawValue};

use crate::numbers::parse_number;

/// Most lists of verdicts fit in this, and a `Vec` that grew from nothing would be moved twice for
/// each.
const USUAL_LIST_LENGTH: usize = 16;

/// What a problem is read from.
#[derive(Clone, Copy)]
pub(super) enum Medium {
    /// JSON text, where a number can be taken as written.
    Text,
    /// Values that were parsed before.
    Values,
}

/// Reads a string's content, or a number as written, so that a long one loses no digit. Null is
/// `None`.
pub(super) struct Scalar {
    pub(super) source: Medium,
    pub(super) field: &'static str,
}

impl<'de> DeserializeSeed<'de> for Scalar {
    type Value = Option<String>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        match AsWritten(self.source).deserialize(deserializer)? {
            Written::Nested(_) => Err(D::Error::custom(format_args!(
                "`{}` must be a string or a number",
                self.field
            ))),
            plain => Ok(plain.text()),
        }
    }
}

/// Reads any value as text, and a number with just the digits that it was written with.
pub(super) struct AsWritten(pub(super) Medium);

pub(super) enum Written {
    Null,
    Plain(String),
    /// The JSON of a list or an object.
    Nested(String),
}

impl Written {
    pub(super) fn text(self) -> Option<String> {
        match self {
            Self::Null => None,
            Self::Plain(text) | Self::Nested(text) => Some(text),
        }
    }
}

impl<'de> DeserializeSeed<'de> for AsWritten {
    type Value = Written;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Written, D::Error> {
        Ok(match self.0 {
            Medium::Text => match <&RawValue>::deserialize(deserializer)?.get() {
                "null" => Written::Null,
                nested if nested.starts_with(['[', '{']) => Written::Nested(nested.into()),
                number if !number.starts_with('"') => Written::Plain(number.into()),
                quoted if !quoted.contains('\\') => {
                    Written::Plain(quoted[1..quoted.len() - 1].into())
                }
                escaped => Written::Plain(serde_json::from_str(escaped).map_err(D::Error::custom)?),
            },
            Medium::Values => match Value::deserialize(deserializer)? {
                Value::Null => Written::Null,
                nested @ (Value::Array(_) | Value::Object(_)) => {
                    Written::Nested(nested.to_string())
                }
                Value::String(text) => Written::Plain(text),
                number => Written::Plain(number.to_string()),
            },
        })
    }
}

/// A number, a truth value, or text that spells one. Anything else is NaN, so that the vote can
/// name its place.
#[derive(Clone, Copy)]
pub(super) struct Number(pub(super) f64);

struct NumberVisitor;

impl de::Visitor<'_> for NumberVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }
    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }
    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }
    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }
    fn visit_bool<E>(self, value: bool) -> Result<f64, E> {
        Ok(u8::from(value).into())
    }
    fn visit_str<E>(self, value: &str) -> Result<f64, E> {
        Ok(parse_number(value).unwrap_or(f64::NAN))
    }
    fn visit_unit<E>(self) -> Result<f64, E> {
        Ok(f64::NAN)
    }
}

impl<'de> Deserialize<'de> for Number {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor).map(Self)
    }
}

/// A list of [`Number`].
pub(super) struct Numbers(pub(super) Vec<f32>);

struct NumbersVisitor;

impl<'de> de::Visitor<'de> for NumbersVisitor {
    type Value = Numbers;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of numbers")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Numbers, A::Error> {
        let mut values = Vec::with_capacity(USUAL_LIST_LENGTH);
        while let Some(Number(value)) = list.next_element()? {
            values.push(value as f32);
        }
        Ok(Numbers(values))
    }
}

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(NumbersVisitor)
    }
}

/// A `T`, or `None` for a value of any other shape. Other tools use some of our names for things of
/// their own.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum IfShaped<T> {
    Yes(T),
    No(de::IgnoredAny),
}

impl<T> IfShaped<T> {
    pub(super) fn get(self) -> Option<T> {
        match self {
            Self::Yes(value) => Some(value),
            Self::No(_) => None,
        }
    }
}

/// Reads a scalar as text, and passes over any other value.
pub(super) struct Label(pub(super) Medium);

impl<'de> DeserializeSeed<'de> for Label {
    type Value = Option<String>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        if let Medium::Values = self.0 {
            return Ok(match Value::deserialize(deserializer)? {
                Value::String(text) => Some(text),
                scalar @ (Value::Bool(_) | Value::Number(_)) => Some(scalar.to_string()),
                _ => None,
            });
        }
        Ok(match <&RawValue>::deserialize(deserializer)?.get() {
            quoted if quoted.starts_with('"') => serde_json::from_str(quoted).ok(),
            other if other.starts_with(['[', '{', 'n']) => None,
            scalar => Some(scalar.into()),
        })
    }
}

/// Reads a value that may be anything. What no [`Value`] can hold, such as `1e999`, stays text.
#[derive(Clone, Copy)]
pub(super) struct Loose(pub(super) Medium);

impl<'de> DeserializeSeed<'de> for Loose {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.0 {
            Medium::Values => Value::deserialize(deserializer),
            Medium::Text => {
                let json = <&RawValue>::deserialize(deserializer)?.get();
                Ok(serde_json::from_str(json).unwrap_or_else(|_| json.into()))
            }
        }
    }
}
