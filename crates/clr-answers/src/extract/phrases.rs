//! Marks that follow a marker in running text: "the answer is", `####`, and at last bold type.

use std::collections::VecDeque;

use regex::Match;

use super::{
    candidate::{Admits, MOST_CANDIDATES, Mark, Strength},
    clause,
    holding::is_a_value,
    options,
};
use crate::{
    Answer,
    found::Rule,
    languages::{Role::*, expressions},
    normalise::undelimit,
};

const HASHES: &str = "####";
/// How far before a marker a word such as "final" is sought, in bytes.
const FINALITY_REACH: usize = 28;
/// No marker is shorter, in bytes.
const SHORTEST_MARKER: usize = 4;

expressions! {
    MARKER = "{AnswerMarker}|{OptionMarker}|{AmendingMarker}|{Verdict}|{HASHES}+";
    OPTION = "^{OptionMarker}$";
    AMENDING = "^{AmendingMarker}$";
    VERDICT = "^{Verdict}$";
    FINALITY = r"{Finality}[^.,:\n]{{0,24}}:?$";
    HEADING = "{Heading}";
}

/// The same marks start a Markdown heading, which has words in it and text after it.
fn after_hashes(rest: &str) -> Option<&str> {
    let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
    let line = undelimit(line);
    let is_numbered = line
        .split_once(". ")
        .is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    if line.ends_with(':') || is_numbered || HEADING.is_match(line) {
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

fn at_marker<'a>(text: &'a str, marker: Match<'a>) -> Option<Mark<'a>> {
    let (words, rest) = (marker.as_str(), &text[marker.end()..]);
    let whole = |content: &'a str, end, rule, strength| Mark {
        span: marker.start()..end,
        rule,
        strength,
        admits: Admits::Anything,
        content: Ok(content.into()),
        sentence: None,
    };
    if words.starts_with(HASHES) && words.ends_with('#') {
        let end = marker.end() + rest.find('\n').unwrap_or(rest.len());
        return Some(whole(
            after_hashes(rest)?,
            end,
            Rule::Hashes,
            Strength::Final,
        ));
    }
    if VERDICT.is_match(words) {
        let letter = words
            .split(|c: char| !c.is_ascii_alphabetic())
            .find(|word| word.len() == 1)?;
        return Some(whole(letter, marker.end(), Rule::Phrase, Strength::Passing));
    }
    let clause = clause::after(rest)?;
    let reach = text.floor_char_boundary(marker.start().saturating_sub(FINALITY_REACH));
    let (rule, strength) = if FINALITY.is_match(&text[reach..marker.end()]) {
        (Rule::FinalAnswer, Strength::Final)
    } else {
        (Rule::Phrase, Strength::Weak)
    };
    let admits = if OPTION.is_match(words) {
        Admits::OnlyOptions
    } else if AMENDING.is_match(words) {
        Admits::OnlyAmendments
    } else if words.ends_with([':', '：']) || rest.starts_with([':', '\n']) {
        Admits::Anything
    } else {
        Admits::AnswersAndRemarks
    };
    Some(Mark {
        span: marker.start()..marker.end() + clause.end,
        rule,
        strength,
        admits,
        content: Ok(clause.text),
        sentence: clause.sentence,
    })
}

/// Those from `start` on, in order.
pub(super) fn all_from(text: &str, start: usize) -> impl Iterator<Item = Mark<'_>> {
    let mut markers = VecDeque::new();
    let mut from = start;
    // After most boxes there is nothing but the end of the sentence.
    let has_words = text.len() - start >= SHORTEST_MARKER
        && text[start..].contains(|c: char| c.is_alphabetic() || c == '#');
    while has_words && let Some(marker) = MARKER.find_at(text, from) {
        if markers.len() == MOST_CANDIDATES {
            markers.pop_front();
        }
        markers.push_back(marker);
        from = marker.end();
    }
    markers
        .into_iter()
        .filter_map(|marker| at_marker(text, marker))
}

/// The last bold text of the last line, unless it is a heading or a label.
pub(super) fn last_bold(text: &str) -> Option<Mark<'_>> {
    let line = text.trim_end().rsplit('\n').next()?;
    let parts: Vec<&str> = line.split("**").collect();
    let [.., before, bold, after] = parts[..] else {
        return None;
    };
    let leads_the_line = parts.len() == 3 && !before.contains(char::is_alphabetic);
    let is_label = bold.ends_with(':') || after.starts_with(':') || HEADING.is_match(bold);
    let is_finished =
        !after.contains(char::is_alphanumeric) || after.trim_end().ends_with(['.', '!', '。']);
    let answer = undelimit(bold);
    let is_heading = leads_the_line
        && answer.contains(' ')
        && !is_a_value(answer)
        && options::letter(answer).is_none();
    let end = text.trim_end().len() - after.len();
    (parts.len() % 2 == 1 && !is_label && !is_heading && is_finished && !after.contains('?')).then(
        || Mark {
            span: end - bold.len() - "****".len()..end,
            rule: Rule::Bold,
            strength: Strength::Weak,
            admits: Admits::Anything,
            content: Ok(answer.into()),
            sentence: None,
        },
    )
}
