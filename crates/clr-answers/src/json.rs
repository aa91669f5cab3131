//! JSON values as answers: finding them in text, and their canonical form. Python's spelling is
//! read too.

use std::{borrow::Cow, collections::BTreeMap, fmt, ops::Range};

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::found::NoAnswer;

const MOST_BYTES: usize = 1 << 20;
pub(crate) const MOST_DEPTH: usize = 64;
/// So many brackets that are never closed are passed over, each at the cost of a scan.
const MOST_STRAY_BRACKETS: usize = 16;
/// Up to so many zeros of a number are written out.
const MOST_ZEROS: i64 = 30;

/// It displays as JSON, in the same way exactly when two are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Json {
    /// `true`, `false`, `null`, or a number in one spelling and with all its digits.
    Plain(String),
    Text(String),
    List(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    pub(crate) fn parse(text: &str) -> Result<Self, NoAnswer> {
        if text.len() > MOST_BYTES {
            return Err(NoAnswer::PastLimits);
        }
        let read = |text: &str| {
            Self::of(
                serde_json::from_str(text).map_err(|_| NoAnswer::Unmarked)?,
                0,
            )
        };
        read(text).or_else(|_| read(&from_python(text)))
    }

    /// Whether [`parse`](Self::parse) takes it. For plain JSON that builds no value.
    pub(crate) fn is_valid(text: &str) -> bool {
        let is_plain = || serde_json::from_str::<&RawValue>(text).is_ok();
        let is_shallow =
            || bracketed(text.trim_start()).is_some_and(|(_, depth)| depth <= MOST_DEPTH);
        text.len() <= MOST_BYTES && is_plain() && is_shallow() || Self::parse(text).is_ok()
    }

    /// Through raw values, since those alone keep every digit of a large integer.
    fn of(raw: &RawValue, depth: usize) -> Result<Self, NoAnswer> {
        let text = raw.get();
        let invalid = |_| NoAnswer::Unmarked;
        let inner = |raw| Self::of(raw, depth + 1);
        Ok(match text.as_bytes()[0] {
            b'[' | b'{' if depth >= MOST_DEPTH => return Err(NoAnswer::PastLimits),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).map_err(invalid)?;
                Self::List(items.into_iter().map(inner).collect::<Result<_, _>>()?)
            }
            b'{' => serde_json::Deserializer::from_str(text)
                .deserialize_map(Fields(depth))
                .map_err(invalid)??,
            b'"' if !text.contains('\\') => Self::Text(text[1..text.len() - 1].into()),
            b'"' => Self::Text(serde_json::from_str(text).map_err(invalid)?),
            b't' | b'f' | b'n' => Self::Plain(text.into()),
            b'1'..=b'9'
                if text.len() < MOST_ZEROS as usize
                    && text.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                Self::Plain(text.into())
            }
            _ => Self::Plain(one_spelling(text).unwrap_or_else(|| text.into())),
        })
    }

    /// The field of this name, if it is an object that has one.
    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Object(fields) => fields.get(name),
            _ => None,
        }
    }

    /// Whether it equals `part` in all the fields that that has, at any depth.
    pub(crate) fn holds(&self, part: &Self) -> bool {
        match (self, part) {
            (Self::Object(_), Self::Object(fields)) if !fields.is_empty() => (fields.iter())
                .all(|(name, part)| self.field(name).is_some_and(|own| own.holds(part))),
            (Self::List(own), Self::List(parts)) => each_holds(own, parts),
            _ => self == part,
        }
    }

    /// Gives `visit` each string in it, at any depth.
    pub(crate) fn each_text(&self, visit: &mut impl FnMut(&str)) {
        match self {
            Self::Plain(_) => {}
            Self::Text(text) => visit(text),
            Self::List(items) => items.iter().for_each(|item| item.each_text(visit)),
            Self::Object(fields) => fields.values().for_each(|field| field.each_text(visit)),
        }
    }
}

pub(crate) fn each_holds(own: &[Json], parts: &[Json]) -> bool {
    own.len() == parts.len() && own.iter().zip(parts).all(|(own, part)| own.holds(part))
}

/// Reads the fields of an object that lies at this depth.
struct Fields(usize);

impl<'de> Visitor<'de> for Fields {
    type Value = Result<Json, NoAnswer>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = BTreeMap::new();
        let mut fault = None;
        while let Some((name, raw)) = map.next_entry()? {
            match Json::of(raw, self.0 + 1) {
                Ok(field) => drop(fields.insert(name, field)),
                Err(cause) => fault = Some(cause),
            }
        }
        Ok(fault.map_or(Ok(Json::Object(fields)), Err))
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| serde_json::Value::from(text);
        let comma = |index: usize| if index == 0 { "" } else { "," };
        match self {
            Self::Plain(text) => f.write_str(text),
            Self::Text(text) => quoted(text).fmt(f),
            Self::List(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_str("]")
            }
            Self::Object(fields) => {
                f.write_str("{")?;
                for (index, (name, field)) in fields.iter().enumerate() {
                    write!(f, "{}{}:{field}", comma(index), quoted(name))?;
                }
                f.write_str("}")
            }
        }
    }
}

/// A JSON number without needless zeros. `None` if its exponent is beyond all use.
fn one_spelling(number: &str) -> Option<String> {
    let (sign, unsigned) = number.split_at(usize::from(number.starts_with('-')));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let digits = all.trim_matches('0');
    let trailing_zeros = all.len() - all.trim_end_matches('0').len();
    let exponent =
        i64::from(exponent.parse::<i32>().ok()?) + trailing_zeros as i64 - fraction.len() as i64;
    Some(match exponent {
        _ if digits.is_empty() => "0".into(),
        0..=MOST_ZEROS => format!("{sign}{digits}{}", "0".repeat(exponent as usize)),
        _ if (-MOST_ZEROS..0).contains(&exponent) => {
            let decimals = exponent.unsigned_abs() as usize;
            let padded = "0".repeat((decimals + 1).saturating_sub(digits.len())) + digits;
            let (whole, fraction) = padded.split_at(padded.len() - decimals);
            format!("{sign}{whole}.{fraction}")
        }
        _ => format!("{sign}{digits}e{exponent}"),
    })
}

/// The length of the quoted string with which `text` starts.
fn string_len(text: &str) -> Option<usize> {
    let quote = *text.as_bytes().first()?;
    let mut escaped = true;
    let close = text.bytes().position(|byte| {
        let closes = byte == quote && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    close.map(|close| close + 1)
}

/// Whether the `'` at this place is an apostrophe or a prime, as in `b's` and `f'(x)`. Python's `f'...'`
/// and `b'...'` are strings.
fn is_a_prime(bytes: &[u8], at: usize) -> bool {
    let ends_a_term =
        |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b")}'".contains(byte);
    match &bytes[..at] {
        [b'b' | b'f' | b'r'] | [.., b' ' | b'(' | b'[' | b'=', b'b' | b'f' | b'r'] => {
            matches!(bytes.get(at + 1), Some(b'(' | b'\''))
        }
        before => before.last().is_some_and(ends_a_term),
    }
}

/// The strings in `text`, each with its quotes.
pub(crate) fn quoted_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut end = 0;
    // If one is never closed, no later one of its sort is.
    let mut unclosed = Vec::new();
    memchr::memchr2_iter(b'"', b'\'', bytes).filter_map(move |start| {
        let quote = bytes[start];
        if start < end || unclosed.contains(&quote) || quote == b'\'' && is_a_prime(bytes, start) {
            return None;
        }
        let len = string_len(&text[start..]);
        unclosed.extend(len.is_none().then_some(quote));
        end = start + len?;
        Some(start..end)
    })
}

/// Each item of a JSON or Python `list`, in a spelling that two items share exactly when they are equal.
///
/// ```
/// assert_eq!(clr_answers::canonical_items("[1.0, None, 'a']").unwrap(), ["1", "null", r#""a""#]);
/// ```
pub fn canonical_items(list: &str) -> Option<Vec<String>> {
    let canonical = |item: &RawValue| {
        Json::parse(item.get()).map_or_else(|_| item.get().into(), |value| value.to_string())
    };
    let read = |list: &str| {
        let items: Vec<&RawValue> = serde_json::from_str(list).ok()?;
        Some(items.into_iter().map(canonical).collect())
    };
    read(list).or_else(|| read(&from_python(list)))
}

/// Single quotes, `True`, `False` and `None` as JSON has them.
fn from_python(text: &str) -> String {
    let mut json = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(['\'', '"'])
        && let Some(len) = string_len(&rest[start..])
    {
        json += &constants_from_python(&rest[..start]);
        let string = &rest[start..start + len];
        if string.starts_with('"') {
            json += string;
        } else {
            let pieces = string[1..len - 1].split("\\\\").map(|piece| {
                piece
                    .replace("\\'", "'")
                    .replace("\\\"", "\"")
                    .replace('"', "\\\"")
            });
            json += &format!("\"{}\"", pieces.collect::<Vec<_>>().join("\\\\"));
        }
        rest = &rest[start + len..];
    }
    json + &constants_from_python(rest)
}

fn constants_from_python(text: &str) -> String {
    text.replace("True", "true")
        .replace("False", "false")
        .replace("None", "null")
}

/// The length of the brackets with which `text` starts and all between them, and how deep they go.
fn bracketed(text: &str) -> Option<(usize, usize)> {
    let (mut depth, mut deepest) = (0usize, 0);
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        // An apostrophe inside a word opens no string.
        let follows_a_word = at > 0 && text.as_bytes()[at - 1].is_ascii_alphanumeric();
        at += match byte {
            b'"' | b'\'' if !follows_a_word => string_len(&text[at..])?,
            _ => 1,
        };
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth <= 1 => return Some((at, deepest)),
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    None
}

/// The objects and lists in `text` that start with a string, up to the first that is never closed.
pub(crate) fn with_strings(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut end) = (Vec::new(), 0);
    for quote in memchr::memchr_iter(b'"', text.as_bytes()) {
        let before = text.get(end..quote).unwrap_or_default().trim_end();
        if before.ends_with(['{', '[']) {
            let start = end + before.len() - 1;
            let Some((len, _)) = bracketed(&text[start..]) else {
                break;
            };
            end = start + len;
            spans.push(start..end);
        }
    }
    spans
}

/// The length of the literal with which `text` starts, among the arguments of a call in Python.
pub(crate) fn literal_len(text: &str) -> Option<usize> {
    match text.as_bytes().first()? {
        b'"' | b'\'' => string_len(text),
        b'[' | b'{' => Some(bracketed(text)?.0),
        _ => text.find([',', ')']),
    }
}

/// The length of the value with which `text` starts, and that value as an answer: a string without
/// its quotes.
pub(crate) fn opening_value(text: &str) -> Option<(usize, Cow<'_, str>)> {
    let len = match text.as_bytes().first()? {
        b'"' | b'\'' => string_len(text)?,
        b'[' | b'{' => bracketed(text)?.0,
        _ => text.find([',', '}', '\n'])?,
    };
    let written = text[..len].trim();
    // Models write LaTeX without escaping it, and then `\frac` is not a form feed.
    let is_mangled = |text: &str| text.contains(['\u{8}', '\u{c}', '\t', '\r']);
    let value = match Json::parse(written) {
        Ok(Json::Text(text)) if !is_mangled(&text) => text.into(),
        Ok(Json::Plain(word)) if word == "null" => "".into(),
        _ if written.starts_with(['"', '\'']) => written[1..len - 1].into(),
        _ => written.into(),
    };
    Some((len, value))
}

/// The objects and lists in `text` that lie in no other, each with its place.
pub(crate) fn all_in(text: &str) -> Result<Vec<(Range<usize>, Json)>, NoAnswer> {
    let mut found = Vec::new();
    let mut strays = 0;
    let mut rest = text;
    while strays < MOST_STRAY_BRACKETS
        && let Some(start) = rest.find(['{', '['])
    {
        rest = &rest[start..];
        let Some((len, _)) = bracketed(rest) else {
            // What lies whole inside a value that was cut off is no answer.
            if rest[1..].trim_start().starts_with(['"', '\'', '{', '[']) {
                return Err(NoAnswer::CutShort);
            }
            strays += 1;
            rest = &rest[1..];
            continue;
        };
        let start = text.len() - rest.len();
        match Json::parse(&rest[..len]) {
            Ok(value) => found.push((start..start + len, value)),
            Err(NoAnswer::PastLimits) => return Err(NoAnswer::PastLimits),
            Err(_) => {}
        }
        rest = &rest[len..];
    }
    Ok(found)
}
