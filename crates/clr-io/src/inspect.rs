//! The logs of Inspect, in which the epochs of a sample are the samples of a problem.

use clr_record::{Error, Problem, Reply, Sample};
use serde_json::{Value, json};

use crate::{nested::problem, record::text};

pub(crate) const NO_SAMPLES: &str = "this log of Inspect's has no samples";

/// One epoch of one of Inspect's samples.
pub(crate) fn epoch(entry: &Value) -> Result<Problem, Error> {
    let id = text(&entry["id"]).ok_or_else(|| Error::invalid("a sample of the log has no `id`"))?;
    let mut sample = Sample::unread(reply(entry));
    sample.read_generator(&entry["output"]["model"]);
    // With several scorers, nothing says which is the grade.
    let mut scores = entry["scores"]
        .as_object()
        .into_iter()
        .flat_map(|scores| scores.values());
    if let (Some(only), None) = (scores.next(), scores.next()) {
        sample.correct = match only["value"].as_str() {
            Some("C") => Some(true),
            Some("I") => Some(false),
            _ => None,
        };
    }
    let mut problem = problem(Some(id), Some(&entry["target"]), vec![sample]);
    problem.note_question(entry["input"].as_str().unwrap_or_default());
    Ok(problem)
}

fn reply(entry: &Value) -> Reply {
    let choice = &entry["output"]["choices"][0];
    let message = &choice["message"];
    let has_output = !message.is_null() || text(&entry["output"]["completion"]).is_some();
    if !entry["error"].is_null() || !has_output {
        return Reply::failed();
    }
    let call = |call: &Value| json!({"name": call["function"], "arguments": call["arguments"]});
    let calls: Vec<Value> = message["tool_calls"]
        .as_array()
        .into_iter()
        .flatten()
        .map(call)
        .collect();
    let choices = json!([{"message": {"content": message["content"], "tool_calls": calls}, "finish_reason": choice["stop_reason"], "logprobs": choice["logprobs"]}]);
    let usage = json!({"completion_tokens": entry["output"]["usage"]["output_tokens"]});
    let mut reply = Reply::all_in(&choices, &usage)
        .and_then(|mut only| only.pop())
        .unwrap_or_else(Reply::failed);
    reply.content = resolved(&reply.content, entry).into();
    let completion = resolved(
        entry["output"]["completion"].as_str().unwrap_or_default(),
        entry,
    )
    .trim();
    // An agent's completion is what it submitted, perhaps after the words of its last message.
    let answers = calls
        .iter()
        .filter_map(|call| call["arguments"]["answer"].as_str());
    let mut submitted = answers.map(|answer| resolved(answer, entry).trim());
    match submitted.find(|answer| !answer.is_empty() && completion.ends_with(answer)) {
        Some(answer) => (reply.content, reply.tool_calls) = (answer.into(), None),
        None if completion.is_empty() || completion == reply.content.trim() => {}
        None => (reply.content, reply.tool_calls) = (completion.into(), None),
    }
    reply
}

/// A long text may be kept apart, under its hash.
fn resolved<'a>(text: &'a str, entry: &'a Value) -> &'a str {
    let hash = text.strip_prefix("attachment://");
    hash.and_then(|hash| entry["attachments"][hash].as_str())
        .unwrap_or(text)
}

/// The samples in a `.eval` file, which is a zip archive. `None` if it is any other archive.
#[cfg(feature = "compressed")]
pub(crate) fn open(
    path: &std::path::Path,
    location: &clr_record::Location,
) -> Option<crate::row::Rows> {
    use std::io::Read;

    use crate::row::{MAX_RECORD_BYTES, Row, too_long};

    let mut archive =
        zip::ZipArchive::new(std::io::BufReader::new(std::fs::File::open(path).ok()?)).ok()?;
    let names = archive
        .file_names()
        .flatten()
        .filter(|name| name.starts_with("samples/") && name.ends_with(".json"));
    let names: Vec<String> = names.map(String::from).collect();
    if names.is_empty() {
        let is_a_log = ["header.json", "_journal/start.json"]
            .iter()
            .any(|name| archive.index_for_name(name).is_some());
        return is_a_log.then(|| {
            Box::new(std::iter::once(Err(location.error(NO_SAMPLES)))) as crate::row::Rows
        });
    }
    let location = location.clone();
    let row = move |(place, name): (usize, String)| {
        let location = location.at(place + 1);
        let mut text = String::new();
        let entry = archive
            .by_name(&name)
            .map_err(|cause| location.io_error(cause.into()))?;
        let len = entry
            .take(MAX_RECORD_BYTES as u64 + 1)
            .read_to_string(&mut text);
        match len.map_err(|cause| location.io_error(cause))? {
            len if len > MAX_RECORD_BYTES => Err(too_long().at(&location)),
            _ => Ok(Row::Json(text, location)),
        }
    };
    Some(Box::new(names.into_iter().enumerate().map(row)))
}
