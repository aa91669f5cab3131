//! How far the answer reaches after a phrase such as "the answer is".

use std::sync::LazyLock;

use regex::Regex;

use super::{
    clean::{Letters, is_decoration, option_letter},
    fences::opening_block,
    table::{ABBREVIATIONS, DENIED, REMARKS, any, compile, lists},
};
use crate::{Answer, normalise::undelimit};

/// How far past its marker an answer may reach, unless it is fenced.
const MOST_BYTES: usize = 400;
const BULLETS: [&str; 4] = ["- ", "* ", "• ", "> "];
const ASIDES: [&str; 7] = ["because ", "since ", "which ", "as ", "so ", "but ", "— "];
/// After a value, these start words that are no part of it.
const QUALIFIERS: [&str; 6] = [" for ", " in ", " when ", " with ", " after ", " by "];

static CLOSER: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!(r"\s*{}$", any(|language| language.closer))));

fn is_value(text: &str) -> bool {
    !Answer::parse(text).is_text()
}

/// The answer with which `rest`, the text after a marker, begins.
pub(super) fn stated(rest: &str, letters: Letters) -> Option<String> {
    let start = skip_lead(rest);
    if let Some(block) = opening_block(start) {
        return Some(block.ok()?.content.trim().into());
    }
    let lead = &rest[..rest.len() - start.len()];
    let mut window = &start[..start.floor_char_boundary(MOST_BYTES)];
    if lead.contains('}') {
        // The marker was inside mathematics, and the answer ends with that.
        let end = ["$", "\\)", "\\]"]
            .iter()
            .filter_map(|close| window.find(close))
            .filter(|&end| end > 0)
            .min();
        window = &window[..end.unwrap_or(window.len())];
    }
    if lead.contains('\n')
        && let Some(bullet) = BULLETS.iter().find(|bullet| window.starts_with(**bullet))
    {
        let items = window
            .lines()
            .map_while(|line| line.trim_start().strip_prefix(bullet));
        let items: Vec<&str> = items
            .filter_map(|item| sentence(skip_lead(item), letters))
            .collect();
        let count = items.iter().take_while(|item| is_value(item)).count();
        let count = if count == 0 { items.len() } else { count };
        return Some(items[..count].join(", "));
    }
    let only_item = window
        .strip_prefix("1. ")
        .filter(|item| lead.contains('\n') && !item.contains("\n2. "));
    sentence(only_item.unwrap_or(window), letters).map(String::from)
}

fn skip_lead(rest: &str) -> &str {
    // The brace closes a `\text{}` that the marker was in.
    let is_lead = |c: char| c.is_whitespace() || ":=：}".contains(c) || is_decoration(c);
    let rest = rest.trim_start_matches(is_lead);
    // Stars before a space close a bold label; stars before the answer open it.
    let after_label = rest
        .strip_prefix("**")
        .filter(|rest| rest.starts_with(is_lead));
    after_label.unwrap_or(rest).trim_start_matches(is_lead)
}

fn sentence(text: &str, letters: Letters) -> Option<&str> {
    let clause = match text
        .strip_prefix("**")
        .and_then(|bold| bold.split_once("**"))
    {
        Some((bold, _)) => bold,
        None => first_clause(text)?,
    };
    let clause = clause
        .trim_end_matches(|c: char| c.is_whitespace() || is_decoration(c) || ":,".contains(c));
    let clause = clause.trim_end_matches("**");
    let clause = &clause[..CLOSER
        .find(clause)
        .map_or(clause.len(), |closer| closer.start())];
    let answer = undelimit(undelimit(clause));
    if letters == Letters::NameOptions && option_letter(answer).is_some() {
        return Some(answer);
    }
    let first_word = answer
        .split_whitespace()
        .next()?
        .trim_end_matches(['!', ','])
        .to_lowercase();
    let second_word = answer.split([' ', ')']).nth(1).unwrap_or_default();
    let denies = ["not", "(not"].contains(&&*first_word)
        && (answer.contains(|c: char| c.is_ascii_digit() || c == '(')
            || lists(DENIED, second_word));
    // A name may start with "The", and where words are sought so may any answer.
    let is_a_name = first_word == "the"
        && (letters == Letters::AreText
            || answer
                .split(' ')
                .nth(1)
                .is_some_and(|word| word.starts_with(char::is_uppercase)));
    let copula = answer.rsplit_once(" is ").or(answer.rsplit_once(" are "));
    if denies
        || answer.ends_with('?')
        || lists(REMARKS, &first_word) && (!is_a_name || copula.is_some())
    {
        // "Final answer: the total is 7" still names one.
        return Some(undelimit(copula?.1)).filter(|value| !denies && is_value(value));
    }
    let qualifier = QUALIFIERS.iter().filter_map(|word| answer.find(word)).min();
    let shorter = qualifier.map(|end| undelimit(&answer[..end]));
    Some(
        shorter
            .filter(|shorter| is_value(shorter))
            .unwrap_or(answer),
    )
}

fn starts_with_word(text: &str) -> bool {
    let word = text
        .split(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or("");
    word.chars().count() > 1 && !["and", "or"].contains(&word) || word == "I"
}

/// Whether the full stop between `before` and `after` is that of "St." or of an initial in a name.
fn abbreviates(before: &str, after: &str) -> bool {
    let mut words = before.rsplit([' ', '.']).filter(|word| !word.is_empty());
    let word = words.next().unwrap_or_default();
    let is_initial = |word: &str| word.len() == 1 && word.starts_with(char::is_uppercase);
    let next = after.strip_prefix(' ').unwrap_or_default();
    let next_is_initial = next
        .split_once('.')
        .is_some_and(|(word, _)| is_initial(word));
    let follows_a_name = words.next().is_some_and(|earlier| {
        earlier.starts_with(char::is_uppercase)
            && !["Option", "Choice", "Vitamin"].contains(&earlier)
    });
    // A surname ends its sentence, and the first word of a new sentence does not.
    let ends_soon = next
        .split(['.', '\n'])
        .next()
        .is_some_and(|rest| !rest.trim().contains(' '));
    let goes_on =
        next_is_initial || next.starts_with(char::is_lowercase) || follows_a_name && ends_soon;
    word == "No" && next.starts_with(char::is_numeric) && ends_soon
        || next.starts_with(char::is_alphanumeric)
            && (lists(ABBREVIATIONS, word) || is_initial(word) && goes_on)
}

/// Up to the end of the sentence or the start of an aside, outside mathematics. `None` if that was
/// cut off.
fn first_clause(text: &str) -> Option<&str> {
    for (open, close) in [("\\[", "\\]"), ("$$", "$$")] {
        if let Some(display) = text.strip_prefix(open) {
            return display.split_once(close).map(|(inside, _)| inside);
        }
    }
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let ends = match c {
            '\n' | '。' | '！' => true,
            _ if depth > 0 => false,
            '}' => depth == 0 && before.contains(char::is_alphanumeric),
            '.' => {
                let is_last = after.is_empty()
                    || after.starts_with(|c: char| c.is_whitespace() || "*<}".contains(c));
                is_last && !abbreviates(before, after)
            }
            // After a number or a letter it may be a factorial.
            '!' => {
                starts_with_word(before.rsplit(' ').next().unwrap_or_default())
                    || after.strip_prefix(' ').is_some_and(|next| {
                        starts_with_word(next) && next.starts_with(char::is_uppercase)
                    })
            }
            ',' | ';' => {
                after.strip_prefix(' ').is_some_and(starts_with_word)
                    && !text.starts_with(char::is_uppercase)
            }
            '，' | '；' => starts_with_word(after.trim_start()),
            '(' => before.ends_with(' ') && (starts_with_word(after) || after.contains('=')),
            ' ' => ASIDES.iter().any(|word| after.starts_with(word)),
            '<' => after.starts_with(['|', '｜', '/']),
            _ => false,
        };
        if ends {
            return Some(before);
        }
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
    }
    (depth <= 0).then_some(text)
}
