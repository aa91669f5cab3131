//! An answer in canonical form, and which answers count as one.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{Hash, Hasher},
};

use crate::{
    normalise,
    parse::{Parsed, parse},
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
        let ascii = normalise::symbols(text);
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
