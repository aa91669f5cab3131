//! What an answer says beside its value: an approximation after it, or the name of a quantity
//! before it.

use crate::lexer::Token::{self, Command, Mark, Number, Word};

const FIGURES: [&str; 8] = [
    "angle",
    "measuredangle",
    "triangle",
    "square",
    "overline",
    "widehat",
    "overrightarrow",
    "odot",
];

/// `\sqrt2 \approx 1.41 cm` as `\sqrt2 cm`.
pub(super) fn without_approximation<'a>(tokens: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let at = tokens
        .iter()
        .position(|token| *token == Command("approx"))?;
    let (mut exact, mut rest) = (&tokens[..at], &tokens[at + 1..]);
    if let ([before @ .., Mark(b'(')], [inside @ .., Mark(b')')]) = (exact, rest) {
        exact = before;
        rest = inside;
    }
    let ([Number(..), unit @ ..] | [Mark(b'-'), Number(..), unit @ ..]) = rest else {
        return None;
    };
    match unit {
        [] | [Mark(b'%')] => Some(exact.to_vec()),
        _ if exact.ends_with(unit) => Some(exact.to_vec()),
        [Word(_), ..] => Some([exact, unit].concat()),
        _ => None,
    }
}

/// `V_{\max}`, or `|\vec{a}|`.
fn is_an_extreme_or_a_length(name: &[Token<'_>]) -> bool {
    matches!(
        name,
        [
            Word(_),
            Mark(b'_'),
            Mark(b'{'),
            Command("max" | "min"),
            Mark(b'}')
        ] | [
            Mark(b'|'),
            Command("vec"),
            Mark(b'{'),
            Word(_),
            Mark(b'}'),
            Mark(b'|')
        ]
    )
}

/// The right side of `|PQ| = 13` or `\angle A = 40`. `|x| = 3` is an equation to solve, and stays
/// one.
pub(super) fn without_name<'a, 't>(tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let at = tokens.iter().position(|token| *token == Mark(b'='))?;
    let (name, value) = (&tokens[..at], &tokens[at + 1..]);
    let is_figure = |token: &Token<'_>| match token {
        Command(name) => FIGURES.contains(name),
        Word(word) => {
            word.letters.len() > 1 && (word.in_text || word.letters.chars().all(char::is_uppercase))
        }
        _ => false,
    };
    let may_be_in_a_name = |token: &Token<'_>| match token {
        Word(word) => word.letters == "m" || word.letters.starts_with(char::is_uppercase),
        Mark(mark) => b"|_{}[]".contains(mark),
        _ => false,
    };
    let is_a_name = is_an_extreme_or_a_length(name)
        || name.iter().any(is_figure)
            && name
                .iter()
                .all(|token| is_figure(token) || may_be_in_a_name(token));
    let has_no_other_name = !value
        .iter()
        .any(|token| matches!(token, Mark(b',' | b';') | Command("and" | "or")));
    (is_a_name && has_no_other_name).then_some(value)
}
