//! Candidates that follow a marker in running text: "the answer is", `####`, and at last bold type.

use std::{collections::VecDeque, sync::LazyLock};

use regex::{Match, Regex};

use super::{
    choose::{Candidate, MOST_CANDIDATES, Strength},
    clause::stated,
    clean::{Letters, clean, option_letter},
    table::{OPTION_IS_RIGHT, SUPPOSING, any, compile},
};
use crate::{Answer, found::Rule, normalise::undelimit};

const HASHES: &str = "####";
/// How far before a marker words such as "final" and "suppose" are sought, in bytes.
const FINALITY_REACH: usize = 28;
const SUPPOSING_REACH: usize = 40;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let answer = any(|language| language.answer);
    let option = any(|language| language.option);
    compile(&format!("{answer}|{option}|{OPTION_IS_RIGHT}|{HASHES}+"))
});
static OPTION: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!("^{}$", any(|language| language.option))));
static VERDICT: LazyLock<Regex> = LazyLock::new(|| compile(OPTION_IS_RIGHT));
static FINALITY: LazyLock<Regex> = LazyLock::new(|| {
    compile(&format!(
        r"{}[^.,:\n]{{0,24}}:?$",
        any(|language| language.finality)
    ))
});
static SUPPOSED: LazyLock<Regex> = LazyLock::new(|| compile(SUPPOSING));

/// The same marks start a Markdown heading, which has words in it and text after it.
fn after_hashes(rest: &str) -> Option<&str> {
    let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
    let line = undelimit(line);
    let lower = line.to_lowercase();
    let is_numbered = line
        .split_once(". ")
        .is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    let is_heading =
        line.ends_with(':') || lower.starts_with("step") || lower.contains("answer") || is_numbered;
    if is_heading {
        return None;
    }
    if later.trim().is_empty()
        || line.contains(char::is_numeric) && !line.contains(char::is_alphabetic)
    {
        return Some(line);
    }
    // The marks stand for a number. With more text to come, only a unit may follow it.
    let number = line
        .split(' ')
        .next()
        .filter(|number| number.contains(char::is_numeric))?;
    Answer::parse(number)
        .matches_gold(&Answer::parse(line))
        .then_some(number)
}

fn at_marker(text: &str, marker: Match<'_>, letters: Letters) -> Option<Candidate> {
    let rest = &text[marker.end()..];
    let back = |reach: usize| text.floor_char_boundary(marker.start().saturating_sub(reach));
    let (rule, strength, content) =
        if marker.as_str().starts_with(HASHES) && marker.as_str().ends_with('#') {
            (
                Rule::Hashes,
                Strength::Final,
                after_hashes(rest)?.to_string(),
            )
        } else if let Some(groups) = VERDICT.captures(marker.as_str()) {
            // A reply that goes through the options says this in passing.
            (Rule::Phrase, Strength::Passing, groups[1].to_string())
        } else {
            let mut content = stated(rest, letters)?;
            if OPTION.is_match(marker.as_str()) {
                content = option_letter(&content)?.to_string();
            }
            if SUPPOSED.is_match(&text[back(SUPPOSING_REACH)..marker.start()]) {
                (Rule::Phrase, Strength::Passing, content)
            } else if FINALITY.is_match(&text[back(FINALITY_REACH)..marker.end()]) {
                (Rule::FinalAnswer, Strength::Final, content)
            } else {
                (Rule::Phrase, Strength::Stated, content)
            }
        };
    let content = clean(&content, letters).ok()?;
    Some(Candidate {
        span: marker.range(),
        rule,
        strength,
        content: Ok(content),
    })
}

/// Those from `start` on, in order.
pub(super) fn all_from(text: &str, start: usize, letters: Letters) -> Vec<Candidate> {
    let mut markers = VecDeque::new();
    let mut from = start;
    // After most boxes there is nothing but the end of the sentence.
    let has_words = text[start..].contains(|c: char| c.is_alphabetic() || c == '#');
    while has_words && let Some(marker) = MARKER.find_at(text, from) {
        if markers.len() == MOST_CANDIDATES {
            markers.pop_front();
        }
        markers.push_back(marker);
        from = marker.end();
    }
    markers
        .into_iter()
        .filter_map(|marker| at_marker(text, marker, letters))
        .collect()
}

/// The last bold text of the last line, unless it is a heading or a label.
pub(super) fn last_bold(text: &str) -> Option<&str> {
    let line = text.trim_end().rsplit('\n').next()?;
    let parts: Vec<&str> = line.split("**").collect();
    let [.., before, bold, after] = parts[..] else {
        return None;
    };
    let leads_the_line = parts.len() == 3 && !before.contains(char::is_alphabetic);
    let is_label = bold.ends_with(':') || after.starts_with(':') || bold.starts_with("Step");
    let is_finished =
        !after.contains(char::is_alphanumeric) || after.trim_end().ends_with(['.', '!', '。']);
    let answer = undelimit(bold);
    let is_heading = leads_the_line
        && answer.contains(' ')
        && Answer::parse(answer).is_text()
        && option_letter(answer).is_none();
    (parts.len() % 2 == 1 && !is_label && !is_heading && is_finished && !after.contains('?'))
        .then_some(answer)
}
