//! Whether a reply keeps to the format and the tool schemas that its request asked for.

mod schema;

use std::{collections::HashMap, sync::OnceLock};

use clr_answers::without_reasoning;
use clr_record::{Api, Conversation, Reply};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use schema::Schema;

/// How a reply fails its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breach {
    /// It is not the JSON that was asked for, or does not call as `tool_choice` says.
    Format,
    /// It calls a tool that it may, with arguments that break the tool's schema.
    Arguments,
}

/// What `tool_choice` asks for.
enum Calling {
    Free,
    Never,
    Required,
    Named(String),
}

/// What one request asks of its replies.
pub(crate) struct Format<'a> {
    /// If the text must be JSON.
    content: Option<Schema>,
    declared: Option<&'a RawValue>,
    /// Those by name, once one is called.
    tools: OnceLock<HashMap<String, Tool<'a>>>,
    calling: Calling,
}

/// A declaration. It is parsed only if it is called, since a request may have hundreds.
struct Tool<'a> {
    written: &'a RawValue,
    /// A custom tool takes any text, and has none.
    schema: OnceLock<Option<Box<Schema>>>,
}

impl<'a> Tool<'a> {
    fn named(written: &'a RawValue) -> Option<(String, Self)> {
        #[derive(Deserialize)]
        struct Named {
            name: Option<String>,
            #[serde(alias = "custom")]
            function: Option<Box<Named>>,
        }
        let holder: Named = serde_json::from_str(written.get()).ok()?;
        let name = holder.function.map_or(holder.name, |tool| tool.name)?;
        let schema = OnceLock::new();
        Some((name, Self { written, schema }))
    }

    fn schema(&self) -> Option<&Schema> {
        let parse = || {
            let holder: Value = serde_json::from_str(self.written.get()).ok()?;
            let tool = tool_in(&holder);
            let parameters = (holder["type"] != "custom").then(|| &tool["parameters"]);
            Some(Schema::new(tool.get("input_schema").or(parameters)?).into())
        };
        self.schema.get_or_init(parse).as_deref()
    }
}

/// The function or custom tool in a declaration, a choice or a call. Only chat completions wrap it.
fn tool_in(holder: &Value) -> &Value {
    holder
        .get("function")
        .or(holder.get("custom"))
        .unwrap_or(holder)
}

impl<'a> Format<'a> {
    pub(crate) fn of(conversation: &'a Conversation) -> Self {
        let field = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| conversation.field::<Value>(name))
                .unwrap_or_default()
        };
        let format = match conversation.api() {
            Api::Chat => field(&["response_format"]),
            Api::Responses => field(&["text"])["format"].clone(),
            Api::Messages => field(&["output_config"])
                .get("format")
                .cloned()
                .unwrap_or_else(|| field(&["output_format"])),
        };
        let asks_for_json = format["type"] == "json_schema" || format["type"] == "json_object";
        let declared = ["tools", "functions"]
            .into_iter()
            .find(|name| conversation.has_field(name));
        let choice = field(&["tool_choice", "function_call"]);
        Self {
            content: asks_for_json
                .then(|| Schema::new(&format.get("json_schema").unwrap_or(&format)["schema"])),
            declared: declared.and_then(|name| conversation.written_field(name)),
            tools: OnceLock::new(),
            calling: match (
                choice.as_str().or(choice["type"].as_str()),
                tool_in(&choice)["name"].as_str(),
            ) {
                (Some("none"), _) => Calling::Never,
                (Some("required" | "any"), _) => Calling::Required,
                (_, Some(name)) => Calling::Named(name.into()),
                _ => Calling::Free,
            },
        }
    }

    /// A refusal that the server marks as one breaks nothing.
    pub(crate) fn breach_by(&self, reply: &Reply) -> Option<Breach> {
        let calls = reply
            .tool_calls
            .as_deref()
            .and_then(|calls| serde_json::from_str(calls).ok());
        let calls = match calls {
            _ if reply.refusal.is_some() => return None,
            Some(Value::Array(calls)) => calls,
            call => Vec::from_iter(call),
        };
        let keeps_the_format = match &self.calling {
            Calling::Required | Calling::Named(_) if calls.is_empty() => false,
            _ if calls.is_empty() => self.content.as_ref().is_none_or(|schema| {
                schema.admits(&without_reasoning(&reply.content).unwrap_or_default())
            }),
            Calling::Never => false,
            Calling::Named(wanted) => calls.iter().all(|call| tool_in(call)["name"] == **wanted),
            Calling::Free | Calling::Required => true,
        };
        let is_sound = |call: &Value| {
            self.schema_of(call)
                .is_none_or(|schema| schema.admits(&arguments_of(call)))
        };
        match keeps_the_format {
            true => (!calls.iter().all(is_sound)).then_some(Breach::Arguments),
            false => Some(Breach::Format),
        }
    }

    /// A tool that `tools` does not name may be declared in the conversation, or be part of a set.
    fn schema_of(&self, call: &Value) -> Option<&Schema> {
        let tool = tool_in(call);
        let is_in_a_set = ["namespace", "toolset_name"]
            .iter()
            .any(|name| call[name].is_string() || tool[name].is_string());
        let by_name = || {
            let tools = self
                .declared
                .and_then(|own| serde_json::from_str(own.get()).ok());
            let tools: Vec<&RawValue> = tools.unwrap_or_default();
            tools.into_iter().filter_map(Tool::named).collect()
        };
        let name = tool["name"].as_str().filter(|_| !is_in_a_set)?;
        self.tools.get_or_init(by_name).get(name)?.schema()
    }

    /// The JSON of `calls`, with each argument that they leave out at its schema's default. To leave one
    /// out is to ask for that.
    pub(crate) fn with_defaults(&self, calls: String) -> String {
        let Ok(Value::Array(mut all)) = serde_json::from_str(&calls) else {
            return calls;
        };
        let mut has_changed = false;
        for call in &mut all {
            if let Some(filled) = self
                .schema_of(call)
                .and_then(|schema| schema.with_defaults(&arguments_of(call)))
            {
                let tool = if call.get("function").is_some() {
                    &mut call["function"]
                } else {
                    call
                };
                tool["arguments"] = filled.into();
                has_changed = true;
            }
        }
        if has_changed {
            Value::from(all).to_string()
        } else {
            calls
        }
    }
}

/// As JSON.
fn arguments_of(call: &Value) -> String {
    match &tool_in(call)["arguments"] {
        Value::Null => "{}".into(),
        Value::String(text) if text.trim().is_empty() => "{}".into(),
        Value::String(text) => text.clone(),
        value => value.to_string(),
    }
}
