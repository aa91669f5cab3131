//! Marks that have a start and an end of their own: boxes, tags and JSON fields.

use std::{borrow::Cow, cmp::Reverse, ops::Range, sync::LazyLock};

use memchr::memmem;
use regex::Regex;

use super::{
    candidate::{MOST_CANDIDATES, Mark, Strength},
    clean::is_placeholder,
    delimiters::{BOX_COMMANDS, CLOSING_TAG, OPENING_TAG},
};
use crate::{
    found::{NoAnswer, Rule},
    json,
    languages::{Role::*, expressions},
    markdown::Markdown,
    normalise::{closing_brace, undelimit},
    same_answer,
};

/// Longer text between two boxes is more than a connective.
const LONGEST_GAP: usize = 60;
const NAME: &str = r"(?-i:([a-zA-Z](?:_\{?[0-9a-z]\}?)?))\s*=\s*";
const DRESSING: &str = r"(?:[\s$}]|\\[()\[\] ,;]|\\q?quad|\\text\{)*";

static BOX: LazyLock<memmem::Finder<'_>> = LazyLock::new(|| memmem::Finder::new("box"));

expressions! {
    GAP = "^{DRESSING}(?:[,;，、]{DRESSING}(?:{And}|{Or})?|{And}|{Or}){DRESSING}(?:{NAME}{DRESSING})?$";
    ONLY_A_COMMA = "^{DRESSING}[,;，、]{DRESSING}(?:{NAME}{DRESSING})?$";
    ALTERNATIVE = "{Or}";
    NAMED = r"\b{NAME}{DRESSING}$";
    MENTIONING = r"{Mentioning}[ $`\\(]*$";
    OPENING = "{OPENING_TAG}";
    CLOSING = "{CLOSING_TAG}";
    OPENING_TOKEN = r"<\|begin_of_box\|>";
    CLOSING_TOKEN = r"<\|end_of_box\|>";
    FIELD = r#"[{{,]\s*["'](?:(?:final|{Overall})[_ ]?)?(?:answer|{Label})["']\s*:\s*"#;
}

fn mark<'a>(span: Range<usize>, rule: Rule, content: impl Into<Cow<'a, str>>) -> Mark<'a> {
    Mark::new(span, rule, Strength::Enclosed, content)
}

fn cut_short<'a>(span: Range<usize>, rule: Rule) -> Mark<'a> {
    Mark {
        content: Err(NoAnswer::CutShort),
        ..mark(span, rule, "")
    }
}

/// "Put it in `\boxed{}`" and an echoed `\boxed{answer}` speak of the format.
fn speaks_of_the_format(text: &str, mark: &Mark<'_>) -> bool {
    let before = &text[..mark.span.start];
    let lead = || &before[before.floor_char_boundary(before.len().saturating_sub(LONGEST_GAP))..];
    mark.content.as_deref().is_ok_and(|content| {
        is_placeholder(content)
            || ["", "and"].contains(&content.trim_matches([' ', '.']))
                && MENTIONING.is_match(lead())
    })
}

/// The box whose `command` is at `start`.
fn box_at<'a>(text: &'a str, start: usize, command: &str) -> Option<Mark<'a>> {
    let rest = text[start + command.len()..].trim_start();
    let span = |len: usize| start..text.len() - rest.len() + len;
    if rest.starts_with('{') {
        return Some(match closing_brace(rest) {
            Some(close) => mark(span(close + 1), Rule::Box, rest[1..close].trim()),
            None => cut_short(span(rest.len()), Rule::Box),
        });
    }
    let digits = rest.len()
        - rest
            .trim_start_matches(|c: char| c.is_ascii_digit() || "-./".contains(c))
            .len();
    match digits {
        0 if rest.is_empty() => Some(cut_short(span(0), Rule::Box)),
        _ if !rest[..digits].contains(|c: char| c.is_ascii_digit()) => None,
        _ => Some(mark(span(digits), Rule::Box, undelimit(&rest[..digits]))),
    }
}

/// One mark for `boxes`, which are in order and which only connectives part.
fn joined<'a>(text: &str, mut boxes: Vec<Mark<'a>>) -> Option<Mark<'a>> {
    let contents: Vec<&str> = boxes
        .iter()
        .filter_map(|own| own.content.as_deref().ok())
        .collect();
    let span = boxes.first()?.span.start..boxes.last()?.span.end;
    let name_of = |own: &Mark<'_>| {
        let before = &text
            [text.floor_char_boundary(own.span.start.saturating_sub(LONGEST_GAP))..own.span.start];
        Some(NAMED.captures(before)?.get(1)?.as_str())
    };
    let names: Option<Vec<&str>> = boxes.iter().map(name_of).collect();
    let names_differ = names
        .as_ref()
        .is_some_and(|names| names.iter().any(|name| *name != names[0]));
    if !names_differ
        && contents
            .iter()
            .all(|content| same_answer(content, contents[0]))
    {
        return Some(Mark {
            span,
            ..boxes.pop()?
        });
    }
    let mut list = String::new();
    for (place, content) in contents.iter().enumerate() {
        // A word says that their order does not count, and so is kept.
        let gap = place
            .checked_sub(1)
            .map(|earlier| &text[boxes[earlier].span.end..boxes[place].span.start]);
        list += match gap {
            None => "",
            Some(gap) if ONLY_A_COMMA.is_match(gap) => ", ",
            Some(gap) if names.is_none() && ALTERNATIVE.is_match(gap) => " or ",
            Some(_) => " and ",
        };
        // Without their names, `x = 1, y = 2` would merge with `x = 2, y = 1`.
        list.extend(names.iter().flat_map(|names| [names[place], " = "]));
        list += content;
    }
    Some(mark(span, Rule::Boxes, list))
}

/// The last boxes, from the very last. Those that only "and", "or" or a comma parts make one mark.
fn boxes<'a>(reply: &Markdown<'a>) -> impl Iterator<Item = Mark<'a>> {
    let text = reply.text;
    let prose = reply.prose();
    let command_at = |place: usize| {
        BOX_COMMANDS.into_iter().find_map(|command| {
            let start = place.checked_sub(command.find('b')?)?;
            prose
                .get(start..)?
                .starts_with(command)
                .then_some((start, command))
        })
    };
    let commands: Vec<_> = BOX
        .find_iter(prose.as_bytes())
        .filter_map(command_at)
        .collect();
    let last = commands.into_iter().rev().take(MOST_CANDIDATES);
    let all = last.filter_map(|(start, command)| box_at(text, start, command));
    let mut all = all
        .filter(|found| !speaks_of_the_format(text, found))
        .peekable();
    std::iter::from_fn(move || {
        let joins = |earlier: &Mark<'_>, later: &Mark<'_>| {
            let gap = text.get(earlier.span.end..later.span.start);
            earlier.content.is_ok()
                && later.content.is_ok()
                && gap.is_some_and(|gap| gap.len() <= LONGEST_GAP && GAP.is_match(gap))
        };
        let last = all.next()?;
        if !all.peek().is_some_and(|earlier| joins(earlier, &last)) {
            return Some(last);
        }
        let mut group = vec![last];
        while let Some(earlier) = all.next_if(|earlier| joins(earlier, &group[0])) {
            group.insert(0, earlier);
        }
        joined(text, group)
    })
}

/// What lies between each of the last `opening` tags and its `closing` one.
fn tagged<'a>(reply: &Markdown<'a>, [opening, closing]: [&Regex; 2], rule: Rule) -> Vec<Mark<'a>> {
    let (text, prose) = (reply.text, reply.prose());
    let openings: Vec<_> = opening.find_iter(prose).map(|tag| tag.range()).collect();
    let element = |opening: Range<usize>| match closing.find_at(prose, opening.end) {
        Some(closing) => {
            let content = undelimit(&text[opening.end..closing.start()]);
            mark(opening.start..closing.end(), rule, content)
        }
        // As long as its opening alone, so that a later box beats a tag that was only spoken of.
        None => cut_short(opening, rule),
    };
    let last = openings.into_iter().rev().take(MOST_CANDIDATES);
    last.map(element)
        .filter(|found| !speaks_of_the_format(text, found))
        .collect()
}

/// `text` with the closing tag that its last `<answer>` lacks.
pub(crate) fn with_closed_tag(text: &str) -> Option<String> {
    let opening = OPENING.find_iter(text).last()?;
    (!CLOSING.is_match(&text[opening.end()..])).then(|| [text, CLOSING_TAG].concat())
}

/// The field `answer`, or else a judge's field, unless its object is part of a program.
pub(super) fn last_json_field<'a>(reply: &Markdown<'a>) -> Option<Mark<'a>> {
    let text = reply.text;
    memchr::memchr2(b'"', b'\'', text.as_bytes())?;
    let is_data = |key: &regex::Match<'_>| {
        let block = reply.block_at(key.start());
        block.is_none_or(|block| block.content.trim_start().starts_with(['{', '[']))
    };
    let keys = FIELD.find_iter(text).filter(is_data);
    let (answers, labels): (Vec<_>, Vec<_>) =
        keys.partition(|key| key.as_str().to_lowercase().contains("answer"));
    let (key, rule) = match (answers.last(), &labels[..]) {
        (Some(key), _) => (key, Rule::JsonField),
        // One score among several is not the verdict.
        (None, [key]) => (key, Rule::Label),
        _ => return None,
    };
    let Some((len, value)) = json::opening_value(&text[key.end()..]) else {
        return Some(cut_short(key.range(), rule));
    };
    Some(mark(key.start()..key.end() + len, rule, value))
}

/// All enclosed marks that lie in no other, from the one that ends last.
pub(super) fn from_the_last<'a>(reply: &Markdown<'a>) -> impl Iterator<Item = Mark<'a>> {
    let mut others = Vec::new();
    if memchr::memchr(b'<', reply.text.as_bytes()).is_some() {
        others = tagged(reply, [&OPENING, &CLOSING], Rule::Tags);
        others.extend(tagged(reply, [&OPENING_TOKEN, &CLOSING_TOKEN], Rule::Box));
    }
    let is_a_fence = |c: char| c.is_whitespace() || c == '`';
    if reply.text.trim_end_matches(is_a_fence).ends_with('}') {
        others.extend(last_json_field(reply));
    }
    others.sort_by_key(|other| Reverse(other.span.end));
    let (mut boxes, mut others) = (boxes(reply).peekable(), others.into_iter().peekable());
    let mut start = usize::MAX;
    let merged = std::iter::from_fn(move || {
        let box_end = boxes.peek().map(|next| next.span.end);
        others
            .next_if(|other| Some(other.span.end) >= box_end)
            .or_else(|| boxes.next())
    });
    merged.filter(move |next| {
        let is_outside = next.span.end <= start;
        start = start.min(next.span.start);
        is_outside
    })
}
