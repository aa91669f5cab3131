//! What a user may change in the requests that are sent.

/// How the model is asked for its solutions and its verdicts. Start from `default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wording {
    /// Ask for JSON by schema instead of free text.
    pub json_schema: bool,
    /// Replaces the sampling prompt. It must hold `{problem}`, and may hold `{m}`.
    pub sample_prompt: Option<String>,
    /// Replaces the verifying prompt. It must hold `{problem}` and `{claims}`, and may hold `{m}`.
    pub verify_prompt: Option<String>,
}

/// The fields that shape a reply. Each is sent only if it is set. Start from `default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sampling {
    /// A conversation's own wins.
    pub temperature: Option<f64>,
    /// A conversation's own wins.
    pub top_p: Option<f64>,
    /// On vLLM and SGLang, -1 turns it off.
    pub top_k: Option<i64>,
    /// It is sent under the name in `max_tokens_field`.
    pub max_tokens: Option<u32>,
    /// `max_tokens` at first. OpenAI's reasoning models need `max_completion_tokens`.
    pub max_tokens_field: String,
}

impl Default for Sampling {
    fn default() -> Self {
        Self {
            temperature: None,
            top_p: None,
            top_k: None,
            max_tokens: None,
            max_tokens_field: "max_tokens".into(),
        }
    }
}
