//! The reply in a cell, which may hold a text, a conversation, or all that a client gave back.

use std::ops::ControlFlow;

use clr_record::{Reply, log_probs};
use serde_json::{Value, json};

use crate::cell::Cell;

/// JSON up to this size is made into a tree whole.
const SMALL_BYTES: usize = 4096;
/// So is a column's list of up to this many items.
const SMALL_ITEMS: usize = 256;
/// No part of a reply lies deeper, but for the arguments of its calls.
const DEEPEST: usize = 8;
/// The lists that hold a reply's words.
const WORDS: [&str; 3] = ["choices", "output", "content"];
/// The fields that hold its calls, which are compared whole.
const CALLS: [&str; 7] = [
    "tool_calls",
    "function_call",
    "input",
    "arguments",
    "action",
    "actions",
    "operation",
];

const SPEAKER_FIELDS: [&str; 4] = ["role", "from", "type", "speaker"];
const ASKERS: [&str; 5] = ["user", "human", "system", "developer", "tool"];
const ANSWERERS: [&str; 5] = ["assistant", "model", "gpt", "ai", "bot"];
/// Where a turn that is no message of a known API has its words.
const TURN_TEXTS: [&str; 6] = [
    "content",
    "value",
    "text",
    "prompt",
    "parts.-1.text",
    "data.content",
];

/// `cell` as a tree, in which a long list that is no part of a reply is left empty. Log-probs and token
/// ids would take over ten times the room of their text.
pub(crate) fn outline(cell: &Cell<'_>) -> Value {
    outline_within(cell, DEEPEST)
}

fn outline_within(cell: &Cell<'_>, depth: usize) -> Value {
    let is_small = |cell: &Cell<'_>| match cell {
        Cell::Json(json) if json.len() > SMALL_BYTES => cell.is_string(),
        Cell::List(..) => cell.item(SMALL_ITEMS as isize).is_none(),
        other => !matches!(other, Cell::Object(..) | Cell::Picked(_)),
    };
    let Some(depth) = depth.checked_sub(1) else {
        return Value::Null;
    };
    if is_small(cell) && !matches!(cell, Cell::List(..)) {
        return cell.value();
    }
    if cell.is_list() {
        return cell
            .items()
            .iter()
            .map(|item| outline_within(item, depth))
            .collect();
    }
    cell.map_fields(|name, field| {
        let is_a_long_list = || field.is_list() && !is_small(&field);
        Some(match name {
            _ if CALLS.contains(&name) => field.value(),
            "logprobs" if !field.is_null() => json!([]),
            _ if !WORDS.contains(&name) && is_a_long_list() => json!([]),
            _ => outline_within(&field, depth),
        })
    })
}

/// Gives `reply` the log-probs in `cell`: a list of numbers, or a choice's `logprobs` in any of its forms.
pub(crate) fn read_log_probs(cell: &Cell<'_>, reply: &mut Reply) {
    match cell {
        Cell::Json(json) if !cell.is_string() => reply.read_written_log_probs(json),
        other => reply.read_log_probs(&other.value()),
    }
}

fn is_said_by(turn: &Cell<'_>, speakers: &[&str]) -> bool {
    let mut named = SPEAKER_FIELDS.iter().filter(|_| turn.is_object());
    let speaker = named.find_map(|name| Some(turn.at(name)?.string()?.to_lowercase()));
    speaker.is_some_and(|own| speakers.contains(&own.as_str()))
}

pub(crate) fn is_the_models_turn(cell: &Cell<'_>) -> bool {
    is_said_by(cell, &ANSWERERS)
}

/// Whether it is a list of turns, of which some are not the model's.
pub(crate) fn is_a_conversation(cell: &Cell<'_>) -> bool {
    let first = cell.is_list().then(|| cell.first()).flatten();
    first.is_some_and(|first| {
        is_said_by(&first, &ASKERS)
            || is_the_models_turn(&first) && cell.find(|turn| is_said_by(turn, &ASKERS)).is_some()
    })
}

/// Whether it is a list with nothing but one turn of the model's, as trainers log a completion.
pub(crate) fn is_one_turn(cell: &Cell<'_>) -> bool {
    cell.item(1).is_none() && cell.first().is_some_and(|turn| is_the_models_turn(&turn))
}

pub(crate) fn is_a_list_of_replies(cell: &Cell<'_>) -> bool {
    let starts_with_a_text = matches!(cell, Cell::Json(json) if json.starts_with("[\""));
    starts_with_a_text || cell.is_list() && !is_a_conversation(cell)
}

/// The model's last turn. What others said is never a sample.
fn last_turn(conversation: &Cell<'_>) -> Reply {
    let turns = conversation.items();
    let Some(last) = turns.iter().rfind(|turn| is_the_models_turn(turn)) else {
        return Reply::default();
    };
    let words = || {
        TURN_TEXTS
            .iter()
            .find_map(|path| Some(last.at(path)?.string()?.into_owned()))
    };
    Reply::of_any(&outline(last)).unwrap_or_else(|| Reply::new(words().unwrap_or_default()))
}

fn choices_of(cell: &Cell<'_>, completion: &Value) -> Option<Vec<Reply>> {
    let mut replies = Reply::all_in(&completion["choices"], &completion["usage"])?;
    let choices = completion["choices"].as_array()?;
    if choices.iter().any(|choice| choice["logprobs"].is_array()) {
        let all = cell.at("choices.logprobs").unwrap_or_default().items();
        for (log_probs, reply) in all.iter().zip(&mut replies) {
            read_log_probs(log_probs, reply);
        }
    }
    Some(replies)
}

/// The replies in a chat completion or an object of the Responses API; `None` if it is neither.
pub(crate) fn of_completion(cell: &Cell<'_>) -> Option<Vec<Reply>> {
    let cell = cell.opened();
    let completion = outline(&cell);
    choices_of(&cell, &completion).or_else(|| Some(vec![Reply::of_response(&completion)?]))
}

/// The reply in `cell`, or of a chat completion each choice. There is at least one.
pub(crate) fn replies_in(cell: &Cell<'_>) -> Vec<Reply> {
    if cell.is_object() {
        return in_object(cell);
    }
    if cell.is_list() {
        return vec![match is_a_conversation(cell) || is_one_turn(cell) {
            true => last_turn(cell),
            false => Reply::new(cell.text().unwrap_or_default()),
        }];
    }
    let text = cell.string().or_else(|| cell.text()).unwrap_or_default();
    // A table holds a nested value as its JSON, which a reply may be as well.
    let written = Cell::Json(&text);
    let is_whole = |kind| written.has_at("object", kind);
    match text.as_bytes().first() {
        Some(b'{') if is_whole("response") || is_whole("chat.completion") => in_object(&written),
        Some(b'[')
            if is_a_conversation(&written)
                && written.find(|turn| is_the_models_turn(turn)).is_some() =>
        {
            vec![last_turn(&written)]
        }
        _ => vec![Reply::new(text)],
    }
}

/// The one reply that an entry of a list is.
pub(crate) fn reply_in(cell: &Cell<'_>) -> Reply {
    replies_in(cell).into_iter().next().unwrap_or_default()
}

fn in_object(cell: &Cell<'_>) -> Vec<Reply> {
    let object = outline(cell);
    let known = Reply::of_any(&object);
    if let Some(first) = &known
        && let Some(mut replies) = choices_of(cell, &object).filter(|all| !all.is_empty())
    {
        (replies.iter_mut()).for_each(|reply| reply.model.clone_from(&first.model));
        return replies;
    }
    let mut reply = known.unwrap_or_else(|| match object["text"].as_str() {
        Some(text) => Reply::new(text),
        None => Reply::new(cell.text().unwrap_or_default()),
    });
    // vLLM's offline outputs have their tokens' ids, and the log-probs by those.
    let ids = object
        .get("token_ids")
        .and_then(|_| cell.at("token_ids"))
        .filter(Cell::is_list);
    let tokens = ids.as_ref().map(|ids| ids.count() as u64);
    reply.completion_tokens = tokens.or(reply.completion_tokens);
    let log_probs = object["logprobs"]
        .is_array()
        .then(|| cell.at("logprobs"))
        .flatten();
    let sum =
        clr_record::numbers::number(&object["cumulative_logprob"]).filter(|sum| sum.is_finite());
    match (log_probs, sum.zip(tokens)) {
        (Some(by_id), _) if is_by_id(&by_id) => {
            read_by_id(&by_id, ids.unwrap_or_default(), &mut reply)
        }
        (Some(log_probs), _) => read_log_probs(&log_probs, &mut reply),
        (None, Some((sum, tokens @ 1..))) => {
            reply.signals.set(log_probs::MEAN, sum / tokens as f64)
        }
        (None, _) => {}
    }
    vec![reply]
}

fn is_by_id(log_probs: &Cell<'_>) -> bool {
    let token = log_probs.find(|token| !token.is_null()).unwrap_or_default();
    log_probs.is_list() && token.is_object() && token.at("logprob").is_none()
}

fn read_by_id(log_probs: &Cell<'_>, ids: Cell<'_>, reply: &mut Reply) {
    let mut ids = ids.items().into_iter();
    let mut tokens = log_probs::Tokens::default();
    log_probs.each(&mut |_, by_id| {
        let id = ids.next().unwrap_or_default();
        let value = |entry: &Cell<'_>| entry.at("logprob")?.number();
        let top = by_id.items();
        match &top[..] {
            [only] => tokens.push(value(only), []),
            _ => {
                let own = id.text().and_then(|id| by_id.at(&id));
                tokens.push(own.as_ref().and_then(value), top.iter().filter_map(value));
            }
        }
        ControlFlow::Continue(())
    });
    reply.set_log_probs(tokens);
}

/// Whether `cell` is an object that is no reply of any known form.
pub(crate) fn hides_its_reply(cell: &Cell<'_>) -> bool {
    cell.is_object() && {
        let object = outline(cell);
        !object["text"].is_string() && Reply::of_any(&object).is_none()
    }
}
