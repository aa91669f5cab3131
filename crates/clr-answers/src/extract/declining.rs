//! Replies that decline to answer, or say that they do not know.

use crate::languages::{Role::*, expressions};

/// In bytes. A longer reply goes on to say something.
const LONGEST: usize = 600;

expressions! {
    DECLINING = r"^(?:[^\pL\pN]|{Apology})*{Declining}";
    ANSWERING_ANYWAY = "{AnsweringAnyway}";
}

pub(crate) fn declines(answer: &str) -> bool {
    if answer.len() > LONGEST {
        return false;
    }
    let plain = (!answer.is_ascii()).then(|| answer.replace('’', "'"));
    let said = plain.as_deref().unwrap_or(answer);
    DECLINING.find(said).is_some_and(|phrase| {
        let after = &said[phrase.end()..];
        !after.starts_with(|c: char| c.is_ascii_alphabetic()) && !ANSWERING_ANYWAY.is_match(after)
    })
}
