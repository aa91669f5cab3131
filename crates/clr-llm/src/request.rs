//! The bodies of the three requests: for a sample, for its claims, and for verdicts on them.

use std::sync::Arc;

use clr_answers::without_reasoning;
use clr_record::{Api, Conversation};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    endpoint::Endpoint,
    pieces::Pieces,
    prompts::{Prompts, fill},
    settings::Settings,
    store::{Slot, Stage},
};

/// Every server takes a seed below this as it is.
const SEED_LIMIT: u64 = 1 << 31;

/// A prime above the number of requests for any problem, so that runs with neighbouring seeds share
/// none.
const SEED_STRIDE: u64 = 1_000_003;

/// Each sample is one whole reply, and its model is chosen here.
const NOT_PASSED_ON: [&str; 5] = ["model", "seed", "n", "stream", "stream_options"];

/// Anthropic's API needs a limit, and this is ample for a check.
const TOKENS_OF_A_CHECK: u32 = 4096;

/// Enough for a token's certainty, at a quarter of the size of the 20 that servers allow.
const TOP_LOG_PROBS: usize = 5;

type Json = Arc<RawValue>;

fn json(value: &impl Serialize) -> Json {
    serde_json::value::to_raw_value(value)
        .expect("it has only strings for keys")
        .into()
}

/// Whether a sample of `conversation` is asked for in another form than it came in.
pub(crate) fn changes(settings: &Settings, conversation: &Conversation) -> bool {
    conversation.field("stream") == Some(true)
        || settings.wants_log_probs()
        || settings.has_inline_claims(conversation)
        || settings.seed.is_some()
}

pub(crate) struct Request<'a> {
    pub(crate) api: Api,
    model: &'a str,
    messages: Option<Json>,
    pub(crate) seed: Option<i64>,
    fields: IndexMap<&'a str, Json>,
}

impl<'a> Request<'a> {
    /// A request to `model` with only the sampling fields that `settings` give.
    fn new(api: Api, model: &'a str, messages: Option<Json>, settings: &'a Settings) -> Self {
        let limit = match api {
            Api::Chat => &settings.sampling.max_tokens_field,
            Api::Responses => "max_output_tokens",
            Api::Messages => "max_tokens",
        };
        let sampling = [
            ("temperature", json!(settings.sampling.temperature)),
            ("top_p", json!(settings.sampling.top_p)),
            ("top_k", json!(settings.sampling.top_k)),
            (limit, json!(settings.sampling.max_tokens)),
        ];
        let given = sampling.iter().filter(|(_, value)| !value.is_null());
        let fields = given.map(|(name, value)| (*name, json(value))).collect();
        Self {
            api,
            model,
            messages,
            seed: None,
            fields,
        }
    }

    /// `conversation` as it came, for one call with no vote.
    pub(crate) fn as_it_came(
        conversation: &'a Conversation,
        model: &'a str,
        settings: &'a Settings,
    ) -> Self {
        let mut request = Self::new(
            conversation.api(),
            model,
            conversation.written_messages().cloned(),
            settings,
        );
        request.add_fields(conversation, settings, |name| name != "model");
        request
    }

    /// The conversation's own win over those of the settings, unless they are null.
    fn add_fields(
        &mut self,
        conversation: &'a Conversation,
        settings: &Settings,
        is_passed_on: impl Fn(&str) -> bool,
    ) {
        if conversation.has_field("max_tokens") || conversation.has_field("max_completion_tokens") {
            self.fields
                .shift_remove(&*settings.sampling.max_tokens_field);
        }
        for (name, value) in conversation.fields().filter(|(name, _)| is_passed_on(name)) {
            if value.get() != "null" || !self.fields.contains_key(name) {
                self.fields.insert(name, value.clone());
            }
        }
    }

    pub(crate) fn asks_for_log_probs(&self) -> bool {
        let has = |name, word| {
            self.fields
                .get(name)
                .is_some_and(|value| value.get().contains(word))
        };
        has("logprobs", "true") || has("include", "logprobs")
    }

    pub(crate) fn without_a_seed(self) -> Self {
        Self { seed: None, ..self }
    }

    /// The same with a question that any model takes, and with no field of `conversation`.
    pub(crate) fn into_control(mut self, conversation: &Conversation) -> Self {
        self.messages = Some(json(
            &json!([{"role": "user", "content": "Reply with OK."}]),
        ));
        self.fields.retain(|name, _| !conversation.has_field(name));
        self
    }

    pub(crate) fn body(&self) -> Pieces {
        let model = (!self.model.is_empty()).then(|| json(&self.model));
        let seed = self.seed.as_ref().map(json);
        let first = [
            ("model", &model),
            (self.api.messages_field(), &self.messages),
            ("seed", &seed),
        ];
        let first = first
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)));
        Pieces::of_object(first.chain(self.fields.iter().map(|(name, value)| (*name, value))))
    }
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum ResponseFormat {
    JsonSchema {
        name: Stage,
        strict: bool,
        schema: Schema,
    },
}

/// As much of JSON Schema as every provider takes.
#[derive(Serialize)]
#[serde(
    tag = "type",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
enum Schema {
    String,
    Boolean,
    Array {
        items: Box<Schema>,
    },
    Object {
        /// A model writes them in this order, and the working must come before the answer.
        properties: IndexMap<String, Schema>,
        required: Vec<String>,
        additional_properties: bool,
    },
}

impl Schema {
    /// With just these properties.
    fn object(properties: impl IntoIterator<Item = (impl ToString, Self)>) -> Self {
        let named = properties
            .into_iter()
            .map(|(name, schema)| (name.to_string(), schema));
        let properties: IndexMap<String, Self> = named.collect();
        Self::Object {
            required: properties.keys().cloned().collect(),
            properties,
            additional_properties: false,
        }
    }

    fn claims() -> Self {
        Self::Array {
            items: Self::String.into(),
        }
    }

    /// One under the number of each claim. In a list they could be too few or too many, and
    /// Anthropic refuses a schema that fixes a list's length.
    fn verdicts(claims: usize) -> Self {
        Self::object((1..=claims).map(|number| (number, Self::Boolean)))
    }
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
        let mut messages = conversation.written_messages().cloned();
        let mut properties = Vec::new();
        if has_claims || conversation.is_plain() {
            messages = Some(self.put_into_prompt());
            properties.extend(["solution", "answer"].map(|name| (name, Schema::String)));
            properties.extend(has_claims.then(|| ("claims", Schema::claims())));
        }
        let mut request = self.request(
            conversation.api(),
            endpoint,
            Slot::of(Stage::Sample, index),
            messages,
            properties,
        );
        let wants_log_probs = settings.wants_log_probs() && request.api == Api::Chat;
        if wants_log_probs {
            request.fields.extend([
                ("logprobs", json(&true)),
                ("top_logprobs", json(&TOP_LOG_PROBS)),
            ]);
        }
        let would_turn_off = |name: &str| name == "logprobs" && wants_log_probs;
        request.add_fields(conversation, settings, |name| {
            !NOT_PASSED_ON.contains(&name) && !would_turn_off(name)
        });
        request.seed = match conversation.field::<i64>("seed") {
            // To vLLM and llama.cpp it means a random one.
            Some(-1) => Some(-1),
            Some(seed) => Some(((seed as u64).wrapping_add(index as u64) % SEED_LIMIT) as i64),
            None => request.seed,
        };
        request
    }

    /// The last message goes into our prompt if it is the user's text, and else the prompt follows
    /// it.
    fn put_into_prompt(self) -> Json {
        let mut messages: Vec<Json> = self
            .conversation
            .messages()
            .into_iter()
            .map(Json::from)
            .collect();
        let last = self.conversation.turns().pop().unwrap_or_default();
        let question = last["content"].as_str().filter(|_| last["role"] == "user");
        if question.is_some() {
            messages.pop();
        }
        let values = [
            ("problem", question.unwrap_or("Answer the request above.")),
            ("claims", ""),
            ("m", &self.settings.m().to_string()),
        ];
        messages.push(json(
            &json!({"role": "user", "content": fill(&self.prompts.sample, &values)}),
        ));
        json(
            &messages
                .iter()
                .map(|message| &**message)
                .collect::<Vec<_>>(),
        )
    }

    /// A request to the verifier. On the sampler's server it is in the conversation's API, which that
    /// surely has. A claim about a picture cannot be checked without it.
    fn to_a_checker(
        self,
        slot: Slot,
        prompt: &str,
        properties: Vec<(&'static str, Schema)>,
    ) -> Request<'a> {
        let Settings {
            sampler, verifier, ..
        } = self.settings;
        let own = self.conversation.api();
        let api = if verifier.base_url == sampler.base_url {
            own
        } else {
            Api::Chat
        };
        let mut parts = if api == own {
            self.conversation.attachments()
        } else {
            Vec::new()
        };
        let content = if parts.is_empty() {
            Value::from(prompt)
        } else {
            parts.push(json!({"type": if api == Api::Responses { "input_text" } else { "text" }, "text": prompt}));
            parts.into()
        };
        let messages = json(&json!([{"role": "user", "content": content}]));
        let mut request = self.request(api, verifier, slot, Some(messages), properties);
        match api {
            Api::Chat => {}
            Api::Responses => drop(request.fields.insert("store", json(&false))),
            Api::Messages => drop(
                request
                    .fields
                    .entry("max_tokens")
                    .or_insert(json(&TOKENS_OF_A_CHECK)),
            ),
        }
        request
    }

    /// The words that a checker is told of what was asked.
    fn problem(self) -> String {
        let words = self.conversation.as_text();
        match self.conversation.field::<Value>("tools") {
            Some(tools) => format!("{words}\n\nThese tools can be called: {tools}"),
            None => words,
        }
    }

    pub(crate) fn claims(self, index: usize, reply: &str) -> Request<'a> {
        let m = self.settings.m();
        let visible = without_reasoning(reply).unwrap_or_default();
        let values = [
            ("problem", &*self.problem()),
            ("reply", &visible),
            ("m", &m.to_string()),
        ];
        self.to_a_checker(
            Slot::of(Stage::Claims, index),
            &fill(&self.prompts.claims, &values),
            vec![("claims", Schema::claims())],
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

        let properties = vec![
            ("analysis", Schema::String),
            ("verdicts", Schema::verdicts(claims.len())),
        ];
        self.to_a_checker(
            Slot::of(Stage::Verify, index),
            &fill(&self.prompts.verify, &values),
            properties,
        )
    }

    fn request(
        self,
        api: Api,
        endpoint: &'a Endpoint,
        slot: Slot,
        messages: Option<Json>,
        properties: Vec<(&'static str, Schema)>,
    ) -> Request<'a> {
        let settings = self.settings;
        let mut request = Request::new(api, &endpoint.model, messages, settings);
        if settings.wording.json_schema && !properties.is_empty() && api == Api::Chat {
            request.fields.insert(
                "response_format",
                json(&ResponseFormat::JsonSchema {
                    name: slot.stage,
                    strict: true,
                    schema: Schema::object(properties),
                }),
            );
        }
        let stages_before = match slot.stage {
            Stage::Sample => 0,
            Stage::Verify => 1,
            Stage::Claims => 2,
        };
        let number = (stages_before * self.most_samples + slot.index) as u64;
        let own =
            |seed: u64| (seed.wrapping_mul(SEED_STRIDE).wrapping_add(number) % SEED_LIMIT) as i64;
        request.seed = settings.seed.filter(|_| api == Api::Chat).map(own);
        request
    }
}
