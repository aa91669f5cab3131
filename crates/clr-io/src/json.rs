//! JSON Lines, JSON arrays and indented JSON, one object at a time.

use std::io::{self, BufRead, Read};

use clr_record::{Error, ErrorKind, Location, json::Strings};
use serde::de::IgnoredAny;

use crate::row::{MAX_RECORD_BYTES, Row, Rows, line_end, too_long};

#[derive(Clone, Copy)]
enum Form {
    /// An object on each line, so a broken one costs only its line.
    Lines,
    /// Objects may span lines or share them, and stand in an array.
    Free,
}

/// The bytes of one object, and the line on which it starts.
struct Object {
    bytes: Vec<u8>,
    line: usize,
}

struct Objects {
    reader: Box<dyn BufRead>,
    location: Location,
    form: Form,
    /// The number of the line that the reader is in.
    line: usize,
    line_end: u8,
    in_array: bool,
    has_ended: bool,
}

pub(crate) fn open(reader: Box<dyn BufRead>, preview: &str, location: Location) -> Rows {
    let line_end = line_end(preview);
    let form = form_of(preview, line_end);
    Box::new(Objects {
        reader,
        location,
        form,
        line: 1,
        line_end,
        in_array: false,
        has_ended: false,
    })
}

fn form_of(preview: &str, line_end: u8) -> Form {
    let mut lines = preview
        .split(char::from(line_end))
        .filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or_default().trim_start();
    let first_goes_on =
        serde_json::from_str::<IgnoredAny>(first).is_err_and(|error| error.is_eof());
    match lines.next() {
        None if first.starts_with('[') => Form::Free,
        // After a torn first line, JSON Lines goes on with an object at the margin.
        Some(second) if first_goes_on && (first.starts_with('[') || !second.starts_with('{')) => {
            Form::Free
        }
        _ => Form::Lines,
    }
}

fn unreadable(cause: io::Error) -> Error {
    Error::caused_by(ErrorKind::Io, cause)
}

fn malformed(cause: &str) -> Error {
    Error::new(ErrorKind::Malformed, cause)
}

impl Objects {
    fn next_line(&mut self) -> Result<Option<Object>, Error> {
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            let mut bounded = (&mut self.reader).take(MAX_RECORD_BYTES as u64 + 1);
            match bounded
                .read_until(self.line_end, &mut bytes)
                .map_err(unreadable)?
            {
                0 => return Ok(None),
                len if len > MAX_RECORD_BYTES => {
                    if bytes.last() != Some(&self.line_end) {
                        self.reader.skip_until(self.line_end).map_err(unreadable)?;
                    }
                    return Err(too_long());
                }
                _ => self.line += 1,
            }
        }
        Ok(Some(Object {
            bytes,
            line: self.line - 1,
        }))
    }

    fn next_object(&mut self) -> Result<Option<Object>, Error> {
        let mut object = Object {
            bytes: Vec::new(),
            line: self.line,
        };
        let mut strings = Strings::default();
        let mut depth = 0usize;
        loop {
            let buffer = self.reader.fill_buf().map_err(unreadable)?;
            if buffer.is_empty() {
                break;
            }
            let mut start = 0;
            let mut end = None;
            for (at, &byte) in buffer.iter().enumerate() {
                self.line += usize::from(byte == self.line_end);
                if depth == 0 {
                    start = at + usize::from(byte != b'{');
                    match byte {
                        b'{' => object.line = self.line,
                        b' ' | b'\t' | b'\r' | b'\n' | b',' => continue,
                        b'[' | b']' if self.in_array == (byte == b']') => {
                            self.in_array = !self.in_array;
                            continue;
                        }
                        _ => return Err(malformed("expected a JSON object")),
                    }
                }
                match (strings.is_outside(byte), byte) {
                    (true, b'{') => depth += 1,
                    (true, b'}') if depth == 1 => {
                        end = Some(at + 1);
                        break;
                    }
                    (true, b'}') => depth -= 1,
                    _ => {}
                }
            }
            let taken = end.unwrap_or(buffer.len());
            object.bytes.extend_from_slice(&buffer[start..taken]);
            self.reader.consume(taken);
            if object.bytes.len() > MAX_RECORD_BYTES {
                return Err(too_long());
            }
            if end.is_some() {
                return Ok(Some(object));
            }
        }
        if self.in_array || depth > 0 {
            Err(malformed("the JSON ends too early"))
        } else {
            Ok(None)
        }
    }
}

impl Iterator for Objects {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let object = match self.form {
            Form::Lines => self.next_line(),
            Form::Free => self.next_object(),
        };
        // A line that is too long costs only itself.
        let is_a_long_line = matches!((&object, self.form), (Err(error), Form::Lines) if error.kind() == ErrorKind::TooLarge);
        self.has_ended = !matches!(object, Ok(Some(_))) && !is_a_long_line;
        let Object { bytes, line } = match object.transpose()? {
            Ok(object) => object,
            Err(error) => {
                self.line += 1;
                return Some(Err(error.at(&self.location.at(self.line - 1))));
            }
        };
        let location = self.location.at(line);
        Some(match String::from_utf8(bytes) {
            Ok(text) => Ok(Row::Json(text, location)),
            Err(_) => Err(malformed("the text is not UTF-8; save the file as UTF-8").at(&location)),
        })
    }
}
