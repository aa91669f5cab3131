//! Markdown's fenced blocks.

use crate::found::NoAnswer;

/// The run of three or more backticks or tildes with which `text` starts.
fn fence(text: &str) -> Option<&str> {
    let mark = text.chars().next().filter(|mark| "`~".contains(*mark))?;
    let len = text.len() - text.trim_start_matches(mark).len();
    (len >= 3).then(|| &text[..len])
}

/// A fence that is indented so much more than its block's is part of the block, as in a docstring.
const INDENT_OF_CONTENT: usize = 4;

fn indent(line: &str) -> usize {
    let blanks = line.bytes().map_while(|byte| match byte {
        b' ' => Some(1),
        b'\t' => Some(INDENT_OF_CONTENT),
        _ => None,
    });
    blanks.sum()
}

pub(crate) struct Block<'a> {
    /// Its place in the text.
    pub(crate) start: usize,
    /// With its fences.
    pub(crate) whole: &'a str,
    pub(crate) content: &'a str,
}

/// The block with which `text` starts, if it starts with a fence.
pub(crate) fn opening_block(text: &str) -> Option<Result<Block<'_>, NoAnswer>> {
    indented_block(text, 0)
}

fn indented_block(text: &str, own_indent: usize) -> Option<Result<Block<'_>, NoAnswer>> {
    let open = fence(text)?;
    let first_line = text.split_inclusive('\n').next()?;
    if let Some((content, _)) = first_line[open.len()..].split_once(open) {
        return Some(Ok(Block {
            start: 0,
            whole: &text[..content.len() + 2 * open.len()],
            content,
        }));
    }
    // No line before the next fence can close it.
    let next_fence = memchr::memmem::find(&text.as_bytes()[first_line.len()..], open.as_bytes());
    let before_it = &text[..first_line.len() + next_fence.unwrap_or(0)];
    let mut end = before_it.rfind('\n').map_or(first_line.len(), |at| at + 1);
    for line in text[end..].split_inclusive('\n') {
        // Models also close a block at the end of its last line.
        if let Some(before) = line.trim_end().strip_suffix(open)
            && (indent(line) < own_indent + INDENT_OF_CONTENT
                || !before.trim().is_empty()
                || text[end + line.len()..].trim().is_empty())
        {
            let content = &text[first_line.len()..end + before.trim_end_matches(['`', '~']).len()];
            return Some(Ok(Block {
                start: 0,
                whole: &text[..end + line.trim_end().len()],
                content,
            }));
        }
        end += line.len();
    }
    Some(Err(NoAnswer::CutShort))
}

impl Block<'_> {
    /// The name after its opening fence, in lower case.
    pub(crate) fn language(&self) -> String {
        let first_line = self.whole.lines().next().unwrap_or_default();
        first_line
            .trim_start_matches(['`', '~'])
            .trim()
            .to_lowercase()
    }
}

pub(crate) fn last_block(text: &str) -> Result<Block<'_>, NoAnswer> {
    blocks(text)?.pop().ok_or(NoAnswer::Unmarked)
}

/// All the blocks of `text`, unless one that has content is never closed.
pub(crate) fn blocks(text: &str) -> Result<Vec<Block<'_>>, NoAnswer> {
    let mut blocks = Vec::new();
    let has_fences = memchr::memchr2(b'`', b'~', text.as_bytes()).is_some();
    let mut rest = if has_fences { text } else { "" };
    while !rest.is_empty() {
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        // A fence may also open at the end of a sentence, where only a language's name follows it.
        let opens_late = |at: &usize| {
            line[*at..]
                .trim_start_matches('`')
                .trim()
                .chars()
                .all(char::is_alphanumeric)
                && line[..*at].trim_end().ends_with(':')
        };
        let start = line
            .find("```")
            .filter(opens_late)
            .unwrap_or(line.len() - line.trim_start().len());
        match opening_block(&line[start..])
            .and_then(|_| indented_block(&rest[start..], indent(line)))
        {
            Some(block) => {
                // A stray fence at the very end opens nothing.
                if block.is_err()
                    && rest[start..]
                        .trim_start_matches(['`', '~'])
                        .trim()
                        .is_empty()
                {
                    break;
                }
                let block = Block {
                    start: text.len() - rest.len() + start,
                    ..block?
                };
                rest = &rest[start + block.whole.len()..];
                blocks.push(block);
            }
            None => rest = &rest[line.len()..],
        }
    }
    Ok(blocks)
}

/// What lies around the `blocks` of `text`.
pub(crate) fn around(text: &str, blocks: &[Block<'_>]) -> String {
    let mut prose = String::new();
    let mut end = 0;
    for block in blocks {
        prose += &text[end..block.start];
        end = block.start + block.whole.len();
    }
    prose + &text[end..]
}
