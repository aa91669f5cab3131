//! The APIs in which a model can be asked, and how their requests and replies differ.

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{calls, reply::Reply};

/// A request is answered in the API in which it came.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// OpenAI's chat completions, which most servers have.
    #[default]
    Chat,
    /// OpenAI's Responses API.
    Responses,
    /// Anthropic's Messages API.
    Messages,
}

impl Api {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    /// Its route below a base URL.
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }

    /// The field of a request that holds its messages.
    pub fn messages_field(self) -> &'static str {
        match self {
            Self::Chat | Self::Messages => "messages",
            Self::Responses => "input",
        }
    }

    /// The field of a reply that holds what the model wrote.
    pub fn output_field(self) -> &'static str {
        match self {
            Self::Chat => "choices",
            Self::Responses => "output",
            Self::Messages => "content",
        }
    }

    /// The names in `usage` of the tokens that were read, and of those that were written.
    pub fn token_fields(self) -> [&'static str; 2] {
        match self {
            Self::Chat => ["prompt_tokens", "completion_tokens"],
            Self::Responses | Self::Messages => ["input_tokens", "output_tokens"],
        }
    }

    /// The reply in the `body` that a server sent; `None` if it is none of this API.
    pub fn reply_in(self, body: &Value) -> Option<Reply> {
        body[self.output_field()].as_array()?;
        match self {
            Self::Chat if body["choices"][0].is_object() => {
                Reply::all_in(&body["choices"], &body["usage"])?
                    .into_iter()
                    .next()
            }
            Self::Chat => None,
            Self::Responses => Reply::of_response(body),
            Self::Messages => Some(Reply::of_message(body)),
        }
    }

    /// Puts `answer` in the place of the one that `body` has: the arguments of its calls, or its text.
    pub fn replace_answer(self, body: &mut Value, answer: &str) {
        #[derive(Deserialize)]
        struct Call<'a> {
            name: String,
            #[serde(borrow)]
            arguments: &'a RawValue,
        }
        let calls = self.calls_in(body);
        if calls.is_empty() {
            for (place, text) in self.texts_in(body).into_iter().enumerate() {
                *text = if place == 0 { answer } else { "" }.into();
            }
            return;
        }
        let mut others: Vec<Call<'_>> = serde_json::from_str(answer).unwrap_or_default();
        for call in calls {
            // The answer names a tool together with its namespace.
            let group = call["namespace"].as_str().or(call["toolset_name"].as_str());
            let name = group
                .into_iter()
                .chain([calls::name_of(call)])
                .collect::<Vec<_>>()
                .join(".");
            if let Some(place) = others.iter().position(|other| other.name == name) {
                calls::set_arguments(call, others.remove(place).arguments.get());
            }
        }
    }

    fn calls_in(self, body: &mut Value) -> Vec<&mut Value> {
        let output = items(body.get_mut(self.output_field()));
        match self {
            Self::Chat => output
                .flat_map(|choice| items(choice.pointer_mut("/message/tool_calls")))
                .filter_map(|call| {
                    let is_custom = call.get("custom").is_some();
                    call.get_mut(if is_custom { "custom" } else { "function" })
                })
                .collect(),
            Self::Messages => output.filter(|block| block["type"] == "tool_use").collect(),
            Self::Responses => output.filter(|item| calls::is_a_call(item)).collect(),
        }
    }

    fn texts_in(self, body: &mut Value) -> Vec<&mut Value> {
        let output = items(body.get_mut(self.output_field()));
        match self {
            Self::Chat => output
                .filter_map(|choice| choice.pointer_mut("/message/content"))
                .collect(),
            Self::Messages => output.filter_map(|block| block.get_mut("text")).collect(),
            Self::Responses => {
                let messages = output
                    .filter(|item| item["type"] == "message" && item["phase"] != "commentary");
                let parts = messages.flat_map(|message| items(message.get_mut("content")));
                parts.filter_map(|part| part.get_mut("text")).collect()
            }
        }
    }
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}
