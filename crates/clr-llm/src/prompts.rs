//! The two requests: for a sample with its claims, and for verdicts on them.

use clr_answers::AnswerKind;
use clr_record::{Conversation, Message};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    settings::Settings,
    store::{Slot, Stage},
};

/// Every server takes a seed below this as it is.
const SEED_LIMIT: u64 = 1 << 31;
/// A prime above the number of requests for any problem, so that runs with neighbouring seeds share
/// none.
const SEED_STRIDE: u64 = 1_000_003;

/// The body of a request.
#[derive(Serialize)]
pub(crate) struct Request<'a> {
    model: &'a str,
    messages: Vec<Message>,
    seed: u64,
    #[serde(flatten)]
    sampling: IndexMap<&'a str, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<ResponseFormat>,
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

macro_rules! template {
    ($task:literal, $form:literal) => {
        concat!(
            include_str!(concat!("../prompts/", $task, ".txt")),
            "\n",
            include_str!(concat!("../prompts/", $task, "-", $form, ".txt"))
        )
    };
}

fn sample_template(settings: &Settings) -> &str {
    settings
        .sample_prompt
        .as_deref()
        .unwrap_or(if settings.json_schema {
            template!("sample", "json")
        } else {
            template!("sample", "text")
        })
}

/// What the prompt asks for in place of a box, for the kinds of answer that do not fit in one.
pub(crate) fn answer_form(settings: &Settings) -> Option<&'static str> {
    match settings.answers.kind {
        _ if settings.sample_prompt.is_some() => None,
        AnswerKind::Json => Some("the JSON value, in one fenced block"),
        AnswerKind::ToolCall => {
            Some(r#"the calls, as a JSON list of objects with "name" and "arguments""#)
        }
        AnswerKind::Code => Some("the whole code, in one fenced block"),
        _ => None,
    }
}

fn verify_template(settings: &Settings) -> &str {
    settings
        .verify_prompt
        .as_deref()
        .unwrap_or(if settings.json_schema {
            template!("verify", "json")
        } else {
            template!("verify", "text")
        })
}

/// In one pass, so that a problem or a claim that holds `{m}` stays as it is.
fn fill(template: &str, values: [(&str, &str); 3]) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let slot = piece.split_once('}').and_then(|(name, rest)| {
            let (_, value) = values.iter().find(|(known, _)| *known == name)?;
            Some([*value, rest])
        });
        filled.extend(slot.unwrap_or(["{", piece]));
    }
    filled
}

fn list_of(kind: &str, len: usize) -> Value {
    json!({"type": "array", "items": {"type": kind}, "minItems": len, "maxItems": len})
}

impl<'a> Request<'a> {
    /// Asks for the sample at `index`.
    pub(crate) fn sample(
        settings: &'a Settings,
        conversation: &Conversation,
        index: usize,
    ) -> Self {
        let m = settings.m.to_string();
        let values = [
            ("problem", conversation.question()),
            ("claims", ""),
            ("m", &m),
        ];
        let properties = [
            ("solution", json!({"type": "string"})),
            ("answer", json!({"type": "string"})),
            ("claims", list_of("string", settings.m)),
        ];
        let template = sample_template(settings);
        let prompt = match answer_form(settings) {
            Some(form) => fill(&template.replace(r"\boxed{}", &format!("({form})")), values),
            None => fill(template, values),
        };
        Self::new(
            settings,
            conversation,
            Slot::sample(index),
            prompt,
            properties.into(),
        )
    }

    /// Asks for verdicts on the `claims` of the sample at `index`.
    pub(crate) fn verification(
        settings: &'a Settings,
        conversation: &Conversation,
        index: usize,
        claims: &[String],
    ) -> Self {
        let numbered: Vec<String> = (1..)
            .zip(claims)
            .map(|(number, claim)| format!("{number}. {claim}"))
            .collect();
        let list = numbered.join("\n");
        let count = claims.len().to_string();
        let values = [
            ("problem", conversation.question()),
            ("claims", &list),
            ("m", &count),
        ];
        let properties = [
            ("analysis", json!({"type": "string"})),
            ("verdicts", list_of("boolean", claims.len())),
        ];
        let prompt = fill(verify_template(settings), values);
        Self::new(
            settings,
            conversation,
            Slot::verification(index),
            prompt,
            properties.into(),
        )
    }

    fn new(
        settings: &'a Settings,
        conversation: &Conversation,
        slot: Slot,
        prompt: String,
        properties: IndexMap<&'static str, Value>,
    ) -> Self {
        let (endpoint, number) = match slot.stage {
            Stage::Sample => (&settings.sampler, slot.index),
            Stage::Verify => (&settings.verifier, settings.k + slot.index),
        };
        let mut messages = conversation.history().to_vec();
        messages.push(Message::user(prompt));
        let mut sampling = IndexMap::from([
            ("temperature", json!(settings.temperature)),
            ("top_p", json!(settings.top_p)),
            ("top_k", json!(settings.top_k)),
            (&settings.max_tokens_field, json!(settings.max_tokens)),
        ]);
        sampling.retain(|_, value| !value.is_null());
        let schema = ObjectSchema {
            required: properties.keys().copied().collect(),
            properties,
            additional_properties: false,
        };
        Self {
            model: &endpoint.model,
            messages,
            seed: settings
                .seed
                .wrapping_mul(SEED_STRIDE)
                .wrapping_add(number as u64)
                % SEED_LIMIT,
            sampling,
            response_format: settings.json_schema.then_some(ResponseFormat::JsonSchema {
                name: slot.stage,
                strict: true,
                schema,
            }),
        }
    }
}
