//! Numbers as people and spreadsheets write them.

use serde_json::Value;

const THOUSANDS_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

fn is_digits(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is a whole number with `mark` between its thousands.
pub fn is_grouped_by(mark: char, text: &str) -> bool {
    let unsigned = text.trim().trim_start_matches('-');
    let Some((first, rest)) = unsigned.split_once(mark) else {
        return false;
    };
    let starts_well = is_digits(first) && first.len() <= 3 && !first.starts_with('0');
    starts_well
        && rest
            .split(mark)
            .all(|group| group.len() == 3 && is_digits(group))
}

/// `text` with a point and no thousands marks, if it is a number where decimals follow `mark`.
pub fn respelled(mark: char, text: &str) -> Option<String> {
    let text = text.trim();
    let (whole, decimals) = text.split_once(mark).unwrap_or((text, "0"));
    let is_grouped = THOUSANDS_MARKS
        .iter()
        .any(|&thousands| is_grouped_by(thousands, whole));
    let is_whole = is_grouped || is_digits(whole.trim_start_matches('-'));
    if !is_whole || !is_digits(decimals) {
        return None;
    }
    let kept = text
        .chars()
        .filter(|&c| c == mark || !THOUSANDS_MARKS.contains(&c));
    Some(kept.map(|c| if c == mark { '.' } else { c }).collect())
}

/// Whether `text` is a number in which `mark` can only be the decimal one.
pub fn shows_decimal_mark(mark: char, text: &str) -> bool {
    text.contains(mark) && !is_grouped_by(mark, text) && respelled(mark, text).is_some()
}

/// `1,234` has a value with either decimal mark.
pub fn is_ambiguous(text: &str) -> bool {
    is_grouped_by(',', text) && respelled(',', text).is_some()
}

/// Takes a decimal comma and thousands marks too, unless the number is ambiguous.
#[inline]
pub fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| parse_unusual(text))
}

fn parse_unusual(text: &str) -> Option<f64> {
    let text = text.trim();
    text.parse()
        .ok()
        .or_else(|| match text.to_lowercase().as_str() {
            "true" | "yes" => Some(1.0),
            "false" | "no" => Some(0.0),
            _ if is_ambiguous(text) => None,
            _ if text.starts_with('−') => parse_number(&text.replace('−', "-")),
            _ => respelled('.', text)
                .or(respelled(',', text))
                .unwrap_or(text.replacen(',', ".", 1))
                .parse()
                .ok(),
        })
}

/// A number, a truth value, or text that spells one.
pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(yes) => Some(u8::from(*yes).into()),
        Value::String(text) => parse_number(text),
        other => other.as_f64(),
    }
}

/// A list of numbers, also when a cell holds it as text, or one number as a list of one. Null is
/// NaN.
pub fn numbers(value: &Value) -> Option<Vec<f32>> {
    let one = |value: &Value| {
        if value.is_null() {
            Some(f32::NAN)
        } else {
            number(value).map(|number| number as f32)
        }
    };
    match value {
        Value::Array(items) => items.iter().map(one).collect(),
        Value::String(text)
            if let Some(inside) = text
                .trim()
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']')) =>
        {
            let items = inside
                .split([',', ' ', '\n'])
                .filter(|item| !item.is_empty());
            items
                .map(|item| {
                    if ["null", "None"].contains(&item) {
                        Some(f32::NAN)
                    } else {
                        one(&item.into())
                    }
                })
                .collect()
        }
        single => Some(vec![one(single)?]),
    }
}

/// `number`, if it is a whole one from 0 up.
pub fn count(number: f64) -> Option<usize> {
    let whole = number as usize;
    (whole as f64 == number).then_some(whole)
}

#[test]
fn separators_are_read_only_where_they_have_one_meaning() {
    for text in [
        "1234.5",
        "1234,5",
        "1,234.5",
        "1.234,5",
        "1 234,5",
        "1\u{202f}234.50",
        "1'234.5",
    ] {
        assert_eq!(parse_number(text), Some(1234.5), "{text}");
    }
    for text in ["−1234000", "-1,234,000", "-1.234.000", "-1 234 000"] {
        assert_eq!(parse_number(text), Some(-1_234_000.0), "{text}");
    }
    for text in ["1,234", "1 23", "12,34,5", "1.234,5,6", "1,2.5", "0 123"] {
        assert_eq!(parse_number(text), None, "{text}");
    }
}
