//! The kind `auto`, under which each reply and each answer is taken for what it looks like.

use super::{code, code_lines, key_of_kind, lines, structured, words};
use crate::{
    Answer,
    extract::{Sought, marked},
    found::{Found, NoAnswer, Rule},
    json::Json,
    kind::{AnswerKind, Key},
    known,
    markdown::Markdown,
    selection::Selection,
};

/// Whether a reply is really a program, although `found` is marked in it. The mark is then a comment, a
/// string or a remark on the code.
fn is_about_code(found: &Found, reply: &Markdown<'_>) -> bool {
    let is_enclosed = matches!(found.rule, Rule::Box | Rule::Boxes | Rule::Tags);
    if !reply.blocks().iter().any(|block| block.is_closed) {
        let ends_in_it = |last: &str| {
            last.contains(&found.answer)
                && !code_lines::is_a_comment(last)
                && !code_lines::is_a_line_of_code(last)
        };
        let last = reply.text.trim_end().lines().next_back();
        return !is_enclosed && !last.is_some_and(ends_in_it) && code_lines::is_code(reply.text);
    }
    let holders = reply.blocks().iter().map(|block| block.content.trim());
    let holder = holders
        .rev()
        .find(|content| content.contains(&found.answer));
    match (
        found.rule,
        holder.filter(|_| !reply.prose().contains(&found.answer)),
    ) {
        (Rule::Tags, _) => false,
        (_, Some(content)) => content.contains('\n'),
        (Rule::Phrase, None) => Answer::parse(&found.answer).is_text(),
        (rule, None) => rule == Rule::Bold,
    }
}

pub(super) fn find(reply: &Markdown<'_>) -> Result<Found, NoAnswer> {
    let text = reply.text;
    if code_lines::is_patch(text) {
        return Ok(code::as_it_is(text));
    }
    if structured::is_only_calls(reply) {
        return structured::find_calls(text);
    }
    if structured::is_only_a_value(reply) {
        return Ok(Found::new(reply.unfenced().trim(), Rule::Json));
    }
    let marked = match marked(reply, Sought::Values) {
        Ok(found) if is_about_code(&found, reply) => Err(NoAnswer::Unmarked),
        Ok(found) if found.rule == Rule::JsonField => {
            return structured::find_value(reply).or(Ok(found));
        }
        Ok(found) if ![Rule::Bold, Rule::Label].contains(&found.rule) => return Ok(found),
        guess_or_none => guess_or_none,
    };
    let program = code::program(reply);
    if let Ok(block) = program {
        // Its fences stay on, so that it is compared as code.
        let program = Found::new(&text[block.span.clone()], Rule::Fence);
        return Ok(program.widened_to(&code::all_of(reply)));
    }
    match marked {
        Ok(guess) if lines::form(text).is_some() => {
            Ok(Found::new(guess.answer, Rule::Lines).widened_to(text.trim()))
        }
        Err(NoAnswer::Unmarked) if lines::form(text).is_some() => {
            Ok(Found::new(text.trim(), Rule::Lines))
        }
        Err(NoAnswer::Unmarked) if matches!(program, Err(NoAnswer::CutShort)) => {
            Err(NoAnswer::CutShort)
        }
        Err(NoAnswer::Unmarked) if code_lines::is_code(text) => Ok(code::as_it_is(text)),
        Err(NoAnswer::Unmarked) => words::whole_reply(text),
        marked => marked,
    }
}

pub(super) fn key<'a>(answer: &'a str, selection: &Selection<'_>) -> Key<'a> {
    // Most answers are numbers or one formula, and need none of the tests below.
    let is_of_a_formula = |byte: u8| byte.is_ascii_alphanumeric() || br"\{}^+-./".contains(&byte);
    if answer.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '\\')
        && answer.bytes().all(is_of_a_formula)
        && !answer.starts_with(r"\text")
    {
        return Key::Math(answer);
    }
    match selection.is_empty() {
        true => known::key(answer, || key_by_its_looks(answer, selection)),
        false => key_by_its_looks(answer, selection),
    }
}

fn key_by_its_looks<'a>(answer: &'a str, selection: &Selection<'_>) -> Key<'a> {
    let reply = &Markdown::new(answer);
    let is_no_maths = || words::is_long(answer) || known::parse(answer).is_text();
    let kind = if structured::is_only_calls(reply) && !code_lines::is_patch(answer) {
        AnswerKind::ToolCall
    } else if structured::is_only_a_value(reply)
        && (answer.contains(['"', '\'', '`']) || ["{}", "[]"].contains(&answer.trim()))
    {
        AnswerKind::Json
    } else if answer.starts_with("```")
        || answer.starts_with("~~~")
        || code_lines::is_code(answer) && is_no_maths()
    {
        AnswerKind::Code
    } else if lines::form(answer).is_some() {
        AnswerKind::Text
    } else if let Some(fields) = (!selection.is_empty())
        .then(|| structured::fields_in(answer))
        .flatten()
    {
        // A user who names fields has said that they are the answer.
        return Key::Lines(selection.of_lines(fields));
    } else if words::has_a_string(answer)
        || words::is_prose(answer)
        || (words::is_sentence(answer) || answer.contains('\n')) && is_no_maths()
        || lines::at_the_end(answer).is_some() && is_no_maths()
    {
        return Key::Words(words::literal(answer));
    } else {
        AnswerKind::Math
    };
    key_of_kind(kind, answer, selection)
}

/// What an answer that no reply marked is compared by: its spelling, and never its value as maths.
/// `3.10` may be a version, and `02134` a postcode.
pub(crate) fn literal_key(answer: &str, selection: &Selection<'_>) -> Key<'static> {
    match answer
        .trim_start()
        .starts_with('[')
        .then(|| structured::value(answer))
    {
        Some(Some(list @ Json::List(_))) => Key::Json(selection.of(list)),
        _ => Key::Words(words::literal(answer)),
    }
}
