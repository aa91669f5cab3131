//! One option out of a few: a letter, or one of the choices that the user lists.

use std::collections::BTreeSet;

use super::{
    lines, structured,
    words::{form, whole_reply},
};
use crate::{
    extract::{Sought, marked, options},
    found::{Found, NoAnswer, Rule},
    json::Json,
    languages::{Role::Denial, expressions},
    normalise::unwrap,
    selection::Selection,
};

expressions! {
    /// A reply that has it may name a choice in order to reject it.
    DENIAL = "{Denial}";
}

/// One letter, or several in the alphabet's order.
fn letter(answer: &str) -> Option<String> {
    let written = options::letter(answer).unwrap_or(unwrap(answer));
    let bare = written.trim_matches(|c| "()（）[].:".contains(c));
    if bare.len() == 1 {
        return bare
            .starts_with(char::is_alphabetic)
            .then(|| bare.to_uppercase());
    }
    // Letters that rise are no word.
    let is_a_run = bare.bytes().all(|byte| matches!(byte, b'A'..=b'F'))
        && bare.as_bytes().is_sorted_by(|a, b| a < b);
    let run = || {
        (is_a_run && !bare.is_empty()).then(|| (0..bare.len()).map(|at| &bare[at..=at]).collect())
    };
    let letters: BTreeSet<&str> = options::several(answer).or_else(run)?.into_iter().collect();
    Some(Vec::from_iter(letters).join(", "))
}

/// The option that `answer` is, in one spelling.
pub(super) fn option(answer: &str, choices: &[String]) -> Option<String> {
    if choices.is_empty() {
        return letter(answer);
    }
    let named = |answer: &str| {
        let wanted = form(answer);
        let as_written = choices.iter().find(|choice| *choice == answer.trim());
        as_written
            .or_else(|| choices.iter().find(|choice| form(choice) == wanted))
            .cloned()
    };
    named(answer).or_else(|| named(&letter(answer)?))
}

fn words(text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// The one choice that `text` names, if it denies nothing. A single letter is too easily a word.
fn only_choice<'a>(text: &str, choices: &'a [String]) -> Option<&'a String> {
    let said = words(text);
    let is_named = |choice: &&String| {
        let own = words(choice);
        choice.chars().count() > 1
            && !own.is_empty()
            && said.windows(own.len()).any(|window| window == own)
    };
    let mut named = choices.iter().filter(is_named);
    let denies = DENIAL.is_match(text);
    named.next().filter(|_| named.next().is_none() && !denies)
}

/// The one of `choices` that is the whole value of some field, if no other field holds another.
fn in_fields(value: &Json, choices: &[String]) -> Option<Found> {
    let mut named = BTreeSet::new();
    value
        .each_text(&mut |text| named.extend(option(text, choices).filter(|_| !choices.is_empty())));
    let only = named.pop_first().filter(|_| named.is_empty())?;
    Some(Found::new(only, Rule::Field))
}

/// The choice in the arguments of `calls`.
pub(super) fn in_calls(calls: &str, choices: &[String]) -> Option<Found> {
    let calls = structured::calls(calls, &Selection::default())?;
    let arguments = calls
        .iter()
        .filter_map(|call| call.field("arguments").cloned());
    in_fields(&Json::List(arguments.collect()), choices)
}

pub(super) fn find(text: &str, choices: &[String]) -> Result<Found, NoAnswer> {
    let marked = marked(text, Sought::Values);
    if !marked
        .as_ref()
        .is_ok_and(|found| option(&found.answer, choices).is_some())
    {
        let fields = lines::form(text)
            .or_else(|| structured::value(text).filter(|value| matches!(value, Json::Object(_))));
        if let Some(found) = fields.and_then(|fields| in_fields(&fields, choices)) {
            return Ok(found);
        }
    }
    let found = match marked {
        Err(NoAnswer::Unmarked) => {
            // A reply may open or close with its option, on a line of its own.
            let lines = [text.trim().lines().last(), text.trim().lines().next()];
            let options = |line: &&str| option(line, choices).is_some();
            let lists_options = text.lines().filter(options).nth(1).is_some();
            match lines
                .into_iter()
                .flatten()
                .find(options)
                .filter(|_| !lists_options)
            {
                Some(line) => Found::new(line, Rule::WholeReply),
                None => whole_reply(text)?,
            }
        }
        marked => marked?,
    };
    let forms = || [&found.answer].into_iter().chain(&found.restated);
    let named = forms().find_map(|form| option(form, choices));
    let only = forms().find_map(|form| only_choice(form, choices));
    match (named, only) {
        (Some(option), _) => Ok(Found {
            answer: option,
            ..found
        }),
        (None, Some(choice)) => Ok(Found::new(choice, Rule::OnlyChoice)),
        (None, None) if found.rule == Rule::WholeReply => Err(NoAnswer::Unmarked),
        (None, None) => Err(NoAnswer::NotAChoice),
    }
}
