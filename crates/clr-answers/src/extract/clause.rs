//! How far the answer reaches after a phrase such as "the answer is".

use std::{borrow::Cow, ops::Range};

use super::{
    clean::{is_decoration, is_placeholder},
    options,
    sentence::is_a_value,
};
use crate::{
    languages::{Role::*, expressions},
    markdown::{Markdown, Styled, styled},
    normalise::undelimit,
};

/// How far past its marker an answer may reach, unless it is fenced.
const MOST_BYTES: usize = 400;
const BULLETS: [&str; 4] = ["- ", "* ", "• ", "> "];

expressions! {
    /// Marks right after the marker close its emphasis, and a brace closes its `\text{}`.
    LEAD = r"^(?:[:：]?[*_]+)?(?:[\s:：,}}→⇒]|[-=]>|=|</?(?-i:b|strong|em|i|u)>)*";
    /// The prompt's placeholder, and any words that go on to give its value.
    PLACEHOLDER = r"^\$?\\?([{{\[<][^}}\]>]*)[}}\]>]+\$?(?:{Namely}|{Copula})?";
    /// It joins two styled pieces into one answer.
    JOINT = r"^(?: ?(?:[-+×/=,&、]|{And}))+ ?[*_`]";
    TRAIL = r"(?:\s*{Closer}|[\s:,;；．_]| #+|\*\*)+$";
    SOFTENERS = r"^(?:(?:{Softener}|{Tentative})[, ]*)+";
    /// A reason, or a second guess.
    ASIDE = r"[ ，]{Aside}| — |[,;]? \(?(?:{Or},? )?{Tentative}| \({Or}";
    GOES_ON = "^(?:{And}|{Or}|{Contrast}) ";
    STARTS_BY_DENYING = r"^(?:{Softener} )*{Denial}";
    ABBREVIATION = "(?:^|[ .])(?-i:{Abbreviation})$";
    LETTERED = "^{Lettered}$";
}

/// What a marker is followed by.
pub(super) struct Clause<'a> {
    pub(super) text: Cow<'a, str>,
    /// With its further clauses.
    pub(super) sentence: Option<&'a str>,
    /// Where it ends in the reply.
    pub(super) end: usize,
}

pub(super) fn without_softeners(text: &str) -> &str {
    &text[SOFTENERS.find(text).map_or(0, |words| words.end())..]
}

fn skip_lead(rest: &str) -> &str {
    let rest = &rest[LEAD.find(rest).map_or(0, |lead| lead.end())..];
    rest.trim_start_matches(|c: char| c.is_whitespace() || is_decoration(c))
}

/// A model may echo the prompt's `{answer}`, and then give its own.
fn skip_placeholder(text: &str) -> &str {
    let echo = (text.starts_with(['{', '[', '<', '$', '\\']))
        .then(|| PLACEHOLDER.captures(window(text)))
        .flatten();
    match echo {
        Some(echo) if is_placeholder(&echo[1]) => {
            text[echo[0].len()..].trim_start_matches([' ', ':', '='])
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

impl<'a> Clause<'a> {
    fn whole(text: impl Into<Cow<'a, str>>, end: usize) -> Self {
        let (text, sentence) = (text.into(), None);
        Self {
            text,
            sentence,
            end,
        }
    }
}

/// The innermost style in which `window` starts.
fn style_at(text: &str, window: Range<usize>) -> Option<Styled> {
    let Range { start, end } = window;
    let from = text.ceil_char_boundary(start.saturating_sub(MOST_BYTES));
    let line = text[from..start]
        .rfind('\n')
        .map_or(from, |at| from + at + 1)
        ..text[window].find('\n').map_or(end, |at| start + at);
    let mut styles = styled(text, line).into_iter();
    styles.rfind(|style| (style.span.start..style.inside.end).contains(&start))
}

/// The clause that follows a marker which ends at `place`.
pub(super) fn after<'a>(reply: &Markdown<'a>, place: usize) -> Option<Clause<'a>> {
    let rest = &reply.text[place..];
    let mut start = skip_placeholder(skip_lead(rest));
    let lead = &rest[..rest.len() - start.len()];
    let at = place + lead.len();
    if let Some(block) = reply.block_at(at).filter(|block| block.span.start >= place) {
        return (block.is_closed).then(|| Clause::whole(block.content.trim(), block.span.end));
    }
    if lead.contains('\n') {
        if let Some(bullet) = BULLETS.iter().find(|bullet| start.starts_with(**bullet)) {
            return Some(Clause::whole(bullets(window(start), bullet), at));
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
    let at = reply.text.len() - start.len();
    match style_at(reply.text, at..at + text.len()) {
        Some(style) if JOINT.is_match(window(&reply.text[style.span.end..])) => {
            let clause = first_clause(text)?;
            let plain = clause.replace(&reply.text[style.inside.end..style.span.end], "");
            return Some(Clause::whole(
                trimmed(&plain).to_string(),
                at + clause.len(),
            ));
        }
        // Styled text after the marker is all of the answer.
        Some(style) if at <= style.inside.start => {
            return Some(Clause::whole(
                trimmed(&reply.text[style.inside]),
                style.span.end,
            ));
        }
        Some(style) => text = &reply.text[at..style.inside.end],
        None => {}
    }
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
        end: at + clause.len(),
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
    let clause = clause.trim_end_matches(|c: char| c.is_whitespace() || is_decoration(c));
    let has_a_trail = !clause.ends_with(|c: char| c.is_ascii_alphanumeric() || "$})".contains(c));
    let trail = has_a_trail.then(|| TRAIL.find(clause)).flatten();
    let end = trail.map_or(clause.len(), |trail| trail.start());
    undelimit(undelimit(clause[..end].trim_start_matches("**")))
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
            && (ABBREVIATION.is_match(before) || is_initial(word) && goes_on)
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
        '[' => after.starts_with('/'),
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

/// Display mathematics, or else up to the end of the sentence or the start of an aside.
fn first_clause(text: &str) -> Option<&str> {
    for (open, close) in [("\\[", "\\]"), ("$$", "$$")] {
        if let Some(inside) = text.strip_prefix(open) {
            return Some(&text[..open.len() + inside.find(close)? + close.len()]);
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
            '(' | '[' => {
                text[..at].ends_with(' ') && (starts_with_word(after) || after.contains('='))
            }
            _ => false,
        }
    })
}
