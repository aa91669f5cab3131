//! Finds the final answer in a completion.

use std::borrow::Cow;

use crate::{
    Answer,
    normalise::{closing_brace, undelimit},
};

/// How far past "the answer is" an answer may reach.
const MAX_STATED_BYTES: usize = 400;
/// How many phrases, from the last, are tried for an answer.
const MAX_PHRASES: usize = 32;
/// After "the answer is", these start a remark and not an answer.
const REMARKS: &str = "correct right wrong incorrect indeed consistent reasonable valid unique as in the that this \
    what given obtained found based likely probably unclear unknown verified confirmed we let to";

/// `text` without its `<think>` or `<thinking>` parts; `None` if one is never closed.
///
/// A closing tag without an opening one hides all before it, since chat templates often supply the
/// opening.
pub fn without_reasoning(text: &str) -> Option<Cow<'_, str>> {
    let mut visible = String::new();
    let mut shown_from = 0;
    let mut thinking = false;
    for (at, _) in text.match_indices('<') {
        let starts = |tag: &&str| {
            text.as_bytes()[at..]
                .get(..tag.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(tag.as_bytes()))
        };
        let Some(tag) = ["<think>", "<thinking>", "</think>", "</thinking>"]
            .into_iter()
            .find(starts)
        else {
            continue;
        };
        let opens = !tag.starts_with("</");
        match (opens, thinking) {
            (true, false) => visible.push_str(&text[shown_from..at]),
            (false, false) => visible.clear(),
            _ => {}
        }
        shown_from = at + tag.len();
        thinking = opens;
    }
    let rest = &text[shown_from..];
    (!thinking).then(|| {
        if visible.is_empty() {
            rest.into()
        } else {
            (visible + "\n" + rest).into()
        }
    })
}

/// The final answer in `text`, as it is written there.
///
/// The last explicit marker wins: `\boxed{}`, `<answer>` tags, `####`, "the answer is" or "Final
/// Answer". Without one, bold text in the last paragraph counts. Reasoning is ignored. Unclosed
/// reasoning, an unclosed last box or tag, or no marker at all gives `None`.
pub fn extract_answer(text: &str) -> Option<String> {
    const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];
    let mut text = without_reasoning(text)?;
    if !text.is_ascii() {
        text = text.replace(NO_BREAK_SPACES, " ").into();
    }
    let text = &*text;
    let boxed = last_box(text);
    // Only what follows the last box can overrule it, and that is seldom much.
    let after = &text[boxed.map_or(0, |(end, _)| end)..];
    let lower = after.to_ascii_lowercase();
    let tagged = last_tag(after, &lower);
    let from = tagged.map_or(0, |(end, _)| end);
    let answer = match (
        last_phrase(&after[from..], &lower[from..]),
        tagged.or(boxed),
    ) {
        (Some(stated), _) => stated,
        (None, Some((_, enclosed))) => enclosed?,
        (None, None) => last_bold(text)?,
    };
    Some(answer.to_string())
}

/// Whether `answer` runs to the very end of `text`. If the text was cut off, a `12` there might
/// have become `123`.
pub fn may_be_cut_short(text: &str, answer: &str) -> bool {
    text.ends_with(answer) && !text.ends_with(&format!("{{{answer}}}"))
}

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

/// Where an enclosed answer ends, and its content unless it was cut off.
type Enclosed<'a> = Option<(usize, Option<&'a str>)>;

fn last_box(text: &str) -> Enclosed<'_> {
    let last_of = |command: &str| {
        text.rmatch_indices(command).find_map(|(at, _)| {
            let rest = text[at + command.len()..].trim_start();
            let start = text.len() - rest.len();
            if !rest.starts_with('{') {
                let digits = rest
                    .find(|c: char| !(c.is_ascii_digit() || "-./".contains(c)))
                    .unwrap_or(rest.len());
                return (digits > 0 || rest.is_empty()).then(|| {
                    (
                        start + digits,
                        (digits > 0).then(|| undelimit(&rest[..digits])),
                    )
                });
            }
            let Some(close) = closing_brace(rest) else {
                return Some((text.len(), None));
            };
            let inside = rest[1..close].trim();
            (!inside.is_empty()).then_some((start + close + 1, Some(inside)))
        })
    };
    last_of("\\boxed").max(last_of("\\fbox"))
}

fn last_tag<'a>(text: &'a str, lower: &str) -> Enclosed<'a> {
    lower.rmatch_indices("<answer>").find_map(|(at, tag)| {
        let start = at + tag.len();
        let Some(len) = lower[start..].find("</answer>") else {
            return Some((text.len(), None));
        };
        let inside = &text[start..start + len];
        let end = start + len + "</answer>".len();
        let answer = last_phrase(inside, &lower[start..start + len]).unwrap_or(undelimit(inside));
        (!answer.is_empty()).then_some((end, Some(answer)))
    })
}

fn last_phrase<'a>(text: &'a str, lower: &str) -> Option<&'a str> {
    let phrase = lower
        .rmatch_indices("answer")
        .take(MAX_PHRASES)
        .find_map(|(at, word)| {
            let before = lower[..at].trim_end_matches([' ', '*', '#', '_']);
            let after = lower[at + word.len()..].trim_start_matches(['*', '_', ' ']);
            let is_title = before.is_empty() || before.ends_with('\n') || before.ends_with("final");
            let after = [
                "to the question ",
                "to the problem ",
                "to this question ",
                "to this problem ",
            ]
            .iter()
            .find_map(|filler| after.strip_prefix(filler))
            .unwrap_or(after);
            let rest = match after.strip_prefix("is") {
                Some(rest) if !rest.starts_with(|c: char| c.is_alphabetic() || c == '\'') => rest,
                _ if after.starts_with([':', '=', '：'])
                    || is_title && after.starts_with(['\n', '\r']) =>
                {
                    after
                }
                _ => return None,
            };
            Some((at, stated(&text[text.len() - rest.len()..])?))
        });
    let hashes = text
        .rmatch_indices("####")
        .take(MAX_PHRASES)
        .find_map(|(at, marks)| {
            let rest = &text[at + marks.len()..];
            let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
            let line = undelimit(line);
            // The same marks start a Markdown heading, which has words in it and text after it.
            let is_heading = line.ends_with(':')
                || line.to_ascii_lowercase().starts_with("step")
                || line.contains("nswer");
            let is_number =
                line.contains(|c: char| c.is_ascii_digit()) && !line.contains(char::is_alphabetic);
            (!line.is_empty() && !is_heading && (is_number || later.trim().is_empty()))
                .then_some((at, line))
        });
    phrase.max(hashes).map(|(_, answer)| answer)
}

/// The answer with which `rest`, the text after a phrase, begins.
fn stated(rest: &str) -> Option<&str> {
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ":=：".contains(c));
    // Stars before a space close a bold label; stars before the answer open it.
    let rest = rest
        .strip_prefix("**")
        .filter(|rest| rest.starts_with(|c: char| c.is_whitespace() || c == ':'))
        .unwrap_or(rest);
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ':');
    let rest = &rest[..rest.floor_char_boundary(MAX_STATED_BYTES)];
    let clause = match rest
        .strip_prefix("**")
        .and_then(|bold| bold.split_once("**"))
    {
        Some((bold, _)) => bold,
        None => first_clause(rest)?,
    };
    let answer = undelimit(undelimit(
        clause
            .trim()
            .trim_end_matches([':', ','])
            .trim_end_matches("**"),
    ));
    if let [b'(', b'A'..=b'J', b')', b' ' | b':', ..] = answer.as_bytes()
        && !answer[3..].contains('(')
    {
        return Some(&answer[..3]);
    }
    if let [b'A'..=b'J', b')' | b':' | b'.', b' ', ..] = answer.as_bytes() {
        return Some(&answer[..1]);
    }
    let first_word = answer.split_whitespace().next()?.to_lowercase();
    let denies = first_word == "not" && answer.contains(|c: char| c.is_ascii_digit() || c == '(');
    if denies || answer.ends_with('?') || REMARKS.split(' ').any(|remark| remark == first_word) {
        // "The answer is the number $7$" and "Final answer: the total is 7" still name one.
        let (_, value) = answer.rsplit_once(" is ").or(answer.rsplit_once(" are "))?;
        return Some(undelimit(value)).filter(|value| !denies && !Answer::parse(value).is_text());
    }
    let words = [" for ", " in ", " when ", " with ", " after ", " by "];
    let shorter = words
        .iter()
        .filter_map(|word| answer.find(word))
        .min()
        .map(|end| undelimit(&answer[..end]));
    Some(
        shorter
            .filter(|shorter| !Answer::parse(shorter).is_text())
            .unwrap_or(answer),
    )
}

/// Up to the end of the sentence or the start of an aside, outside mathematics. `None` if that was
/// cut off.
fn first_clause(text: &str) -> Option<&str> {
    for (open, close) in [("\\[", "\\]"), ("$$", "$$")] {
        if let Some(display) = text.strip_prefix(open) {
            return display.split_once(close).map(|(inside, _)| inside);
        }
    }
    let starts_with_word = |text: &str| {
        let word = text
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or("");
        word.len() > 1 && !["and", "or"].contains(&word) || word == "I"
    };
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        let after = &text[at + c.len_utf8()..];
        let ends = match c {
            '\n' | '。' => true,
            _ if depth > 0 => false,
            '.' => {
                after.is_empty()
                    || after.starts_with(|c: char| c.is_whitespace() || c == '*' || c == '<')
            }
            ',' | ';' => {
                after.strip_prefix(' ').is_some_and(starts_with_word)
                    && !text.starts_with(char::is_uppercase)
            }
            '(' => {
                at > 0
                    && text[..at].ends_with(' ')
                    && (starts_with_word(after) || after.contains('='))
            }
            ' ' => ["because ", "since ", "which ", "as ", "so ", "but ", "— "]
                .iter()
                .any(|word| after.starts_with(word)),
            '<' => after.starts_with(['|', '/']),
            _ => false,
        };
        if ends {
            return Some(&text[..at]);
        }
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
    }
    (depth <= 0).then_some(text)
}

/// The last bold text of the last paragraph, unless it is a heading or a label.
fn last_bold(text: &str) -> Option<&str> {
    let paragraph = text.trim_end().rsplit('\n').next()?;
    let parts: Vec<&str> = paragraph.split("**").collect();
    let [.., before, bold, after] = parts[..] else {
        return None;
    };
    let leads_the_line = parts.len() == 3 && !before.contains(char::is_alphabetic);
    let is_label = bold.ends_with(':') || after.starts_with(':') || bold.starts_with("Step");
    let is_finished = after.trim().is_empty() || after.trim_end().ends_with(['.', '!']);
    let answer = undelimit(bold);
    let is_heading = leads_the_line && Answer::parse(answer).is_text() && answer.contains(' ');
    (parts.len() % 2 == 1 && !is_label && !is_heading && is_finished && !answer.is_empty())
        .then_some(answer)
}
