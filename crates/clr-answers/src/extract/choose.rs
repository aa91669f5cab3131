//! Which of a reply's candidates is its answer.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::Regex;

use super::{
    clean::{Letters, clean, option_letter},
    enclosed, phrases,
    table::{VALUE_WORDS, any, compile},
};
use crate::{
    Answer,
    found::{Found, NoAnswer, Rule, Search},
};

/// Only so many markers of a sort, from the last, are looked at. That keeps the work linear.
pub(super) const MOST_CANDIDATES: usize = 32;
/// How far before its marker a correction is sought, in bytes.
const CORRECTION_REACH: usize = 400;
/// In a script without capitals, a name is at most so many characters.
const LONGEST_CASELESS_NAME: usize = 6;
const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

static CORRECTION: LazyLock<Regex> =
    LazyLock::new(|| compile(&any(|language| language.correction)));
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let word = any(|language| language.question);
    compile(&format!(
        r"^\n[ #*]*(?:\[{word}\]|{word}(?: ?[0-9]+)?~(?:[:：]|\r?\n))"
    ))
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// "Suppose the answer is", or "option C is correct".
    Passing,
    /// "The answer is".
    Stated,
    /// "Final answer", or `####`.
    Final,
    /// A box, tags or a JSON field.
    Enclosed,
}

pub(super) struct Candidate {
    pub(super) span: Range<usize>,
    pub(super) rule: Rule,
    pub(super) strength: Strength,
    pub(super) content: Result<String, NoAnswer>,
}

/// How much a candidate looks like an answer, and how little like a remark on one.
#[derive(PartialEq, PartialOrd)]
enum Look {
    Prose,
    Name,
    Value,
}

impl Candidate {
    fn look(&self) -> Look {
        let Ok(content) = &self.content else {
            return Look::Value;
        };
        let is_caseless_name = || {
            !content.starts_with(char::is_lowercase)
                && content.chars().count() <= LONGEST_CASELESS_NAME
        };
        let is_a_formula = || {
            let has_a_word = content
                .split(' ')
                .any(|word| word.len() > 3 && word.chars().all(char::is_alphabetic));
            content.is_ascii() && !content.starts_with(char::is_alphabetic) && !has_a_word
        };
        if !Answer::parse(content).is_text()
            || is_a_formula()
            || VALUE_WORDS.contains(&&*content.to_lowercase())
        {
            Look::Value
        } else if content.starts_with(char::is_uppercase) || is_caseless_name() {
            Look::Name
        } else {
            Look::Prose
        }
    }

    fn is_a_letter(&self) -> bool {
        self.content
            .as_deref()
            .ok()
            .and_then(option_letter)
            .is_some()
    }

    fn overrules(&self, earlier: &Self, text: &str) -> bool {
        if self.strength == Strength::Passing {
            return earlier.strength == Strength::Passing;
        }
        // After a value has been worked out, "the answer is (C)" names its option.
        if self.is_a_letter() && !earlier.is_a_letter()
            || earlier.content.is_err() && self.look() == Look::Value
        {
            return true;
        }
        let from = text.floor_char_boundary(self.span.start.saturating_sub(CORRECTION_REACH));
        let corrects = || {
            CORRECTION
                .is_match(&text[from.max(earlier.span.end).min(self.span.start)..self.span.start])
        };
        let is_as_strong = self.strength >= earlier.strength.min(Strength::Final);
        match self.look() {
            _ if self.strength > earlier.strength => true,
            look if look >= earlier.look() => is_as_strong || corrects(),
            Look::Name => is_as_strong && corrects(),
            _ => false,
        }
    }
}

/// The last enclosed candidate, unless a later phrase overrules it.
fn best(text: &str, letters: Letters) -> Option<Candidate> {
    let mut best = enclosed::last(text);
    let start = best.as_ref().map_or(0, |enclosed| enclosed.span.end);
    for later in phrases::all_from(text, start, letters) {
        if best
            .as_ref()
            .is_none_or(|earlier| later.overrules(earlier, text))
        {
            best = Some(later);
        }
    }
    best
}

/// Whether a `line` starts with one word that no second follows. It spares most lines the regular
/// expression.
fn may_be_a_label(line: &[u8]) -> bool {
    let start = line
        .iter()
        .take_while(|byte| b" #*[".contains(byte))
        .count();
    let len = line[start..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphabetic())
        .count();
    match line[start + len..] {
        [next, ..] if !next.is_ascii() => true,
        [b' ', next, ..] => len > 0 && !next.is_ascii_alphabetic() && !b"\\$".contains(&next),
        [next, ..] => len > 0 && next != b',',
        [] => false,
    }
}

/// A question that comes after an answer is the model's own, and so is what follows it. Only a
/// reply that questioned itself from the start may go on after a weak marker.
fn best_before_a_run_on(text: &str, letters: Letters) -> Option<Candidate> {
    let mut start = 0;
    let starts_a_question =
        |&at: &usize| may_be_a_label(&text.as_bytes()[at + 1..]) && QUESTION.is_match(&text[at..]);
    for question in memchr::memchr_iter(b'\n', text.as_bytes())
        .filter(starts_a_question)
        .take(MOST_CANDIDATES)
    {
        let needed = if start == 0 {
            Strength::Stated
        } else {
            Strength::Final
        };
        let found = best(&text[start..question], letters);
        if let Some(found) = found.filter(|found| found.strength >= needed && found.content.is_ok())
        {
            return Some(found);
        }
        start = question;
    }
    best(text, letters)
}

/// The answer that the visible `text` marks.
pub(crate) fn marked(text: &str, letters: Letters) -> Search {
    let text: Cow<'_, str> = if text.is_ascii() {
        text.into()
    } else {
        text.replace(NO_BREAK_SPACES, " ").into()
    };
    let Some(chosen) =
        best_before_a_run_on(&text, letters).or_else(|| enclosed::last_json_field(&text))
    else {
        let bold = phrases::last_bold(&text).and_then(|bold| clean(bold, letters).ok());
        return bold
            .map(|answer| Found::new(answer, Rule::Bold))
            .ok_or(NoAnswer::Unmarked);
    };
    let mut content = chosen.content?;
    // Tags and fields may hold a box or a whole sentence.
    if chosen.strength == Strength::Enclosed
        && content.contains([' ', '\\'])
        && let Some(inner) = best(&content, letters)
    {
        content = inner.content?;
    }
    Ok(Found::new(clean(&content, letters)?, chosen.rule))
}
