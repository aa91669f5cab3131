//! Builds one JSON value from several, field by field.

use std::collections::{BTreeMap, BTreeSet};

use crate::{json::Json, kinds::structured, split::fields::is_scalar};

/// What the answers must agree on before their insides are looked at.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Outline<'a> {
    Absent,
    Object,
    /// Of this length, and not of scalars alone.
    List(usize),
    Whole(&'a Json),
}

fn outline(value: Option<&Json>) -> Outline<'_> {
    match value {
        None => Outline::Absent,
        Some(Json::Object(_)) => Outline::Object,
        Some(Json::List(items)) if !items.iter().all(is_scalar) => Outline::List(items.len()),
        Some(whole) => Outline::Whole(whole),
    }
}

/// `values` has the index of each answer that has a say here, and what it has.
fn merged(
    values: &[(usize, Option<&Json>)],
    pick: &mut dyn FnMut(&[Vec<usize>]) -> usize,
) -> Option<Json> {
    let mut sides: BTreeMap<Outline<'_>, Vec<(usize, Option<&Json>)>> = BTreeMap::new();
    for &(index, value) in values {
        sides
            .entry(outline(value))
            .or_default()
            .push((index, value));
    }
    let indices: Vec<Vec<usize>> = sides
        .values()
        .map(|side| side.iter().map(|&(index, _)| index).collect())
        .collect();
    let (outline, side) = sides.into_iter().nth(pick(&indices))?;
    let mut inner = |of: &dyn Fn(&Json) -> Option<&Json>| {
        let values: Vec<_> = side
            .iter()
            .map(|&(index, value)| (index, value.and_then(of)))
            .collect();
        merged(&values, pick)
    };
    Some(match outline {
        Outline::Absent => return None,
        Outline::Whole(value) => value.clone(),
        Outline::List(len) => Json::List(
            (0..len)
                .filter_map(|place| inner(&|list| list.item(place)))
                .collect(),
        ),
        Outline::Object => {
            let names: BTreeSet<&String> = side
                .iter()
                .flat_map(|(_, value)| value.iter().flat_map(|object| object.names()))
                .collect();
            let field = |name: &String| Some((name.clone(), inner(&|object| object.field(name))?));
            Json::Object(names.into_iter().filter_map(field).collect())
        }
    })
}

/// A JSON value that has, in each field, what one side of the `answers` has there. `pick` gets the
/// sides, each as its answers' indices, and gives the place of one. `None` if no answer is JSON.
///
/// ```
/// let answers = [r#"{"a": 1, "b": 9}"#, r#"{"a": 9, "b": 2}"#, r#"{"a": 1, "b": 2, "c": 3}"#];
/// let largest = |sides: &[Vec<usize>]| (0..sides.len()).max_by_key(|&side| sides[side].len()).unwrap();
/// assert_eq!(clr_answers::merge_fields(&answers, largest).unwrap(), r#"{"a":1,"b":2}"#);
/// ```
pub fn merge_fields(
    answers: &[&str],
    mut pick: impl FnMut(&[Vec<usize>]) -> usize,
) -> Option<String> {
    let parsed: Vec<Option<Json>> = answers
        .iter()
        .map(|answer| structured::value(answer, &[]))
        .collect();
    let values: Vec<_> = parsed
        .iter()
        .map(Option::as_ref)
        .enumerate()
        .filter(|(_, value)| value.is_some())
        .collect();
    if values.is_empty() {
        return None;
    }
    merged(&values, &mut pick).map(|value| value.to_string())
}
