//! What the log says of one vote.

use std::{collections::BTreeMap, time::SystemTime};

use clr_llm::{Api, Conversation, Solution};
use clr_record::{Problem, Usage, request_fields::shapes_the_reply};
use serde::Serialize;
use serde_json::value::RawValue;

/// Where a vote came from, and where its reply went.
pub(crate) struct Heading<'a> {
    pub(crate) id: &'a str,
    pub(crate) route: &'a str,
    pub(crate) conversation: &'a Conversation,
    /// The upstream's own id for the reply that the client got.
    pub(crate) reply_id: Option<&'a str>,
    pub(crate) is_shadow: bool,
}

/// A line of a problems file. [`Problem::logged`] reads it, and `clr solve` can ask it again.
#[derive(Serialize)]
pub(crate) struct Line<'a> {
    #[serde(flatten)]
    problem: Problem,
    changed: bool,
    shadow: bool,
    /// Null where the vote abstained.
    winner: Option<usize>,
    api: Api,
    messages: Vec<Box<RawValue>>,
    request: BTreeMap<&'a str, &'a RawValue>,
}

impl<'a> Line<'a> {
    pub(crate) fn new(heading: &Heading<'a>, solution: Solution, usage: Usage) -> Self {
        let decision = solution.decision;
        let winner = decision.abstention.is_none().then_some(decision.shown);
        let served = if heading.is_shadow { Some(0) } else { winner };
        let mut problem = decision.problem;
        problem.id = heading.id.into();
        problem.usage = Some(usage.into());
        let time = humantime::format_rfc3339_millis(SystemTime::now());
        for (name, text) in [
            ("route", Some(heading.route.into())),
            ("reply_id", heading.reply_id.map(String::from)),
            ("time", Some(time.to_string())),
            ("served", served.map(|place| place.to_string())),
        ] {
            problem.keep_field(name, &text.unwrap_or_default());
        }
        let conversation = heading.conversation;
        let fields = conversation.fields().map(|(name, json)| (name, &**json));
        Self {
            problem,
            changed: decision.outcome.changed,
            shadow: heading.is_shadow,
            winner,
            api: conversation.api(),
            messages: conversation.messages(),
            request: fields.filter(|(name, _)| shapes_the_reply(name)).collect(),
        }
    }

    /// The client's JSON is kept as it was written, but for its line breaks, which no string can hold.
    pub(crate) fn text(&self) -> serde_json::Result<String> {
        let text = serde_json::to_string(self)?;
        Ok(match text.contains('\n') || text.contains('\r') {
            true => text.replace(['\n', '\r'], " "),
            false => text,
        })
    }
}
