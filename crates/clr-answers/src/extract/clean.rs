//! Takes off what is no part of an answer, and refuses what is no answer at all.

use icu_properties::{CodePointSetData, props::EmojiPresentation};

use crate::{
    found::NoAnswer,
    languages::{Role::*, expressions},
    markdown::unfenced,
    normalise::unwrap,
};

/// Signs such as `<`, `+` and brackets can be answers. These cannot.
const PUNCTUATION: &str = ",.;:-–—_?!…*#'\"`$\\。，、：；？！";
/// Ticks and the like, which are emoji only by a selector, and the selector itself.
const ORNAMENTS: &str = "✓✔☑✗✘➡\u{fe0f}\u{200d}";
/// These mean nothing in mathematics, as long as they hold no list.
const WRAPPERS: [(char, char); 8] = [
    ('<', '>'),
    ('\'', '\''),
    ('‘', '’'),
    ('“', '”'),
    ('「', '」'),
    ('『', '』'),
    ('【', '】'),
    ('«', '»'),
];
/// Longer text is neither a placeholder nor worth searching for one.
const LONGEST_PLACEHOLDER: usize = 60;

/// Other letters and digits are ruled out first, since a class of all letters is slow to compile.
const NO_WORD: &str = "[^a-z]";

expressions! {
    PLACEHOLDER = r"^(?:{NO_WORD}|{PlaceholderFiller})*{Placeholder}(?:{NO_WORD}|{Placeholder}|{PlaceholderFiller})*$|^[<\[{{$]{NO_WORD}*(?:{PlaceholderFiller}{NO_WORD}*)+$";
}

pub(super) fn is_decoration(c: char) -> bool {
    !c.is_ascii()
        && (ORNAMENTS.contains(c) || CodePointSetData::new::<EmojiPresentation>().contains(c))
}

pub(super) fn is_placeholder(answer: &str) -> bool {
    answer.len() <= LONGEST_PLACEHOLDER
        && !answer.contains(|c: char| c.is_alphanumeric() && !c.is_ascii_alphabetic())
        && answer.len() > "(A)".len()
        && PLACEHOLDER.is_match(unwrap(answer))
}

fn unwrapped(answer: &str) -> &str {
    let inside = |&(open, close): &(char, char)| {
        let inner = answer.strip_prefix(open)?.strip_suffix(close)?;
        (!inner.is_empty() && !inner.contains([open, close, ',', '|'])).then(|| inner.trim())
    };
    WRAPPERS.iter().find_map(inside).unwrap_or(answer)
}

pub(crate) fn clean(answer: &str) -> Result<&str, NoAnswer> {
    let bare = answer.trim_matches(|c: char| c.is_whitespace() || is_decoration(c));
    let answer = if bare.is_empty() { answer.trim() } else { bare };
    let answer = unfenced(answer).trim();
    // An end token that is not known.
    let answer = match answer
        .ends_with("|>")
        .then(|| answer.split_once("<|"))
        .flatten()
    {
        Some((before, _)) => before.trim_end(),
        None => answer,
    };
    let inner = unwrap(answer);
    let is_blank = inner
        .chars()
        .all(|c| c.is_whitespace() || PUNCTUATION.contains(c))
        || inner.starts_with("\\phantom{")
            && inner.ends_with('}')
            && inner.matches('{').count() == 1
        || ["( )", "(X)", "\\dots", "\\ldots", "\\cdots", "\\quad"].contains(&inner);
    if is_blank || is_placeholder(answer) {
        return Err(NoAnswer::Blank);
    }
    Ok(unwrapped(answer))
}
