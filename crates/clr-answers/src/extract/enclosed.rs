//! Candidates that have a start and an end of their own: boxes, tags and JSON fields.

use std::{ops::Range, sync::LazyLock};

use memchr::memmem;
use regex::Regex;

use super::{
    choose::{Candidate, MOST_CANDIDATES, Strength},
    clean::is_placeholder,
    table::{ANSWER_TAGS, BOX_COMMANDS, BOX_TOKENS, MENTIONING, any, compile, lists},
};
use crate::{
    found::{NoAnswer, Rule},
    json,
    normalise::{closing_brace, undelimit},
};

/// Longer text between two boxes is more than a connective.
const LONGEST_GAP: usize = 60;
const NAME: &str = r"(?-i:([a-zA-Z](?:_\{?[0-9a-z]\}?)?))\s*=\s*";
const DRESSING: &str = r"(?:[\s$}]|\\[()\[\] ,;]|\\q?quad|\\text\{)*";

static BOX_FINDERS: LazyLock<[memmem::Finder<'_>; 2]> =
    LazyLock::new(|| BOX_COMMANDS.map(memmem::Finder::new));
static GAP: LazyLock<Regex> = LazyLock::new(|| {
    let word = any(|language| language.connective);
    compile(&format!(
        "^{DRESSING}(?:[,;，、]{DRESSING}{word}?|{word}){DRESSING}(?:{NAME}{DRESSING})?$"
    ))
});
static NAMED: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"\b{NAME}{DRESSING}$")));
static OPENING_TAG: LazyLock<Regex> = LazyLock::new(|| compile(ANSWER_TAGS[0]));
static CLOSING_TAG: LazyLock<Regex> = LazyLock::new(|| compile(ANSWER_TAGS[1]));
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"[{,]\s*["'](?:final[_ ]?)?answer["']\s*:\s*"#));

fn strong(span: Range<usize>, rule: Rule, content: Result<&str, NoAnswer>) -> Candidate {
    Candidate {
        span,
        rule,
        strength: Strength::Enclosed,
        content: content.map(String::from),
    }
}

/// "Put it in `\boxed{}`" and an echoed `\boxed{answer}` speak of the format.
fn is_a_mention(text: &str, candidate: &Candidate) -> bool {
    let Ok(content) = &candidate.content else {
        return false;
    };
    let before = text[..candidate.span.start].trim_end_matches([' ', '$', '`', '\\', '(']);
    let word = before
        .rsplit(char::is_whitespace)
        .next()
        .unwrap_or_default();
    is_placeholder(content)
        || content.trim_matches([' ', '.']).is_empty() && lists(MENTIONING, word)
}

/// The box whose `command` is at `start`.
fn box_at(text: &str, start: usize, command: &str) -> Option<Candidate> {
    let rest = text[start + command.len()..].trim_start();
    let offset = text.len() - rest.len();
    let boxed = |len: usize, content| Some(strong(start..offset + len, Rule::Box, content));
    if rest.starts_with('{') {
        return match closing_brace(rest) {
            Some(close) => boxed(close + 1, Ok(rest[1..close].trim())),
            None => boxed(rest.len(), Err(NoAnswer::CutShort)),
        };
    }
    let digits = rest.len()
        - rest
            .trim_start_matches(|c: char| c.is_ascii_digit() || "-./".contains(c))
            .len();
    match digits {
        0 if rest.is_empty() => boxed(0, Err(NoAnswer::CutShort)),
        _ if !rest[..digits].contains(|c: char| c.is_ascii_digit()) => None,
        _ => boxed(digits, Ok(undelimit(&rest[..digits]))),
    }
}

/// The last boxes, from the very last.
fn boxes(text: &str) -> impl Iterator<Item = Candidate> {
    let mut commands = Vec::new();
    for (finder, command) in BOX_FINDERS.iter().zip(BOX_COMMANDS) {
        commands.extend(
            finder
                .find_iter(text.as_bytes())
                .map(|start| (start, command)),
        );
    }
    commands.sort();
    let boxes = commands
        .into_iter()
        .rev()
        .take(MOST_CANDIDATES)
        .filter_map(|(start, command)| box_at(text, start, command));
    boxes.filter(|found| !is_a_mention(text, found))
}

/// The last box, together with those before it that only "and", "or" or a comma parts from it.
fn last_boxes(text: &str) -> Option<Candidate> {
    let mut earlier_boxes = boxes(text);
    let last = earlier_boxes.next()?;
    if last.content.is_err() {
        return Some(last);
    }
    let mut boxes = vec![last];
    let mut start = boxes[0].span.start;
    while let Some(earlier) = earlier_boxes.next()
        && earlier.content.is_ok()
        && start
            .checked_sub(earlier.span.end)
            .is_some_and(|gap| gap <= LONGEST_GAP)
        && GAP.is_match(&text[earlier.span.end..start])
    {
        start = earlier.span.start;
        boxes.push(earlier);
    }
    if boxes.iter().all(|own| own.content == boxes[0].content) {
        return boxes.into_iter().next();
    }
    let name_of = |own: &Candidate| {
        let before = &text
            [text.floor_char_boundary(own.span.start.saturating_sub(LONGEST_GAP))..own.span.start];
        Some(NAMED.captures(before)?.get(1)?.as_str())
    };
    // Without their names, `x = 1, y = 2` would merge with `x = 2, y = 1`.
    let names: Option<Vec<&str>> = boxes.iter().map(name_of).collect();
    let names = names.filter(|names| names.iter().any(|name| *name != names[0]));
    let part = |(index, own): (usize, &Candidate)| {
        let content = own.content.as_deref().unwrap_or_default();
        names.as_ref().map_or(content.into(), |names| {
            format!("{} = {content}", names[index])
        })
    };
    let parts: Vec<String> = boxes.iter().enumerate().rev().map(part).collect();
    Some(strong(
        start..boxes[0].span.end,
        Rule::Boxes,
        Ok(&parts.join(", ")),
    ))
}

/// What lies between an `opening` and its closing, which `close` finds in the rest.
fn between(
    text: &str,
    opening: Range<usize>,
    rule: Rule,
    close: impl Fn(&str) -> Option<Range<usize>>,
) -> Candidate {
    let rest = &text[opening.end..];
    match close(rest) {
        Some(closing) => strong(
            opening.start..opening.end + closing.end,
            rule,
            Ok(undelimit(&rest[..closing.start])),
        ),
        // As long as its opening alone, so that a later box beats a tag that was only spoken of.
        None => strong(opening, rule, Err(NoAnswer::CutShort)),
    }
}

fn last_tags(text: &str) -> Option<Candidate> {
    let openings: Vec<_> = OPENING_TAG.find_iter(text).map(|tag| tag.range()).collect();
    let tags = |opening| {
        between(text, opening, Rule::Tags, |rest| {
            CLOSING_TAG.find(rest).map(|tag| tag.range())
        })
    };
    openings
        .into_iter()
        .rev()
        .take(MOST_CANDIDATES)
        .map(tags)
        .find(|found| !is_a_mention(text, found))
}

fn last_box_tokens(text: &str) -> Option<Candidate> {
    let [open, close] = BOX_TOKENS;
    let start = memmem::find_iter(text.as_bytes(), open).last()?;
    Some(between(
        text,
        start..start + open.len(),
        Rule::Box,
        |rest| rest.find(close).map(|at| at..at + close.len()),
    ))
}

pub(super) fn last_json_field(text: &str) -> Option<Candidate> {
    let key = FIELD.find_iter(text).last()?;
    let Some((len, value)) = json::opening_value(&text[key.end()..]) else {
        return Some(strong(
            key.range(),
            Rule::JsonField,
            Err(NoAnswer::CutShort),
        ));
    };
    // It reaches to the end, since a box in another field is only working.
    let end = text.rfind('}').unwrap_or(0).max(key.end() + len);
    Some(strong(key.start()..end, Rule::JsonField, Ok(&value)))
}

/// The enclosed candidate that ends last.
pub(super) fn last(text: &str) -> Option<Candidate> {
    let mut candidates = vec![last_boxes(text)];
    if memchr::memchr(b'<', text.as_bytes()).is_some() {
        candidates.extend([last_tags(text), last_box_tokens(text)]);
    }
    if text
        .trim_end_matches(|c: char| c.is_whitespace() || c == '`')
        .ends_with('}')
    {
        candidates.push(last_json_field(text));
    }
    candidates
        .into_iter()
        .flatten()
        .max_by_key(|candidate| candidate.span.end)
}
