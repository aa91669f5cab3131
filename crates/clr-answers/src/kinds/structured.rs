//! JSON values and calls of tools.

use std::{collections::BTreeMap, ops::Range};

use super::{calls, lines};
use crate::{
    found::{Found, NoAnswer, Rule},
    json::{self, Json},
    languages::{Role::*, expressions},
    markdown::{Markdown, unfenced},
    selection::Selection,
};

/// What providers and chat templates call a call's arguments.
const ARGUMENTS: [&str; 4] = ["arguments", "parameters", "args", "input"];
/// Tools of one name are different tools if they differ in one of these.
const TOOL_GROUPS: [&str; 2] = ["namespace", "toolset_name"];
const CALL_MARKERS: [&str; 3] = ["<tool_call>", "[TOOL_CALLS]", "<|python_tag|>"];

expressions! {
    ONLY_AN_EXAMPLE = r"(?:{Exemplifying}|{Supposing}|{Case})[^.\n]*\n?$";
}

pub(crate) fn is_only_a_value(reply: &Markdown<'_>) -> bool {
    let text = reply.unfenced().trim();
    text.starts_with(['{', '[']) && Json::is_valid(text)
}

pub(super) fn find_value(reply: &Markdown<'_>) -> Result<Found, NoAnswer> {
    /// How far before a value the words that introduce it are sought, in bytes.
    const REACH: usize = 80;
    let text = reply.text;
    let fenced = std::iter::once_with(|| Some(reply.blocks().last()?.content));
    for whole in std::iter::once(text).chain(fenced.flatten()) {
        if Json::is_valid(whole.trim()) {
            return Ok(Found::new(whole.trim(), Rule::Json));
        }
    }
    // In prose, `[1]` may be a footnote, and a value in the middle of a sentence is only spoken of.
    let rank = |(span, value): &(Range<usize>, Json)| {
        let is_rich = match value {
            Json::List(items) => !items.iter().all(|item| matches!(item, Json::Plain(_))),
            Json::Object(fields) => !fields.is_empty(),
            _ => false,
        };
        let lead = &text[text.floor_char_boundary(span.start.saturating_sub(REACH))..span.start];
        let mut rest_of_its_line = text[span.end..]
            .chars()
            .take_while(|&c| c != '\n')
            .take(REACH);
        let is_meant =
            !ONLY_AN_EXAMPLE.is_match(lead) && !rest_of_its_line.any(char::is_alphabetic);
        (
            is_rich,
            is_meant,
            !matches!(&text[span.clone()], "{}" | "[]"),
        )
    };
    let (span, _) = (json::all_in(text)?.into_iter().max_by_key(rank)).ok_or(NoAnswer::Unmarked)?;
    Ok(Found::new(&text[span], Rule::Json))
}

pub(crate) fn value(answer: &str) -> Option<Json> {
    Json::parse(unfenced(answer).trim()).ok()
}

/// The fields in a text that is more than those: its last lines, or its last JSON object.
pub(crate) fn fields_in(text: &str) -> Option<Json> {
    let last_object = || {
        let may_have_one = text.contains("\":") && text.contains('{');
        let mut values = json::all_in(may_have_one.then_some(text)?)
            .ok()?
            .into_iter();
        let is_filled = |value: &Json| matches!(value, Json::Object(fields) if !fields.is_empty());
        Some(values.rfind(|(_, value)| is_filled(value))?.1)
    };
    lines::at_the_end(text).or_else(last_object)
}

struct Call {
    name: String,
    arguments: Option<Json>,
    /// Those of a custom tool are any text.
    are_free_text: bool,
}

fn collect_calls(value: Json, group: Option<&str>, calls: &mut Vec<Call>) {
    match value {
        Json::List(items) => items
            .into_iter()
            .for_each(|item| collect_calls(item, group, calls)),
        Json::Object(mut fields) => {
            let own_group = TOOL_GROUPS.iter().find_map(|name| match fields.get(*name) {
                Some(Json::Text(group)) => Some(group.clone()),
                _ => None,
            });
            let group = own_group.as_deref().or(group);
            let mut wrapped = ["tool_calls", "function", "function_call", "custom"]
                .into_iter()
                .filter_map(|name| fields.remove(name));
            if let Some(inner) =
                wrapped.find(|inner| matches!(inner, Json::List(_) | Json::Object(_)))
            {
                return collect_calls(inner, group, calls);
            }
            let Some(Json::Text(name)) = fields.remove("name") else {
                return;
            };
            let are_free_text = !fields.contains_key("arguments");
            let arguments = ARGUMENTS.into_iter().find_map(|name| fields.remove(name));
            // Other fields under a name make a record, and no call.
            if arguments.is_some()
                || fields
                    .keys()
                    .all(|field| ["id", "type"].contains(&field.as_str()))
            {
                calls.push(Call {
                    name: group.map_or(name.clone(), |group| format!("{group}.{name}")),
                    arguments,
                    are_free_text,
                });
            }
        }
        _ => {}
    }
}

fn calls_in(text: &str) -> Result<Vec<Call>, NoAnswer> {
    let is_json = text.trim_start().starts_with(['{', '[']) && Json::is_valid(text);
    if let Some(written) = (!is_json).then(|| calls::in_text(text)).flatten() {
        let call = |(name, arguments)| Call {
            name,
            arguments: Some(arguments),
            are_free_text: false,
        };
        return Ok(written.into_iter().map(call).collect());
    }
    let mut calls = Vec::new();
    for (_, value) in json::all_in(text)? {
        collect_calls(value, None, &mut calls);
    }
    Ok(calls)
}

impl Call {
    fn is_broken(&self) -> bool {
        let is_no_json = |text: &str| !text.trim().is_empty() && Json::parse(text).is_err();
        !self.are_free_text && matches!(&self.arguments, Some(Json::Text(text)) if is_no_json(text))
    }

    /// Its name, and its arguments as a value even where they came as a string.
    fn into_value(self, selection: &Selection<'_>) -> Json {
        let none = || Json::Object(BTreeMap::new());
        let arguments = match self.arguments {
            Some(Json::Text(text)) if text.trim().is_empty() => none(),
            Some(Json::Text(text)) => Json::parse(&text).unwrap_or(Json::Text(text)),
            other => other.unwrap_or_else(none),
        };
        let arguments = selection.of_arguments(&self.name, arguments);
        let fields = [("name", Json::Text(self.name)), ("arguments", arguments)];
        Json::Object(fields.map(|(name, value)| (name.into(), value)).into())
    }
}

pub(crate) fn is_only_calls(reply: &Markdown<'_>) -> bool {
    let text = reply.text;
    let has_arguments =
        |calls: Vec<Call>| !calls.is_empty() && calls.iter().all(|call| call.arguments.is_some());
    // This spares most JSON from being parsed.
    let has_their_words = text.contains("name") && ARGUMENTS.iter().any(|name| text.contains(name));
    let may_have_any = calls::may_have_any(text);
    if (has_their_words || may_have_any) && is_only_a_value(reply) {
        return has_their_words && calls_in(text).is_ok_and(has_arguments);
    }
    let is_announced = || CALL_MARKERS.iter().any(|marker| text.contains(marker));
    may_have_any
        && (calls::in_text(text).is_some()
            || is_announced() && calls_in(text).is_ok_and(has_arguments))
}

pub(crate) fn has_broken_calls(calls: &str) -> bool {
    calls_in(calls).is_ok_and(|calls| calls.iter().any(Call::is_broken))
}

pub(crate) fn find_calls(text: &str) -> Result<Found, NoAnswer> {
    let calls = calls_in(text)?;
    if calls.is_empty() {
        return Err(NoAnswer::Unmarked);
    }
    let is_broken = calls.iter().any(Call::is_broken);
    let calls = calls
        .into_iter()
        .map(|call| call.into_value(&Selection::default()));
    Ok(Found {
        flaw: is_broken.then_some(NoAnswer::BreaksFormat),
        ..Found::new(Json::List(calls.collect()).to_string(), Rule::ToolCalls)
    })
}

/// Each call as an object of its name and arguments, in one order.
pub(crate) fn calls(answer: &str, selection: &Selection<'_>) -> Option<Vec<Json>> {
    let calls = calls_in(answer).ok()?.into_iter();
    let mut calls: Vec<Json> = calls.map(|call| call.into_value(selection)).collect();
    calls.sort_by(|a, b| a.field("name").cmp(&b.field("name")).then(a.cmp(b)));
    (!calls.is_empty()).then_some(calls)
}
