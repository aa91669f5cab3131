//! Layouts with several samples in a row: lists of completions, chat completions, batches and
//! lm-eval logs.

use clr_record::{
    Error, Problem, Reply, Sample, Signal, log_probs,
    numbers::{count, number, numbers},
};
use serde_json::{Value, json};

use crate::{
    fields::{Fields, reply_in},
    layout::Column,
    record::{Record, text},
};

fn missing(field: &str, record: &Record) -> Error {
    Error::invalid(format_args!(
        "there is no list `{field}`; found {}",
        record.listing()
    ))
}

pub(crate) fn failed_sample() -> Sample {
    Sample::measuring(&Reply::failed(), None)
}

pub(crate) fn problem(id: Option<String>, gold: Option<&Value>, samples: Vec<Sample>) -> Problem {
    let mut problem = Problem::new(samples);
    problem.id = id.unwrap_or_default();
    problem.set_gold(gold.unwrap_or(&Value::Null));
    problem
}

/// The list in `column` that has an entry for each of `len` completions. Without one, every entry
/// is null.
fn list_beside<'a>(fields: &Fields<'a>, column: Column, len: usize) -> Result<&'a Value, Error> {
    match fields.find(column) {
        Some((name, Value::Array(list))) if list.len() != len => Err(Error::invalid(format_args!(
            "`{name}` has {} entries for {len} completions",
            list.len()
        ))),
        Some((_, list)) => Ok(list),
        None => Ok(&Value::Null),
    }
}

/// Picks a completion's entry from a list with one for each. Any other value is of them all.
fn entry_of(index: usize, len: usize) -> impl Fn(&Value) -> &Value {
    move |value| match value {
        Value::Array(entries) if entries.len() == len => &entries[index],
        common => common,
    }
}

/// vLLM's offline outputs have, for each token, an object with the log-probs by token id.
fn read_offline_log_probs(output: &Value, reply: &mut Reply) {
    let ids = output["token_ids"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    let token = |(place, by_id): (usize, &Value)| {
        let top: Vec<&Value> = by_id
            .as_object()
            .into_iter()
            .flat_map(|by_id| by_id.values())
            .collect();
        let own = match top[..] {
            [only] => only,
            _ => ids
                .get(place)
                .map_or(&Value::Null, |id| &by_id[id.to_string()]),
        };
        json!({"logprob": own["logprob"], "top_logprobs": (top.len() > 1).then_some(&top)})
    };
    match (
        output["logprobs"].as_array(),
        number(&output["cumulative_logprob"]),
    ) {
        (Some(tokens), _) => reply.read_log_probs(&tokens.iter().enumerate().map(token).collect()),
        (_, Some(sum)) if sum.is_finite() && !ids.is_empty() => {
            reply.signals.set(log_probs::MEAN, sum / ids.len() as f64)
        }
        _ => {}
    }
}

pub(crate) fn completion_list(fields: &Fields<'_>) -> Result<Problem, Error> {
    let record = fields.record;
    let predictions = fields.options.predictions(record);
    let texts = fields.options.completions(record);
    let completions = texts
        .or(predictions)
        .ok_or_else(|| missing("completions", record))?;
    let grades = list_beside(fields, Column::Correct, completions.len())?;
    let scores = list_beside(fields, Column::Score, completions.len())?;
    let tokens = list_beside(fields, Column::Tokens, completions.len())?;
    list_beside(fields, Column::FinishReason, completions.len())?;

    let mut samples = Vec::new();
    for (index, completion) in completions.iter().enumerate() {
        let mut reply = reply_in(completion);
        // vLLM's outputs are objects.
        let reason = completion["finish_reason"].as_str().map(String::from);
        reply.finish_reason =
            (fields.finish_reason(|all| &all[index]).or(reason)).or(reply.finish_reason);
        // search-and-learn writes 0 where it did not count.
        let counted = number(&tokens[index])
            .and_then(count)
            .filter(|&tokens| tokens > 0);
        let counted = counted.or(completion["token_ids"].as_array().map(Vec::len));
        reply.completion_tokens = counted
            .map(|tokens| tokens as u64)
            .or(reply.completion_tokens);
        match &fields.value(Column::LogProbs).unwrap_or(&Value::Null)[index] {
            Value::Null => read_offline_log_probs(completion, &mut reply),
            listed => reply.read_log_probs(listed),
        }
        let mut sample = match (texts, predictions) {
            (None, Some(_)) => Sample::measuring(
                &reply,
                text(completion).filter(|answer| fields.is_an_answer(answer)),
            ),
            _ => Sample::unread(reply),
        };
        sample.correct = grades[index].as_bool();
        if let (Some(_), Value::Bool(grade), false) =
            (predictions, &scores[index], fields.is_mapped(Column::Score))
        {
            // Qwen2.5-Math's evaluation calls the grades of its predictions `score`.
            sample.correct = Some(*grade);
        } else if Signal::read(&scores[index]) != Ok(None) {
            let refusal = || {
                Error::invalid(format_args!(
                    "the scores of completion {index} are not numbers"
                ))
            };
            sample.verdicts = Some(numbers(&scores[index]).ok_or_else(refusal)?);
        }
        if let Some(outputs @ Value::Array(_)) =
            fields.value(Column::Outputs).and_then(|all| all.get(index))
        {
            sample.read_outputs(outputs);
        }
        let own = entry_of(index, completions.len());
        fields.add_origin(&mut sample, &own);
        fields.add_signals(&mut sample, &own);
        samples.push(sample);
    }
    let elsewhere = [
        record.get("answer"),
        &record.get("reward_model")["ground_truth"],
    ];
    let gold = fields
        .given(Column::Gold)
        .or(elsewhere.into_iter().find(|gold| text(gold).is_some()));
    Ok(problem(fields.text(Column::Id), gold, samples))
}

/// `None` if `choices` is no list.
fn samples_in(choices: &Value, usage: &Value) -> Option<Vec<Sample>> {
    let replies = Reply::all_in(choices, usage)?;
    Some(replies.into_iter().map(Sample::unread).collect())
}

fn response_sample(response: &Value) -> Sample {
    Sample::unread(Reply::of_response(response).unwrap_or_else(Reply::failed))
}

pub(crate) fn chat(fields: &Fields<'_>) -> Result<Problem, Error> {
    let record = fields.record;
    let mut samples = match samples_in(record.get("choices"), record.get("usage")) {
        Some(samples) => samples,
        None if record.get("output").is_array() => {
            let response = record.fields.clone().into_iter().collect();
            vec![response_sample(&response)]
        }
        None if record.has("error") => vec![failed_sample()],
        None => return Err(missing("choices", record)),
    };
    let len = samples.len();
    for (index, sample) in samples.iter_mut().enumerate() {
        fields.add_origin(sample, entry_of(index, len));
        if len == 1 {
            fields.add_signals(sample, |value| value);
        } else {
            fields.add_signals(sample, entry_of(index, len));
        }
    }
    Ok(problem(
        fields.text(Column::Id),
        fields.given(Column::Gold),
        samples,
    ))
}

pub(crate) fn batch(fields: &Fields<'_>) -> Result<Problem, Error> {
    let record = fields.record;
    let named = fields
        .text(Column::Id)
        .filter(|_| fields.is_mapped(Column::Id));
    let Some(id) = named.or(text(record.get("custom_id"))) else {
        return Err(Error::invalid(format_args!(
            "there is no `custom_id`; found {}",
            record.listing()
        )));
    };
    let body = &record.get("response")["body"];
    let samples = samples_in(&body["choices"], &body["usage"]);
    let mut samples = samples.unwrap_or_else(|| vec![response_sample(body)]);
    for sample in &mut samples {
        sample.read_generator(&body["model"]);
    }
    Ok(problem(Some(id), None, samples))
}

pub(crate) fn lm_eval(record: &Record) -> Result<Problem, Error> {
    let requests = record
        .get("resps")
        .as_array()
        .ok_or_else(|| missing("resps", record))?;
    let [Value::Array(responses)] = &requests[..] else {
        return Err(Error::invalid(
            "`resps` must hold one list of generated texts",
        ));
    };
    let sample = |response: &Value| match response.as_str() {
        Some(text) => Ok(Sample::unread(Reply::new(text))),
        None => Err(Error::invalid(
            "`resps` holds likelihoods, and only generated text can be voted on",
        )),
    };
    let samples = responses.iter().map(sample).collect::<Result<_, _>>()?;
    let mut problem = problem(
        text(record.get("doc_id")),
        Some(record.get("target")),
        samples,
    );
    let doc = record.get("doc");
    if let Some(question) = Column::Problem
        .usual_names()
        .iter()
        .find_map(|name| doc[name].as_str())
    {
        problem.note_question(question);
    }
    Ok(problem)
}

/// The generated texts in a row of lighteval's details, as it writes them now or before version 0.11.
pub(crate) fn lighteval_texts(record: &Record) -> Option<&Vec<Value>> {
    let now = record.get("model_response")["text"].as_array();
    let before = record.get("predictions").as_array();
    // It once had a list for each request.
    now.or(before.map(|texts| texts.first().and_then(Value::as_array).unwrap_or(texts)))
}

pub(crate) fn lighteval(fields: &Fields<'_>) -> Result<Problem, Error> {
    let record = fields.record;
    let texts = lighteval_texts(record).ok_or_else(|| missing("predictions", record))?;
    let texts: Option<Vec<&str>> = texts.iter().map(Value::as_str).collect();
    let texts = texts.filter(|texts| !texts.is_empty()).ok_or_else(|| {
        Error::invalid("the row holds no generated text, and only that can be voted on")
    })?;
    let samples = texts
        .into_iter()
        .map(|text| Sample::unread(Reply::new(text)));
    let doc = record.get("doc");
    let indices = numbers(&doc["gold_index"]).unwrap_or_default();
    let chosen = indices.iter().map(|&index| &doc["choices"][index as usize]);
    let accepted: Vec<Value> = chosen
        .flat_map(|choice| choice.as_array().cloned().unwrap_or(vec![choice.clone()]))
        .collect();
    let accepted = (!accepted.is_empty()).then(|| Value::from(accepted));
    let id = fields.text(Column::Id).or(text(&doc["id"]));
    let mut problem = problem(
        id,
        fields.given(Column::Gold).or(accepted.as_ref()),
        samples.collect(),
    );
    if let Some(question) = doc["query"].as_str().or(record.get("example").as_str()) {
        problem.note_question(question);
    }
    Ok(problem)
}
