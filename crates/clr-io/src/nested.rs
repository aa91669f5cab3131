//! Layouts with several samples in a row: lists of completions, chat completions, batches and lm-eval logs.

use serde_json::Value;

use crate::{
    Column, Fault, FindAnswer, Problem, Record, Sample,
    numbers::{count, number, numbers},
    problem::Draft,
    record::text,
    sample_rows::Fields,
};

fn missing(field: &str, record: &Record) -> Fault {
    format!("there is no list `{field}`; found {}", record.listing())
}

pub(crate) fn completion_list(
    fields: &Fields<'_>,
    find_answer: FindAnswer<'_>,
) -> Result<Problem, Fault> {
    let Fields(record, options) = fields;
    let completions = options
        .completions(record)
        .ok_or_else(|| missing("completions", record))?;
    let parallel = |column| match options.find(column, record) {
        Some((name, Value::Array(list))) if list.len() != completions.len() => Err(format!(
            "`{name}` has {} entries for {} completions",
            list.len(),
            completions.len()
        )),
        found => Ok(found.and_then(|(_, value)| value.as_array())),
    };
    let scores = parallel(Column::Score)?;
    let tokens = parallel(Column::Tokens)?;
    let reasons = parallel(Column::FinishReason)?;
    let sample = |(index, completion): (usize, &Value)| {
        let score = scores
            .map(|scores| &scores[index])
            .filter(|score| !score.is_null());
        let draft = Draft {
            text: completion.as_str(),
            // search-and-learn writes 0 where it did not count.
            tokens: tokens
                .and_then(|tokens| count(number(&tokens[index])?))
                .filter(|&tokens| tokens > 0),
            finish_reason: reasons.and_then(|reasons| reasons[index].as_str()),
            verdicts: score
                .map(|score| {
                    numbers(score)
                        .ok_or(format!("the scores of completion {index} are not numbers"))
                })
                .transpose()?,
            ..Draft::default()
        };
        Ok(draft.finish(find_answer))
    };
    Ok(Problem {
        id: fields.text(Column::Id).unwrap_or_default(),
        gold: fields
            .text(Column::Gold)
            .or(text(record.get("answer")))
            .or(text(&record.get("reward_model")["ground_truth"])),
        samples: completions
            .iter()
            .enumerate()
            .map(sample)
            .collect::<Result<_, Fault>>()?,
        ..Problem::default()
    })
}

fn choices(choices: &[Value], usage: &Value, find_answer: FindAnswer<'_>) -> Vec<Sample> {
    let sample = |choice: &Value| {
        let content = &choice["message"]["content"];
        let parts = content.as_array().map(|parts| {
            parts
                .iter()
                .filter_map(|part| part["text"].as_str())
                .collect::<String>()
        });
        let log_prob =
            |token: &Value| number(&token["logprob"]).map_or(f32::NAN, |value| value as f32);
        let log_probs = match (
            &choice["logprobs"]["content"],
            &choice["logprobs"]["token_logprobs"],
        ) {
            (Value::Array(tokens), _) => tokens.iter().map(log_prob).collect(),
            (_, legacy @ Value::Array(_)) => numbers(legacy).unwrap_or_default(),
            _ => Vec::new(),
        };
        let draft = Draft {
            text: parts
                .as_deref()
                .or(content.as_str())
                .or(choice["text"].as_str()),
            // `usage` covers all the choices together.
            tokens: number(&usage["completion_tokens"])
                .and_then(count)
                .filter(|_| choices.len() == 1),
            log_probs,
            finish_reason: choice["finish_reason"].as_str(),
            ..Draft::default()
        };
        draft.finish(find_answer)
    };
    choices.iter().map(sample).collect()
}

pub(crate) fn chat(fields: &Fields<'_>, find_answer: FindAnswer<'_>) -> Result<Problem, Fault> {
    let record = fields.0;
    let samples = match record.get("choices").as_array() {
        Some(list) => choices(list, record.get("usage"), find_answer),
        None if record.has("error") => vec![Sample::failed()],
        None => return Err(missing("choices", record)),
    };
    Ok(Problem {
        id: fields.text(Column::Id).unwrap_or_default(),
        gold: fields.text(Column::Gold),
        samples,
        ..Problem::default()
    })
}

pub(crate) fn batch(record: &Record, find_answer: FindAnswer<'_>) -> Result<Problem, Fault> {
    let id = text(record.get("custom_id"))
        .ok_or_else(|| format!("there is no `custom_id`; found {}", record.listing()))?;
    let body = &record.get("response")["body"];
    let samples = body["choices"].as_array().map_or_else(
        || vec![Sample::failed()],
        |list| choices(list, &body["usage"], find_answer),
    );
    Ok(Problem {
        id,
        samples,
        ..Problem::default()
    })
}

pub(crate) fn lm_eval(record: &Record, find_answer: FindAnswer<'_>) -> Result<Problem, Fault> {
    let requests = record
        .get("resps")
        .as_array()
        .ok_or_else(|| missing("resps", record))?;
    let [Value::Array(responses)] = &requests[..] else {
        return Err("`resps` must hold one list of generated texts".into());
    };
    let sample = |response: &Value| match response.as_str() {
        Some(text) => Ok(Draft {
            text: Some(text),
            ..Draft::default()
        }
        .finish(find_answer)),
        None => Err("`resps` holds likelihoods, and only generated text can be voted on"),
    };
    // Some tasks keep the whole worked solution as their target.
    let gold = text(record.get("target")).map(|target| {
        find_answer(&target, false)
            .filter(|_| target.contains('\n'))
            .unwrap_or(target)
    });
    let samples = responses.iter().map(sample).collect::<Result<_, _>>()?;
    Ok(Problem {
        id: text(record.get("doc_id")).unwrap_or_default(),
        gold,
        samples,
        ..Problem::default()
    })
}
