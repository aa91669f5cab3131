//! What a model said, whether it comes from a server, a journal or a file.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    calls,
    ending::{Ending, finish_reason_of},
    json::parse_leniently,
    log_probs,
    numbers::{count, number},
    signals::Signals,
};

/// One choice of a chat completion. Serde gives it as a journal holds it.
///
/// ```
/// use clr_record::{Ending, Reply};
///
/// let completion = serde_json::json!({
///     "choices": [{"message": {"content": "It is 4"}, "finish_reason": "length"}],
///     "usage": {"prompt_tokens": 9, "completion_tokens": 4},
/// });
/// let replies = Reply::all_in(&completion["choices"], &completion["usage"]).unwrap();
/// assert_eq!((replies[0].length(), replies[0].ending()), (4, Ending::CutOff));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The text. Reasoning that a server puts in a field of its own is no part of it.
    pub content: String,
    /// The tools that it calls, as the JSON of the message's `tool_calls`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_calls: Option<String>,
    /// Why it ended, in the server's word.
    pub finish_reason: Option<String>,
    /// The size of the request, if the server said.
    pub prompt_tokens: Option<u64>,
    /// The size of this reply, if the server said.
    pub completion_tokens: Option<u64>,
    /// The log-probability of each token, if there are any. NaN is one that is missing.
    #[serde(skip)]
    pub log_probs: Vec<f32>,
    /// What is known of its log-probs beyond those.
    #[serde(default, skip_serializing_if = "Signals::is_empty")]
    pub signals: Signals,
    /// What the model or the server said in declining to answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// What the server says that it cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// The model that [a client's whole reply](Self::of_any) names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Reply {
    /// A finished reply of which only the text is known.
    pub fn new(content: impl Into<String>) -> Self {
        Self {
            content: content.into(),
            ..Self::default()
        }
    }

    /// What stands for a request that failed.
    pub fn failed() -> Self {
        Self {
            finish_reason: Some("error".into()),
            ..Self::default()
        }
    }

    /// The replies in those two fields of a chat completion; `None` if `choices` is no list.
    pub fn all_in(choices: &Value, usage: &Value) -> Option<Vec<Self>> {
        let mut replies: Vec<Self> = choices.as_array()?.iter().map(Self::of_choice).collect();
        // `usage` covers all the choices together, and cannot be split among several.
        if let [only] = &mut replies[..] {
            let tokens = |name: &str| Some(count(number(&usage[name])?)? as u64);
            only.prompt_tokens = tokens("prompt_tokens");
            // Some providers count reasoning only in the total.
            let beyond_prompt = tokens("total_tokens")
                .zip(only.prompt_tokens)
                .map(|(total, prompt)| total.saturating_sub(prompt));
            only.completion_tokens = tokens("completion_tokens").max(beyond_prompt);
            only.cost = cost_in(usage);
        }
        Some(replies)
    }

    /// The reply in an object of the Responses API; `None` if it has no `output`.
    pub fn of_response(response: &Value) -> Option<Self> {
        let output = response["output"].as_array()?;
        let of_type = |name: &'static str| output.iter().filter(move |item| item["type"] == name);
        let parts = of_type("message")
            .filter(|message| message["phase"] != "commentary")
            .filter_map(|message| message["content"].as_array())
            .flatten();
        let calls: Vec<Value> = calls::in_output(output).map(calls::of_item).collect();
        let tokens = |name: &str| Some(count(number(&response["usage"][name])?)? as u64);
        let ending = match response["status"].as_str() {
            _ if response["incomplete_details"]["reason"] == "content_filter" => Ending::Blocked,
            Some("incomplete") => Ending::CutOff,
            Some("failed" | "cancelled") => Ending::Failed,
            _ => Ending::Finished,
        };
        Some(Self {
            tool_calls: (!calls.is_empty()).then(|| Value::from(calls).to_string()),
            finish_reason: Some(ending.reason().into()),
            prompt_tokens: tokens("input_tokens"),
            completion_tokens: tokens("output_tokens"),
            refusal: parts
                .clone()
                .find_map(|part| part["refusal"].as_str())
                .map(String::from),
            cost: cost_in(&response["usage"]),
            ..Self::new(joined(parts))
        })
    }

    /// The reply in a message of Anthropic's API, or in any other message of the assistant's.
    pub(crate) fn of_message(message: &Value) -> Self {
        let blocks = message["content"].as_array().into_iter().flatten();
        let call = |block: &Value| json!({"name": block["name"], "toolset_name": block["toolset_name"], "arguments": block["input"]});
        let calls: Vec<Value> = blocks
            .filter(|block| block["type"] == "tool_use")
            .map(call)
            .collect();
        // The prompt's cached tokens, and the work of a compaction, are counted apart from the rest.
        let usage = &message["usage"];
        let iterations = usage["iterations"].as_array().into_iter().flatten();
        let parts = iterations.filter(|own| own["type"] == "compaction");
        let tokens = |names: &[&str]| {
            let parts = parts.clone().chain([usage]);
            let counts = parts.flat_map(|part| names.iter().map(move |name| &part[name]));
            let counts = counts.filter_map(|own| Some(count(number(own)?)? as u64));
            counts.reduce(u64::saturating_add)
        };
        let finish_reason = message["stop_reason"].as_str().map(finish_reason_of);
        let plain = Self::of_choice(&json!({"message": message, "finish_reason": finish_reason}));
        Self {
            tool_calls: (!calls.is_empty())
                .then(|| Value::from(calls).to_string())
                .or(plain.tool_calls),
            prompt_tokens: tokens(&[
                "input_tokens",
                "cache_creation_input_tokens",
                "cache_read_input_tokens",
            ]),
            completion_tokens: tokens(&["output_tokens"]),
            cost: cost_in(usage),
            ..plain
        }
    }

    /// The reply in whatever a client gave back: a completion, a choice, an object of the Responses
    /// API, a message, or a conversation. `None` for any other value, which may be an answer itself.
    pub fn of_any(value: &Value) -> Option<Self> {
        let is_a_choice = |choice: &Value| {
            choice["message"].is_object() && has_words(&choice["message"])
                || choice["finish_reason"].is_string()
                    && (choice["text"].is_string() || choice.get("message").is_some())
        };
        let reply = match value {
            Value::Array(turns) if is_a_message(turns.last()?) => {
                let is_own = |turn: &&Value| turn["role"] == "assistant" || turn["role"] == "model";
                let last = turns.iter().rfind(is_own);
                Some(last.map(Self::of_message).unwrap_or_default())
            }
            _ if is_a_choice(value) => Some(Self::of_choice(value)),
            _ if is_a_choice(&value["choices"][0]) => {
                let replies = Self::all_in(&value["choices"], &value["usage"])?;
                replies.into_iter().next()
            }
            _ if value["object"] == "response" || value["output"][0]["type"].is_string() => {
                Self::of_response(value)
            }
            _ => is_a_message(value).then(|| Self::of_message(value)),
        };
        let model = value["model"].as_str().filter(|name| !name.is_empty());
        Some(Self {
            model: model.map(String::from),
            ..reply?
        })
    }

    fn of_choice(choice: &Value) -> Self {
        let message = &choice["message"];
        let content = match &message["content"] {
            // A spoken reply has a transcript, and the older completions endpoint has no messages.
            Value::Null => message["audio"]["transcript"]
                .as_str()
                .or(choice["text"].as_str())
                .unwrap_or_default()
                .into(),
            content => text_of(content),
        };
        let refusal = message["refusal"]
            .as_str()
            .filter(|words| !words.trim().is_empty());
        let mut reply = Self {
            finish_reason: choice["finish_reason"]
                .as_str()
                .or(choice["finish_reason"]["type"].as_str())
                .map(String::from),
            tool_calls: tool_calls(message),
            refusal: refusal.map(String::from),
            ..Self::new(content)
        };
        reply.read_log_probs(&choice["logprobs"]);
        reply
    }

    /// Takes a list of numbers, or a choice's `logprobs` in any of its forms.
    pub fn read_log_probs(&mut self, field: &Value) {
        self.log_probs = log_probs::of_tokens(field);
        log_probs::set_certainty(&log_probs::certainties(field), &mut self.signals);
    }

    /// [`read_log_probs`](Self::read_log_probs) on the JSON of that field, without a tree of all of it.
    pub fn read_written_log_probs(&mut self, json: &str) {
        self.set_log_probs(parse_leniently(json, log_probs::of_json).unwrap_or_default());
    }

    /// Takes the log-probs of its `tokens`.
    pub fn set_log_probs(&mut self, tokens: log_probs::Tokens) {
        self.log_probs = tokens.own;
        log_probs::set_certainty(&tokens.certainties, &mut self.signals);
    }

    /// Turns its log-probs into signals, and drops them.
    pub fn condense(&mut self) {
        if !self.log_probs.is_empty() {
            self.completion_tokens = Some(self.length());
            log_probs::summarise(&std::mem::take(&mut self.log_probs), &mut self.signals);
        }
    }

    /// How it ended.
    pub fn ending(&self) -> Ending {
        let reason = self.finish_reason.as_deref().unwrap_or_default();
        Ending::named(reason).unwrap_or(Ending::CutOff)
    }

    /// The server's count of its tokens, else the number of log-probs, else of words.
    pub fn length(&self) -> u64 {
        match (self.completion_tokens, self.log_probs.len()) {
            (Some(tokens), _) => tokens,
            (None, 0) => count_words(&self.content) as u64,
            (None, log_probs) => log_probs as u64,
        }
    }
}

/// As `split_whitespace` counts them, which for a whole reply takes longer than finding its answer.
fn count_words(text: &str) -> usize {
    const BLOCK: usize = 128;
    // These start every space that is not ASCII.
    let may_be_wide = |byte: u8| matches!(byte, 0xc2 | 0xe1..=0xe3);
    let bytes = text.as_bytes();
    let starts_a_wide_space =
        |at: usize| may_be_wide(bytes[at]) && text[at..].starts_with(char::is_whitespace);
    if !text.is_ascii() && (0..bytes.len()).any(starts_a_wide_space) {
        return text.split_whitespace().count();
    }
    let is_space = |byte: u8| (byte == b' ') | (byte.wrapping_sub(b'\t') < 5);
    let starts = |(before, own): (&[u8], &[u8])| {
        let pairs = before.iter().zip(own);
        usize::from(
            pairs
                .map(|(&a, &b)| u8::from(is_space(a) & !is_space(b)))
                .sum::<u8>(),
        )
    };
    let blocks = bytes
        .chunks(BLOCK)
        .zip(bytes.get(1..).unwrap_or_default().chunks(BLOCK));
    usize::from(bytes.first().is_some_and(|&first| !is_space(first)))
        + blocks.map(starts).sum::<usize>()
}

#[test]
fn words_are_counted_as_the_standard_library_does() {
    for gap in (0..=0x3100).filter_map(char::from_u32) {
        for text in [
            format!("{gap}a{gap}{gap}é b{gap}").repeat(40),
            gap.to_string(),
        ] {
            assert_eq!(
                count_words(&text),
                text.split_whitespace().count(),
                "{gap:?}"
            );
        }
    }
}

fn has_words(message: &Value) -> bool {
    let names = ["content", "tool_calls", "function_call", "refusal"];
    names.iter().any(|name| message.get(name).is_some())
}

fn is_a_message(value: &Value) -> bool {
    const ROLES: [&str; 6] = ["assistant", "model", "user", "system", "tool", "developer"];
    ROLES.iter().any(|role| value["role"] == *role) && has_words(value)
}

/// With a user's own key, OpenRouter's `cost` is only its fee, and the provider's bill stands beside it.
fn cost_in(usage: &Value) -> Option<f64> {
    let amount = |value: &Value| number(value).filter(|cost| cost.is_finite() && *cost >= 0.0);
    let own = amount(&usage["cost"]);
    let is_billed_apart =
        |upstream: &f64| usage["is_byok"].as_bool().unwrap_or(Some(*upstream) != own);
    let upstream =
        amount(&usage["cost_details"]["upstream_inference_cost"]).filter(is_billed_apart);
    own.into_iter()
        .chain(upstream)
        .reduce(|own, upstream| own + upstream)
}

fn tool_calls(message: &Value) -> Option<String> {
    match (&message["tool_calls"], &message["function_call"]) {
        (calls @ Value::Array(list), _) if !list.is_empty() => Some(calls.to_string()),
        (_, older_form @ Value::Object(_)) => Some(older_form.to_string()),
        _ => None,
    }
}

fn visible_text(part: &Value) -> Option<&str> {
    let is_visible = matches!(
        part["type"].as_str(),
        None | Some("text" | "input_text" | "output_text")
    );
    part.as_str()
        .or(part["text"].as_str().filter(|_| is_visible))
}

/// The text of a message that comes in parts. A line break keeps `42` and `7 rows` from becoming
/// `427`. Citations split a sentence at its spaces and marks, and there none is added.
fn joined<'a>(parts: impl Iterator<Item = &'a Value>) -> String {
    let mut text = String::new();
    for part in parts.filter_map(visible_text) {
        let is_a_joint = |c: char| c.is_whitespace() || ",;:)".contains(c);
        let ends_a_sentence = part
            .strip_prefix('.')
            .is_some_and(|rest| !rest.starts_with(char::is_numeric));
        if !(text.is_empty()
            || part.is_empty()
            || text.ends_with(char::is_whitespace)
            || part.starts_with(is_a_joint)
            || ends_a_sentence)
        {
            text.push('\n');
        }
        text += part;
    }
    text
}

/// The words in a message's `content`, which is a string or a list of parts.
pub(crate) fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => joined(parts.iter()),
        other => other.as_str().unwrap_or_default().into(),
    }
}
