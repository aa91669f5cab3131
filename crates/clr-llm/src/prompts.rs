//! The two requests.

use serde_json::{Value, json};

use crate::{Settings, journal::Stage};

macro_rules! template {
    ($task:literal, $form:literal) => {
        concat!(
            include_str!(concat!("../prompts/", $task, ".txt")),
            "\n",
            include_str!(concat!("../prompts/", $task, "-", $form, ".txt"))
        )
    };
}

pub(crate) fn sample_template(settings: &Settings) -> &str {
    settings
        .sample_prompt
        .as_deref()
        .unwrap_or(if settings.json_schema {
            template!("sample", "json")
        } else {
            template!("sample", "text")
        })
}

pub(crate) fn verify_template(settings: &Settings) -> &str {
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
        let known = values
            .iter()
            .find_map(|(name, value)| Some([*value, piece.strip_prefix(name)?.strip_prefix('}')?]));
        filled.extend(known.unwrap_or(["{", piece]));
    }
    filled
}

/// The request for sample `index`, or with its `claims` for their verdicts.
pub(crate) fn request(
    settings: &Settings,
    stage: Stage,
    index: usize,
    problem: &str,
    claims: &[String],
) -> Value {
    let list = |item: Value, len: usize| json!({"type": "array", "items": item, "minItems": len, "maxItems": len});
    let text = json!({"type": "string"});
    let (model, template, count, fields) = match stage {
        Stage::Sample => {
            let fields =
                json!({"solution": text, "answer": text, "claims": list(text.clone(), settings.m)});
            (
                &settings.sampler.model,
                sample_template(settings),
                settings.m,
                fields,
            )
        }
        Stage::Verify => {
            let fields = json!({"analysis": text, "verdicts": list(json!({"type": "boolean"}), claims.len())});
            (
                &settings.verifier.model,
                verify_template(settings),
                claims.len(),
                fields,
            )
        }
    };
    let numbered: Vec<String> = claims
        .iter()
        .zip(1..)
        .map(|(claim, number)| format!("{number}. {claim}"))
        .collect();
    let prompt = fill(
        template,
        [
            ("problem", problem),
            ("claims", &numbered.join("\n")),
            ("m", &count.to_string()),
        ],
    );
    // Below 2^31, which every server takes as it is. The stride keeps neighbouring seeds from sharing requests.
    let seed = settings
        .seed
        .wrapping_mul(1_000_003)
        .wrapping_add((stage as usize * settings.k + index) as u64)
        % (1 << 31);
    let mut body =
        json!({"model": model, "messages": [{"role": "user", "content": prompt}], "seed": seed});
    let optional = [
        ("temperature", json!(settings.temperature)),
        ("top_p", json!(settings.top_p)),
        ("top_k", json!(settings.top_k)),
        (&settings.max_tokens_field, json!(settings.max_tokens)),
    ];
    optional
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .for_each(|(name, value)| body[name] = value);
    if settings.json_schema {
        let required: Vec<&String> = fields
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
            .collect();
        let schema = json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false});
        body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": stage, "strict": true, "schema": schema}});
    }
    body
}
