//! Where a model, having answered, goes on to a question of its own.

use std::sync::LazyLock;

use regex_syntax::hir::literal::Extractor;

use super::scan::places;
use crate::languages::{Role::*, expressions};

/// The end of a sentence and a speaker's name, in bytes.
const SPEAKER_REACH: usize = 20;

expressions! {
    HEADING = r"^[ #*]*(?:\[{Question}\]|(?:{Question}|{Speaker})(?:(?: ?#?[0-9]+)?~(?:[:：]|\r?\n)| ?#?[0-9]+~(?:[.)、]| (?-i:[A-Z]))))";
    NUMBERED = r"^[0-9]+[.)] .*[0-9].*\?$";
    AFTER_A_SENTENCE = r"[.!?$}}。] ?((?:{Speaker}|{Question})):$";
}

/// Whether a heading's first word can start with these two bytes.
static OPENS_A_HEADING: LazyLock<Vec<[bool; 256]>> = LazyLock::new(|| {
    let words = regex_syntax::parse(&format!("(?i)(?:{Question}|{Speaker})"))
        .expect("the entries hold valid expressions");
    let starts = Extractor::new()
        .limit_literal_len(2)
        .limit_total(1 << 12)
        .extract(&words);
    let mut table = vec![[!starts.is_finite(); 256]; 256];
    for start in starts.literals().unwrap_or_default() {
        match *start.as_bytes() {
            [first, second, ..] => table[usize::from(first)][usize::from(second)] = true,
            [only] => table[usize::from(only)] = [true; 256],
            [] => table.fill([true; 256]),
        }
    }
    table
});

/// It spares most lines the regular expression.
fn may_be_a_heading(line: &[u8]) -> bool {
    let dressing = line
        .iter()
        .take_while(|byte| matches!(byte, b' ' | b'#' | b'*' | b'['))
        .count();
    matches!(line[dressing..], [first, second, ..] if OPENS_A_HEADING[usize::from(first)][usize::from(second)])
}

/// The places where a question starts, in order.
pub(super) fn questions(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let mut last = 0;
    let question_at = move |at: usize| {
        let start = if bytes[at] == b'\n' {
            (may_be_a_heading(&bytes[at + 1..]) && HEADING.is_match(&text[at + 1..]))
                .then_some(at)?
        } else if bytes[at] == b'?' {
            let start = text[..at].rfind('\n')?;
            NUMBERED.is_match(&text[start + 1..=at]).then_some(start)?
        } else if text[..at].ends_with(|c: char| c.is_ascii() && !c.is_alphabetic()) {
            // Most colons follow a number or bold type, as in "Step 1:".
            return None;
        } else {
            let from = text.floor_char_boundary(at.saturating_sub(SPEAKER_REACH));
            let before = &text[from..=at];
            from + AFTER_A_SENTENCE
                .is_match(before)
                .then(|| AFTER_A_SENTENCE.captures(before))??
                .get(1)?
                .start()
        };
        (start > last).then(|| {
            last = start;
            start
        })
    };
    // A speaker's name has words after it on its line, and most colons have none.
    let may_lead_to_one = |byte: u8, next: u8| {
        (byte == b'\n') & (next >= b' ') & (next != b'\\') & (next != b'-')
            | (byte == b':') & (next == b' ')
            | (byte == b'?') & (next == b'\n')
    };
    places(bytes, may_lead_to_one)
        .into_iter()
        .filter_map(question_at)
}
