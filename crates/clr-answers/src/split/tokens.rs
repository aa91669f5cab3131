//! The pieces of a sentence or a program, each as a hash.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::kinds::words::is_unspaced;

/// Two pieces with one hash would count as the same. At 64 bits that does not happen, and no result
/// depends on the hashes' values.
pub(super) fn hash(piece: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(piece)
}

fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Each name, number and symbol of `code`, and each two that follow one another.
pub(super) fn of_code(code: &str, add: &mut impl FnMut(u64)) {
    let mut rest = code.as_bytes();
    let mut before = None;
    while let [first, ..] = rest {
        let len = rest
            .iter()
            .position(|&byte| !is_in_a_name(byte))
            .unwrap_or(rest.len())
            .max(1);
        if !first.is_ascii_whitespace() {
            let token = hash(&rest[..len]);
            add(token);
            before
                .replace(token)
                .into_iter()
                .for_each(|before| add(hash((before, token))));
        }
        rest = &rest[len..];
    }
}

/// Each word of `text`, in lower case. A number stays whole, and in a script without spaces each
/// character is a word.
pub(super) fn of_words(text: &str, add: &mut impl FnMut(u64)) {
    let lower = text.to_lowercase();
    let is_a_break = |c: char| !c.is_alphanumeric() && !matches!(c, '.' | ',' | '\'' | '’');
    for run in lower
        .split(is_a_break)
        .map(|run| run.trim_matches(['.', ',', '\'', '’']))
    {
        if !run.is_ascii() && run.contains(is_unspaced) {
            run.chars().for_each(|c| add(hash(c)));
        } else if !run.is_empty() {
            add(hash(run.as_bytes()));
        }
    }
}
