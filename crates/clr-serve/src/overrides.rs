//! The `clr` field of a request, by which it changes its own vote within the server's caps.

use std::time::Duration;

use clr_decide::Learned;
use clr_llm::{Conversation, Settings};
use serde::Deserialize;
use serde_json::Value;

use crate::refusal::Refusal;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verify {
    Claims,
    None,
}

/// No field names a URL, a file, a key or a pattern.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Overrides {
    k: Option<usize>,
    adaptive: Option<bool>,
    verify: Option<Verify>,
    strategy: Option<bool>,
    min_confidence: Option<f64>,
    deadline: Option<f64>,
    answer: Option<String>,
    choices: Option<Vec<String>>,
    ignore_field: Option<Vec<String>>,
    exact: Option<bool>,
}

fn refusal(cause: impl std::fmt::Display) -> Refusal {
    Refusal::bad_request(format_args!("in the field `clr`: {cause}"))
}

/// Moves the field out of `conversation` and into `settings`.
pub(crate) fn apply(
    conversation: &mut Conversation,
    settings: &mut Settings,
) -> Result<(), Refusal> {
    let field = conversation.field::<Value>("clr");
    conversation.remove_field("clr");
    let Some(field) = field else { return Ok(()) };
    let asked = Overrides::deserialize(field).map_err(refusal)?;
    match asked.strategy {
        Some(false) => {
            settings.strategy = None;
            settings.generators.clear();
            settings.scorers.clear();
            settings.signals.clear();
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
    if let Some(verify) = asked.verify {
        settings.verifies = verify == Verify::Claims;
        settings.verify_all &= settings.verifies;
    }
    if let Some(seconds) = asked.deadline {
        let deadline = Duration::try_from_secs_f64(seconds)
            .map_err(|_| refusal("the deadline must be a number of seconds"))?;
        if let Some(most) = settings.limits.deadline.filter(|&most| deadline > most) {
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

    let answers = &mut settings.answers;
    if let Some(kind) = asked.answer {
        answers.kind = kind.parse().map_err(refusal)?;
        settings.guesses_kind = false;
    }
    answers.choices = asked
        .choices
        .unwrap_or(std::mem::take(&mut answers.choices));
    answers.ignored_fields = asked
        .ignore_field
        .unwrap_or(std::mem::take(&mut answers.ignored_fields));
    answers.exact = asked.exact.unwrap_or(answers.exact);
    Ok(())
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
