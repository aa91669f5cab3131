//! What counts as a value, and that of a sentence which holds just one, or which ends by saying what something is.

use crate::{
    Answer,
    languages::{Role::*, expressions, group_of},
    normalise::{undelimit, unwrap},
};

/// With fewer, a number is likely part of a name, as in "Apollo 11".
const FEWEST_WORDS: usize = 3;
/// In bytes. More is an explanation.
const LONGEST: usize = 400;

/// Mathematics between delimiters. A dollar sign right before digits and words is money.
const MATHEMATICS: &str = r"\\\(.+?\\\)|\\\[.+?\\\]|\$\$.+?\$\$|\$(?:[^$ ]+|[^$0-9][^$]*|[^$a-z]+)\$|\\[dt]?frac\{[^{}]+\}\{[^{}]+\}";

expressions! {
    VALUE_WORD = "^{ValueWord}$";
    /// Each thing that is a value or a piece of one. A run with a digit in it is taken whole, so that
    /// `2x`, `3:45` and `B12` give no number.
    PIECE = r"{MATHEMATICS}|[-−+$€£¥\\.a-z^_=√π]*[0-9](?:[0-9a-z^_/=%°²³√π\\+×-]|[.,:][0-9])*(?: ?{Scale})?|(?:one )?{NumberWord}(?:[ -](?:and )?(?:{NumberWord}|one\b|{Scale}))*|\\[a-z]+|[√π∞]";
    NOT_PLAINLY_STATED = "{Relation}";
    DOUBT = r"{Denial}|{Tentative}|{Supposing}|{Doubting}|{Faulty}|\?";
    COPULA = "{Copula}";
    ASIDE = r"[ ,，]{Aside}";
    /// It names a quantity, and then gives its value.
    NAMED = r"^(?:{Opener}.*|[^0-9$\\]*)(?:{Namely}|[a-z]{{2}}, )(.+)$";
    LAST_SENTENCE = r"(?:^|[.!?] |[\n。])((?:[^.!?\n。]|[.!][^ \n])+[.!。])$";
    CONCLUDING = r"^[*_ ]*{Concluding}";
}

/// Whether it has a word that no name would have.
fn is_a_sentence(text: &str) -> bool {
    let is_lower = |word: &str| word.len() > 1 && word.chars().all(char::is_lowercase);
    let is_caseless = |c: char| c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase();
    text.split(' ').count() >= FEWEST_WORDS && text.split(' ').any(is_lower)
        || text.contains(is_caseless)
}

/// The 3 of "the remainder of 24 by 7 is 3". Its other numbers only say what is meant.
fn predicate(statement: &str) -> Option<&str> {
    let mut said = COPULA
        .find_iter(statement)
        .map(|copula| &statement[copula.end()..]);
    let first = said.find(|rest| PIECE.find(rest).is_some_and(|piece| piece.start() == 0))?;
    Some(undelimit(first)).filter(|value| is_a_value(value))
}

fn stated(statement: &str) -> Option<&str> {
    (statement.len() <= LONGEST && is_a_sentence(statement) && !DOUBT.is_match(statement))
        .then(|| only_value(statement).or_else(|| predicate(statement)))?
}

pub(super) fn value(sentence: &str) -> Option<&str> {
    let sentence = undelimit(sentence);
    let named = group_of(&NAMED, sentence).map(undelimit);
    let named = named.filter(|value| value.contains(char::is_numeric));
    let aside = ASIDE.find(sentence).map(|aside| aside.start());
    (named.filter(|value| is_a_value(value) && !DOUBT.is_match(sentence)))
        .or_else(|| stated(&sentence[..aside.unwrap_or(sentence.len())]))
}

/// The value of the sentence with which `prose` ends, if that concludes, or repeats a result.
pub(super) fn conclusion(prose: &str) -> Option<&str> {
    let prose = prose.trim_end();
    let start = prose.ceil_char_boundary(prose.len().saturating_sub(LONGEST));
    let sentence = LAST_SENTENCE.captures(&prose[start..])?.get(1)?;
    let value = stated(undelimit(sentence.as_str()))?;
    let is_it = |result: &str| {
        let rest = result.trim_start_matches([' ', '\\', '$']);
        let rest = rest.strip_prefix(value.trim_start_matches(['\\', '$']));
        rest.is_some_and(|rest| {
            !rest
                .trim_start_matches(['.', ','])
                .starts_with(char::is_numeric)
        })
    };
    let is_a_result = || {
        prose[..start + sentence.start()]
            .split('=')
            .skip(1)
            .any(is_it)
    };
    (CONCLUDING.is_match(sentence.as_str()) || is_a_result()).then_some(value)
}

fn only_value(statement: &str) -> Option<&str> {
    if NOT_PLAINLY_STATED.is_match(statement) {
        return None;
    }
    // A lone variable names what the value is of.
    let is_a_name = |piece: &&str| unwrap(piece).len() == 1 && !piece.contains(char::is_numeric);
    let mut pieces = PIECE
        .find_iter(statement)
        .map(|piece| piece.as_str())
        .filter(|piece| !is_a_name(piece));
    let only = undelimit(pieces.next()?);
    let is_a_number = || {
        only != statement && is_a_value(only) && !only.contains(|c: char| c.is_ascii_uppercase())
    };
    (pieces.all(|other| undelimit(other) == only) && is_a_number()).then_some(only)
}

/// The one test of whether something is plainly an answer: mathematics, an option, or a word such as
/// "yes".
pub(super) fn is_a_value(text: &str) -> bool {
    !Answer::parse(text).is_text() || VALUE_WORD.is_match(unwrap(text))
}
