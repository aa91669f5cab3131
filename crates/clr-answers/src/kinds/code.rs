//! Code: the last fenced block.

use crate::{
    extract::fences::{last_block, opening_block},
    found::{Found, NoAnswer, Rule, Search},
};

pub(super) fn find(text: &str) -> Search {
    let code = last_block(text)?.content.trim_end();
    if code.is_empty() {
        return Err(NoAnswer::Blank);
    }
    Ok(Found::new(code, Rule::Fence))
}

/// Indentation counts, since it can carry meaning.
pub(super) fn form(answer: &str) -> String {
    let code = match opening_block(answer.trim()) {
        Some(Ok(block)) if block.whole == answer.trim() => block.content,
        _ => answer,
    };
    let code = code.replace("\r\n", "\n");
    let lines: Vec<&str> = code.split(['\n', '\r']).map(str::trim_end).collect();
    lines.join("\n").trim_matches('\n').into()
}
