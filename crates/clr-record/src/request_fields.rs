//! The fields of a request that shape its reply. Only these are taken from a row of questions, whose other
//! columns may hold its solution, and only these are logged, since any other may hold a key.

/// Those of a chat request that are text.
pub const TEXT: &[&str] = &[
    "user",
    "reasoning_effort",
    "verbosity",
    "service_tier",
    "prompt_cache_key",
    "safety_identifier",
    "grammar",
    "guided_regex",
    "guided_grammar",
];

/// Those that may be any JSON.
pub const JSON: &[&str] = &[
    "tools",
    "tool_choice",
    "parallel_tool_calls",
    "functions",
    "function_call",
    "response_format",
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "typical_p",
    "max_tokens",
    "max_completion_tokens",
    "min_tokens",
    "stop",
    "stop_token_ids",
    "presence_penalty",
    "frequency_penalty",
    "repetition_penalty",
    "repeat_penalty",
    "logit_bias",
    "logprobs",
    "top_logprobs",
    "seed",
    "store",
    "modalities",
    "web_search_options",
    "chat_template_kwargs",
    "guided_json",
    "guided_choice",
    "structured_outputs",
];

/// Datasets use these names too, for text. Only an object is a request's.
pub const OBJECTS: [&str; 3] = ["reasoning", "thinking", "provider"];

/// The model, and what the Responses API and Anthropic's have besides.
const OTHERS: [&str; 12] = [
    "model",
    "system",
    "instructions",
    "text",
    "include",
    "truncation",
    "previous_response_id",
    "max_output_tokens",
    "max_tool_calls",
    "stop_sequences",
    "output_config",
    "output_format",
];

/// Whether a field of this `name` shapes the reply, in any API.
pub fn shapes_the_reply(name: &str) -> bool {
    [TEXT, JSON, &OBJECTS, &OTHERS]
        .iter()
        .any(|names| names.contains(&name))
}
