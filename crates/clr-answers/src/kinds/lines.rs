//! Replies that are a form, or end in one: lines of `Name: value`, `<name>` tags, or DSPy's
//! `[[ ## name ## ]]` sections.

use std::collections::BTreeMap;

use super::words;
use crate::json::Json;

const MOST_WORDS_OF_A_NAME: usize = 3;
/// In characters, with its bullet and marks.
const LONGEST_NAME: usize = 80;
/// Each try may read to the end of the text.
const MOST_TAGS_TRIED: usize = 8;
/// DSPy ends every reply with an empty section of this name.
const END_OF_SECTIONS: &str = "completed";

fn section_name(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.strip_prefix("[[ ##")?.split_once("## ]]")?;
    Some((name.trim(), rest))
}

/// Bullets and bold marks round the name do not count.
fn line_name(line: &str) -> Option<(&str, &str)> {
    let (end, colon) = line
        .char_indices()
        .take(LONGEST_NAME)
        .find(|&(_, c)| c == ':' || c == '：')?;
    let (name, rest) = (&line[..end], &line[end + colon.len_utf8()..]);
    let name = name.trim_matches(['-', '*', '#', ' ']);
    let value = rest.strip_prefix("**").unwrap_or(rest);
    // A number makes it a step of some working, and a colon with no space after it a time or a URL.
    let is_a_name = name.chars().all(|c| c.is_alphabetic() || " _-".contains(c))
        && (1..=MOST_WORDS_OF_A_NAME).contains(&name.split_whitespace().count())
        && !value.starts_with(|c: char| c.is_ascii() && !c.is_whitespace());
    is_a_name.then_some((name, value))
}

/// The name and content of the element with which `text` starts, and what follows it. A stop sequence
/// may have taken the last closing tag.
fn element(text: &str) -> Option<(&str, &str, &str)> {
    let rest = text.strip_prefix('<')?;
    let end = rest.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c))?;
    let (name, rest) = (&rest[..end], rest[end..].strip_prefix('>')?);
    let (content, rest) = rest.split_once(&format!("</{name}>")).unwrap_or((rest, ""));
    (!name.is_empty()).then_some((name, content, rest.trim_start()))
}

/// `None` unless `text` is nothing but elements.
fn elements(mut text: &str) -> Option<Json> {
    let mut fields = Vec::new();
    let is_closed = text.contains("</");
    while !text.is_empty() {
        let (name, content, rest) = element(text)?;
        fields.push((name, content));
        text = rest;
    }
    object(fields).filter(|_| is_closed)
}

fn value_of(written: &str) -> Json {
    // Judges are told to put their verdict in double brackets.
    let verdict = written.trim_end_matches(['.', '*']).strip_prefix("[[");
    let verdict = verdict.and_then(|rest| rest.strip_suffix("]]"));
    let written = verdict
        .filter(|inner| !inner.contains(['[', ',']))
        .unwrap_or(written);
    let parsed = written
        .starts_with(['{', '['])
        .then(|| Json::parse(written).ok());
    (parsed.flatten()).unwrap_or_else(|| Json::Text(words::literal(written)))
}

/// With names in lower case. `None` if one comes twice, as in a dialogue or a list.
fn object(fields: Vec<(&str, impl AsRef<str>)>) -> Option<Json> {
    let mut object = BTreeMap::new();
    for (name, value) in fields {
        let value = value.as_ref().trim();
        if name != END_OF_SECTIONS || !value.is_empty() {
            let repeats = object.insert(name.to_lowercase(), value_of(value));
            repeats.is_none().then_some(())?;
        }
    }
    (!object.is_empty()).then_some(Json::Object(object))
}

/// The fields with which a text ends, such as a judge's `Rating: 9`.
pub(super) fn at_the_end(text: &str) -> Option<Json> {
    let text = text.trim();
    if text.ends_with('>') {
        let mut starts = text.match_indices('<').take(MOST_TAGS_TRIED);
        return starts.find_map(|(start, _)| elements(&text[start..]));
    }
    let lines = text
        .lines()
        .rev()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let mut fields: Vec<_> = lines.map_while(line_name).collect();
    // A sentence may have a colon too.
    fields.retain(|(_, value)| !value.trim().is_empty() && !words::is_sentence(value));
    object(fields)
}

/// The form that `text` is, as an object. It must start with a name. A line without one goes on with
/// the value before it.
pub(crate) fn form(text: &str) -> Option<Json> {
    let text = text.trim();
    if text.starts_with('<') {
        return elements(text);
    }
    let has_sections = section_name(text).is_some();
    let name_of = if has_sections {
        section_name
    } else {
        line_name
    };
    let mut fields: Vec<(&str, String)> = Vec::new();
    let mut further_lines = 0;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match name_of(line) {
            Some((name, value)) => fields.push((name, value.into())),
            None => {
                let (_, value) = fields.last_mut()?;
                *value += "\n";
                *value += line;
                further_lines += 1;
            }
        }
    }
    // An essay may start with "Note:" too.
    let is_a_form = has_sections || fields.len() > 1 && further_lines <= 2 * fields.len();
    is_a_form.then(|| object(fields))?
}
