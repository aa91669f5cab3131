//! Which requests are voted on, and why the others are relayed.

use clr_llm::{Conversation, Error, Settings, has_side_effects};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{EnumString, IntoStaticStr};

/// When a server votes. A request with side effects, or for several replies, is relayed in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
#[non_exhaustive]
pub enum When {
    /// Not on a stream that has no tools and no format, nor at a temperature above 1. Naming a kind of
    /// answer, choices, a verifier, a strategy or a limit to abstain by makes it `Always`.
    #[default]
    Auto,
    /// On every request that it can.
    Always,
    /// On none.
    Never,
}

/// Which requests are voted on, and who sees the vote. Start from `default()`, which changes nothing, and set
/// fields. With the feature `clap`, each field is a flag.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Policy {
    /// When to vote: auto, always or never. auto, the default, relays a stream that has no tools and no format,
    /// and a temperature above 1, unless you name a kind of answer, choices, a verifier, a strategy or --min-share
    #[cfg_attr(feature = "clap", arg(long, value_name = "WHEN", value_parser = when))]
    pub vote: Option<When>,
    /// Give each client the first sample as it comes. For this share of the requests, from 0 to 1, finish the
    /// vote afterwards and log it
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", value_parser = clr_llm::parsers::share))]
    pub shadow: Option<f64>,
    /// Abstain, with the status 422, if a smaller share of the samples agrees with the winner on its weakest field
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", value_parser = clr_llm::parsers::share))]
    pub min_share: Option<f64>,
    /// Draw all K samples, and not only until the lead is safe
    #[cfg_attr(feature = "clap", arg(long))]
    pub no_adaptive: bool,
}

#[cfg(feature = "clap")]
fn when(text: &str) -> Result<When, &'static str> {
    text.parse().map_err(|_| "expected auto, always or never")
}

impl Policy {
    /// Changes what it says of an engine's `settings`.
    pub fn apply_to(&self, settings: &mut Settings) -> Result<(), Error> {
        if (self.shadow).is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            return Err(Error::Settings("shadow must be from 0 to 1".into()));
        }
        settings.min_share = self.min_share.unwrap_or(settings.min_share);
        settings.adaptive &= !self.no_adaptive;
        Ok(())
    }
}

/// Why a client gets no vote. A header and a metric say it.
#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Reason {
    /// Nothing at its path is voted on.
    #[strum(serialize = "route")]
    Path,
    Shadow,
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
    let is_cold = temperature.or(settings.sampling.temperature) == Some(0.0);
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
    } else if settings.may_abstain() {
        // Only a vote can be held to the limit.
        return None;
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
