//! How far the answer reaches after a phrase such as "the answer is".

use std::borrow::Cow;

use super::{
    clean::{is_decoration, is_placeholder},
    fences::opening_block,
    holding::is_a_value,
    options,
};
use crate::{
    languages::{Role::*, expressions},
    normalise::undelimit,
};

/// How far past its marker an answer may reach, unless it is fenced.
const MOST_BYTES: usize = 400;
const BULLETS: [&str; 4] = ["- ", "* ", "• ", "> "];

expressions! {
    CLOSER = r"\s*{Closer}$";
    SOFTENERS = r"^(?:(?:{Softener}|{Tentative})[, ]*)+";
    /// A reason, or a second guess.
    ASIDE = r"[ ，]{Aside}| — |[,;]? \(?(?:{Or},? )?{Tentative}| \({Or}";
    GOES_ON = "^(?:{And}|{Or}|{Contrast}) ";
    STARTS_BY_DENYING = r"^(?:{Softener} )*{Denial}";
    ABBREVIATION = "^(?-i:{Abbreviation})$";
    LETTERED = "^{Lettered}$";
}

/// What a marker is followed by.
pub(super) struct Clause<'a> {
    pub(super) text: Cow<'a, str>,
    /// With its further clauses.
    pub(super) sentence: Option<&'a str>,
    /// Where it ends in the text after the marker.
    pub(super) end: usize,
}

pub(super) fn without_softeners(text: &str) -> &str {
    &text[SOFTENERS.find(text).map_or(0, |words| words.end())..]
}

fn skip_lead(rest: &str) -> &str {
    // The brace closes a `\text{}` that the marker was in.
    let is_lead = |c: char| c.is_whitespace() || ":=：,}".contains(c) || is_decoration(c);
    let rest = rest.trim_start_matches(is_lead);
    // Stars before a space close a bold label; stars before the answer open it.
    let after_label = rest
        .strip_prefix("**")
        .filter(|rest| rest.starts_with(is_lead));
    after_label.unwrap_or(rest).trim_start_matches(is_lead)
}

/// A model may echo the prompt's `{answer}`, and then give its own.
fn skip_placeholder(text: &str) -> &str {
    let closing = [('{', '}'), ('[', ']'), ('<', '>')]
        .into_iter()
        .find(|&(open, _)| text.starts_with(open));
    match closing.and_then(|(_, close)| text.find(close)) {
        Some(close) if is_placeholder(&text[..=close]) => {
            text[close + 1..].trim_start_matches([' ', ':', '=', '}'])
        }
        _ => text,
    }
}

fn window(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES)]
}

/// The items of a list, as far as they are values if the first is one.
fn bullets(window: &str, bullet: &str) -> String {
    let items = window
        .lines()
        .map_while(|line| line.trim_start().strip_prefix(bullet));
    let items: Vec<&str> = items
        .filter_map(|item| Some(trimmed(first_clause(skip_lead(item))?)))
        .collect();
    let count = items.iter().take_while(|item| is_a_value(item)).count();
    items[..if count == 0 { items.len() } else { count }].join(", ")
}

/// The clause with which `rest`, the text after a marker, begins.
pub(super) fn after(rest: &str) -> Option<Clause<'_>> {
    let mut start = skip_placeholder(skip_lead(rest));
    let lead = &rest[..rest.len() - start.len()];
    let whole = |text, len| {
        Some(Clause {
            text,
            sentence: None,
            end: lead.len() + len,
        })
    };
    if let Some(block) = opening_block(start) {
        let block = block.ok()?;
        return whole(block.content.trim().into(), block.whole.len());
    }

    if lead.contains('\n') {
        if let Some(bullet) = BULLETS.iter().find(|bullet| start.starts_with(**bullet)) {
            return whole(bullets(window(start), bullet).into(), 0);
        }
        start = start
            .strip_prefix("1. ")
            .filter(|item| !window(item).contains("\n2. "))
            .unwrap_or(start);
    }
    // Words such as "I think" would hide where a value ends.
    let plainer = without_softeners(start);
    let is_plain = |text: &str| {
        first_clause(window(text))
            .map(trimmed)
            .is_some_and(|clause| is_a_value(clause) || options::letter(clause).is_some())
    };
    if plainer.len() < start.len() && is_plain(plainer) {
        start = plainer;
    }
    let mut text = window(start);
    if lead.matches('}').count() > lead.matches('{').count() {
        // The marker was inside mathematics, and the answer ends with that.
        let ends = ["$", "\\)", "\\]"]
            .iter()
            .filter_map(|close| text.find(close));
        text = &text[..ends.filter(|&end| end > 0).min().unwrap_or(text.len())];
    }
    let text = before_a_stray_brace(text);
    let clause = first_clause(text)?;
    Some(Clause {
        text: trimmed(clause).into(),
        sentence: up_to(text, |_, _| false).filter(|sentence| sentence.len() > clause.len()),
        end: rest.len() - start.len() + clause.len(),
    })
}

/// Such a brace closes a `\text{}` that holds both the marker and its answer.
fn before_a_stray_brace(text: &str) -> &str {
    let mut depth = 0;
    let stray = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth < 0
    });
    &text[..stray.unwrap_or(text.len())]
}

fn trimmed(clause: &str) -> &str {
    let clause = clause
        .trim_end_matches(|c: char| c.is_whitespace() || is_decoration(c) || ":,_".contains(c));
    let closer = (!clause.is_ascii()).then(|| CLOSER.find(clause)).flatten();
    undelimit(undelimit(
        &clause[..closer.map_or(clause.len(), |closer| closer.start())],
    ))
}

fn starts_with_word(text: &str) -> bool {
    let word = text
        .split(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or("");
    word.chars().count() > 1 && !GOES_ON.is_match(text) || word == "I" && text.starts_with("I ")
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
        earlier.starts_with(char::is_uppercase) && !LETTERED.is_match(earlier)
    });
    // A surname ends its sentence, and the first word of a new sentence does not.
    let ends_soon = next
        .split(['.', '\n'])
        .next()
        .is_some_and(|rest| !rest.trim().contains(' '));
    let goes_on = next_is_initial
        || next.starts_with(char::is_lowercase)
        || follows_a_name && ends_soon
        || before == word && next.starts_with(char::is_numeric);
    word == "No" && next.starts_with(char::is_numeric) && ends_soon
        || next.starts_with(char::is_alphanumeric)
            && (ABBREVIATION.is_match(word) || is_initial(word) && goes_on)
}

fn ends_a_sentence(c: char, before: &str, after: &str) -> bool {
    match c {
        '}' => before.contains(char::is_alphanumeric),
        '.' => {
            (after.is_empty()
                || after.starts_with(|c: char| c.is_whitespace() || "*<}".contains(c)))
                && !abbreviates(before, after)
        }
        // After a number or a letter it may be a factorial.
        '!' => {
            starts_with_word(before.rsplit(' ').next().unwrap_or_default())
                || after.strip_prefix(' ').is_some_and(|next| {
                    starts_with_word(next) && next.starts_with(char::is_uppercase)
                })
        }
        '?' => after.starts_with(' '),
        '<' => after.starts_with(['|', '｜', '/']),
        // The end of bold type that began before the marker. A power has its exponent right after.
        '*' => {
            !before.is_empty()
                && !before.contains("**")
                && after
                    .strip_prefix('*')
                    .is_some_and(|next| next.is_empty() || next.starts_with([' ', '.', ',', '\n']))
                && !before.ends_with(' ')
        }
        _ => false,
    }
}

/// Up to the end of the sentence or a place where `ends_early`, outside brackets. `None` if that was
/// cut off.
fn up_to(text: &str, ends_early: impl Fn(usize, char) -> bool) -> Option<&str> {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        if "\n。！।".contains(c)
            || depth <= 0 && (ends_a_sentence(c, before, after) || ends_early(at, c))
        {
            return Some(before);
        }
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
    }
    (depth <= 0).then_some(text)
}

/// Display mathematics or bold type, or else up to the end of the sentence or the start of an aside.
fn first_clause(text: &str) -> Option<&str> {
    for (open, close) in [("\\[", "\\]"), ("$$", "$$"), ("**", "**")] {
        match text.strip_prefix(open).map(|inside| inside.find(close)) {
            Some(Some(len)) => return Some(&text[..open.len() + len + close.len()]),
            Some(None) if open != "**" => return None,
            _ => {}
        }
    }
    let line = text.lines().next().unwrap_or_default();
    // "Not 11 but 12" is one statement.
    let denies = STARTS_BY_DENYING.is_match(line);
    let asides: Vec<usize> = ASIDE.find_iter(line).map(|aside| aside.start()).collect();
    up_to(text, |at, c| {
        let after = &text[at + c.len_utf8()..];
        match c {
            _ if denies && GOES_ON.is_match(after.trim_start()) => false,
            _ if at > 0 && asides.contains(&at) => true,
            ',' | ';' => {
                after.strip_prefix(' ').is_some_and(starts_with_word)
                    && !text.starts_with(char::is_uppercase)
            }
            '，' | '；' => starts_with_word(after.trim_start()),
            '(' => text[..at].ends_with(' ') && (starts_with_word(after) || after.contains('=')),
            _ => false,
        }
    })
}
