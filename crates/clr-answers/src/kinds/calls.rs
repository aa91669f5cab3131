//! Tool calls that a model writes as plain text, in the forms of the common chat templates.

use std::{borrow::Cow, collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use crate::json::{self, Json};

/// Each starts a call, and its group is the tool's name.
const HEADS: [&str; 9] = [
    // Qwen3-Coder, Llama 3.1 and Seed.
    r"<function=([\w.-]+)>",
    // MiniMax, DeepSeek from V3.2 on, and Claude.
    r#"(?:\]<\]minimax\[>\[)?<(?:[\w｜]+[:｜] ?)?invoke name=["']?([\w.-]+)["']?>"#,
    // Gemma 4 and FunctionGemma.
    r"<(?:\|tool_call|start_function_call)>\s*call:([\w.-]+)",
    // GLM.
    r"<tool_call>\s*([\w.-]+)\s*(?:\n|<)",
    // Mistral.
    r"\[TOOL_CALLS\]\s*([\w.-]+)",
    // DeepSeek V3 and R1, and then V3.1.
    r"<｜tool▁call▁begin｜>function<｜tool▁sep｜>([\w.-]+)",
    r"<｜tool▁call▁begin｜>([\w.-]+)<｜tool▁sep｜>",
    // Kimi K2.
    r"<\|tool_call_begin\|>\s*(?:functions\.)?([\w.-]+)",
    // gpt-oss.
    r"to=functions\.([\w.-]+?)(?:[\s<{]|json\{)",
];
/// Each has a name and a value.
const PARAMETERS: [&str; 3] = [
    r"parameter=([\w.-]+)>(.*?)</parameter>",
    r#"parameter name="([\w.-]+)"[^>]*>(.*?)</(?:[\w｜]+[:｜] ?)?parameter>"#,
    r"arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>",
];
/// MiniMax M3 puts it before each tag, and names each tag for its argument.
const BEFORE_A_TAG: &str = "]<]minimax[>[<";
/// What a template may put round calls that are written as Python.
const AROUND_PYTHON: [(&str, &str); 5] = [
    ("<|python_tag|>", ""),
    ("<|python_start|>", "<|python_end|>"),
    ("<|tool_call_start|>", "<|tool_call_end|>"),
    ("<function_calls>", "</function_calls>"),
    ("```tool_code", "```"),
];

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&format!("(?s){}", patterns.join("|"))).expect("the patterns are constants")
}

static HEAD: LazyLock<Regex> = LazyLock::new(|| any_of(&HEADS));
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| any_of(&PARAMETERS));

/// Gemma puts these round a string, and nothing round a name.
static STRING_OR_NAME: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r#"<\|"\|>(.*?)<\|"\|>"#,
        "<escape>(.*?)<escape>",
        r"([\w$.-]+)\s*(:)",
    ])
});
/// A tag that holds no value of its own.
static BARE_TAG: LazyLock<Regex> = LazyLock::new(|| any_of(&["<[^<>=]*>"]));
/// Every call that is no Python list has one of these. Seeking them is far faster than seeking calls.
static SIGN: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        "<(?:start_)?function",
        "invoke name",
        "tool[_▁]c",
        "TOOL_CALLS",
        "=functions",
        "\\|python_",
    ])
});

/// gpt-oss calls tools on a channel that is otherwise reasoning, and this starts such a call.
pub(crate) const ON_A_CHANNEL: &str = "to=functions.";

pub(crate) fn may_have_any(text: &str) -> bool {
    text.trim_start().starts_with('[') || SIGN.is_match(text)
}

/// A tool's name and its arguments.
pub(super) type Written = (String, Json);

/// Tags do not say of what type a value is, so it is JSON if it reads as that.
fn untyped(value: &str) -> Json {
    Json::parse(value.trim()).unwrap_or_else(|_| Json::Text(value.trim().into()))
}

/// Whether `rest` has nothing but bare tags, up to the last of them.
fn is_idle(rest: &str) -> bool {
    let tagged = &rest[..rest.rfind('>').map_or(0, |last| last + 1)];
    !BARE_TAG
        .replace_all(tagged, "")
        .contains(char::is_alphanumeric)
}

/// Gemma's arguments as JSON.
fn with_quotes(body: &str) -> Cow<'_, str> {
    STRING_OR_NAME.replace_all(body, |groups: &regex::Captures<'_>| {
        let mut parts = groups.iter().skip(1).flatten().map(|part| part.as_str());
        let string = Json::Text(parts.next().unwrap_or_default().into());
        format!("{string}{}", parts.next().unwrap_or_default())
    })
}

/// The elements in `tags` up to the closing tag of their parent, whose own `text` comes before them.
fn elements<'a>(
    text: &str,
    tags: &mut impl Iterator<Item = &'a str>,
    depth: usize,
) -> Option<Json> {
    let mut children = Vec::new();
    while let (name, text) = tags
        .next()
        .filter(|_| depth < json::MOST_DEPTH)?
        .split_once('>')?
        && !name.starts_with('/')
    {
        children.push((name.to_string(), elements(text, tags, depth + 1)?));
    }
    let is_a_list = depth > 0 && children.iter().all(|(name, _)| name == "item");
    Some(match children.len() {
        0 if depth > 0 => untyped(text),
        _ if is_a_list => Json::List(children.into_iter().map(|(_, item)| item).collect()),
        // Under a name that comes twice, one value would be lost.
        count => {
            Json::Object(Some(BTreeMap::from_iter(children)).filter(|all| all.len() == count)?)
        }
    })
}

/// `None` if they were cut off, or if some of them may be in a form that is not known.
fn arguments_in(body: &str) -> Option<Json> {
    if body.trim_start().starts_with(BEFORE_A_TAG) {
        return elements("", &mut body.split(BEFORE_A_TAG).skip(1), 0);
    }
    let pair = |groups: regex::Captures<'_>| {
        let mut parts = groups.iter().skip(1).flatten();
        Some((
            parts.next()?.as_str().trim().into(),
            untyped(parts.next()?.as_str()),
        ))
    };
    let tagged: BTreeMap<String, Json> = PARAMETER.captures_iter(body).filter_map(pair).collect();
    if let (true, Some((before, _))) = (tagged.is_empty(), body.split_once('{')) {
        let (span, value) = json::all_in(&body[before.len()..])
            .ok()?
            .into_iter()
            .next()?;
        let after = &body[before.len() + span.end..];
        return (!before.contains("</") && is_idle(after)).then_some(value);
    }
    let is_all = body.contains("</") && is_idle(&PARAMETER.replace_all(body, ">"));
    is_all.then_some(Json::Object(tagged))
}

fn after_heads(text: &str) -> Option<Vec<Written>> {
    let name = |groups: regex::Captures<'_>| {
        groups
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map(|name| (groups.get_match().start(), name.range()))
    };
    let heads: Vec<_> = HEAD.captures_iter(text).filter_map(name).collect();
    let ends = heads
        .iter()
        .skip(1)
        .map(|(start, _)| *start)
        .chain([text.len()]);
    let call = |((_, name), end): (&(usize, std::ops::Range<usize>), usize)| {
        let body = text[name.end..end].trim_start_matches(['"', '\'', '>']);
        let body = match text[..name.start].ends_with("call:") {
            true => with_quotes(body),
            false => body.into(),
        };
        Some((text[name.clone()].into(), arguments_in(&body)?))
    };
    heads.iter().zip(ends).map(call).collect()
}

/// The name with which `text` starts, and what follows the `mark` after it.
fn name_before(text: &str, mark: char) -> Option<(&str, &str)> {
    let len = text.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c))?;
    let rest = text[len..].trim_start().strip_prefix(mark)?;
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        .then(|| (&text[..len], rest.trim_start()))
}

/// `f(a=1), g(b='x')`, with nothing but keywords and literals.
fn as_python(mut rest: &str) -> Option<Vec<Written>> {
    let past_commas = |text| str::trim_start_matches(text, |c: char| c == ',' || c.is_whitespace());
    let mut calls = Vec::new();
    while !rest.is_empty() {
        let (name, mut inside) = name_before(rest, '(')?;
        let mut arguments = BTreeMap::new();
        while !inside.starts_with(')') {
            let (key, value) = name_before(inside, '=')?;
            let len = json::literal_len(value)?;
            arguments.insert(key.into(), Json::parse(value[..len].trim()).ok()?);
            inside = past_commas(&value[len..]);
        }
        calls.push((name.into(), Json::Object(arguments)));
        rest = past_commas(&inside[1..]);
    }
    Some(calls)
}

/// The calls in `text`, if it has any in these forms and none was cut off. Bare Python counts only
/// as a list, since `f(x=1)` may as well be code or mathematics.
pub(super) fn in_text(text: &str) -> Option<Vec<Written>> {
    let text = text.trim();
    let wrapped = AROUND_PYTHON.iter().find_map(|(open, close)| {
        let inside = text.split_once(open)?.1.trim();
        Some(inside.strip_suffix(close).unwrap_or(inside).trim())
    });
    let listed = wrapped
        .unwrap_or(text)
        .strip_prefix('[')
        .and_then(|list| list.strip_suffix(']'));
    let python = listed.or(wrapped).and_then(|calls| as_python(calls.trim()));
    python
        .or_else(|| after_heads(text))
        .filter(|calls| !calls.is_empty())
}
