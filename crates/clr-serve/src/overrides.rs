//! The `clr` field of a request or its header `X-Clr`, by which it changes its own vote within the
//! server's caps.

use std::time::Duration;

use axum::http::HeaderMap;
use clr_decide::{Learned, Rules};
use clr_llm::{Checks, Conversation, Settings};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{headers::CLR, policy::When, refusal::Refusal};

/// No field names a URL, a file, a key or a pattern.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Overrides {
    k: Option<usize>,
    vote: Option<When>,
    adaptive: Option<bool>,
    stop_at: Option<f64>,
    first: Option<usize>,
    verify: Option<Checks>,
    strategy: Option<bool>,
    min_confidence: Option<f64>,
    deadline: Option<f64>,
    answer: Option<String>,
    choices: Option<Vec<String>>,
    field: Option<Vec<String>>,
    ignore_field: Option<Vec<String>>,
    exact: Option<bool>,
    any_order: Option<bool>,
    merge_fields: Option<bool>,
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
    Ok(asked)
}

/// Moves the options out of `conversation` and into `settings`, and gives any choice of when to vote.
pub(crate) fn apply(
    headers: &HeaderMap,
    conversation: &mut Conversation,
    settings: &mut Settings,
) -> Result<Option<When>, Refusal> {
    let asked =
        Overrides::deserialize(Value::from(asked_in(headers, conversation)?)).map_err(refusal)?;
    conversation.remove_field("clr");
    match asked.strategy {
        Some(false) => {
            settings.strategy = None;
            settings.generators.clear();
            settings.scorers.clear();
            settings.rules.signals.clear();
            settings.min_confidence = 0.0;
        }
        Some(true) if settings.strategy.is_none() => {
            return Err(refusal("this server has no strategy"));
        }
        _ => {}
    }
    if let Some(k) = asked.k {
        lower_k(k, settings)?;
    }
    if asked.verify.is_some() {
        settings.set_checks(asked.verify, false).map_err(refusal)?;
    }
    if let Some(seconds) = asked.deadline {
        let deadline = Duration::try_from_secs_f64(seconds)
            .map_err(|_| refusal("the deadline must be a number of seconds"))?;
        let most = settings.limits.deadline.unwrap_or(settings.limits.timeout);
        if deadline > most {
            return Err(refusal(format_args!(
                "this server's deadline is at most {} s",
                most.as_secs_f64()
            )));
        }
        settings.limits.deadline = Some(deadline);
    }
    if asked.min_confidence.is_some() && settings.strategy.is_none() {
        return Err(refusal("min_confidence needs a strategy"));
    }
    settings.min_confidence = asked.min_confidence.unwrap_or(settings.min_confidence);
    settings.adaptive = asked.adaptive.unwrap_or(settings.adaptive);
    settings.stop_at = asked.stop_at.or(settings.stop_at);
    settings.first = asked.first.or(settings.first);

    let mut rules = Rules::default();
    rules.kind = asked
        .answer
        .map(|kind| kind.parse())
        .transpose()
        .map_err(refusal)?;
    rules = rules.or(&settings.rules);
    rules.choices = asked.choices.unwrap_or(rules.choices);
    rules.ignored_fields = asked.ignore_field.unwrap_or(rules.ignored_fields);
    rules.fields = asked.field.unwrap_or(rules.fields);
    rules.exact = asked.exact.unwrap_or(rules.exact);
    rules.merge_fields = asked.merge_fields.unwrap_or(rules.merge_fields);
    rules.any_order = asked.any_order.unwrap_or(rules.any_order);
    settings.rules = rules;
    Ok(asked.vote)
}

/// A strategy chooses its own samples, so there `k` caps the calls.
fn lower_k(k: usize, settings: &mut Settings) -> Result<(), Refusal> {
    let most = match &settings.strategy {
        Some(Learned::Strategy(strategy)) => strategy.most_samples().max(settings.k),
        _ => settings.k,
    };
    if !(1..=most).contains(&k) {
        return Err(refusal(format_args!(
            "k must be from 1 to {most} on this server"
        )));
    }
    if let Some(Learned::Strategy(_)) = settings.strategy {
        let calls = &mut settings.limits.max_question_calls;
        *calls = Some(calls.unwrap_or(u64::MAX).min(k as u64));
    } else {
        settings.k = k;
    }
    Ok(())
}
