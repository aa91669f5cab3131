//! JSON as Python writes it, which is not quite JSON.

mod walk;

use crate::error::{Error, ErrorKind};

pub use walk::{each_field, each_item, unescaped};

/// The numbers that Python writes bare, although JSON has no word for them.
const NOT_FINITE: [&str; 3] = ["-Infinity", "Infinity", "NaN"];

/// Follows a JSON text byte by byte, to tell what is inside a string.
#[derive(Debug, Default)]
pub struct Strings {
    inside: bool,
    escaped: bool,
}

impl Strings {
    /// Takes the next byte. The quotes of a string count as inside it.
    #[inline]
    pub fn is_outside(&mut self, byte: u8) -> bool {
        let was_inside = self.inside;
        if byte == b'"' && !self.escaped {
            self.inside = !self.inside;
        }
        self.escaped = self.inside && byte == b'\\' && !self.escaped;
        !was_inside && !self.inside
    }
}

/// Runs `parse` on `text`, and if that fails, on `text` made into proper JSON.
pub fn parse_leniently<T>(
    text: &str,
    parse: impl Fn(&str) -> serde_json::Result<T>,
) -> Result<T, Error> {
    let text = text.trim_end();
    let parsed = parse(text).or_else(|error| mended(text).map_or(Err(error), |json| parse(&json)));
    parsed.map_err(in_a_record)
}

/// `text` made into proper JSON; `None` if it has none of Python's liberties.
pub fn mended(text: &str) -> Option<String> {
    let whole = without_lone_surrogates(text);
    with_bare_words_quoted(whole.as_deref().unwrap_or(text)).or(whole)
}

/// serde_json counts lines from the start of the record, and the caller from that of the file.
pub(crate) fn in_a_record(error: serde_json::Error) -> Error {
    let cause = if error.is_eof() {
        "the JSON ends too early".into()
    } else {
        let said = error.to_string().replace(" at line 1 column 0", "");
        let said = said.replace(" at line 1 column ", " at column ");
        said.replace(" at line ", " at its line ")
    };
    let kind = if error.is_data() {
        ErrorKind::Invalid
    } else {
        ErrorKind::Malformed
    };
    Error::new(kind, cause).with_source(error)
}

/// `None` if there are no such words.
fn with_bare_words_quoted(text: &str) -> Option<String> {
    let mut quoted = String::new();
    let mut copied = 0;
    let mut strings = Strings::default();
    for (at, byte) in text.bytes().enumerate() {
        let starts_here = |word: &&str| text.as_bytes()[at..].starts_with(word.as_bytes());
        if strings.is_outside(byte)
            && at >= copied
            && let Some(word) = NOT_FINITE.into_iter().find(starts_here)
        {
            quoted.extend([&text[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    (copied > 0).then(|| quoted + &text[copied..])
}

/// A token limit can cut an emoji in half. That half becomes a replacement character; `None` if
/// there is none.
fn without_lone_surrogates(text: &str) -> Option<String> {
    const ESCAPE_LEN: usize = r"\u0000".len();
    let unit_at = |at: usize| {
        u16::from_str_radix(text.get(at..at + ESCAPE_LEN)?.strip_prefix(r"\u")?, 16).ok()
    };
    let mut mended: Option<String> = None;
    let mut at = 0;
    while let Some(offset) = text
        .as_bytes()
        .get(at..)
        .and_then(|rest| rest.iter().position(|&byte| byte == b'\\'))
    {
        at += offset;
        at += match (unit_at(at), unit_at(at + ESCAPE_LEN)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_LEN,
            (Some(0xD800..=0xDFFF), _) => {
                mended
                    .get_or_insert_with(|| text.into())
                    .replace_range(at..at + ESCAPE_LEN, r"\ufffd");
                ESCAPE_LEN
            }
            _ => 2,
        };
    }
    mended
}
