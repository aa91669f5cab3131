//! The letters of options, alone, with an option's text, or several together.

use crate::{
    languages::{Role::*, expressions},
    normalise::{undelimit, unwrap},
    units::is_product,
};

const CAPITAL: &str = "(?-i:[A-J])";
const BETWEEN_LETTERS: &str = r"[ ,;&/、，+]";

expressions! {
    /// A letter, with any label, opening style and brackets.
    LETTER = r"^(?:{OptionLabel}|\\[a-z]+\{{|\\ |[*$ }}\x7e])*[(（]?{CAPITAL}[)）]?";
    AFTER_A_LETTER = r"^[}}*$]*(?:{OptionLabel}$)?";
    BEFORE_ITS_TEXT = r"^(?:\\[ ,;]|\\quad|[ }}\x7e:：]|[.,–—-] )+";
    SEVERAL = r"^(?:{OptionLabel}s? ?)?[*(（]*{CAPITAL}[*)）]*(?:(?:{BETWEEN_LETTERS}*{And}{BETWEEN_LETTERS}*|[ ]*[,;&、，] *)[*(（]*{CAPITAL}[*)）]*)+{OptionLabel}?$";
    /// After one letter, the start of a list or of a second guess.
    LIST_GOES_ON = r"^(?: ?(?:[,;&/、，]|{And}|{Or}) ?)+(?:{OptionLabel} ?)?[(（]?{CAPITAL}(?:[)） ,.]|$)|^ ?\({CAPITAL}\)";
    ANOTHER_LABEL = r"[\s,;]\(?({CAPITAL})(?:\)|[.:] )|{Tentative},? (?:{OptionLabel} )?\(?({CAPITAL})\b";
    /// Another option may be named in order to reject it.
    REJECTS = "{Denial}|{Correction}";
    STARTS_BY_DENYING = r"^[, ]*(?:{And} )?{Denial} ?\(?{CAPITAL}\b";
    CONNECTIVE = "^(?:{And}|{Or})$";
}

/// Whether what follows a capital with no bracket shows that it labels an option.
fn follows_a_label(rest: &str) -> bool {
    let after = |marks: &[&str]| marks.iter().find_map(|mark| rest.strip_prefix(mark));
    if let Some(text) = after(&[". "]) {
        // Neither `E. coli` nor `C. S. Lewis` is an option.
        let is_an_initial = matches!(text.as_bytes(), [b'A'..=b'Z', b'.', ..]);
        !is_an_initial && (!text.starts_with(char::is_lowercase) || text.contains(' '))
    } else if let Some(text) = after(&[", ", "; ", " - ", " – ", " — ", " (", "，"]) {
        let word = text
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default();
        !is_product(word) && !CONNECTIVE.is_match(word)
    } else {
        after(&[": ", "：", ".\\ ", ":\\ "]).is_some()
            || rest.starts_with(' ') && STARTS_BY_DENYING.is_match(rest)
    }
}

/// The letter as it is written and what follows it, if `answer` starts with an option's label.
pub(super) fn labelled(answer: &str) -> Option<(&str, &str)> {
    if !answer.contains(|c: char| matches!(c, 'A'..='J')) {
        return None;
    }
    if matches!(answer.as_bytes(), [_] | [b'(', _, b')']) {
        return Some((answer, ""));
    }
    let (head, rest) = answer.split_at(LETTER.find(answer)?.end());
    let before = &head[..head.rfind(char::is_uppercase)?];
    let written = &head[before.strip_suffix(['(', '（']).unwrap_or(before).len()..];
    let rest = &rest[AFTER_A_LETTER.find(rest)?.end()..];
    let rest = rest.trim_start().strip_prefix("\\text{").unwrap_or(rest);
    let (is_opened, is_closed) = (
        written.starts_with(['(', '（']),
        written.ends_with([')', '）']),
    );
    let letter = if is_opened {
        written
    } else {
        written.trim_end_matches([')', '）'])
    };
    let is_alone = rest
        .chars()
        .all(|c| c.is_whitespace() || ".,:;。}*$".contains(c));
    let is_no_factor = || {
        rest.starts_with([' ', ':', '.', ',', '\\', '~'])
            && !rest.trim_start().starts_with(['=', '+', '^'])
            || !rest.is_ascii()
    };
    match (is_opened, is_closed) {
        (true, false) => None,
        _ if is_alone => Some((letter, "")),
        _ if LIST_GOES_ON.is_match(rest) => None,
        (_, true) => is_no_factor().then_some((letter, rest)),
        (_, false) => follows_a_label(rest).then_some((letter, rest)),
    }
}

/// Whether the `rest` after an option's `letter` offers another option too.
pub(super) fn name_another(letter: &str, rest: &str) -> bool {
    let own = letter.trim_matches(|c: char| !c.is_ascii_uppercase());
    let is_another = |groups: regex::Captures<'_>| {
        let (whole, other) = (groups.get_match(), groups.get(1).or(groups.get(2)));
        // "Vitamin D. It is" ends a sentence, so a full stop makes a label only in the options' order.
        let is_next = |other: &str| other.bytes().eq(own.bytes().map(|byte| byte + 1));
        other.is_some_and(|other| {
            other.as_str() != own && (!whole.as_str().ends_with(' ') || is_next(other.as_str()))
        })
    };
    ANOTHER_LABEL.captures_iter(rest).any(is_another) && !REJECTS.is_match(rest)
}

/// Whether the line after an answer that is an option lists the next one, and says nothing against it.
pub(super) fn go_on_after(answer: &str, tail: &str) -> bool {
    let Some(own) = letter(answer).and_then(|letter| letter.bytes().find(u8::is_ascii_uppercase))
    else {
        return false;
    };
    let is_the_next = |line: &str| {
        labelled(line.trim()).is_some_and(|(letter, rest)| {
            letter.contains(char::from(own + 1)) && !REJECTS.is_match(rest)
        })
    };
    let mut lines = tail.lines();
    lines.next().is_some_and(|rest| {
        name_another(answer, rest.trim_start_matches('.'))
            && labelled(rest.trim_start_matches(['.', ' '])).is_some()
    }) || lines.next().is_some_and(is_the_next)
}

/// The letter, as it is written, if `answer` is one option's letter with at most that option's text
/// or a remark.
pub(crate) fn letter(answer: &str) -> Option<&str> {
    let (letter, rest) = labelled(answer)?;
    (!name_another(letter, rest)).then_some(letter)
}

/// The option's text in what follows its letter.
pub(super) fn text_of(rest: &str) -> &str {
    let text = &rest[BEFORE_ITS_TEXT.find(rest).map_or(0, |lead| lead.end())..];
    let is_unbalanced = text.matches('}').count() > text.matches('{').count();
    let text = undelimit(
        text.strip_suffix('}')
            .filter(|_| is_unbalanced)
            .unwrap_or(text),
    );
    // It would pass for another option.
    if letter(text).is_some() || several(text).is_some() {
        ""
    } else {
        text
    }
}

/// The letters of an answer that is two or more options, and nothing else.
pub(crate) fn several(answer: &str) -> Option<Vec<&str>> {
    let capitals = answer.bytes().filter(u8::is_ascii_uppercase).count();
    let text = unwrap((capitals > 1).then_some(answer)?);
    let letters = text
        .split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| matches!(word.as_bytes(), [b'A'..=b'J']));
    SEVERAL.is_match(text).then(|| letters.collect())
}

/// The letters of an answer such as `DB`, which is options only where options are sought.
pub(crate) fn run_together(answer: &str) -> Option<Vec<&str>> {
    let is_a_new_option =
        |(at, letter): (usize, char)| matches!(letter, 'A'..='G') && !answer[..at].contains(letter);
    let letters = || (0..answer.len()).map(|at| &answer[at..=at]).collect();
    (answer.len() > 1 && answer.char_indices().all(is_a_new_option)).then(letters)
}
