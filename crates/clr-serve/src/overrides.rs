//! The `clr` field of a request or its header `X-Clr`, by which it changes its own vote within its
//! route's caps.

use std::collections::BTreeMap;

use axum::http::HeaderMap;
use clr_decide::Learned;
use clr_llm::{Conversation, Effort, Settings};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{headers::CLR, policy::Policy, refusal::Refusal};

/// The rules that a request may change. No setting of a request names a URL, a file, a key or a pattern.
const RULES: [&str; 8] = [
    "answer",
    "choices",
    "field",
    "ignore_field",
    "any_order",
    "merge_fields",
    "exact",
    "last_number",
];

#[derive(Deserialize)]
struct Overrides {
    strategy: Option<bool>,
    adaptive: Option<bool>,
    #[serde(flatten)]
    effort: Effort,
    #[serde(flatten)]
    policy: Policy,
    /// Whatever is left.
    #[serde(flatten)]
    rules: BTreeMap<String, Value>,
}

fn refusal(cause: impl std::fmt::Display) -> Refusal {
    Refusal::bad_request(format_args!(
        "in the field `clr` or the header X-Clr: {cause}"
    ))
}

/// The header's options and the body's, which win.
fn asked_in(
    headers: &HeaderMap,
    conversation: &Conversation,
) -> Result<Map<String, Value>, Refusal> {
    let in_header = headers
        .get(CLR)
        .map(|header| serde_json::from_slice(header.as_bytes()));
    let in_header = in_header.transpose().map_err(|cause| {
        Refusal::bad_request(format_args!(
            "the header X-Clr must be a JSON object: {cause}"
        ))
    })?;
    let mut asked: Map<String, Value> = in_header.unwrap_or_default();
    if let Some(field) = conversation.field::<Value>("clr") {
        asked.extend(Map::deserialize(field).map_err(refusal)?);
    }
    asked.retain(|_, value| !value.is_null());
    Ok(asked)
}

/// Moves the options out of `conversation` and into `settings`, and gives what they say of the policy.
pub(crate) fn apply(
    headers: &HeaderMap,
    conversation: &mut Conversation,
    settings: &mut Settings,
) -> Result<Policy, Refusal> {
    let asked = asked_in(headers, conversation)?;
    conversation.remove_field("clr");
    if asked.is_empty() {
        return Ok(Policy::default());
    }
    let asked = Overrides::deserialize(Value::from(asked)).map_err(refusal)?;
    if let Some(name) = asked.rules.keys().find(|name| !RULES.contains(&&***name)) {
        return Err(refusal(format_args!(
            "unknown field `{name}`, or one that only the server can set"
        )));
    }
    match asked.strategy {
        Some(false) => settings.drop_strategy(),
        Some(true) if settings.strategy.is_none() => {
            return Err(refusal("this route has no strategy"));
        }
        _ => {}
    }
    let effort = within_the_caps(asked.effort, settings)?;
    effort.apply_to(settings).map_err(refusal)?;
    asked.policy.apply_to(settings).map_err(refusal)?;
    settings.adaptive = asked.adaptive.unwrap_or(settings.adaptive);
    settings.change_rules(&asked.rules).map_err(refusal)?;
    Ok(asked.policy)
}

/// A request may spend less than its route allows, and never more.
fn within_the_caps(mut effort: Effort, settings: &Settings) -> Result<Effort, Refusal> {
    let limits = &settings.limits;
    let longest = limits.deadline.unwrap_or(limits.timeout).as_secs_f64();
    if effort.deadline > Some(longest) {
        return Err(refusal(format_args!(
            "this server's deadline is at most {longest} s"
        )));
    }
    let strategy = match &settings.strategy {
        Some(Learned::Strategy(strategy)) => Some(strategy),
        _ => None,
    };
    let most = strategy.map_or(0, |own| own.most_samples()).max(settings.k);
    if effort.k.is_some_and(|k| !(1..=most).contains(&k)) {
        return Err(refusal(format_args!(
            "k must be from 1 to {most} on this server"
        )));
    }
    // A strategy chooses its own samples, so there `k` caps the calls.
    let calls = effort.k.take_if(|_| strategy.is_some()).map(|k| k as u64);
    let least = |caps: &[Option<u64>]| caps.iter().flatten().min().copied();
    effort.max_question_calls =
        least(&[calls, effort.max_question_calls, limits.max_question_calls]);
    effort.max_question_tokens = least(&[effort.max_question_tokens, limits.max_question_tokens]);
    Ok(effort)
}
