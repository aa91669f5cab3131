//! Whether text with no fence reads as code.

use crate::languages::{Role::*, expressions};

const OPERATORS: [&str; 9] = ["==", "!=", "+=", "-=", "=>", "->", "&&", "||", "::"];

expressions! {
    KEYWORD = r"^(?:{Defining}|{Stating})(?:[ \t(]|$)";
    SQL = "^{Sql}";
}

/// Whether `text` starts as a unified diff does, or as a patch for `apply_patch`.
pub(super) fn is_patch(text: &str) -> bool {
    let text = text.trim_start();
    let starts = ["diff --git ", "diff -", "Index: ", "--- ", "@@ -", "From "];
    text.starts_with("*** Begin Patch")
        || starts.iter().any(|start| text.starts_with(start))
            && (text.starts_with("diff --git ") || text.lines().any(|line| line.starts_with("@@")))
}

pub(super) fn is_a_comment(line: &str) -> bool {
    let marks = ["# ", "//", "/*", "* ", "-- ", "```"];
    marks.iter().any(|mark| line.trim().starts_with(mark))
}

pub(super) fn is_a_line_of_code(line: &str) -> bool {
    let bare = line.trim();
    let word = bare.split([' ', '\t', '(']).next().unwrap_or_default();
    let has_symbols = || bare.contains(['(', '[', '=', ';', '{', '*', '+', '_']);
    let starts_small = bare.starts_with(|c: char| c.is_ascii_lowercase() || c == '_');
    // A name right before a bracket, as in `max(v)`.
    let calls = || {
        bare.as_bytes().windows(3).any(|three| {
            three[0].is_ascii_alphabetic() && three[1].is_ascii_alphanumeric() && three[2] == b'('
        })
    };
    let is_a_sentence = bare.ends_with(['.', '?', '!'])
        || bare.contains(['$', '\\']) && !bare.contains(['"', '\'']);
    !is_a_sentence
        && (bare.ends_with(['{', ';'])
            || ["}", "end", "pass"].contains(&bare)
            || KEYWORD.is_match(bare) && (has_symbols() || bare.split(' ').count() <= 4)
            || SQL.is_match(bare)
            || starts_small
                && (bare.ends_with(':')
                    || bare.contains(" = ") && word.len() > 1
                    || calls() && bare.contains(' ')
                    || bare.contains(['=', '>', '&', '|', ':'])
                        && OPERATORS.iter().any(|operator| bare.contains(operator)))
            || line.starts_with("  ") && starts_small && has_symbols())
}

/// Whether `text` is a patch, or at least half of its lines that are no comments read as code.
pub(super) fn is_code(text: &str) -> bool {
    /// So many lines tell.
    const ENOUGH_LINES: usize = 40;
    let lines = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !is_a_comment(line))
        .take(ENOUGH_LINES);
    let (mut code, mut other) = (0, 0);
    for line in lines {
        match is_a_line_of_code(line) {
            true => code += 1,
            false => other += 1,
        }
        if 2 * code.max(other) > ENOUGH_LINES {
            break;
        }
    }
    code > 0 && code >= other || is_patch(text)
}
