//! Reads a problem field by field, straight into its samples.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

use super::{
    fields::{FORMAT, Fallback, ProblemField, RULE_PREFIX, SampleField, Seen, USAGE},
    values::{AsWritten, IfShaped, Label, Loose, Medium, Number, Numbers, Scalar, Written},
};
use crate::{log_probs, numbers::count, problem::Problem, reply::Reply, sample::Sample};

/// The commonest K. Samples are large enough for it to matter that their list is not moved as it
/// grows.
const USUAL_SAMPLES: usize = 32;

pub(super) struct ProblemSeed(pub(super) Medium);

impl<'de> DeserializeSeed<'de> for ProblemSeed {
    type Value = Problem;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Problem, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for ProblemSeed {
    type Value = Problem;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with `trajectories`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Problem, A::Error> {
        let Self(source) = self;
        let mut problem = Problem::default();
        let mut samples = None;
        let mut seen = Seen::default();
        while let Some(name) = map.next_key::<String>()? {
            let field = ProblemField::named(&name);
            match field {
                ProblemField::ClrFormat => check_format(map.next_value()?)?,
                ProblemField::Unknown if let Some(rule) = name.strip_prefix(RULE_PREFIX) => {
                    // A table gives a null to the rows that lack one.
                    if let Some(value) = map.next_value::<Option<Value>>()?
                        && problem.rules.insert(rule.into(), value).is_some()
                    {
                        return Err(A::Error::custom(format_args!("duplicate field `{name}`")));
                    }
                    continue;
                }
                ProblemField::Unknown if name == USAGE => {
                    match map.next_value_seed(AsWritten(source))? {
                        Written::Nested(json) => problem.usage = serde_json::from_str(&json).ok(),
                        label => problem.keep_field(&name, &label.text().unwrap_or_default()),
                    }
                    continue;
                }
                ProblemField::Id => {
                    problem.id = map
                        .next_value_seed(Scalar {
                            source,
                            field: field.into(),
                        })?
                        .unwrap_or_default()
                }
                ProblemField::Gold => match map.next_value_seed(AsWritten(source))? {
                    Written::Nested(json) => {
                        problem.set_gold(&serde_json::from_str(&json).map_err(A::Error::custom)?);
                        problem.gold = Some(json);
                    }
                    plain => problem.gold = plain.text(),
                },
                ProblemField::Trajectories => {
                    samples = Some(map.next_value_seed(SamplesSeed(source))?)
                }
                ProblemField::Unknown => {
                    if let Some(text) = map.next_value_seed(Label(source))? {
                        if name == "question" && problem.question_digest().is_none() {
                            problem.note_question(&text);
                        }
                        problem.keep_field(&name, &text);
                    }
                    continue;
                }
                ProblemField::Problem => {
                    problem.question = map.next_value_seed(AsWritten(source))?.text();
                    continue;
                }
            }
            seen.add(field as u32, field)?;
        }
        problem.gold.take_if(|gold| gold.trim().is_empty());
        problem.samples =
            samples.ok_or_else(|| A::Error::missing_field(ProblemField::Trajectories.into()))?;
        Ok(problem)
    }
}

fn check_format<E: Error>(format: Option<u32>) -> Result<(), E> {
    match format {
        Some(newer) if newer > FORMAT => Err(E::custom(format_args!(
            "problems format {newer} needs a newer clr"
        ))),
        _ => Ok(()),
    }
}

struct SamplesSeed(Medium);

impl<'de> DeserializeSeed<'de> for SamplesSeed {
    type Value = Vec<Sample>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for SamplesSeed {
    type Value = Vec<Sample>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of trajectories")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let Self(source) = self;
        let mut samples = Vec::with_capacity(USUAL_SAMPLES);
        while let Some(()) = list.next_element_seed(SampleSeed {
            source,
            samples: &mut samples,
        })? {}
        samples.shrink_to_fit();
        Ok(samples)
    }
}

/// It adds its sample to the list itself. Handed back through serde, a sample is copied four times.
struct SampleSeed<'a> {
    source: Medium,
    samples: &'a mut Vec<Sample>,
}

impl<'de> DeserializeSeed<'de> for SampleSeed<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl SampleSeed<'_> {
    fn refusal<E: Error>(&self, rule: &str) -> E {
        E::custom(format_args!("trajectory {}: {rule}", self.samples.len()))
    }

    fn tokens<E: Error>(&self, value: Option<Number>) -> Result<Option<u64>, E> {
        match value.map(|Number(tokens)| count(tokens)) {
            Some(None) => Err(self.refusal("`tokens` must be a whole number from 0 up")),
            tokens => Ok(tokens.flatten().map(|tokens| tokens as u64)),
        }
    }

    fn grade<E: Error>(&self, value: Option<Number>) -> Result<Option<bool>, E> {
        match value {
            None => Ok(None),
            Some(Number(0.0)) => Ok(Some(false)),
            Some(Number(1.0)) => Ok(Some(true)),
            Some(_) => Err(self.refusal("`correct` must be true or false")),
        }
    }
}

impl<'de> Visitor<'de> for SampleSeed<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a trajectory, which is an object")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut reply = Reply::default();
        // An `answer` of null is still a statement, and then the text is not searched.
        let mut stated_answer = None;
        let mut has_text = false;
        let mut claims: Option<Vec<Claim>> = None;
        let mut verdicts = None;
        let mut fallback: Option<Fallback> = None;
        let mut mean_log_prob = None;
        let mut form = None;
        let mut correct = None;
        let mut signals = Value::Null;
        let mut outputs = None;
        let mut generator = Value::Null;
        let mut cost = Value::Null;
        let loose = Loose(self.source);
        let mut seen = Seen::default();
        while let Some(field) = map.next_key()? {
            match field {
                SampleField::Answer => {
                    stated_answer = Some(map.next_value_seed(AsWritten(self.source))?.text())
                }
                SampleField::Text => {
                    has_text = true;
                    reply.content = map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                SampleField::Tokens => reply.completion_tokens = self.tokens(map.next_value()?)?,
                SampleField::FinishReason => reply.finish_reason = map.next_value()?,
                SampleField::Claims => claims = map.next_value()?,
                SampleField::Verdicts => verdicts = floats(map.next_value()?),
                SampleField::Fallback => fallback = map.next_value::<IfShaped<_>>()?.get(),
                SampleField::LogProbs => {
                    reply.log_probs = floats(map.next_value()?).unwrap_or_default()
                }
                SampleField::ClrMeanLogProb => mean_log_prob = map.next_value()?,
                SampleField::ClrForm => form = map.next_value()?,
                SampleField::Signals => signals = map.next_value_seed(loose)?,
                // As text, so that a long number loses no digit.
                SampleField::Outputs => {
                    outputs = map.next_value_seed(AsWritten(self.source))?.text()
                }
                SampleField::Generator => generator = map.next_value_seed(loose)?,
                SampleField::Cost => cost = map.next_value_seed(loose)?,
                SampleField::Correct => correct = self.grade(map.next_value()?)?,
                SampleField::Unknown => {
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
            }
            seen.add(field as u32, field)?;
        }

        let sample = self.samples.push_mut(match stated_answer {
            Some(answer) if !has_text => Sample::measuring(&reply, answer),
            Some(answer) => Sample::from_reply(reply, answer),
            None => Sample::unread(reply),
        });
        sample.verdicts = verdicts;
        sample.correct = correct;
        sample.reading.form = form.unwrap_or_default();
        if let (None, Some(mean)) = (sample.mean_log_prob, mean_log_prob) {
            sample.mean_log_prob = Some(mean);
            sample.signals.set(log_probs::MEAN, f64::from(mean));
        }
        if !(signals.is_null() && generator.is_null() && cost.is_null()) {
            sample.read_signals(&signals);
            sample.read_generator(&generator);
            sample.read_cost(&cost);
        }
        if let Some(outputs) = outputs {
            sample.read_outputs(&outputs.into());
        }
        let claim_count = claims.as_ref().map_or(0, Vec::len);
        if let Some(claims) = claims {
            add_claims(sample, claims);
        }
        if fallback.is_some() {
            mark_unchecked(sample, claim_count);
        }
        Ok(())
    }
}

fn floats(list: Option<Numbers>) -> Option<Vec<f32>> {
    list.map(|Numbers(values)| values)
}

#[derive(Deserialize)]
#[serde(expecting = "a claim, which is an object")]
struct Claim {
    text: Option<IfShaped<String>>,
    verdict: Option<Number>,
    embedding: Option<Numbers>,
}

/// The sample's own list of verdicts wins over those of its claims.
fn add_claims(sample: &mut Sample, mut claims: Vec<Claim>) {
    if sample.verdicts.is_none() && claims.iter().any(|claim| claim.verdict.is_some()) {
        let verdict = |claim: &Claim| claim.verdict.map_or(f32::NAN, |Number(value)| value as f32);
        sample.verdicts = Some(claims.iter().map(verdict).collect());
    }
    if let Some(transcript) = &mut sample.transcript {
        let text = |claim: &mut Claim| {
            claim
                .text
                .take()
                .and_then(IfShaped::get)
                .unwrap_or_default()
        };
        transcript.claims = claims.iter_mut().map(text).collect();
    }
    if claims.iter().any(|claim| claim.embedding.is_some()) {
        let embedding = |claim: Claim| floats(claim.embedding).unwrap_or_default();
        sample.embeddings = claims.into_iter().map(embedding).collect();
    }
}

/// In a sample with a `fallback`, a claim without a verdict has null. Earlier files have one half
/// there, which no check gave, since claims are checked by yes or no.
fn mark_unchecked(sample: &mut Sample, claims: usize) {
    let listed = sample.verdicts.take();
    let listed = listed.unwrap_or_else(|| vec![f32::NAN; claims.max(1)]);
    let measured = |verdict: f32| (!verdict.is_nan() && verdict != 0.5).then_some(verdict);
    sample.set_verdicts(listed.into_iter().map(measured));
}
