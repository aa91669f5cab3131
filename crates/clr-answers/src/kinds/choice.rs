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
    languages::{Role::*, expressions},
    markdown::Markdown,
    normalise::unwrap,
    selection::Selection,
};

expressions! {
    /// A reply that has it may name a choice without making it.
    RESERVATION = r"{Denial}|{Doubting}|{Tentative}|{Supposing}|{Partly}|[?？]";
    /// A last sentence that names no letter but the one in which it ends.
    ENDS_IN_A_LETTER = r"(?:^|[.!] )(?-i:[A-Z]?[^.A-H]*)(?:{Copula}|{Leaving}|{Concluding},? |: )(?:{OptionLabel} )?\(?((?-i:[A-J]))\)?[.!]?$";
    FAULTY = "{Faulty}";
    END_OF_A_CLAUSE = r"[.,;:!] |[\n。，；！]| [-–—] |—";
}

/// One letter, or several in the alphabet's order.
fn letter(answer: &str) -> Option<String> {
    let written = options::letter(answer).unwrap_or(unwrap(answer));
    let bare = written.trim_matches(|c| r"()（）[]{}<>\ .:".contains(c));
    if bare.len() == 1 {
        return bare
            .starts_with(char::is_alphabetic)
            .then(|| bare.to_uppercase());
    }
    let letters = options::several(bare).or_else(|| options::several(answer));
    let letters = BTreeSet::from_iter(letters.or_else(|| options::run_together(bare))?);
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

/// A single letter is too easily a word.
fn named_in<'a>(text: &str, choices: &'a [String]) -> impl Iterator<Item = &'a String> + use<'a> {
    let said = words(text);
    choices.iter().filter(move |choice| {
        let own = words(choice);
        choice.chars().count() > 1
            && !own.is_empty()
            && said.windows(own.len()).any(|window| window == own)
    })
}

/// The one choice that `text` names, if it has no reservation.
fn only_choice<'a>(text: &str, choices: &'a [String]) -> Option<&'a String> {
    let named = named_in(text, choices);
    let longest = named.max_by_key(|choice| choice.len())?;
    // "Partially correct" names "correct" too.
    let rest = text.to_lowercase().replace(&longest.to_lowercase(), " ");
    (named_in(&rest, choices).all(|other| other == longest) && !RESERVATION.is_match(&rest))
        .then_some(longest)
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

/// The option with which `text` opens or closes, if no other of its clauses is one. A letter needs a
/// line of its own.
fn at_either_end<'a>(text: &'a str, choices: &[String]) -> Option<&'a str> {
    let text = text.trim();
    let parts: Vec<&str> = match choices.iter().any(|choice| choice.len() > 1) {
        true => END_OF_A_CLAUSE.split(text).collect(),
        false => text.lines().collect(),
    };
    let named = |part: &str| option(part, choices).filter(|_| !part.contains(['?', '？']));
    let mut options = parts.iter().filter_map(|part| named(part));
    let only = options
        .next()
        .filter(|first| options.all(|other| other == *first))?;
    // "Yes, but actually no."
    let last_word = words(parts.last()?).pop().unwrap_or_default();
    let ends_in_another = !choices.is_empty()
        && named(&last_word).is_some_and(|last| last != only)
        && !RESERVATION.is_match(parts.last()?);
    let ends = [parts.first(), parts.last()].into_iter().flatten();
    ends.copied()
        .find(|part| !ends_in_another && named(part).is_some())
}

/// The C of "That leaves (C)."
fn closing_letter(reply: &Markdown<'_>) -> Option<Found> {
    let groups = ENDS_IN_A_LETTER.captures(reply.prose().trim_end().lines().next_back()?)?;
    let is_meant = !RESERVATION.is_match(&groups[0]) && !FAULTY.is_match(&groups[0]);
    is_meant.then(|| Found::new(&groups[1], Rule::OnlyChoice))
}

pub(super) fn find(reply: &Markdown<'_>, choices: &[String]) -> Result<Found, NoAnswer> {
    let text = reply.text;
    let marked = marked(reply, Sought::Values);
    if !marked
        .as_ref()
        .is_ok_and(|found| option(&found.answer, choices).is_some())
    {
        let fields = (lines::form(text).or_else(|| lines::at_the_end(text)))
            .or_else(|| structured::value(text).filter(|value| matches!(value, Json::Object(_))));
        if let Some(found) = fields.and_then(|fields| in_fields(&fields, choices)) {
            return Ok(found);
        }
    }
    let found = match marked {
        Err(NoAnswer::Unmarked) => match at_either_end(text, choices) {
            Some(option) => Found::new(option, Rule::WholeReply),
            None => closing_letter(reply).map_or_else(|| whole_reply(text), Ok)?,
        },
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
