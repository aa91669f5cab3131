//! Our own prompts: for a solution, for its claims, and for verdicts on them.

use clr_answers::AnswerKind;
use serde::{Deserialize, Serialize};

use crate::settings::{Claims, Settings};

macro_rules! text {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../prompts/", $name, ".txt"))),+)
    };
}

/// The templates of one run. A journal holds them, so that rewording ours changes no run midway.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Prompts {
    pub(crate) sample: String,
    pub(crate) claims: String,
    pub(crate) verify: String,
}

/// What the prompt asks for in place of a box, for the kinds of answer that do not fit in one.
pub(crate) fn answer_form(settings: &Settings) -> Option<&'static str> {
    match settings.kind()? {
        _ if settings.wording.sample_prompt.is_some() => None,
        AnswerKind::Json => Some("the JSON value, in one fenced block"),
        AnswerKind::ToolCall => {
            Some(r#"the calls, as a JSON list of objects with "name" and "arguments""#)
        }
        AnswerKind::Code => Some("the whole code, in one fenced block"),
        _ => None,
    }
}

impl Prompts {
    pub(crate) fn new(settings: &Settings) -> Self {
        let lists_claims = settings.claims == Claims::Inline
            || settings.claims == Claims::Auto && settings.verifies();
        let sample = match (settings.wording.json_schema, lists_claims) {
            (true, true) => text!("solve", "answer-json", "list-json", "good-claims"),
            (true, false) => text!("solve", "answer-json"),
            (false, true) => text!("solve", "answer-text", "list-text", "good-claims"),
            (false, false) => text!("solve", "answer-text"),
        };
        let answer = answer_form(settings).unwrap_or(r"your answer, in a LaTeX \boxed command");
        let (claims, verify) = if settings.wording.json_schema {
            (
                text!("claims", "good-claims", "claims-json"),
                [text!("verify"), text!("verify-json")],
            )
        } else {
            (
                text!("claims", "good-claims", "claims-text"),
                [text!("verify"), text!("verify-text")],
            )
        };
        Self {
            sample: settings
                .wording
                .sample_prompt
                .clone()
                .unwrap_or_else(|| sample.replace("{answer}", answer)),
            claims: claims.into(),
            verify: settings
                .wording
                .verify_prompt
                .clone()
                .unwrap_or_else(|| verify.join("\n")),
        }
    }

    /// Those of a journal of format 1, which does not hold them.
    pub(crate) fn first(settings: &Settings) -> Self {
        let ending = if settings.wording.json_schema {
            text!("first/sample-json")
        } else {
            text!("first/sample-text")
        };
        let mut sample = [text!("first/sample"), ending].join("\n");
        if let Some(form) = answer_form(settings) {
            sample = sample.replace(r"\boxed{}", &format!("({form})"));
        }
        Self {
            sample: settings.wording.sample_prompt.clone().unwrap_or(sample),
            ..Self::new(settings)
        }
    }
}

/// In one pass, so that a problem or a claim that holds `{m}` stays as it is.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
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
