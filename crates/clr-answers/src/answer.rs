//! An answer in canonical form, and whether two are the same.

use std::{
    collections::BTreeSet,
    hash::{Hash, Hasher},
};

use dashu_ratio::RBig;

use crate::{
    expr::Expr,
    fraction::Fraction,
    json::Json,
    normalise,
    parse::parse,
    poly::Atom,
    scripts::with_english_unit,
    value::{Detail, Value},
};

/// Longer answers are compared as text.
const MAX_PARSED_BYTES: usize = 16 * 1024;

/// An answer in canonical form: two are `==` when they say the same, and leave the same open.
///
/// ```
/// use clr_answers::Answer;
///
/// assert_eq!(Answer::parse(r"\sqrt{8}"), Answer::parse(r"2\sqrt2"));
/// assert!(Answer::parse("90").matches_gold(&Answer::parse(r"90^\circ")));
/// ```
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) value: Value,
    /// The answer without its unit, percent sign, base, leading zeros or `y =`.
    pub(crate) bare: Option<Value>,
    pub(crate) detail: Option<Detail>,
}

impl Value {
    pub(crate) fn alone(self) -> Answer {
        Answer {
            value: self,
            bare: None,
            detail: None,
        }
    }
}

impl Answer {
    /// Parses all of `text`, or else keeps it as normalised text.
    pub fn parse(text: &str) -> Self {
        match Fraction::parse(text) {
            Some(Fraction { above, below }) => {
                Value::Expr(Expr::number(RBig::from_parts(above.into(), below.into()))).alone()
            }
            None => Self::by_the_grammar(text),
        }
    }

    fn by_the_grammar(text: &str) -> Self {
        if let Some(value) = as_json(text) {
            return value.alone();
        }
        let translated = (!text.is_ascii())
            .then(|| with_english_unit(text))
            .flatten();
        let ascii = normalise::symbols(translated.as_deref().unwrap_or(text));
        let inner = normalise::unwrap(&ascii);
        let parsed = (inner.len() <= MAX_PARSED_BYTES).then(|| parse(inner));
        (parsed.flatten()).unwrap_or_else(|| Value::Text(normalise::text(inner)).alone())
    }

    /// Whether the two say the same, where one may leave open what the other says. `x = 3` is `3`, but not
    /// `y = 3`. `1, 2` is `\{2, 1\}`, but not `2, 1`.
    pub fn is_same(&self, other: &Self) -> bool {
        self.value == other.value && !self.contradicts(other)
    }

    fn contradicts(&self, other: &Self) -> bool {
        self.detail
            .as_ref()
            .zip(other.detail.as_ref())
            .is_some_and(|(own, other)| own.contradicts(other))
    }

    pub(crate) fn in_any_order(mut self) -> Self {
        self.detail
            .take_if(|detail| matches!(detail, Detail::Order(_)));
        self
    }

    /// Whether both have units, and those differ.
    pub(crate) fn has_another_unit_than(&self, other: &Self) -> bool {
        matches!((&self.value, &other.value), (Value::Quantity(_, own), Value::Quantity(_, other)) if own != other)
    }

    /// Whether it is a value with no variable that is still to be found.
    pub(crate) fn is_known(&self) -> bool {
        self.value.is_known()
    }

    /// Whether it is an expression in one variable, which an equation would ask to solve for.
    pub(crate) fn has_one_unknown(&self) -> bool {
        matches!(&self.value, Value::Expr(expr) if expr.atoms().filter(|atom| matches!(atom, Atom::Symbol(_))).collect::<BTreeSet<_>>().len() == 1)
    }

    /// Whether it is a plain number.
    pub(crate) fn is_a_number(&self) -> bool {
        matches!(&self.value, Value::Expr(expr) if expr.as_number().is_some())
    }

    /// The number that it spells, if it is digits with leading zeros.
    fn without_zeros(&self) -> Option<Self> {
        match (&self.value, &self.bare) {
            (Value::Spelled(_), Some(number)) => Some(number.clone().alone()),
            _ => None,
        }
    }

    /// Whether the answer is right. A unit, a percent sign, a base or leading zeros on one side alone
    /// are ignored.
    pub fn matches_gold(&self, gold: &Self) -> bool {
        match (self.without_zeros(), gold.without_zeros()) {
            (Some(number), None) => return number.matches_gold(gold),
            (None, Some(number)) => return self.matches_gold(&number),
            _ => {}
        }
        let adds_to = |a: &Self, b: &Self| b.bare.is_none() && a.bare.as_ref() == Some(&b.value);
        (self.value == gold.value || adds_to(self, gold) || adds_to(gold, self))
            && !self.contradicts(gold)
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
    /// numbers, and 0101 may be no number, so not those.
    pub(crate) fn without_unit(&self) -> Option<&Value> {
        self.bare
            .as_ref()
            .filter(|_| !matches!(self.value, Value::Expr(_) | Value::Spelled(_)))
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
        self.value == other.value && self.detail == other.detail
    }
}

impl Hash for Answer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

/// Whether `a` and `b` [say the same](Answer::is_same). Here `6` is not `6 cm`; see
/// [`cluster_answers`](crate::cluster_answers).
pub fn same_answer(a: &str, b: &str) -> bool {
    Answer::parse(a).is_same(&Answer::parse(b))
}

#[test]
fn a_plain_fraction_is_what_the_grammar_makes_of_it() {
    let numbers =
        "0 1 2 00 07 10 12 100 000 250 1000 2020 123456789 999999999999999999 9999999999999999999";
    let forms = [
        "A",
        "A.B",
        "A/B",
        r"\frac{A}{B}",
        r"\dfrac{A}{B}",
        "A.",
        ".B",
        "A/B/A",
        r"\frac{A}{B}A",
    ];
    let mut plain = 0;
    for (a, b) in (numbers.split(' ')).flat_map(|a| numbers.split(' ').map(move |b| (a, b))) {
        for (sign, form) in ["", "-", "--"]
            .iter()
            .flat_map(|sign| forms.map(|form| (sign, form)))
        {
            let text = format!("{sign}{}", form.replace('A', a).replace('B', b));
            let (quick, full) = (Answer::parse(&text), Answer::by_the_grammar(&text));
            assert_eq!((&quick, &quick.bare), (&full, &full.bare), "{text}");
            plain += usize::from(Fraction::parse(&text).is_some());
        }
    }
    assert!(plain > 1000);
}
