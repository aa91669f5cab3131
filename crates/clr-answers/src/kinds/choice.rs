//! One option out of a few: a letter, or one of the choices that the user lists.

use super::words::{form, whole_reply};
use crate::{
    extract::{Letters, marked, option_letter},
    found::{Found, NoAnswer, Rule, Search},
    normalise::unwrap,
};

/// A reply with one of these may name a choice in order to reject it.
const NEGATIONS: [&str; 5] = ["not", "never", "neither", "t", "non"];

fn letter(answer: &str) -> Option<String> {
    let written = option_letter(answer).unwrap_or(unwrap(answer));
    let letter = written.trim_matches(|c| "()（）[].:".contains(c));
    (letter.len() == 1 && letter.starts_with(char::is_alphabetic)).then(|| letter.to_uppercase())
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
    let denies = said.iter().any(|word| NEGATIONS.contains(&word.as_str()));
    named.next().filter(|_| named.next().is_none() && !denies)
}

pub(super) fn find(text: &str, choices: &[String]) -> Search {
    let found = match marked(text, Letters::NameOptions) {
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
    match (
        option(&found.answer, choices),
        only_choice(&found.answer, choices),
    ) {
        (Some(option), _) => Ok(Found::new(option, found.rule)),
        (None, Some(choice)) => Ok(Found::new(choice, Rule::OnlyChoice)),
        (None, None) if found.rule == Rule::WholeReply => Err(NoAnswer::Unmarked),
        (None, None) => Err(NoAnswer::NotAChoice),
    }
}
