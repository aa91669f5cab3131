//! The numbers in an outcome's `Debug` form, so that they can be rounded and compared as figures are.
//!
//! A precision on the formatter would round them too, but it also cuts `true` down to `tr`.

use alloc::{
    format,
    string::{String, ToString},
};

enum Piece<'a> {
    Text(&'a str),
    /// A number with a point or an exponent, outside any quotes.
    Float(f64),
}

fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    core::iter::from_fn(move || {
        let is_of_a_word = |c: char| c.is_alphanumeric() || "_.-".contains(c);
        let end = match text.chars().next()? {
            quote @ ('"' | '\'') => closing(text, quote),
            first if is_of_a_word(first) => text.find(|c| !is_of_a_word(c)),
            first => Some(first.len_utf8()),
        };
        let word;
        (word, text) = text.split_at(end.unwrap_or(text.len()));
        Some(match word.parse() {
            Ok(value) if word.contains(['.', 'e']) => Piece::Float(value),
            _ => Piece::Text(word),
        })
    })
}

/// Where the quotation ends with which `text` begins.
fn closing(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = true;
    let end = text.find(|c| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    });
    Some(end? + 1)
}

/// `text` with its floats to so many `decimals`.
pub(super) fn rounded(text: &str, decimals: usize) -> String {
    let zero = format!("{:.decimals$}", 0.0);
    let show = |piece| match piece {
        Piece::Text(text) => text.to_string(),
        // The sign of a zero would come and go with the last bit.
        Piece::Float(value) if format!("{:.decimals$}", value.abs()) == zero => zero.clone(),
        Piece::Float(value) => format!("{value:.decimals$}"),
    };
    pieces(text).map(show).collect()
}

/// Whether two texts differ only in floats, and in those by no more than `tolerance`.
pub(super) fn are_close(a: &str, b: &str, tolerance: f64) -> bool {
    let is_close = |pair| match pair {
        (Piece::Text(a), Piece::Text(b)) => a == b,
        (Piece::Float(a), Piece::Float(b)) => (a - b).abs() <= tolerance,
        _ => false,
    };
    a == b || (pieces(a).count() == pieces(b).count() && pieces(a).zip(pieces(b)).all(is_close))
}
