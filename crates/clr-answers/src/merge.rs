//! Builds one JSON value, or one list of calls, from several, field by field.

use std::collections::BTreeMap;

use crate::{
    json::Json, kinds::structured, markdown::Markdown, selection::Selection,
    split::fields::is_scalar,
};

/// Sums of weights that differ by less than this share of them are level.
const ROUNDING: f64 = 1e-9;

/// What one answer has at some path.
#[derive(Clone, Copy)]
struct Say<'a> {
    /// The place of the answer.
    answer: usize,
    weight: f64,
    value: &'a Json,
}

/// What the answers must agree on before their insides are looked at.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Outline<'a> {
    Object,
    /// Of this length, and not of scalars alone.
    List(usize),
    Whole(&'a Json),
}

fn outline(value: &Json) -> Outline<'_> {
    match value {
        Json::Object(_) => Outline::Object,
        Json::List(items) if !items.iter().all(is_scalar) => Outline::List(items.len()),
        whole => Outline::Whole(whole),
    }
}

/// The weight behind one side, and the first answer on it.
#[derive(Clone, Copy)]
struct Support(f64, usize);

impl Support {
    fn of(says: &[Say<'_>]) -> Self {
        Self(says.iter().map(|say| say.weight).sum(), says[0].answer)
    }

    fn beats(self, other: Self) -> bool {
        let is_level = (self.0 - other.0).abs() <= ROUNDING * (self.0 + other.0);
        if is_level {
            self.1 < other.1
        } else {
            self.0 > other.0
        }
    }
}

/// The value that most of `says` have, unless more is behind `lacking` one.
fn merged(says: &[Say<'_>], lacking: Option<Support>) -> Option<Json> {
    let mut sides: BTreeMap<Outline<'_>, Vec<Say<'_>>> = BTreeMap::new();
    for &say in says {
        sides.entry(outline(say.value)).or_default().push(say);
    }
    let sides = sides
        .into_iter()
        .map(|(outline, side)| (Support::of(&side), outline, side));
    let (support, outline, side) =
        sides.reduce(|best, next| if next.0.beats(best.0) { next } else { best })?;
    if lacking.is_some_and(|lacking| lacking.beats(support)) {
        return None;
    }
    Some(match outline {
        Outline::Whole(value) => value.clone(),
        Outline::List(len) => Json::List(merged_items(&side, len)),
        Outline::Object => Json::Object(merged_fields(&side, support)),
    })
}

fn merged_items(lists: &[Say<'_>], len: usize) -> Vec<Json> {
    let mut by_place = vec![Vec::new(); len];
    for &say in lists {
        let Json::List(items) = say.value else {
            continue;
        };
        for (says, value) in by_place.iter_mut().zip(items) {
            says.push(Say { value, ..say });
        }
    }
    by_place
        .iter()
        .filter_map(|says| merged(says, None))
        .collect()
}

/// Those who lack a field are counted by what is left of `all`, so that the time stays linear where
/// each object has names of its own.
fn merged_fields(objects: &[Say<'_>], all: Support) -> BTreeMap<String, Json> {
    let mut by_name: BTreeMap<&String, Vec<Say<'_>>> = BTreeMap::new();
    for &say in objects {
        let Json::Object(fields) = say.value else {
            continue;
        };
        for (name, value) in fields {
            by_name.entry(name).or_default().push(Say { value, ..say });
        }
    }
    let field = |(name, says): (&String, Vec<Say<'_>>)| {
        let both = objects.iter().zip(&says);
        let with_it = both.take_while(|(object, say)| object.answer == say.answer);
        let first_without = objects.get(with_it.count());
        let lacking =
            first_without.map(|first| Support(all.0 - Support::of(&says).0, first.answer));
        Some((name.clone(), merged(&says, lacking)?))
    };
    by_name.into_iter().filter_map(field).collect()
}

/// The JSON that has, in each field, what most of the `answers` have there by their weights. A tie goes
/// to the earlier answer. They must all be JSON, or all call the same tools.
///
/// ```
/// let answers = [r#"{"a": 1, "b": 9}"#, r#"{"a": 9, "b": 2}"#, r#"{"a": 1, "b": 2, "c": 3}"#];
/// let merged = clr_answers::merge_fields(answers.map(|answer| (answer, 1.0)));
/// assert_eq!(merged.unwrap(), r#"{"a":1,"b":2}"#);
/// ```
pub fn merge_fields<'a>(answers: impl IntoIterator<Item = (&'a str, f64)>) -> Option<String> {
    let parse = |answer: &str| match structured::is_only_calls(&Markdown::new(answer)) {
        true => structured::calls(answer, &Selection::default()).map(Json::List),
        false => structured::value(answer),
    };
    let values = answers
        .into_iter()
        .filter_map(|(answer, weight)| Some((parse(answer)?, weight)));
    let values: Vec<(Json, f64)> = values.collect();
    let says = values
        .iter()
        .enumerate()
        .map(|(answer, (value, weight))| Say {
            answer,
            weight: *weight,
            value,
        });
    merged(&says.collect::<Vec<_>>(), None).map(|value| value.to_string())
}
