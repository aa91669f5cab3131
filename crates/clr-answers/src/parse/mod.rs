//! From an answer's text to its canonical value, or `None` where it is not all understood.
//!
//! From the outside in: a bare list (`collection`) of equations and ranges (`relation`) between
//! sets, tuples and matrices (`collection`) of amounts with units (`quantity`), which are
//! expressions (`expression`).

mod collection;
mod cursor;
mod expression;
mod in_words;
mod quantity;
mod relation;
mod trimming;

use crate::{
    answer::Answer,
    calendar,
    expr::Expr,
    lexer::{Spelling, Token, tokens},
    normalise::is_a_grid,
    value::{Comparison, Value},
};
use cursor::Parser;

/// The only whole words that are mathematics.
const MATHEMATICAL_WORDS: [&str; 4] = ["pi", "inf", "infinity", "Infinity"];

pub(crate) fn parse(text: &str) -> Option<Answer> {
    if let Some(expr) = choice(text).or_else(|| in_words::number(text).map(Expr::number)) {
        return Some(Value::Expr(expr).alone());
    }
    if let Some(code) = code_of_digits(text) {
        return Some(code);
    }
    if let Some(spelled) = with_a_radix(text) {
        return Some(Value::Spelled(spelled).alone());
    }
    if is_word(text) || is_range_or_date(text) || is_a_grid(text) {
        return None;
    }
    if let Some(spelled) = calendar::one_spelling(text) {
        return Some(Value::Text(spelled).alone());
    }
    let tokens = tokens(text)?;
    // `x_1 \approx 2.6` has no exact value to keep.
    let constant = |tokens: &[Token<'_>]| whole(tokens).filter(|parsed| parsed.value.is_known());
    let named = |tokens: &[Token<'_>]| trimming::without_name(tokens).and_then(constant);
    match trimming::without_approximation(&tokens) {
        Some(exact) => named(&exact).or_else(|| constant(&exact)),
        None => named(&tokens).or_else(|| whole(&tokens)),
    }
}

fn whole(tokens: &[Token<'_>]) -> Option<Answer> {
    if let Some(parsed) = in_another_base(tokens) {
        return Some(parsed);
    }
    let mut parser = Parser::new(tokens);
    let (value, detail) = parser.bare_list()?;
    if parser.peek().is_some() {
        return None;
    }
    let bare = match (&value, tokens) {
        (Value::Expr(part), [.., Token::Mark(b'%')]) => Some(Value::Expr(
            part.clone().mul(Expr::number(100), &mut parser.budget)?,
        )),
        (
            Value::Relation(Comparison::Equal, _),
            [Token::Word(_), Token::Mark(b'='), right @ ..],
        ) => Parser::new(right).sum().map(Value::Expr),
        _ => value.without_units(),
    };
    Some(Answer {
        value,
        bare,
        detail,
    })
}

/// `C`, `(c)`, `[C]`, `c)` or `Option C`. A small letter alone is a variable, and so is a late one
/// in brackets.
fn choice(text: &str) -> Option<Expr> {
    let is_label = |word: &str| {
        ["option", "choice"]
            .iter()
            .any(|label| label.eq_ignore_ascii_case(word))
    };
    let unlabelled = match text.split_once(' ') {
        Some((word, rest)) if is_label(word) => rest,
        _ => text,
    };
    let letter = match *unlabelled.as_bytes() {
        [b'(', letter, b')'] | [b'[', letter, b']'] | [letter, b')'] | [letter @ b'A'..=b'Z'] => {
            letter
        }
        _ => return None,
    };
    let name = char::from(letter.to_ascii_uppercase()).to_string();
    matches!(letter, b'A'..=b'Z' | b'a'..=b'h').then(|| Expr::symbol(&name))
}

/// `01001` is a postal code or a string of bits, whose zeros count. Contests pad a number to three digits.
fn code_of_digits(text: &str) -> Option<Answer> {
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    if !(is_digits && text.starts_with('0') && text.len() > 3) {
        return None;
    }
    let number = whole(&tokens(text)?)?;
    Some(Answer {
        value: Value::Spelled(text.into()),
        bare: Some(number.value),
        detail: None,
    })
}

/// `0xB1D` or `0b101` in one spelling. As a product, each would be zero.
fn with_a_radix(text: &str) -> Option<String> {
    let (radix, digits) = text
        .strip_prefix('-')
        .unwrap_or(text)
        .strip_prefix('0')?
        .split_at_checked(1)?;
    let is_one = "xXbBoO".contains(radix)
        && !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_one.then(|| text.to_ascii_lowercase())
}

/// Read as a product, `on` would be `no`.
fn is_word(text: &str) -> bool {
    text.len() > 1
        && text.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !MATHEMATICAL_WORDS.contains(&text)
}

/// `3-5` need not be -2, and `1/2/2020` is no fraction.
fn is_range_or_date(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_at_least = |groups: usize, separator: char| {
        text.split(separator).all(is_digits) && text.split(separator).count() >= groups
    };
    let has_nothing_else = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"-/".contains(&byte));
    has_nothing_else && (is_at_least(2, '-') || is_at_least(3, '/'))
}

/// `52_8` is kept as written, since the question asked for that base.
fn in_another_base(tokens: &[Token<'_>]) -> Option<Answer> {
    use {
        Spelling::Digits,
        Token::{Mark, Number},
    };
    let [Number(digits, Digits), Mark(b'_'), base @ ..] = tokens else {
        return None;
    };
    let ([Number(base, Digits)] | [Mark(b'{'), Number(base, Digits), Mark(b'}')]) = base else {
        return None;
    };
    Some(Answer {
        value: Value::Expr(Expr::symbol(&format!("{digits}_{base}"))),
        bare: Some(Value::Expr(Expr::number(digits.clone()))),
        detail: None,
    })
}
