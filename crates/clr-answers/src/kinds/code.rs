//! Code: the block of a reply that holds the program, or the whole of a reply that is code.

use std::ops::Range;

use foldhash::HashSet;

use super::code_lines::{is_code, is_patch};
use crate::{
    found::{Found, NoAnswer, Rule},
    languages::{Role::*, expressions},
    markdown::{Block, Markdown, unfenced},
};

/// Only so many blocks, from the last, are weighed against each other.
const MOST_BLOCKS: usize = 32;

expressions! {
    BESIDE_A_PROGRAM = "^{BesideAProgram}$";
    /// Its group is the name that it defines.
    DEFINITION = "(?m)^[ \t]*(?:{Defining} |{Typed})[^\n=]*?([a-z_][a-z0-9_]*) ?(?:<[^\n]*>)?[({{:]|^(?:[a-z]+ )?([a-z_][a-z0-9_]*) ?= ?{Closure}";
    FOR_SHOW = "^{ForShow}";
    QUERY = r"^(?:\s|--.*)*{Query}";
    WHOLE_PROGRAM = "{InputOrOutput}";
    INTRODUCTION = r"[^.!?\n]*\S[\s*]*$";
    REPLACING = "{Replacing}";
    REJECTING = "{Rejecting}";
    SHOWING = "{Showing}|{Exemplifying}";
    /// A sentence, or one that leads into a query on its own line.
    SENTENCE = r"(?-i)^(?:[A-Z][a-z]*[ ,][^=;`]*|[A-Za-z ]+:) (SELECT |WITH )|^(?:[A-Z][a-z ':]|\*\*|SQL)[^=;{{}}]*[.:!?*]\s*$|^(?:[A-Z][a-z]+[a-z ]*|[a-z]+ [a-z ]+\.)\s*$";
    ELEMENT = r"(?s)[<\[]{CodeTag}[>\]](.*?)[<\[]/{CodeTag}[>\]]";
}

/// The names that `code` defines, but for entry points and tests, which a usage example has too.
fn definitions(code: &str) -> impl Iterator<Item = &str> {
    let names = DEFINITION
        .captures_iter(code)
        .filter_map(|groups| groups.get(1).or(groups.get(2)));
    names
        .map(|name| name.as_str())
        .filter(|name| !FOR_SHOW.is_match(name))
}

/// Whether the block `later` takes the place of `earlier`. `words` lead up to it.
fn replaces(later: &str, earlier: &str, words: &str) -> bool {
    let introduction = INTRODUCTION.find(words).map_or("", |found| found.as_str());
    let is_replacing = REPLACING.is_match(introduction);
    let last_clause = introduction.rsplit(',').next().unwrap_or_default();
    if REJECTING.is_match(last_clause) && !is_replacing {
        return false;
    }
    if definitions(later).next().is_some() {
        return true;
    }
    let names: HashSet<&str> = definitions(earlier).collect();
    let mut uses = later.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let uses_it = uses.any(|word| {
        word.strip_suffix(['(', '.', ':', '<'])
            .is_some_and(|name| names.contains(name))
    });
    let unspaced = |code: &str| code.replace(char::is_whitespace, "");
    let is_an_aside =
        unspaced(earlier).contains(&unspaced(later)) || SHOWING.is_match(introduction);
    let is_whole = |code| QUERY.is_match(code) || WHOLE_PROGRAM.is_match(code);
    let is_as_much = names.is_empty() && !is_whole(earlier) && 2 * later.len() >= earlier.len();
    !uses_it && (is_replacing || !is_an_aside && (is_whole(later) || is_as_much))
}

/// The last block that is no usage, output or excerpt of an earlier one, since a model may correct itself.
pub(super) fn program<'a, 'b>(reply: &'b Markdown<'a>) -> Result<&'b Block<'a>, NoAnswer> {
    let mut blocks: Vec<_> = reply
        .blocks()
        .iter()
        .rev()
        .take(MOST_BLOCKS)
        .rev()
        .collect();
    // A stray fence at the very end opens nothing.
    blocks.pop_if(|last| {
        !last.is_closed && last.language.is_empty() && last.content.trim().is_empty()
    });
    if blocks.iter().any(|block| !block.is_closed) {
        return Err(NoAnswer::CutShort);
    }
    let preferences: [fn(&&Block<'_>) -> bool; 2] = [
        |block| !BESIDE_A_PROGRAM.is_match(block.language),
        |block| !block.language.is_empty() || is_code(block.content),
    ];
    for is_preferred in preferences {
        if blocks.len() > 1 && blocks.iter().any(is_preferred) {
            blocks.retain(is_preferred);
        }
    }
    let best = blocks.into_iter().reduce(|earlier, later| {
        let words = reply.prose()[..later.span.start].rsplit("```").next();
        match replaces(later.content, earlier.content, words.unwrap_or_default()) {
            true => later,
            false => earlier,
        }
    });
    best.ok_or(NoAnswer::Unmarked)
}

/// All the blocks of a reply, with their fences. If it is in doubt where they end, that is the reply.
pub(super) fn all_of(reply: &Markdown<'_>) -> String {
    if !reply.has_sound_fences() {
        return reply.text.trim().into();
    }
    let wholes = reply
        .blocks()
        .iter()
        .map(|block| &reply.text[block.span.clone()]);
    wholes.collect::<Vec<_>>().join("\n")
}

/// The whole of `text`, with the indentation of its first line. The prompt may have opened a fence.
pub(super) fn as_it_is(text: &str) -> Found {
    let code = text.trim_start_matches(['\n', '\r']).trim_end();
    let unfenced = code
        .strip_suffix("```")
        .filter(|code| !is_patch(code) || code.ends_with('\n'));
    Found::new(unfenced.unwrap_or(code).trim_end(), Rule::Unfenced)
}

/// `text` without the sentences before and after its code.
fn without_sentences(mut text: &str) -> &str {
    let is_prose = |line: &str| line.trim().is_empty() || SENTENCE.is_match(line);
    while let Some(first) = text
        .split_inclusive('\n')
        .next()
        .filter(|line| is_prose(line))
    {
        let query = SENTENCE.captures(first).and_then(|groups| groups.get(1));
        text = &text[query.map_or(first.len(), |query| query.start())..];
    }
    let after = text
        .split_inclusive('\n')
        .rev()
        .take_while(|line| is_prose(line));
    &text[..text.len() - after.map(str::len).sum::<usize>()]
}

/// The code of a reply that has no blocks of its own: in tags, between sentences or in a code span.
fn outside_blocks<'a>(reply: &Markdown<'a>) -> Option<&'a str> {
    // Within a line, such a tag may as well be part of a page.
    let stands_out = |element: &regex::Captures<'_>| {
        let Range { start, end } = element.get_match().range();
        start == 0
            || reply.text[..start].ends_with('\n')
            || reply.text[end..].trim_start().is_empty()
    };
    let element = ELEMENT.captures_iter(reply.text).filter(stands_out).last();
    let tagged = element.and_then(|groups| groups.get(1));
    let bare = || Some(without_sentences(reply.text)).filter(|code| is_code(code));
    (tagged.map(|code| code.as_str().trim_start_matches(' ')))
        .or_else(|| {
            reply
                .code_spans()
                .filter(|span| QUERY.is_match(span))
                .last()
        })
        .or_else(bare)
}

pub(super) fn find(reply: &Markdown<'_>) -> Result<Found, NoAnswer> {
    // The first fence closes a block if the prompt opened that.
    let before = |first: &Block<'_>| {
        let before = reply.text[..first.span.start].trim_end();
        let may_be_code =
            || without_sentences(before) == before && before.contains(['.', '(', '=']);
        let is_code = is_code(before) || !first.is_closed && may_be_code();
        (first.language.is_empty() && !before.ends_with(':') && is_code).then_some(before)
    };
    let found = match (reply.blocks().first().and_then(before), program(reply)) {
        _ if is_patch(reply.text) => as_it_is(reply.text),
        (Some(code), _) => as_it_is(code),
        (None, Err(NoAnswer::Unmarked)) => {
            as_it_is(outside_blocks(reply).ok_or(NoAnswer::Unmarked)?)
        }
        (None, block) => Found::new(block?.code(), Rule::Fence),
    };
    match found.answer.is_empty() {
        true => Err(NoAnswer::Blank),
        false => Ok(found),
    }
}

/// Indentation counts, since it can carry meaning.
pub(super) fn form(answer: &str) -> String {
    let lines = unfenced(answer).lines().flat_map(|line| line.split('\r'));
    let lines: Vec<&str> = lines.map(str::trim_end).collect();
    lines.join("\n").trim_matches('\n').into()
}
