//! Our own layout, parsed straight into types because it is the one that gets large.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, value::RawValue};

use crate::{
    Error, Fault, FindAnswer, Location, Problem, Sample,
    json::parse_leniently,
    numbers::{count, parse_number},
    problem::Draft,
    rows::Row,
};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(expecting = "an object with `trajectories`")]
struct Line<'a> {
    clr_format: Option<u32>,
    clr_m: Option<usize>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    gold: Option<&'a RawValue>,
    trajectories: Vec<Trajectory<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a trajectory, which is an object")]
struct Trajectory<'a> {
    #[serde(borrow, default, deserialize_with = "present")]
    answer: Option<&'a RawValue>,
    text: Option<Cow<'a, str>>,
    verdicts: Option<Numbers>,
    claims: Option<Vec<Claim>>,
    tokens: Option<Number>,
    log_probs: Option<Numbers>,
    correct: Option<Number>,
    finish_reason: Option<Cow<'a, str>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a claim, which is an object")]
struct Claim {
    verdict: Option<Number>,
    embedding: Option<Numbers>,
}

/// Keeps `null` apart from a missing field.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// A number, a truth value, or text that spells one. Anything else is NaN, so that the vote can name its place.
#[derive(Clone, Copy)]
struct Number(f64);

impl<'de> Deserialize<'de> for Number {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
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
        deserializer.deserialize_any(Visitor).map(Self)
    }
}

/// A list of [`Number`]. Most are short, and a `Vec` that grew from nothing would be moved twice for each.
struct Numbers(Vec<f32>);

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Numbers;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of numbers")
            }
            fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Numbers, A::Error> {
                let mut values = Vec::with_capacity(16);
                while let Some(Number(value)) = list.next_element()? {
                    values.push(value as f32);
                }
                Ok(Numbers(values))
            }
        }
        deserializer.deserialize_seq(Visitor)
    }
}

fn floats(Numbers(values): Numbers) -> Vec<f32> {
    values
}

/// A string's content, or a number as written.
fn scalar(raw: &RawValue, field: &str) -> Result<Option<String>, Fault> {
    match raw.get() {
        "null" => Ok(None),
        text if text.starts_with('"') && !text.contains('\\') => {
            Ok(Some(text[1..text.len() - 1].into()))
        }
        text if text.starts_with('"') => {
            serde_json::from_str(text).map_err(|error| format!("`{field}`: {error}"))
        }
        text if text.starts_with(['[', '{']) => {
            Err(format!("`{field}` must be a string or a number"))
        }
        text => Ok(Some(text.into())),
    }
}

impl Trajectory<'_> {
    fn into_sample(self, find_answer: FindAnswer<'_>) -> Result<Sample, Fault> {
        let claims = self.claims.unwrap_or_default();
        let judged = claims.iter().any(|claim| claim.verdict.is_some());
        let of_claims = || {
            claims
                .iter()
                .map(|claim| claim.verdict.map_or(f32::NAN, |verdict| verdict.0 as f32))
                .collect()
        };
        let grade = |Number(grade)| {
            [0.0, 1.0]
                .contains(&grade)
                .then_some(grade == 1.0)
                .ok_or("`correct` must be true or false")
        };
        let draft = Draft {
            answer: self.answer.map(|raw| scalar(raw, "answer")).transpose()?,
            text: self.text.as_deref(),
            tokens: self
                .tokens
                .map(|Number(tokens)| {
                    count(tokens).ok_or("`tokens` must be a whole number from 0 up")
                })
                .transpose()?,
            log_probs: self.log_probs.map(floats).unwrap_or_default(),
            finish_reason: self.finish_reason.as_deref(),
            verdicts: self.verdicts.map(floats).or_else(|| judged.then(of_claims)),
            correct: self.correct.map(grade).transpose()?,
        };
        let mut sample = draft.finish(find_answer);
        if claims.iter().any(|claim| claim.embedding.is_some()) {
            sample.embeddings = claims
                .into_iter()
                .map(|claim| claim.embedding.map(floats).unwrap_or_default())
                .collect();
        }
        Ok(sample)
    }
}

/// One line of a problems file that is already in memory. `location` names it in errors.
pub fn parse_problem(
    json: &str,
    location: Location,
    find_answer: FindAnswer<'_>,
) -> Result<Problem, Error> {
    let problem = parse(json, find_answer).map_err(|cause| location.error(cause))?;
    Ok(Problem {
        location,
        ..problem
    })
}

pub(crate) fn parse_row(row: Row, find_answer: FindAnswer<'_>) -> Result<Problem, Error> {
    match row {
        Row::Json(text, location) => parse_problem(&text, location, find_answer),
        Row::Fields(record) => parse_problem(
            &Value::from(record.fields).to_string(),
            record.location,
            find_answer,
        ),
    }
}

/// The id is empty if the line has none.
pub(crate) fn parse(text: &str, find_answer: FindAnswer<'_>) -> Result<Problem, Fault> {
    let convert = |line: Line<'_>| {
        if let Some(format) = line.clr_format.filter(|&format| format > FORMAT) {
            return Err(format!("problems format {format} needs a newer clr"));
        }
        let field = |raw: Option<&RawValue>, name| raw.map_or(Ok(None), |raw| scalar(raw, name));
        let mut samples = Vec::with_capacity(line.trajectories.len());
        for (index, trajectory) in line.trajectories.into_iter().enumerate() {
            samples.push(
                trajectory
                    .into_sample(find_answer)
                    .map_err(|cause| format!("trajectory {index}: {cause}"))?,
            );
        }
        let gold = field(line.gold, "gold")?.filter(|gold| !gold.trim().is_empty());
        Ok(Problem {
            id: field(line.id, "id")?.unwrap_or_default(),
            gold,
            samples,
            m: line.clr_m,
            ..Problem::default()
        })
    };
    parse_leniently(text, |text| serde_json::from_str(text).map(convert))?
}
