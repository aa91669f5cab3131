//! Replies that are a form: lines of `Name: value`, or DSPy's `[[ ## name ## ]]` sections.

use std::collections::BTreeMap;

use crate::json::Json;

const MOST_WORDS_OF_A_NAME: usize = 3;
/// In characters, with its bullet and marks.
const LONGEST_NAME: usize = 80;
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

/// The form that `text` is, as an object with names in lower case. It must start with a name. A line
/// without one goes on with the value before it.
pub(crate) fn form(text: &str) -> Option<Json> {
    let text = text.trim();
    let has_sections = section_name(text).is_some();
    let name_of = if has_sections {
        section_name
    } else {
        line_name
    };
    let mut fields: Vec<(String, String)> = Vec::new();
    let mut further_lines = 0;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match name_of(line) {
            Some((name, value)) => fields.push((name.to_lowercase(), value.into())),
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
    let mut object = BTreeMap::new();
    for (name, value) in fields {
        let value = value.trim();
        if name != END_OF_SECTIONS || !value.is_empty() {
            let is_structured = value.starts_with(['{', '[']);
            let parsed = is_structured.then(|| Json::parse(value).ok()).flatten();
            let repeats = object.insert(
                name,
                parsed.unwrap_or_else(|| Json::Text(super::words::literal(value))),
            );
            // A name that comes twice is of a dialogue or a list.
            repeats.is_none().then_some(())?;
        }
    }
    (is_a_form && !object.is_empty()).then_some(Json::Object(object))
}
