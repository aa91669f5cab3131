//! Whether a reply keeps to the format and the tool schemas that its request asked for.

use std::{collections::HashMap, sync::OnceLock};

use clr_answers::without_reasoning;
use clr_record::{Api, Conversation, Reply};
use jsonschema::Validator;
use serde_json::Value;

/// A larger schema is not checked. The largest that providers take have a fraction of this.
const MOST_SCHEMA_BYTES: usize = 1 << 20;

/// A schema that cannot be compiled, as one with a remote reference cannot, lets any JSON pass.
struct Schema {
    written: Value,
    /// Most of a request's tools are never called.
    compiled: OnceLock<Option<Validator>>,
}

impl Schema {
    fn new(written: &Value) -> Self {
        Self {
            written: written.clone(),
            compiled: OnceLock::new(),
        }
    }

    fn compile(&self) -> Option<Validator> {
        let is_usable =
            self.written.is_object() && self.written.to_string().len() <= MOST_SCHEMA_BYTES;
        // This engine takes linear time on any pattern.
        let options =
            jsonschema::options().with_pattern_options(jsonschema::PatternOptions::regex());
        is_usable
            .then(|| options.build(&self.written).ok())
            .flatten()
    }

    fn admits(&self, json: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| self.compile());
        let is_valid = |value: Value| {
            compiled
                .as_ref()
                .is_none_or(|schema| schema.is_valid(&value))
        };
        serde_json::from_str(json).is_ok_and(is_valid)
    }
}

/// What `tool_choice` asks for.
enum Calling {
    Free,
    Never,
    Required,
    Named(String),
}

/// What one request asks of its replies.
pub(crate) struct Format {
    /// If the text must be JSON.
    content: Option<Schema>,
    /// By name. A custom tool takes any text, and has none.
    tools: HashMap<String, Option<Schema>>,
    calling: Calling,
}

/// The function or custom tool in a declaration, a choice or a call. Only chat completions wrap it.
fn tool_in(holder: &Value) -> &Value {
    holder
        .get("function")
        .or(holder.get("custom"))
        .unwrap_or(holder)
}

impl Format {
    pub(crate) fn of(conversation: &Conversation) -> Self {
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
        let declared = |holder: &Value| {
            let tool = tool_in(holder);
            let schema = tool
                .get("input_schema")
                .or((holder["type"] != "custom").then(|| &tool["parameters"]))
                .map(Schema::new);
            Some((tool["name"].as_str()?.to_string(), schema))
        };
        let choice = field(&["tool_choice", "function_call"]);
        Self {
            content: asks_for_json
                .then(|| Schema::new(&format.get("json_schema").unwrap_or(&format)["schema"])),
            tools: field(&["tools", "functions"])
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(declared)
                .collect(),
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
    pub(crate) fn is_broken_by(&self, reply: &Reply) -> bool {
        let calls = reply
            .tool_calls
            .as_deref()
            .and_then(|calls| serde_json::from_str(calls).ok());
        match calls {
            _ if reply.refusal.is_some() => false,
            Some(Value::Array(calls)) => !calls.iter().all(|call| self.admits_call(tool_in(call))),
            Some(call) => !self.admits_call(&call),
            None if matches!(self.calling, Calling::Required | Calling::Named(_)) => true,
            None => self.content.as_ref().is_some_and(|schema| {
                !schema.admits(&without_reasoning(&reply.content).unwrap_or_default())
            }),
        }
    }

    fn admits_call(&self, call: &Value) -> bool {
        let name = call["name"].as_str().unwrap_or_default();
        let is_wanted = match &self.calling {
            Calling::Never => false,
            Calling::Named(wanted) => wanted == name,
            Calling::Free | Calling::Required => true,
        };
        let has_sound_arguments = |schema: &Schema| match &call["arguments"] {
            Value::Null => schema.admits("{}"),
            Value::String(text) if text.trim().is_empty() => schema.admits("{}"),
            Value::String(text) => schema.admits(text),
            value => schema.admits(&value.to_string()),
        };
        is_wanted
            && self
                .tools
                .get(name)
                .map_or(self.tools.is_empty(), |schema| {
                    schema.as_ref().is_none_or(has_sound_arguments)
                })
    }
}
