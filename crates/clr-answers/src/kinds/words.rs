//! Free text: what is marked, or the whole of a short reply.

use crate::{
    Answer,
    extract::{clean, declining::declines},
    found::{Found, NoAnswer, Rule},
    json::{Json, quoted_spans},
    normalise::{case_matters, folded, unwrap},
};

/// In characters. A longer reply is an explanation, which no other would repeat word for word.
const LONGEST_SHORT_REPLY: usize = 200;
const MOST_WORDS_OF_A_VALUE: usize = 8;
/// An answer of more words is a sentence.
const MOST_WORDS_OF_A_LABEL: usize = 3;
/// Not `#`, `+`, `-`, `%` or `$`, which tell `C#` from `C` and `-5` from `5`.
const OUTER_PUNCTUATION: &str = ".,;:!?¿¡…\"'`*_()[]«»“”‘’。、「」『』";
const SIGNS_OF_CODE: [char; 12] = ['(', ')', '[', ']', '{', '}', '<', '>', '=', '_', '\\', '\n'];
const ARTICLES: [&str; 3] = ["the", "a", "an"];

/// Whether it has no more words than a label or a name.
pub(crate) fn is_short(answer: &str) -> bool {
    answer
        .split_whitespace()
        .nth(MOST_WORDS_OF_A_LABEL)
        .is_none()
}

pub(crate) fn is_long(text: &str) -> bool {
    text.len() > LONGEST_SHORT_REPLY && text.chars().nth(LONGEST_SHORT_REPLY).is_some()
}

pub(super) fn whole_reply(text: &str) -> Result<Found, NoAnswer> {
    let text = text.trim();
    if text.is_empty() || is_long(text) {
        return Err(NoAnswer::Unmarked);
    }
    if declines(text) {
        return Err(NoAnswer::GivenUp);
    }
    Ok(Found::new(clean(text)?, Rule::WholeReply))
}

/// Whether a reply is a value and no sentence: one word, a name, or maths, perhaps with a unit.
pub(super) fn is_only_a_value(reply: &str) -> bool {
    let words: Vec<&str> = reply
        .split_whitespace()
        .take(MOST_WORDS_OF_A_VALUE + 1)
        .collect();
    let is_word = |word: &str| {
        word.chars().filter(|c| c.is_alphabetic()).count() > 1 && !word.contains(['\\', '(', '^'])
    };
    let is_name = words
        .iter()
        .all(|word| word.starts_with(char::is_uppercase));
    let starts_as_prose = words.len() > 1
        && (is_word(words[0]) || is_word(words[1]) && words[0].starts_with(char::is_alphabetic));
    match words.len() {
        _ if !reply.contains(char::is_alphanumeric) || reply.trim().contains('\n') => false,
        // A language without spaces has whole sentences in one word.
        1 => {
            words[0]
                .chars()
                .all(|c| c.is_ascii() || c.is_lowercase() || c.is_uppercase())
                || !Answer::parse(reply).is_text()
        }
        2..=MOST_WORDS_OF_A_VALUE => is_name || !starts_as_prose && !Answer::parse(reply).is_text(),
        _ => false,
    }
}

pub(crate) fn has_a_string(answer: &str) -> bool {
    quoted_spans(answer).next().is_some()
}

/// The string that `answer` is, if it is all in quotes.
pub(crate) fn unquoted(answer: &str) -> Option<String> {
    let answer = answer.trim().trim_end_matches('.');
    match answer
        .starts_with(['"', '\''])
        .then(|| Json::parse(answer))?
    {
        Ok(Json::Text(string)) => Some(string),
        _ => None,
    }
}

/// Whether the last `answer` in `text` stands in quotes.
pub(crate) fn is_quoted_in(text: &str, answer: &str) -> bool {
    let last = memchr::memmem::rfind(text.as_bytes(), answer.as_bytes());
    last.is_some_and(|start| {
        let after = text[start + answer.len()..].trim_start_matches('.');
        ['"', '\'']
            .into_iter()
            .any(|quote| text[..start].ends_with(quote) && after.starts_with(quote))
    })
}

/// What an answer that is no maths is compared by. Plain words have their [`form`]. Case and
/// punctuation count in anything else: a string, a symbol such as `CO`, a long text, and what may be code or data.
pub(crate) fn literal(answer: &str) -> String {
    if let Some(string) = unquoted(answer) {
        return Json::Text(string).to_string();
    }
    if is_long(answer) {
        return answer.trim().into();
    }
    let whole = unwrap(answer);
    let inner = whole.trim_matches(|c| OUTER_PUNCTUATION.contains(c));
    let is_an_option = inner.len() == 1 && inner.starts_with(char::is_uppercase);
    if has_a_string(answer) {
        answer.trim().into()
    } else if whole.contains(SIGNS_OF_CODE) && !is_an_option {
        whole.replace(", ", ",")
    } else if !inner.is_empty() && case_matters(inner) {
        inner.into()
    } else {
        form(answer)
    }
}

/// Whether it has more words than a label or a name, and is not mostly maths.
pub(crate) fn is_sentence(answer: &str) -> bool {
    /// So many words tell.
    const ENOUGH_WORDS: usize = 32;
    /// A language without spaces has about so many characters in a word.
    const CHARACTERS_OF_A_WORD: usize = 3;
    let is_a_word = |word: &&str| {
        let letters = word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '\\');
        letters.len() > 1
            && letters
                .chars()
                .all(|c| c.is_alphabetic() || "'’-".contains(c))
    };
    let mut count = 0;
    let all = answer.split_whitespace().take(ENOUGH_WORDS);
    let words = all.inspect(|_| count += 1).filter(is_a_word).count();
    let unspaced = answer.chars().filter(|&c| is_unspaced(c));
    count > MOST_WORDS_OF_A_LABEL && words > 1 && 2 * words >= count
        || !answer.is_ascii() && unspaced.count() > CHARACTERS_OF_A_WORD * MOST_WORDS_OF_A_LABEL
}

/// Whether it is of a script that puts no spaces between words: Thai, kana or Chinese.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

pub(crate) fn form(answer: &str) -> String {
    let folded = folded(unwrap(answer));
    let is_outer = |c: char| c.is_whitespace() || OUTER_PUNCTUATION.contains(c);
    let end_trimmed = folded.trim_end_matches(is_outer);
    let mut bare = end_trimmed.trim_start_matches(is_outer);
    // `.5` is not `5`.
    let lead = &end_trimmed[..end_trimmed.len() - bare.len()];
    if lead.ends_with('.') && bare.starts_with(char::is_numeric) {
        bare = &end_trimmed[lead.len() - 1..];
    }
    if bare.is_empty() {
        return answer.trim().into();
    }
    let mut kept = String::with_capacity(bare.len());
    let mut words = bare.split_whitespace().peekable();
    while let Some(word) = words.next() {
        // A capital `A` names something, as in "vitamin A" and "A minor". So does any last word.
        let is_an_article = words.peek().is_some()
            && word != "A"
            && ARTICLES
                .iter()
                .any(|article| word.eq_ignore_ascii_case(article));
        if !is_an_article {
            kept += word;
            kept.push(' ');
        }
    }
    kept.pop();
    if kept.is_ascii() {
        kept.make_ascii_lowercase();
        return kept;
    }
    kept.to_lowercase().replace('’', "'")
}

/// Whether it is words and nothing else, none of which is a symbol such as `CO`.
pub(super) fn is_prose(answer: &str) -> bool {
    let answer = unwrap(answer);
    let is_words = answer
        .chars()
        .all(|c| c.is_alphabetic() || " .,!?'’\"-".contains(c));
    is_words && !case_matters(answer) && Answer::parse(answer).is_text()
}
