//! JSON Lines, JSON arrays and indented JSON, one object at a time.

use std::io::{self, BufRead, Read};

use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde_json::{Value, value::RawValue};

use crate::{
    Error, Fault, Location, Record,
    record::field_name,
    rows::{MAX_RECORD_BYTES, Row, Rows, line_end},
};

/// Follows a JSON text byte by byte, to tell what is inside a string.
#[derive(Default)]
struct Strings {
    inside: bool,
    escaped: bool,
}

impl Strings {
    fn is_outside(&mut self, byte: u8) -> bool {
        let was_inside = self.inside;
        self.inside ^= byte == b'"' && !self.escaped;
        self.escaped = self.inside && byte == b'\\' && !self.escaped;
        !was_inside && !self.inside
    }
}

struct Objects {
    reader: Box<dyn BufRead>,
    location: Location,
    /// The number of the line that the reader is in.
    line: usize,
    line_end: u8,
    /// Whether objects may span lines or share them.
    free_form: bool,
    in_array: bool,
    done: bool,
}

pub(crate) fn open(reader: Box<dyn BufRead>, preview: &str, location: Location) -> Rows {
    let line_end = line_end(preview);
    let mut lines = preview
        .split(char::from(line_end))
        .filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or("").trim_start();
    let second = lines.next();
    let goes_on = serde_json::from_str::<IgnoredAny>(first).is_err_and(|error| error.is_eof());
    // After a torn first line, JSON Lines goes on with an object at the margin.
    let free_form = first.starts_with('[') && (goes_on || second.is_none())
        || goes_on && second.is_some_and(|line| !line.starts_with('{'));
    Box::new(Objects {
        reader,
        location,
        line: 1,
        line_end,
        free_form,
        in_array: false,
        done: false,
    })
}

fn too_long() -> io::Error {
    io::Error::other(format!(
        "a record is longer than the limit of {} MiB",
        MAX_RECORD_BYTES >> 20
    ))
}

impl Objects {
    fn next_line(&mut self, bytes: &mut Vec<u8>) -> io::Result<usize> {
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            if (&mut self.reader)
                .take(MAX_RECORD_BYTES as u64 + 1)
                .read_until(self.line_end, bytes)?
                == 0
            {
                break;
            }
            if bytes.len() > MAX_RECORD_BYTES {
                return Err(too_long());
            }
            self.line += 1;
        }
        Ok(self.line - 1)
    }

    fn next_object(&mut self, bytes: &mut Vec<u8>) -> io::Result<usize> {
        let mut strings = Strings::default();
        let mut depth = 0usize;
        let mut first_line = self.line;
        for byte in (&mut self.reader).bytes() {
            let byte = byte?;
            self.line += usize::from(byte == self.line_end);
            match (depth, byte) {
                (0, b' ' | b'\t' | b'\r' | b'\n' | b',') => continue,
                (0, b'[' | b']') if self.in_array == (byte == b']') => {
                    self.in_array = !self.in_array;
                    continue;
                }
                (0, b'{') => first_line = self.line,
                (0, _) => return Err(io::Error::other("expected a JSON object")),
                _ if bytes.len() >= MAX_RECORD_BYTES => return Err(too_long()),
                _ => {}
            }
            bytes.push(byte);
            if strings.is_outside(byte) {
                depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
                if depth == 0 {
                    return Ok(first_line);
                }
            }
        }
        if self.in_array || depth > 0 {
            Err(io::Error::other("the JSON ends too early"))
        } else {
            Ok(first_line)
        }
    }
}

impl Iterator for Objects {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = Vec::new();
        let read = match (self.done, self.free_form) {
            (true, _) => return None,
            (_, true) => self.next_object(&mut bytes),
            (_, false) => self.next_line(&mut bytes),
        };
        self.done = read.is_err() || bytes.is_empty();
        match read {
            Err(cause) => Some(Err(self.location.at(self.line).error(cause))),
            Ok(_) if self.done => None,
            Ok(line) => Some(match (String::from_utf8(bytes), self.location.at(line)) {
                (Ok(text), location) => Ok(Row::Json(text, location)),
                (Err(_), location) => {
                    Err(location.error("the text is not UTF-8; save the file as UTF-8"))
                }
            }),
        }
    }
}

/// Runs `parse` on `text`. Python writes `NaN` and `Infinity` bare, which JSON lacks, so those are put in quotes.
pub(crate) fn parse_leniently<T>(
    text: &str,
    parse: impl Fn(&str) -> serde_json::Result<T>,
) -> Result<T, Fault> {
    let text = text.trim_end();
    let parsed = parse(text).or_else(|error| {
        let mut quoted = String::new();
        let mut copied = 0;
        let mut strings = Strings::default();
        for (at, byte) in text.bytes().enumerate() {
            let starts =
                |word: &&str| at >= copied && text.as_bytes()[at..].starts_with(word.as_bytes());
            if strings.is_outside(byte)
                && let Some(word) = ["-Infinity", "Infinity", "NaN"].into_iter().find(starts)
            {
                quoted.extend([&text[copied..at], "\"", word, "\""]);
                copied = at + word.len();
            }
        }
        if copied == 0 {
            Err(error)
        } else {
            parse(&(quoted + &text[copied..]))
        }
    });
    parsed.map_err(|error| match error.is_eof() {
        true => "the JSON ends too early".into(),
        false => error
            .to_string()
            .replace(" at line 1 column ", " at column ")
            .replace(" at line ", " at its line "),
    })
}

pub(crate) fn record(text: &str, location: Location) -> Result<Record, Error> {
    let fields = parse_leniently(text, |text| {
        let raw: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
        let field = |(name, raw): (&String, &&RawValue)| {
            // A number stays as written, so that a long one loses no digit.
            let is_number = raw
                .get()
                .starts_with(|c: char| c.is_ascii_digit() || c == '-');
            Ok((
                field_name(name),
                if is_number {
                    Value::from(raw.get())
                } else {
                    serde_json::from_str(raw.get())?
                },
            ))
        };
        raw.iter().map(field).collect()
    });
    Ok(Record::new(
        fields.map_err(|cause| location.error(cause))?,
        location,
    ))
}
