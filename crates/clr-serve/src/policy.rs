//! Which requests are voted on, and why the others are relayed.

use clr_llm::{Conversation, Settings, has_side_effects};
use serde::Deserialize;
use serde_json::Value;
use strum::{EnumString, IntoStaticStr};

/// When a server votes. A request with side effects, or for several replies, is relayed in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
#[non_exhaustive]
pub enum When {
    /// Not on a stream that has no tools and no format, nor at a temperature above 1. Naming a kind of
    /// answer, choices, a verifier or a strategy makes it `Always`.
    #[default]
    Auto,
    /// On every request that it can.
    Always,
    /// On none.
    Never,
}

/// Why there is no vote. A header and a metric say it.
#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Reason {
    /// Nothing on its route is voted on.
    Route,
    SideEffects,
    Never,
    SeveralReplies,
    OneSample,
    /// At 0 samples cannot differ, and above 1 they are meant to.
    Temperature,
    PlainStream,
    /// No sample came, and the way in which we asked for one or read it may be at fault.
    Fallback,
}

/// Whether a user has said what an answer is, or how to judge one.
fn expects_answers(settings: &Settings) -> bool {
    let rules = &settings.rules;
    settings.weighs()
        || rules.kind.is_some()
        || rules.pattern.is_some()
        || rules.last_number
        || !rules.choices.is_empty()
        || !rules.fields.is_empty()
}

/// Whether the reply may be a call, or must keep to a format.
fn has_tools_or_a_format(request: &Conversation) -> bool {
    /// Tools, and the ways of Anthropic, vLLM, SGLang and llama.cpp to ask for a format.
    const FIELDS: [&str; 12] = [
        "tools",
        "functions",
        "output_format",
        "structured_outputs",
        "guided_json",
        "guided_choice",
        "guided_regex",
        "guided_grammar",
        "json_schema",
        "regex",
        "ebnf",
        "grammar",
    ];
    let is_filled = |name| {
        let written = request.written_field(name).map_or("", |json| json.get());
        !["", "null"]
            .contains(&written.trim_matches(|c: char| "[]\"".contains(c) || c.is_whitespace()))
    };
    let field = |name| request.field::<Value>(name).unwrap_or_default();
    let formats = [
        &field("response_format"),
        &field("text")["format"],
        &field("output_config")["format"],
    ];
    // Codex declares its tools among its messages.
    let declares_tools = |messages: &str| messages.contains(r#""additional_tools""#);
    FIELDS.into_iter().any(is_filled)
        || formats
            .iter()
            .any(|format| format.is_object() && format["type"] != "text")
        || request
            .written_messages()
            .is_some_and(|own| declares_tools(own.get()))
}

/// Why `request` is relayed, if it is.
pub(crate) fn reason_to_relay(
    request: &Conversation,
    settings: &Settings,
    when: When,
) -> Option<Reason> {
    let streams = request.field("stream") == Some(true);
    let temperature = request.field::<f64>("temperature");
    let has_one_source = settings.strategy.is_none() && settings.generators.len() < 2;
    // A whole reply may be wanted for its scores or verdicts alone.
    let is_one_call =
        has_one_source && settings.k == 1 && (streams || !settings.measures_every_sample());
    let is_cold = temperature.or(settings.temperature) == Some(0.0);
    let may_spare = when == When::Auto && !expects_answers(settings);
    let asks_for_several = request.has_field("n") && request.field("n") != Some(1.0);
    let is_capped_at_one = streams && settings.limits.max_question_calls == Some(1);
    let would_repeat_itself = streams && is_cold && has_one_source && !settings.weighs();
    let wants_variety = may_spare && temperature.is_some_and(|own| own > 1.0);
    Some(if has_side_effects(request) {
        Reason::SideEffects
    } else if when == When::Never {
        Reason::Never
    } else if asks_for_several {
        Reason::SeveralReplies
    } else if is_one_call || is_capped_at_one {
        Reason::OneSample
    } else if would_repeat_itself || wants_variety {
        Reason::Temperature
    } else if may_spare && streams && !has_tools_or_a_format(request) {
        Reason::PlainStream
    } else {
        return None;
    })
}
