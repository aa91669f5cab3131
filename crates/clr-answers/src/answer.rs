//! An answer in canonical form, and which answers count as one.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{Hash, Hasher},
};

use crate::{
    expr::Expr,
    json::Json,
    normalise,
    parse::{Parsed, parse},
    scripts::with_english_unit,
    value::Value,
};

/// Longer answers are compared as text.
const MAX_PARSED_BYTES: usize = 16 * 1024;

/// An answer in canonical form: two are `==` when they say the same.
///
/// ```
/// use clr_answers::Answer;
///
/// assert_eq!(Answer::parse(r"\sqrt{8}"), Answer::parse(r"2\sqrt2"));
/// assert!(Answer::parse("90").matches_gold(&Answer::parse(r"90^\circ")));
/// ```
#[derive(Clone, Debug)]
pub struct Answer {
    value: Value,
    /// The answer without its unit, percent sign, base or `y =`.
    bare: Option<Value>,
}

impl Answer {
    /// Parses all of `text`, or else keeps it as normalised text.
    pub fn parse(text: &str) -> Self {
        if let Some(value) = as_json(text) {
            return Self { value, bare: None };
        }
        let translated = (!text.is_ascii())
            .then(|| with_english_unit(text))
            .flatten();
        let ascii = normalise::symbols(translated.as_deref().unwrap_or(text));
        let inner = normalise::unwrap(&ascii);
        let parsed = if inner.len() <= MAX_PARSED_BYTES {
            parse(inner)
        } else {
            None
        };
        let Parsed { value, bare } =
            parsed.unwrap_or_else(|| Value::Text(normalise::text(inner)).into());
        Self { value, bare }
    }

    /// Whether the answer is right. A unit, percent sign or base on one side alone is ignored.
    pub fn matches_gold(&self, gold: &Self) -> bool {
        let adds_to = |a: &Self, b: &Self| b.bare.is_none() && a.bare.as_ref() == Some(&b.value);
        self == gold || adds_to(self, gold) || adds_to(gold, self)
    }

    /// Whether it is a value or plain words, and so no formula that the grammar did not know.
    pub(crate) fn is_understood(&self) -> bool {
        match &self.value {
            Value::Text(text) => !text.contains(|c: char| c.is_numeric() || "\\^=".contains(c)),
            _ => true,
        }
    }

    /// Whether both are real numbers, in units that `matches_gold` would accept, and near each
    /// other.
    pub(crate) fn is_within(&self, tolerance: f64, gold: &Self) -> bool {
        let near = |a: &Value, b: &Value| match (a, b) {
            (Value::Expr(a), Value::Expr(b)) => are_near(a, b, tolerance),
            (Value::Quantity(a, unit), Value::Quantity(b, gold_unit)) => {
                unit == gold_unit && are_near(a, b, tolerance)
            }
            _ => false,
        };
        near(&self.value, &gold.value)
            || match (&self.bare, &gold.bare) {
                (Some(bare), None) => near(bare, &gold.value),
                (None, Some(bare)) => near(&self.value, bare),
                _ => false,
            }
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.value, Value::Text(_))
    }

    /// What a sample would have written had it only left off the unit. 5% and 5 are different
    /// numbers, so not that.
    fn without_unit(&self) -> Option<&Value> {
        self.bare
            .as_ref()
            .filter(|_| !matches!(self.value, Value::Expr(_)))
    }
}

/// A list or an object with strings in it, which mathematics would not read.
fn as_json(text: &str) -> Option<Value> {
    let text = text.trim();
    let may_be_json = text.starts_with(['[', '{']) && text.contains(['"', '\'']);
    let json = may_be_json.then(|| Json::parse(text).ok()).flatten()?;
    Some(Value::Spelled(json.to_string()))
}

fn are_near(answer: &Expr, gold: &Expr, tolerance: f64) -> bool {
    let Some((answer, gold)) = answer.approximately().zip(gold.approximately()) else {
        return false;
    };
    let scale = if gold == 0.0 { 1.0 } else { gold.abs() };
    // A difference of just the tolerance passes, however it was rounded.
    (answer - gold).abs() <= tolerance * scale * (1.0 + 1e-9)
}

impl Eq for Answer {}
impl PartialEq for Answer {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Hash for Answer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

/// Whether `a` and `b` have the same canonical form. Here `6` is not `6 cm`; see
/// [`cluster_answers`].
pub fn same_answer(a: &str, b: &str) -> bool {
    Answer::parse(a) == Answer::parse(b)
}

/// Two different such spellings are never the same number, so a pool of them need not be parsed.
fn is_plain_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    text == "0"
        || digits.starts_with(|c| c != '0') && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// A cluster number for each answer of a pool, from 0 in order of appearance.
///
/// Equal answers share a number. A bare value also joins the same value with a unit, if the pool
/// holds just one unit for it.
pub fn cluster_answers<'a>(answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
    let mut spellings = BTreeMap::new();
    let mut distinct = Vec::new();
    let spelling_of = |text: &'a str| {
        *spellings.entry(text).or_insert_with(|| {
            distinct.push(text);
            distinct.len() - 1
        })
    };
    let places: Vec<usize> = answers.into_iter().map(spelling_of).collect();
    if distinct.len() == 1 || distinct.iter().all(|text| is_plain_integer(text)) {
        return places.into_iter().map(|place| place as u32).collect();
    }
    let parsed: Vec<Answer> = distinct.into_iter().map(Answer::parse).collect();

    let mut with_unit: HashMap<&Value, Option<&Value>> = HashMap::new();
    for answer in &parsed {
        if let Some(bare) = answer.without_unit() {
            let only = with_unit.entry(bare).or_insert(Some(&answer.value));
            *only = only.filter(|&known| *known == answer.value);
        }
    }
    let mut numbers = HashMap::new();
    let number_of = |value| {
        let value: &Value = with_unit.get(value).copied().flatten().unwrap_or(value);
        let next = numbers.len() as u32;
        *numbers.entry(value).or_insert(next)
    };
    let clusters: Vec<u32> = parsed
        .iter()
        .map(|answer| &answer.value)
        .map(number_of)
        .collect();
    places.into_iter().map(|place| clusters[place]).collect()
}
