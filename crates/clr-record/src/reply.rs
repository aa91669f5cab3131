//! What a model said, whether it comes from a server, a journal or a file.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    log_probs,
    numbers::{count, number},
    signals::Signals,
};

/// How a reply came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The model had said all that it meant to.
    Finished,
    /// A token limit or a filter stopped it.
    CutOff,
    /// The server failed.
    Failed,
}

/// Any other finish reason is taken to mean [`Ending::Finished`].
const ENDINGS: [(&str, Ending); 11] = [
    ("length", Ending::CutOff),
    ("max_tokens", Ending::CutOff),
    ("model_length", Ending::CutOff),
    ("model_context_window_exceeded", Ending::CutOff),
    ("content_filter", Ending::CutOff),
    ("refusal", Ending::CutOff),
    ("error", Ending::Failed),
    ("abort", Ending::Failed),
    ("aborted", Ending::Failed),
    ("cancelled", Ending::Failed),
    ("insufficient_system_resource", Ending::Failed),
];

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
            only.cost = number(&usage["cost"]).filter(|cost| cost.is_finite() && *cost >= 0.0);
        }
        Some(replies)
    }

    /// The reply in an object of the Responses API; `None` if it has no `output`.
    pub fn of_response(response: &Value) -> Option<Self> {
        let output = response["output"].as_array()?;
        let of_type = |name: &'static str| output.iter().filter(move |item| item["type"] == name);
        let parts = of_type("message")
            .filter_map(|message| message["content"].as_array())
            .flatten();
        let calls: Vec<Value> = of_type("function_call").cloned().collect();
        let tokens = |name: &str| Some(count(number(&response["usage"][name])?)? as u64);
        let finish_reason = match response["status"].as_str() {
            Some("incomplete") => "length",
            Some("failed" | "cancelled") => "error",
            _ => "stop",
        };
        Some(Self {
            tool_calls: (!calls.is_empty()).then(|| Value::from(calls).to_string()),
            finish_reason: Some(finish_reason.into()),
            prompt_tokens: tokens("input_tokens"),
            completion_tokens: tokens("output_tokens"),
            ..Self::new(parts.filter_map(visible_text).collect::<String>())
        })
    }

    fn of_choice(choice: &Value) -> Self {
        let message = &choice["message"];
        let content = match &message["content"] {
            // The older completions endpoint has no messages.
            Value::Null => choice["text"].as_str().unwrap_or_default().into(),
            content => text_of(content),
        };
        let refusal = message["refusal"]
            .as_str()
            .filter(|words| !words.trim().is_empty());
        let mut reply = Self {
            finish_reason: choice["finish_reason"].as_str().map(String::from),
            tool_calls: tool_calls(message),
            refusal: refusal.map(String::from),
            ..Self::new(content)
        };
        reply.read_log_probs(&choice["logprobs"]);
        reply
    }

    /// Takes a list of numbers, or a choice's `logprobs` in any of its forms.
    #[doc(hidden)]
    pub fn read_log_probs(&mut self, field: &Value) {
        self.log_probs = log_probs::of_tokens(field);
        if let Some(certainty) = log_probs::certainty(field) {
            self.signals.set(log_probs::CERTAINTY, certainty);
        }
    }

    /// Turns its log-probs into signals, and drops them.
    #[doc(hidden)]
    pub fn condense(&mut self) {
        if !self.log_probs.is_empty() {
            self.completion_tokens = Some(self.length());
            log_probs::summarise(&std::mem::take(&mut self.log_probs), &mut self.signals);
        }
    }

    /// How it ended.
    pub fn ending(&self) -> Ending {
        let Some(reason) = &self.finish_reason else {
            return Ending::Finished;
        };
        let known = ENDINGS
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(reason.trim()));
        known.map_or(Ending::Finished, |&(_, ending)| ending)
    }

    /// The server's count of its tokens, else the number of log-probs, else of words.
    pub fn length(&self) -> u64 {
        match (self.completion_tokens, self.log_probs.len()) {
            (Some(tokens), _) => tokens,
            (None, 0) => self.content.split_whitespace().count() as u64,
            (None, log_probs) => log_probs as u64,
        }
    }
}

fn tool_calls(message: &Value) -> Option<String> {
    match (&message["tool_calls"], &message["function_call"]) {
        (calls @ Value::Array(list), _) if !list.is_empty() => Some(calls.to_string()),
        (_, older_form @ Value::Object(_)) => Some(older_form.to_string()),
        _ => None,
    }
}

fn visible_text(part: &Value) -> Option<&str> {
    let is_visible = matches!(part["type"].as_str(), None | Some("text" | "output_text"));
    part["text"].as_str().filter(|_| is_visible)
}

/// The words in a message's `content`, which is a string or a list of parts.
pub(crate) fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(visible_text).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}
