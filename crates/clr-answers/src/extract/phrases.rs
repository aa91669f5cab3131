//! Marks that follow a marker in running text: "the answer is", `####`, and at last bold type.

use std::collections::VecDeque;

use regex::Match;

use super::{
    candidate::{Admits, MOST_CANDIDATES, Mark, Strength},
    clause, options,
    sentence::is_a_value,
};
use crate::{
    Answer,
    found::Rule,
    languages::{Role::*, expressions},
    markdown::{Markdown, Styled, styled},
    normalise::undelimit,
};

const HASHES: &str = "####";
/// How far before a marker a word such as "final" is sought, in bytes.
const FINALITY_REACH: usize = 28;

expressions! {
    MARKER = "{AnswerMarker}|{OptionMarker}|{AmendingMarker}|{Verdict}|{HASHES}+";
    OPTION = "^{OptionMarker}$";
    AMENDING = "^{AmendingMarker}$";
    VERDICT = "^{Verdict}$";
    FINALITY = r"{Finality}[^.,:\n]{{0,24}}:?$";
    HEADING = "{Heading}";
}

/// The same marks start a Markdown heading, which has words in it and text after it.
fn after_hashes<'a>(reply: &Markdown<'a>, marker: Match<'_>) -> Option<Mark<'a>> {
    let rest = &reply.text[marker.end()..];
    let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
    let line = line.trim_end();
    let clause = clause::after(reply, marker.end()).filter(|_| !line.is_empty())?;
    let is_numbered =
        reply.text[clause.end..].starts_with(". ") && !line.ends_with(['.', '!', '?']);
    if line.ends_with(':') || is_numbered || HEADING.is_match(&clause.text) {
        return None;
    }
    let mark = |content| {
        Mark::new(
            marker.start()..clause.end,
            Rule::Hashes,
            Strength::Final,
            content,
        )
    };
    if later.trim().is_empty() || !clause.text.contains(char::is_alphabetic) {
        return Some(mark(clause.text.to_string()));
    }
    // The marks stand for a number. With more text to come, only a unit may follow it.
    let number = clause.text.split(' ').next()?;
    let is_all = Answer::parse(number).matches_gold(&Answer::parse(&clause.text));
    (is_all && number.contains(char::is_numeric)).then(|| mark(number.into()))
}

fn at_marker<'a>(reply: &Markdown<'a>, marker: Match<'_>) -> Option<Mark<'a>> {
    let text = reply.text;
    let (words, rest) = (&text[marker.range()], &text[marker.end()..]);
    if words.starts_with(HASHES) && words.ends_with('#') {
        return after_hashes(reply, marker);
    }
    if VERDICT.is_match(words) {
        let letter = words
            .split(|c: char| !c.is_ascii_alphabetic())
            .find(|word| word.len() == 1)?;
        return Some(Mark::new(
            marker.range(),
            Rule::Phrase,
            Strength::Passing,
            letter,
        ));
    }
    let clause = clause::after(reply, marker.end())?;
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
        admits,
        sentence: clause.sentence,
        ..Mark::new(marker.start()..clause.end, rule, strength, clause.text)
    })
}

/// Those from `start` on, in order.
pub(super) fn all_from<'a>(reply: &Markdown<'a>, start: usize) -> impl Iterator<Item = Mark<'a>> {
    let mut markers = VecDeque::new();
    let mut from = start;
    while let Some(marker) = MARKER.find_at(reply.prose(), from) {
        if markers.len() == MOST_CANDIDATES {
            markers.pop_front();
        }
        markers.push_back(marker);
        from = marker.end();
    }
    markers
        .into_iter()
        .filter_map(|marker| at_marker(reply, marker))
}

/// The last bold text of the last line, unless it is a heading or a label.
pub(super) fn last_bold<'a>(reply: &Markdown<'a>) -> Option<Mark<'a>> {
    let prose = reply.prose().trim_end();
    let line = prose.rfind('\n').map_or(0, |at| at + 1)..prose.len();
    prose[line.clone()].find(['*', '_'])?;
    let is_bold = |styled: &Styled| styled.is_bold;
    let bold = styled(prose, line.clone()).into_iter().rfind(is_bold)?;
    let (before, after) = (&prose[line.start..bold.span.start], &prose[bold.span.end..]);
    let answer = undelimit(&reply.text[bold.inside]);
    let is_label = answer.ends_with(':') || after.starts_with(':') || HEADING.is_match(answer);
    let is_finished = !after.contains(char::is_alphanumeric) || after.ends_with(['.', '!', '。']);
    let is_heading = !before.contains(char::is_alphabetic)
        && answer.contains(' ')
        && !is_a_value(answer)
        && options::letter(answer).is_none();
    (!is_label && !is_heading && is_finished && !after.contains('?'))
        .then(|| Mark::new(bold.span, Rule::Bold, Strength::Weak, answer))
}
