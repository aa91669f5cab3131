//! Code: the block of a reply that holds the program, or the whole of a reply that is code.

use crate::{
    extract::fences::{Block, around, blocks, opening_block},
    found::{Found, NoAnswer, Rule},
};

/// Blocks in these languages show how to run a program or what it prints, unless there is no other.
const BESIDE_A_PROGRAM: [&str; 12] = [
    "bash",
    "cmd",
    "console",
    "log",
    "output",
    "plaintext",
    "powershell",
    "sh",
    "shell",
    "stdout",
    "text",
    "txt",
];
/// Words that start a definition in the common languages.
const DEFINING: [&str; 18] = [
    "async",
    "class",
    "def",
    "enum",
    "export",
    "fn",
    "fun",
    "func",
    "function",
    "impl",
    "interface",
    "private",
    "protected",
    "pub",
    "public",
    "static",
    "struct",
    "sub",
];
/// Words that start a statement, and that a sentence would start with a capital.
const STATING: [&str; 12] = [
    "#include", "SELECT", "assert", "const", "elif", "import", "let", "package", "raise", "return",
    "var", "yield",
];
const OPERATORS: [&str; 9] = ["==", "!=", "+=", "-=", "=>", "->", "&&", "||", "::"];

fn first_word(line: &str) -> &str {
    line.split([' ', '\t', '('])
        .find(|word| !word.is_empty())
        .unwrap_or_default()
}

/// Whether a block defines something other than an entry point or a test, as a usage example does
/// not.
fn defines_something(code: &str) -> bool {
    let is_for_show = |line: &str| {
        ["main(", " test", "class Main", "class Test"]
            .iter()
            .any(|mark| line.contains(mark))
    };
    code.lines().any(|line| {
        DEFINING.contains(&first_word(line)) && line.contains(['(', '{', ':']) && !is_for_show(line)
    })
}

/// The last block that defines something, since a model may correct itself. Without one, it is the
/// last that is at least half as long as the longest.
pub(super) fn program(text: &str) -> Result<Block<'_>, NoAnswer> {
    let mut blocks = blocks(text)?;
    let preferences: [&dyn Fn(&Block<'_>) -> bool; 3] = [
        &|block| defines_something(block.content),
        &|block| !BESIDE_A_PROGRAM.contains(&&*block.language()),
        &|block| !block.language().is_empty() || is_code(block.content),
    ];
    for is_preferred in preferences {
        if blocks.len() > 1 && blocks.iter().any(is_preferred) {
            blocks.retain(is_preferred);
        }
    }
    if !blocks.iter().any(|block| defines_something(block.content)) {
        let longest = blocks
            .iter()
            .map(|block| block.content.len())
            .max()
            .unwrap_or(0);
        blocks.retain(|block| 2 * block.content.len() >= longest);
    }
    blocks.pop().ok_or(NoAnswer::Unmarked)
}

/// All the blocks of a reply, with their fences. If it is in doubt where they end, that is the reply.
pub(crate) fn all_of(text: &str) -> String {
    let blocks = blocks(text).unwrap_or_default();
    let ends_in_a_string = |block: &Block<'_>| {
        [r#"""""#, "'''"]
            .iter()
            .any(|quotes| block.content.matches(quotes).count() % 2 == 1)
    };
    if blocks.is_empty()
        || blocks.iter().any(ends_in_a_string)
        || around(text, &blocks).contains("```")
    {
        return text.into();
    }
    let wholes: Vec<&str> = blocks.iter().map(|block| block.whole).collect();
    wholes.join("\n")
}

/// Whether `text` starts as a unified diff does, or as a patch for `apply_patch`.
pub(super) fn is_patch(text: &str) -> bool {
    let text = text.trim_start();
    let starts = ["diff --git ", "diff -", "Index: ", "--- ", "@@ -", "From "];
    text.starts_with("*** Begin Patch")
        || starts.iter().any(|start| text.starts_with(start))
            && (text.starts_with("diff --git ") || text.lines().any(|line| line.starts_with("@@")))
}

pub(super) fn is_a_comment(line: &str) -> bool {
    let marks = ["# ", "//", "/*", "* ", "-- ", "```"];
    marks.iter().any(|mark| line.trim().starts_with(mark))
}

pub(super) fn is_a_line_of_code(line: &str) -> bool {
    let bare = line.trim();
    let word = first_word(bare);
    let has_symbols = || bare.contains(['(', '[', '=', ';', '{', '*', '+', '_']);
    let starts_small = bare.starts_with(|c: char| c.is_ascii_lowercase() || c == '_');
    // A name right before a bracket, as in `max(v)`.
    let calls = || {
        bare.as_bytes().windows(3).any(|three| {
            three[0].is_ascii_alphabetic() && three[1].is_ascii_alphanumeric() && three[2] == b'('
        })
    };
    let is_a_sentence = bare.ends_with(['.', '?', '!'])
        || bare.contains(['$', '\\']) && !bare.contains(['"', '\'']);
    !is_a_sentence
        && (bare.ends_with(['{', ';'])
            || ["}", "end", "pass"].contains(&bare)
            || (DEFINING.contains(&word) || STATING.contains(&word))
                && (has_symbols() || word == "SELECT" || bare.split(' ').count() <= 4)
            || starts_small
                && (bare.ends_with(':')
                    || bare.contains(" = ") && word.len() > 1
                    || calls() && bare.contains(' ')
                    || bare.contains(['=', '>', '&', '|', ':'])
                        && OPERATORS.iter().any(|operator| bare.contains(operator)))
            || line.starts_with("  ") && starts_small && has_symbols())
}

/// Whether `text` is a patch, or at least half of its lines that are no comments read as code.
pub(crate) fn is_code(text: &str) -> bool {
    /// So many lines tell.
    const ENOUGH_LINES: usize = 40;
    let lines = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !is_a_comment(line))
        .take(ENOUGH_LINES);
    let (mut code, mut other) = (0, 0);
    for line in lines {
        match is_a_line_of_code(line) {
            true => code += 1,
            false => other += 1,
        }
        if 2 * code.max(other) > ENOUGH_LINES {
            break;
        }
    }
    code > 0 && code >= other || is_patch(text)
}

/// The whole of a reply, with the indentation of its first line. The prompt may have opened a fence.
pub(super) fn unfenced(text: &str) -> Found {
    Found::new(
        text.trim_start_matches(['\n', '\r'])
            .trim_end()
            .trim_end_matches("```")
            .trim_end(),
        Rule::Unfenced,
    )
}

pub(super) fn find(text: &str) -> Result<Found, NoAnswer> {
    let code = match program(text) {
        _ if is_patch(text) => return Ok(unfenced(text)),
        Err(NoAnswer::Unmarked) if is_code(text) => return Ok(unfenced(text)),
        block => block?.content.trim_end(),
    };
    if code.is_empty() {
        return Err(NoAnswer::Blank);
    }
    Ok(Found::new(code, Rule::Fence))
}

/// What lies between its fences, if it has any.
pub(crate) fn bare(answer: &str) -> &str {
    match opening_block(answer.trim()) {
        Some(Ok(block)) if block.whole == answer.trim() => block.content,
        _ => answer,
    }
}

/// Indentation counts, since it can carry meaning.
pub(super) fn form(answer: &str) -> String {
    let lines = bare(answer).lines().flat_map(|line| line.split('\r'));
    let lines: Vec<&str> = lines.map(str::trim_end).collect();
    lines.join("\n").trim_matches('\n').into()
}
