//! Takes off what is no part of an answer, and refuses what is no answer at all.

use std::sync::LazyLock;

use icu_properties::{CodePointSetData, props::EmojiPresentation};
use regex::Regex;

use super::fences::opening_block;
use super::table::{PLACEHOLDER_WORDS, any, compile};
use crate::{found::NoAnswer, normalise::unwrap, units::is_product};

/// Signs such as `<`, `+` and brackets can be answers. These cannot.
const PUNCTUATION: &str = ",.;:-–—_?!…*#'\"`$\\。，、：；？！";
/// Ticks and the like, which are emoji only by a selector, and the selector itself.
const ORNAMENTS: &str = "✓✔☑✗✘➡\u{fe0f}\u{200d}";
/// Longer text is neither a placeholder nor worth searching for one.
const LONGEST_PLACEHOLDER: usize = 60;

/// A letter, with any label, brackets and style, and then the rest.
static LETTER: LazyLock<Regex> = LazyLock::new(|| {
    let label = any(|language| language.label);
    compile(&format!(
        r"(?s)^(?:{label} ?)?(?:\\[a-z]+\{{|[*$ ])*([(（]?(?-i:[A-J])[)）]?)[}}*$]*(.*)$"
    ))
});
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!("^{}$", any(|language| language.label))));
static ANOTHER_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?-i)^[ ,;&/]*(?:and |or )?\(?[A-J]\)?(?:[ ,.]|$)|[ ,;]\([A-J]\)|[,;] [A-J][:)] ")
});

/// What a capital at the start of an answer is taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Letters {
    /// `C. Photosynthesis` is option C.
    NameOptions,
    /// `A. Lincoln` is a name.
    AreText,
}

pub(super) fn is_decoration(c: char) -> bool {
    !c.is_ascii()
        && (ORNAMENTS.contains(c) || CodePointSetData::new::<EmojiPresentation>().contains(c))
}

pub(super) fn is_placeholder(answer: &str) -> bool {
    if answer.len() > LONGEST_PLACEHOLDER || answer.contains(char::is_numeric) {
        return false;
    }
    let answer = unwrap(answer).to_lowercase();
    let words: Vec<&str> = answer
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let is_plainly_one = answer.starts_with(['<', '[', '{', '$'])
        || words
            .iter()
            .any(|word| PLACEHOLDER_WORDS[..3].contains(word))
            && answer != "here";
    is_plainly_one && !words.is_empty() && words.iter().all(|word| PLACEHOLDER_WORDS.contains(word))
}

/// The letter, as it is written, if `answer` is one option's letter with at most that option's text
/// or a remark.
pub(crate) fn option_letter(answer: &str) -> Option<&str> {
    if !answer.contains(|c: char| matches!(c, 'A'..='J')) {
        return None;
    }
    let groups = LETTER.captures(answer)?;
    let written = groups.get(1)?.as_str();
    let rest = groups.get(2)?.as_str();
    let rest = rest.trim_start().strip_prefix("\\text{").unwrap_or(rest);
    // Some languages put the word for "option" after the letter.
    let rest = LABEL.find(rest).map_or(rest, |label| &rest[label.end()..]);
    let is_opened = written.starts_with(['(', '（']);
    let is_closed = written.ends_with([')', '）']);
    let letter = if is_opened {
        written
    } else {
        written.trim_end_matches([')', '）'])
    };
    if is_opened && !is_closed {
        return None;
    }
    if rest
        .chars()
        .all(|c| c.is_whitespace() || ".,:;。}*$".contains(c))
    {
        return Some(letter);
    }
    let after = |marks: &[&str]| marks.iter().find_map(|mark| rest.strip_prefix(mark));
    let first_word = |text| {
        str::split(text, |c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default()
    };
    let is_option = if is_closed {
        rest.starts_with([' ', ':', '.', ',', '\\', '~'])
            && !rest.trim_start().starts_with(['=', '+', '^'])
            || !rest.is_ascii()
    } else if let Some(text) = after(&[". "]) {
        // Neither `E. coli` nor `C. S. Lewis` is an option.
        let is_an_initial = matches!(text.as_bytes(), [b'A'..=b'Z', b'.', ..]);
        !is_an_initial && (!text.starts_with(char::is_lowercase) || text.contains(' '))
    } else if let Some(text) = after(&[", ", "; ", " - ", " – ", " — ", " (", "，"]) {
        !is_product(first_word(text)) && !["and", "or"].contains(&first_word(text))
    } else {
        after(&[" and not ", " rather than ", ": ", "：", ".\\ ", ":\\ "]).is_some()
    };
    let listed = if is_closed {
        rest
    } else {
        rest.trim_start_matches(['.', ':'])
    };
    let starts_with_an_article =
        listed.trim_start().starts_with("A ") && !listed.trim_start().starts_with("A and");
    let denies_the_other = ["not ", "and not ", "rather than "]
        .iter()
        .any(|denial| listed.trim_start_matches([',', ' ']).starts_with(denial));
    (is_option && (starts_with_an_article || denies_the_other || !ANOTHER_OPTION.is_match(listed)))
        .then_some(letter)
}

pub(crate) fn clean(answer: &str, letters: Letters) -> Result<String, NoAnswer> {
    let bare = answer.trim_matches(|c: char| c.is_whitespace() || is_decoration(c));
    let answer = if bare.is_empty() { answer.trim() } else { bare };
    let answer = match opening_block(answer) {
        Some(Ok(block)) if block.whole == answer => block.content.trim(),
        _ => answer,
    };
    // An end token that the table does not know.
    let answer = answer
        .split_once("<|")
        .filter(|_| answer.ends_with("|>"))
        .map_or(answer, |(before, _)| before.trim_end());
    let is_blank = |text: &str| {
        text.chars()
            .all(|c| c.is_whitespace() || PUNCTUATION.contains(c))
    };
    let inner = unwrap(answer);
    if is_blank(inner)
        || inner.starts_with("\\phantom{")
            && inner.ends_with('}')
            && inner.matches('{').count() == 1
        || ["( )", "(X)", "\\dots", "\\ldots", "\\cdots", "\\quad"].contains(&inner)
        || is_placeholder(answer)
    {
        return Err(NoAnswer::Blank);
    }
    // A letter alone stays as it was written, with its style.
    let has_more = || letters == Letters::NameOptions && inner.len() > "(A)".len();
    let letter = has_more().then(|| option_letter(answer)).flatten();
    Ok(letter.unwrap_or(answer).into())
}
