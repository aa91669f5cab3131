//! Writes a problem so that reading it gives the same one.

use clr_answers::{Basis, Form};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::fields::{FORMAT, Fallback, ProblemField, RULE_PREFIX, SampleField, USAGE};
use crate::{ending::Ending, problem::Problem, sample::Sample};

fn put<M: SerializeMap>(
    map: &mut M,
    field: impl Into<&'static str>,
    value: impl Serialize,
) -> Result<(), M::Error> {
    map.serialize_entry(field.into(), &value)
}

fn put_if_any<M: SerializeMap>(
    map: &mut M,
    field: impl Into<&'static str>,
    value: Option<impl Serialize>,
) -> Result<(), M::Error> {
    value.map_or(Ok(()), |value| put(map, field, value))
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        put(&mut map, ProblemField::ClrFormat, FORMAT)?;
        for (rule, value) in &self.rules {
            map.serialize_entry(&format!("{RULE_PREFIX}{rule}"), value)?;
        }
        put(&mut map, ProblemField::Id, &self.id)?;
        for (name, text) in &self.fields {
            if matches!(ProblemField::named(name), ProblemField::Unknown)
                && !name.starts_with(RULE_PREFIX)
            {
                map.serialize_entry(name, text)?;
            }
        }
        put_if_any(&mut map, USAGE, self.usage.as_ref())?;
        put_if_any(&mut map, ProblemField::Problem, self.question.as_ref())?;
        match self
            .gold
            .clone()
            .filter(|_| !self.gold_items.is_empty())
            .map(serde_json::value::RawValue::from_string)
        {
            Some(Ok(list)) => put(&mut map, ProblemField::Gold, list)?,
            _ => put(&mut map, ProblemField::Gold, &self.gold)?,
        }
        put(&mut map, ProblemField::Trajectories, &self.samples)?;
        map.end()
    }
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let transcript = self.transcript.as_deref();
        if self.reading.basis != Basis::Unread {
            put(&mut map, SampleField::Answer, &self.answer)?;
        }
        put_if_any(
            &mut map,
            SampleField::Text,
            transcript.map(|words| &words.text),
        )?;
        if self.reading.form != Form::Marked {
            put(&mut map, SampleField::ClrForm, self.reading.form)?;
        }
        put(&mut map, SampleField::Tokens, self.length)?;
        match (transcript, self.ending) {
            (Some(words), _) => put(&mut map, SampleField::FinishReason, &words.finish_reason)?,
            (None, Ending::Finished) => {}
            (None, other) => put(&mut map, SampleField::FinishReason, other.reason())?,
        }
        if transcript.is_some() || !self.embeddings.is_empty() {
            put(&mut map, SampleField::Claims, claims(self))?;
        }
        put_if_any(
            &mut map,
            SampleField::Verdicts,
            self.verdicts.as_ref().map(|_| self.verdicts_by_claim()),
        )?;
        put_if_any(&mut map, SampleField::Fallback, fallback(self))?;
        put_if_any(&mut map, SampleField::ClrMeanLogProb, self.mean_log_prob)?;
        if !self.signals.is_empty() {
            put(&mut map, SampleField::Signals, &self.signals)?;
        }
        put_if_any(&mut map, SampleField::Outputs, self.outputs.as_ref())?;
        put_if_any(&mut map, SampleField::Generator, self.generator.as_ref())?;
        put_if_any(&mut map, SampleField::Cost, self.cost)?;
        put_if_any(&mut map, SampleField::Correct, self.correct)?;
        map.end()
    }
}

#[derive(Serialize)]
struct Claim<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    embedding: Option<&'a Vec<f32>>,
}

fn claims(sample: &Sample) -> Vec<Claim<'_>> {
    let verdicts = sample.verdicts_by_claim();
    let claim = |place| Claim {
        text: sample.claims().get(place),
        verdict: verdicts.get(place).copied().flatten(),
        embedding: sample.embeddings.get(place),
    };
    (0..sample.claims().len().max(sample.embeddings.len()))
        .map(claim)
        .collect()
}

fn fallback(sample: &Sample) -> Option<Fallback> {
    match (&sample.unchecked[..], sample.claims()) {
        ([], _) => None,
        (_, []) => Some(Fallback::NoClaims),
        _ => Some(Fallback::NoVerdicts),
    }
}
