//! JSON values and calls of tools.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    extract::fences::{last_block, opening_block},
    found::{Found, NoAnswer, Rule, Search},
    json::{self, Json},
};

/// What providers and chat templates call a call's arguments.
const ARGUMENTS: [&str; 4] = ["arguments", "parameters", "args", "input"];
const CALL_MARKERS: [&str; 3] = ["<tool_call>", "[TOOL_CALLS]", "<|python_tag|>"];
/// An audit lists at most so many fields.
const MOST_FIELDS: usize = 200;

/// How far JSON answers agree on one field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldAgreement {
    /// Such as `address.city`.
    pub path: String,
    /// Its most common value, as JSON.
    pub value: String,
    /// How many answers have that value.
    pub agree: usize,
    /// How many answers have the field.
    pub present: usize,
}

fn unfenced(text: &str) -> &str {
    let text = text.trim();
    match opening_block(text) {
        Some(Ok(block)) if block.whole == text => block.content.trim(),
        _ => text,
    }
}

pub(super) fn is_only_a_value(text: &str) -> bool {
    let text = unfenced(text);
    text.starts_with(['{', '[']) && Json::parse(text).is_ok()
}

pub(super) fn find_value(text: &str) -> Search {
    let fenced = last_block(text).map(|block| block.content);
    for whole in [Ok(text), fenced].into_iter().flatten() {
        if Json::parse(whole.trim()).is_ok() {
            return Ok(Found::new(whole.trim(), Rule::Json));
        }
    }
    // In prose, `[1]` may be a footnote, so anything richer comes first.
    let is_rich = |value: &Json| !matches!(value, Json::List(items) if items.iter().all(|item| matches!(item, Json::Plain(_))));
    let last = json::all_in(text)?
        .into_iter()
        .max_by_key(|(_, value)| is_rich(value));
    last.map(|(written, _)| Found::new(written, Rule::Json))
        .ok_or(NoAnswer::Unmarked)
}

fn without(mut value: Json, ignored: &[String]) -> Json {
    for path in ignored {
        let steps = path.trim_start_matches('$').split(['.', '/', '[', ']']);
        value.remove(&steps.filter(|step| !step.is_empty()).collect::<Vec<_>>());
    }
    value
}

pub(super) fn value(answer: &str, ignored: &[String]) -> Option<Json> {
    Json::parse(unfenced(answer))
        .ok()
        .map(|value| without(value, ignored))
}

struct Call {
    name: String,
    arguments: Option<Json>,
}

fn collect_calls(value: Json, calls: &mut Vec<Call>) {
    match value {
        Json::List(items) => items
            .into_iter()
            .for_each(|item| collect_calls(item, calls)),
        Json::Object(mut fields) => {
            let mut wrapped = ["tool_calls", "function", "function_call"]
                .into_iter()
                .filter_map(|name| fields.remove(name));
            if let Some(inner) =
                wrapped.find(|inner| matches!(inner, Json::List(_) | Json::Object(_)))
            {
                return collect_calls(inner, calls);
            }
            let Some(Json::Text(name)) = fields.remove("name") else {
                return;
            };
            let arguments = ARGUMENTS.into_iter().find_map(|name| fields.remove(name));
            // Other fields under a name make a record, and no call.
            if arguments.is_some()
                || fields
                    .keys()
                    .all(|field| ["id", "type"].contains(&field.as_str()))
            {
                calls.push(Call { name, arguments });
            }
        }
        _ => {}
    }
}

fn calls_in(text: &str) -> Result<Vec<Call>, NoAnswer> {
    let mut calls = Vec::new();
    for (_, value) in json::all_in(text)? {
        collect_calls(value, &mut calls);
    }
    Ok(calls)
}

impl Call {
    /// Its name, and its arguments as a value even where they came as a string.
    fn into_value(self, ignored: &[String]) -> Json {
        let none = || Json::Object(BTreeMap::new());
        let arguments = match self.arguments {
            Some(Json::Text(text)) if text.trim().is_empty() => none(),
            Some(Json::Text(text)) => Json::parse(&text).unwrap_or(Json::Text(text)),
            other => other.unwrap_or_else(none),
        };
        let fields = [
            ("name", Json::Text(self.name)),
            ("arguments", without(arguments, ignored)),
        ];
        Json::Object(fields.map(|(name, value)| (name.into(), value)).into())
    }
}

pub(super) fn is_only_calls(text: &str) -> bool {
    let has_arguments =
        |calls: Vec<Call>| !calls.is_empty() && calls.iter().all(|call| call.arguments.is_some());
    (CALL_MARKERS.iter().any(|marker| text.contains(marker)) || is_only_a_value(text))
        && calls_in(text).is_ok_and(has_arguments)
}

pub(super) fn find_calls(text: &str) -> Search {
    let calls: Vec<Json> = calls_in(text)?
        .into_iter()
        .map(|call| call.into_value(&[]))
        .collect();
    if calls.is_empty() {
        return Err(NoAnswer::Unmarked);
    }
    Ok(Found::new(Json::List(calls).to_string(), Rule::ToolCalls))
}

/// An ignored path counts from a call's arguments.
pub(super) fn calls_form(answer: &str, ignored: &[String]) -> Option<String> {
    let mut calls: Vec<Json> = calls_in(answer)
        .ok()?
        .into_iter()
        .map(|call| without(call.into_value(ignored), ignored))
        .collect();
    calls.sort();
    (!calls.is_empty()).then(|| Json::List(calls).to_string())
}

pub(crate) fn agreement<'a>(
    answers: impl Iterator<Item = &'a str>,
    ignored: &[String],
) -> Vec<FieldAgreement> {
    let mut counts: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
    let objects = answers
        .filter_map(|answer| value(answer, ignored))
        .filter(|value| matches!(value, Json::Object(_)));
    for object in objects {
        object.each_field("", &mut |path, value| {
            if counts.len() < MOST_FIELDS || counts.contains_key(path) {
                *counts
                    .entry(path.into())
                    .or_default()
                    .entry(value.to_string())
                    .or_default() += 1;
            }
        });
    }
    let of_field = |(path, values): (String, BTreeMap<String, usize>)| {
        let present = values.values().sum();
        let (value, agree) = values
            .into_iter()
            .min_by_key(|&(_, count)| Reverse(count))?;
        Some(FieldAgreement {
            path,
            value,
            agree,
            present,
        })
    };
    counts.into_iter().filter_map(of_field).collect()
}
