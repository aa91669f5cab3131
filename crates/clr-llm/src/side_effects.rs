//! Which requests must be sent only once: those that change state upstream, or let the provider run tools.
//!
//! The lists are from the types of OpenAI's and Anthropic's SDKs, and hold in every API. A type of tool that
//! is not known counts as the provider's, since that costs only the vote.

use clr_record::Conversation;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

/// The fields that hold state, or turn on a provider's tools. A stored `prompt` may bring tools that the
/// request does not show.
const FIELDS: [&str; 12] = [
    "conversation",
    "background",
    "prompt",
    "container",
    "thread",
    "compaction",
    "fallback_credit_token",
    "mcp_servers",
    "web_search_options",
    "plugins",
    "search_parameters",
    "enable_search",
];

/// The types of the tools that a client runs. Anthropic's have a version after these.
const CLIENT_TOOLS: [&str; 10] = [
    "function",
    "custom",
    "apply_patch",
    "local_shell",
    "computer",
    "bash",
    "text_editor",
    "memory",
    "browser_toolset",
    "wait",
];

/// The items of a conversation that make the provider act.
const COMMANDS: [&str; 2] = ["compaction_trigger", "mcp_approval_response"];

/// A tool, a message or a part of one, without its texts and schemas, which may be large.
#[derive(Deserialize)]
struct Outline<'a> {
    r#type: Option<String>,
    execution: Option<String>,
    environment: Option<Value>,
    #[serde(borrow)]
    tools: Option<&'a RawValue>,
    #[serde(borrow)]
    tool: Option<&'a RawValue>,
    #[serde(borrow)]
    definition: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_changes: Option<&'a RawValue>,
}

/// No API declares a tool further down than in a namespace in a change in a block of a message.
const MOST_DEPTH: usize = 8;

/// Whether `holds` of the object `json`, or of any in that list. One that cannot be read might.
fn any_in(json: Option<&RawValue>, holds: impl Fn(Outline<'_>) -> bool) -> bool {
    let Some(json) = json else { return false };
    let items = match json.get().starts_with('[') {
        true => serde_json::from_str(json.get()).unwrap_or_default(),
        false => vec![json],
    };
    let mut objects = items.iter().filter(|item| item.get().starts_with('{'));
    objects.any(|item| serde_json::from_str(item.get()).map_or(true, &holds))
}

fn has_a_hosted_tool(tools: Option<&RawValue>, depth: usize) -> bool {
    any_in(tools, |tool| match tool.r#type.as_deref() {
        _ if depth == MOST_DEPTH => true,
        None => false,
        Some("namespace") => has_a_hosted_tool(tool.tools, depth + 1),
        Some("shell") => tool.environment.is_some_and(|own| own["type"] != "local"),
        Some(kind) => {
            let is_it = |known: &&str| {
                kind.strip_prefix(known)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
            };
            tool.execution.as_deref() != Some("client") && !CLIENT_TOOLS.iter().any(is_it)
        }
    })
}

/// Whether messages, or parts of them, hold a command or declare a hosted tool.
fn any_acts(items: Option<&RawValue>, depth: usize) -> bool {
    any_in(items, |item| {
        let parts = [item.content, item.tool_changes, item.tool];
        item.r#type.is_some_and(|kind| COMMANDS.contains(&&*kind))
            || has_a_hosted_tool(item.tools, depth)
            || has_a_hosted_tool(item.definition, depth)
            || depth < MOST_DEPTH && parts.into_iter().any(|own| any_acts(own, depth + 1))
    })
}

/// Whether `request` changes state upstream, or lets the provider run tools. It is then sent once.
pub fn has_side_effects(request: &Conversation) -> bool {
    let field = |name| request.field::<Value>(name).unwrap_or_default();
    let is_on = |value: Value| {
        !value.is_null() && value != false && value.as_array().is_none_or(|own| !own.is_empty())
    };
    let warms_a_cache = field("prompt_cache_options")["prewarm"] == true
        || field("generate") == false
        || field("max_tokens") == 0;
    FIELDS.into_iter().map(field).any(is_on)
        || warms_a_cache
        || field("multi_agent")["enabled"] == true
        || has_a_hosted_tool(request.written_field("tools"), 0)
        || any_acts(request.written_messages().map(|own| &**own), 0)
}
