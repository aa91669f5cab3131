//! The bodies of the three requests: for a sample, for its claims, and for verdicts on them.

use std::borrow::Cow;

use clr_answers::without_reasoning;
use clr_record::Conversation;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    prompts::{Prompts, fill},
    settings::{Endpoint, Settings},
    store::{Slot, Stage},
};

/// Every server takes a seed below this as it is.
const SEED_LIMIT: u64 = 1 << 31;

/// A prime above the number of requests for any problem, so that runs with neighbouring seeds share
/// none.
const SEED_STRIDE: u64 = 1_000_003;

/// Each sample is one whole reply, and its model is chosen here.
const NOT_PASSED_ON: [&str; 5] = ["model", "seed", "n", "stream", "stream_options"];

/// Enough for a token's certainty, at a quarter of the size of the 20 that servers allow.
const TOP_LOG_PROBS: usize = 5;

type Json<'a> = Cow<'a, RawValue>;

fn json<'a>(value: &impl Serialize) -> Json<'a> {
    Cow::Owned(serde_json::value::to_raw_value(value).expect("it has only strings for keys"))
}

#[derive(Serialize)]
pub(crate) struct Request<'a> {
    model: &'a str,
    messages: Vec<Json<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) seed: Option<u64>,
    #[serde(flatten)]
    fields: IndexMap<&'a str, Json<'a>>,
}

impl Request<'_> {
    pub(crate) fn asks_for_log_probs(&self) -> bool {
        self.fields.contains_key("logprobs")
    }
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum ResponseFormat {
    JsonSchema {
        name: Stage,
        strict: bool,
        schema: ObjectSchema,
    },
}

/// A model writes the properties in their order, and the working must come before the answer.
#[derive(Serialize)]
#[serde(tag = "type", rename = "object", rename_all = "camelCase")]
struct ObjectSchema {
    properties: IndexMap<&'static str, Value>,
    required: Vec<&'static str>,
    additional_properties: bool,
}

fn list_of(kind: &str, len: usize) -> Value {
    json!({"type": "array", "items": {"type": kind}, "minItems": len, "maxItems": len})
}

fn user<'a>(text: &str) -> Json<'a> {
    json(&json!({"role": "user", "content": text}))
}

/// Writes the requests of one conversation.
#[derive(Clone, Copy)]
pub(crate) struct Writer<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) prompts: &'a Prompts,
    pub(crate) conversation: &'a Conversation,
    pub(crate) most_samples: usize,
}

impl<'a> Writer<'a> {
    pub(crate) fn sample(self, endpoint: &'a Endpoint, index: usize) -> Request<'a> {
        let Self {
            settings,
            conversation,
            ..
        } = self;
        let has_claims = settings.has_inline_claims(conversation);
        let mut messages: Vec<Json<'a>> = conversation
            .messages()
            .iter()
            .map(|message| Cow::Borrowed(&**message))
            .collect();
        let mut properties = Vec::new();
        if has_claims || conversation.is_plain() {
            self.put_into_prompt(&mut messages);
            properties.extend(["solution", "answer"].map(|name| (name, json!({"type": "string"}))));
            properties.extend(has_claims.then(|| ("claims", list_of("string", settings.m))));
        }
        let mut request = self.request(
            endpoint,
            Slot::of(Stage::Sample, index),
            messages,
            properties,
        );
        if settings.wants_log_probs() {
            request.fields.extend([
                ("logprobs", json(&true)),
                ("top_logprobs", json(&TOP_LOG_PROBS)),
            ]);
        }
        if conversation.has_field("max_tokens") || conversation.has_field("max_completion_tokens") {
            request.fields.shift_remove(&*settings.max_tokens_field);
        }
        for (name, value) in conversation
            .fields()
            .filter(|(name, _)| !NOT_PASSED_ON.contains(name))
        {
            let would_turn_off = name == "logprobs" && settings.wants_log_probs();
            if !would_turn_off && (value.get() != "null" || !request.fields.contains_key(name)) {
                request.fields.insert(name, Cow::Borrowed(value));
            }
        }
        if let Some(seed) = conversation.field::<i64>("seed") {
            request.seed = Some((seed as u64).wrapping_add(index as u64) % SEED_LIMIT);
        }
        request
    }

    /// The last message goes into our prompt if it is the user's text, and else the prompt follows
    /// it.
    fn put_into_prompt(self, messages: &mut Vec<Json<'a>>) {
        let last = self.conversation.turns().pop().unwrap_or_default();
        let question = last["content"].as_str().filter(|_| last["role"] == "user");
        if question.is_some() {
            messages.pop();
        }
        let values = [
            ("problem", question.unwrap_or("Answer the request above.")),
            ("claims", ""),
            ("m", &self.settings.m.to_string()),
        ];
        messages.push(user(&fill(&self.prompts.sample, &values)));
    }

    /// All that a checker is told of what was asked.
    fn problem(self) -> String {
        let words = self.conversation.as_text();
        match self.conversation.field::<Value>("tools") {
            Some(tools) => format!("{words}\n\nThese tools can be called: {tools}"),
            None => words,
        }
    }

    pub(crate) fn claims(self, index: usize, reply: &str) -> Request<'a> {
        let m = self.settings.m;
        let visible = without_reasoning(reply).unwrap_or_default();
        let values = [
            ("problem", &*self.problem()),
            ("reply", &visible),
            ("m", &m.to_string()),
        ];
        let messages = vec![user(&fill(&self.prompts.claims, &values))];
        self.request(
            &self.settings.verifier,
            Slot::of(Stage::Claims, index),
            messages,
            vec![("claims", list_of("string", m))],
        )
    }

    pub(crate) fn verification(self, index: usize, claims: &[String]) -> Request<'a> {
        let numbered: Vec<String> = (1..)
            .zip(claims)
            .map(|(number, claim)| format!("{number}. {claim}"))
            .collect();
        let values = [
            ("problem", &*self.problem()),
            ("claims", &numbered.join("\n")),
            ("m", &claims.len().to_string()),
        ];
        let messages = vec![user(&fill(&self.prompts.verify, &values))];
        let properties = vec![
            ("analysis", json!({"type": "string"})),
            ("verdicts", list_of("boolean", claims.len())),
        ];
        self.request(
            &self.settings.verifier,
            Slot::of(Stage::Verify, index),
            messages,
            properties,
        )
    }

    fn request(
        self,
        endpoint: &'a Endpoint,
        slot: Slot,
        messages: Vec<Json<'a>>,
        properties: Vec<(&'static str, Value)>,
    ) -> Request<'a> {
        let settings = self.settings;
        let sampling = [
            ("temperature", json!(settings.temperature)),
            ("top_p", json!(settings.top_p)),
            ("top_k", json!(settings.top_k)),
            (&settings.max_tokens_field, json!(settings.max_tokens)),
        ];
        let given = sampling.iter().filter(|(_, value)| !value.is_null());
        let mut fields: IndexMap<_, _> = given.map(|(name, value)| (*name, json(value))).collect();
        fields.extend(
            settings
                .request_fields
                .iter()
                .map(|(name, value)| (name.as_str(), json(value))),
        );
        if settings.json_schema && !properties.is_empty() {
            let schema = ObjectSchema {
                required: properties.iter().map(|(name, _)| *name).collect(),
                properties: properties.into_iter().collect(),
                additional_properties: false,
            };
            fields.insert(
                "response_format",
                json(&ResponseFormat::JsonSchema {
                    name: slot.stage,
                    strict: true,
                    schema,
                }),
            );
        }
        let stages_before = match slot.stage {
            Stage::Sample => 0,
            Stage::Verify => 1,
            Stage::Claims => 2,
        };
        let number = (stages_before * self.most_samples + slot.index) as u64;
        let seed = settings.seed.wrapping_mul(SEED_STRIDE).wrapping_add(number) % SEED_LIMIT;
        Request {
            model: &endpoint.model,
            messages,
            seed: settings.sends_seed.then_some(seed),
            fields,
        }
    }
}
