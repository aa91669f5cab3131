//! The last number of a reply.

use super::visible::without_reasoning;

/// The last number outside reasoning: a guess, for samples that mark no answer.
pub fn last_number(text: &str) -> Option<String> {
    let text = without_reasoning(text)?;
    let bytes = &text.as_bytes()[..=text.rfind(|c: char| c.is_ascii_digit())?];
    let joins = |at: usize| {
        b".,/".contains(&bytes[at])
            && at > 0
            && bytes[at - 1].is_ascii_digit()
            && bytes[at + 1].is_ascii_digit()
    };
    let mut start = (0..bytes.len())
        .rev()
        .take_while(|&at| bytes[at].is_ascii_digit() || joins(at))
        .last()?;
    for mark in [b'.', b'-'] {
        let follows_a_term = start > 1
            && (bytes[start - 2].is_ascii_alphanumeric() || b").".contains(&bytes[start - 2]));
        start -= usize::from(start > 0 && bytes[start - 1] == mark && !follows_a_term);
    }
    Some(text[start..bytes.len()].to_string())
}
