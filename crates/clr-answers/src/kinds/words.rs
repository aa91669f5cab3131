//! Free text: what is marked, or the whole of a short reply.

use icu_normalizer::ComposingNormalizerBorrowed;

use crate::{
    Answer,
    extract::{Letters, clean, marked},
    found::{Found, NoAnswer, Rule, Search},
    normalise::{case_matters, unwrap},
};

/// In characters. A longer reply is an explanation, which no other would repeat word for word.
const LONGEST_SHORT_REPLY: usize = 200;
/// Not `#`, `+`, `-`, `%` or `$`, which tell `C#` from `C` and `-5` from `5`.
const OUTER_PUNCTUATION: &str = ".,;:!?¿¡…\"'`*_()[]«»“”‘’。、「」『』";
const ARTICLES: [&str; 3] = ["the", "a", "an"];

pub(super) fn find(text: &str) -> Search {
    match marked(text, Letters::AreText) {
        Err(NoAnswer::Unmarked) => whole_reply(text),
        marked => marked,
    }
}

pub(super) fn whole_reply(text: &str) -> Search {
    let text = text.trim();
    if text.is_empty() || text.chars().nth(LONGEST_SHORT_REPLY).is_some() {
        return Err(NoAnswer::Unmarked);
    }
    Ok(Found::new(clean(text, Letters::AreText)?, Rule::WholeReply))
}

pub(super) fn form(answer: &str) -> String {
    let composed = ComposingNormalizerBorrowed::new_nfc().normalize(unwrap(answer));
    let is_outer = |c: char| c.is_whitespace() || OUTER_PUNCTUATION.contains(c);
    let end_trimmed = composed.trim_end_matches(is_outer);
    let mut bare = end_trimmed.trim_start_matches(is_outer);
    // `.5` is not `5`.
    let lead = &end_trimmed[..end_trimmed.len() - bare.len()];
    if lead.ends_with('.') && bare.starts_with(char::is_numeric) {
        bare = &end_trimmed[lead.len() - 1..];
    }
    if bare.is_empty() {
        return answer.trim().into();
    }
    let words: Vec<&str> = bare.split_whitespace().collect();
    // A capital `A` names something, as in "vitamin A" and "A minor". So does any last word.
    let is_article = |index: usize| {
        index + 1 < words.len()
            && words[index] != "A"
            && ARTICLES.contains(&&*words[index].to_lowercase())
    };
    let kept = (0..words.len()).filter(|&index| !is_article(index));
    let kept: Vec<String> = kept
        .map(|index| words[index].to_lowercase().replace('’', "'"))
        .collect();
    kept.join(" ")
}

/// Whether it is words and nothing else, none of which is a symbol such as `CO`.
pub(super) fn is_prose(answer: &str) -> bool {
    let is_words = answer
        .chars()
        .all(|c| c.is_alphabetic() || " .,!?'’\"-".contains(c));
    is_words && !case_matters(answer.trim_end_matches('.')) && Answer::parse(answer).is_text()
}
