//! Goes through a list or an object and builds no tree, so that one of any size takes no memory. Python's
//! bare `NaN` and `Infinity` are numbers here.

use std::{borrow::Cow, ops::ControlFlow};

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use crate::error::{Error, ErrorKind};

fn reader(json: &str) -> Jiter<'_> {
    Jiter::new(json.as_bytes()).with_allow_inf_nan()
}

/// The JSON of the value that starts with `next`.
#[inline(always)]
fn skip<'a>(reader: &mut Jiter<'_>, next: Peek, json: &'a str) -> Result<&'a str, JiterError> {
    let start = reader.current_index();
    reader.known_skip(next)?;
    Ok(json.get(start..reader.current_index()).unwrap_or_default())
}

/// `text` as a part of `json`, unless it had escapes and so lies in the reader's own buffer.
#[inline(always)]
fn within<'a>(json: &'a str, text: &str) -> Cow<'a, str> {
    let start = text.as_ptr().addr().wrapping_sub(json.as_ptr().addr());
    let part = json.get(start..start.wrapping_add(text.len()));
    part.map_or_else(|| text.to_string().into(), Cow::Borrowed)
}

#[cold]
fn malformed(json: &str, cause: &JiterError) -> Error {
    use JsonErrorType::{
        EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
    };
    let (kind, what) = match &cause.error_type {
        JiterErrorType::JsonError(
            EofWhileParsingList
            | EofWhileParsingObject
            | EofWhileParsingString
            | EofWhileParsingValue,
        ) => return Error::new(ErrorKind::Malformed, "the JSON ends too early"),
        JiterErrorType::JsonError(what) => (ErrorKind::Malformed, what.to_string()),
        JiterErrorType::WrongType { .. } => (ErrorKind::Invalid, "expected a JSON object".into()),
    };
    // The caller counts lines from the start of the file.
    let place = reader(json).error_position(cause.index);
    match place.line {
        1 => Error::new(kind, format_args!("{what} at column {}", place.column)),
        line => Error::new(
            kind,
            format_args!("{what} at its line {line} column {}", place.column),
        ),
    }
}

/// Hands the JSON of each item of a `list` to `visit`, until that breaks or the list does.
pub fn each_item<'a>(list: &'a str, mut visit: impl FnMut(&'a str) -> ControlFlow<()>) {
    let mut reader = reader(list);
    let mut next = reader.next_array();
    while let Ok(Some(start)) = next
        && skip(&mut reader, start, list).is_ok_and(|item| visit(item).is_continue())
    {
        next = reader.array_step();
    }
}

/// Hands the name and the JSON of each field of an `object` to `visit`, until that breaks.
#[inline]
pub fn each_field<'a>(
    object: &'a str,
    mut visit: impl FnMut(Cow<'a, str>, &'a str) -> ControlFlow<()>,
) -> Result<(), Error> {
    let mut reader = reader(object);
    let mut walk = || {
        let mut key = reader.next_object()?;
        while let Some(written) = key {
            let name = within(object, written);
            let start = reader.peek()?;
            if visit(name, skip(&mut reader, start, object)?).is_break() {
                return Ok(());
            }
            key = reader.next_key()?;
        }
        reader.finish()
    };
    walk().map_err(|cause| malformed(object, &cause))
}

/// What the JSON of a string says.
pub fn unescaped(json: &str) -> Option<String> {
    let read = |json: &str| reader(json).next_str().ok().map(String::from);
    read(json).or_else(|| read(&super::mended(json)?))
}
