//! What a vote reads from one reply: its answer, and how that stands to the reply.
//!
//! A user who names a kind has said what an answer is, and a reply without one has none. Under `auto`
//! every finished reply has an answer. Where only a guess could pick one out, it is the whole reply.

use crate::{
    extract::{Sought, Visible, declining::declines, marked, starts_by_reasoning, with_closed_tag},
    found::{Basis, Form, Found, NoAnswer, Read, Reading, Rule},
    json::Json,
    kind::AnswerKind,
    kinds::{structured, words},
    known,
    markdown::Markdown,
    rules::AnswerRules,
};

impl Found {
    fn in_form(self, form: Form) -> Read {
        let reading = Reading {
            basis: Basis::Found(self.rule),
            form,
            restated: self.restated,
            flaw: self.flaw,
        };
        (Some(self.answer), reading)
    }
}

fn lacking(why: NoAnswer, form: Form) -> Read {
    let basis = Basis::Lacking(why);
    let reading = Reading {
        form,
        ..Reading::of(basis)
    };
    (None, reading)
}

/// A finished reply in which nothing was found, for this reason.
fn read_whole(text: &str, why: NoAnswer) -> Read {
    let text = text.trim();
    let (rule, form) = if why == NoAnswer::GivenUp || declines(text) {
        (Rule::Declining, Form::Refusal)
    } else if is_prose(text) {
        (Rule::Prose, Form::Prose)
    } else {
        (Rule::WholeReply, Form::Unmarked)
    };
    Found::new(text, rule).in_form(form)
}

fn is_prose(text: &str) -> bool {
    words::is_long(text) && words::is_sentence(text) && structured::fields_in(text).is_none()
}

/// What `auto` found in the `visible` part of a reply. Only what the reply plainly marks is taken out of it.
fn read_found(found: Found, visible: &str) -> Read {
    match found.rule {
        Rule::ToolCalls if found.flaw == Some(NoAnswer::BreaksFormat) => Found {
            flaw: None,
            ..found
        }
        .in_form(Form::BrokenCall),
        Rule::ToolCalls => found.in_form(Form::Marked),
        Rule::Json => {
            let field = marked(&Markdown::new(&found.answer), Sought::Values).ok();
            let restated = field.map(|field| field.answer);
            Found { restated, ..found }.in_form(Form::Unmarked)
        }
        Rule::Unfenced | Rule::Lines | Rule::Fence => found.in_form(Form::Unmarked),
        Rule::WholeReply => found.widened_to(visible).in_form(Form::Unmarked),
        Rule::Bold | Rule::Label | Rule::Phrase
            if found.rule != Rule::Phrase || !words::is_short(&found.answer) =>
        {
            let is_all =
                !words::is_long(visible) && words::form(visible) == words::form(&found.answer);
            let form = if is_all || structured::fields_in(visible).is_some() {
                Form::Unmarked
            } else {
                Form::Loose
            };
            let rule = Rule::WholeReply;
            Found { rule, ..found }.widened_to(visible).in_form(form)
        }
        Rule::Box => found.in_form(Form::Marked),
        _ if words::is_quoted_in(visible, &found.answer) => found.in_form(Form::Quoted),
        _ => found.in_form(Form::Marked),
    }
}

/// Whether `text` is one letter, or nothing but numbers and the plainest formulas. Those mark nothing, and
/// searching one would take longer than a whole vote.
fn is_a_bare_value(text: &str) -> bool {
    let mut rest = text.strip_prefix('-').unwrap_or(text);
    let starts_well = rest.starts_with(|c: char| c.is_ascii_digit() || c == '\\');
    let ends_well = rest.ends_with(|c: char| c.is_ascii_digit() || c == '}' || c == 'i');
    if !(starts_well && ends_well) || words::is_long(text) {
        return matches!(text.as_bytes(), [b'A'..=b'Z']);
    }
    loop {
        rest = rest.trim_start_matches(|c: char| matches!(c, '0'..='9' | '.' | '/' | '{' | '}'));
        match [r"\frac", r"\dfrac", r"\sqrt", r"\pi"]
            .iter()
            .find_map(|name| rest.strip_prefix(name))
        {
            Some(after) => rest = after,
            None => return rest.is_empty(),
        }
    }
}

/// Whether a reply that was cut off stops inside JSON.
fn stops_inside_json(visible: &str) -> bool {
    let json = visible.strip_prefix("```json").unwrap_or(visible).trim();
    let inside = json.trim_start_matches(['[', ' ', '\n']);
    let opens = inside.starts_with('{')
        || json.starts_with('[') && inside.starts_with(|c: char| c == '"' || c.is_ascii_digit());
    opens && !Json::is_valid(json.trim_end_matches('`').trim_end())
}

impl AnswerRules {
    /// What a reply puts into a vote. `tool_calls` is the JSON of those that came with its `text`.
    pub fn read(&self, text: &str, tool_calls: Option<&str>, cut_off: bool) -> Read {
        let kind = self.kind_sought(tool_calls);
        if kind == AnswerKind::Auto {
            let search = || self.read_any(text, tool_calls, cut_off);
            return match (tool_calls, cut_off) {
                (None, false) if is_a_bare_value(text) => {
                    Found::new(text, Rule::WholeReply).in_form(Form::Unmarked)
                }
                (None, false) => known::read(text, search),
                _ => search(),
            };
        }
        let visible = Visible::of(text);
        let why = match self.search_in(text, visible.as_ref(), tool_calls, cut_off) {
            Ok(found) => return found.in_form(Form::Marked),
            Err(why) => why,
        };
        // Any words are a text, even if they are too many to be graded.
        let takes_words = kind == AnswerKind::Text && self.pattern.is_none() && !cut_off;
        match (visible.filter(|_| takes_words), why) {
            (Some(visible), NoAnswer::Unmarked | NoAnswer::GivenUp) => {
                read_whole(&visible.text, why)
            }
            _ => lacking(why, Form::Marked),
        }
    }

    fn read_any(&self, text: &str, tool_calls: Option<&str>, cut_off: bool) -> Read {
        let visible = Visible::of(text);
        let searched = self.search_in(text, visible.as_ref(), tool_calls, cut_off);
        let cut_off = cut_off && !visible.as_ref().is_some_and(|visible| visible.is_whole);
        let words = visible.as_ref().map_or("", |visible| visible.text.trim());
        let has_broken_calls = || tool_calls.is_some_and(structured::has_broken_calls);
        if cut_off && (stops_inside_json(words) || has_broken_calls()) {
            return lacking(NoAnswer::Unfinished, Form::Unfinished);
        }
        let why = match searched {
            Ok(found) => return read_found(found, words),
            Err(why) => why,
        };
        if cut_off {
            // A classifier is often allowed only the tokens of its label.
            if words.is_empty() || words::is_long(words) || words.contains(char::is_whitespace) {
                return lacking(why, Form::Marked);
            }
            let mut label = Found::new(words, Rule::WholeReply);
            label.flaw = Some(NoAnswer::Tentative);
            return label.in_form(Form::Unmarked);
        }
        // A stop sequence is left out of the reply.
        let closed =
            with_closed_tag(words).and_then(|closed| self.search(&closed, None, false).ok());
        match (closed, words) {
            (Some(found), _) => read_found(found, words),
            (None, "") if starts_by_reasoning(text) => {
                Found::new(text.trim(), Rule::WholeReply).in_form(Form::Reasoning)
            }
            (None, "") => read_whole(tool_calls.unwrap_or(text), why),
            (None, _) => read_whole(words, why),
        }
    }

    /// [`read`](Self::read) for a reply that its server marks as a refusal. It takes part in a vote on
    /// what the replies do.
    pub fn read_refusal(&self, words: &str, cut_off: bool) -> Read {
        let is_a_value = matches!(self.effective_kind(), AnswerKind::Math | AnswerKind::Choice);
        if is_a_value || self.exact || cut_off {
            return lacking(NoAnswer::Refused, Form::Marked);
        }
        Found::new(words, Rule::Refusal).in_form(Form::Refusal)
    }
}

#[test]
fn a_bare_value_is_read_as_a_search_would_read_it() {
    let rules = AnswerRules {
        kind: AnswerKind::Auto,
        ..AnswerRules::default()
    };
    let pieces = [
        "", "-", "0", "12", ".", "/", "{", "}", "{3}", r"\frac", r"\sqrt", r"\pi", "A", "I",
    ];
    let mut texts = vec![String::new()];
    for _ in 0..4 {
        texts = (texts
            .iter()
            .flat_map(|text| pieces.map(|piece| format!("{text}{piece}"))))
        .collect();
    }
    texts.extend(('A'..='Z').map(String::from));
    texts.retain(|text| is_a_bare_value(text));
    assert!(texts.len() > 1000);
    for text in texts {
        assert_eq!(
            rules.read(&text, None, false),
            rules.read_any(&text, None, false),
            "{text}"
        );
    }
}
