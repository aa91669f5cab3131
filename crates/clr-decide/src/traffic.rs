//! The kinds of answer that a model or a strategy learned from. On any other, neither its confidence nor its
//! rules hold.

use std::collections::{BTreeMap, BTreeSet};

use clr_answers::{AnswerRules, Body, Form, Names, Parts, Said};
use clr_methods::{Ballot, FittedModel};
use clr_record::{Ending, Sample};
use serde::{Deserialize, Serialize};

use crate::{prepare::Prepared, reading::said};

/// The first replies of a problem stand for the rest.
const MOST_READ: usize = 7;

/// What a smaller share of the training problems had, or lacked, is a slip of the model's.
const RARE: f64 = 0.02;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Labels,
    Numbers,
    Sentences,
    Code,
    #[strum(serialize = "JSON")]
    Json,
    #[strum(serialize = "tool calls")]
    ToolCalls,
}

/// What one answer looks like.
struct Shape {
    kind: Kind,
    /// Its outermost fields, if it is JSON or calls a tool.
    fields: BTreeSet<String>,
}

fn answer_of(sample: &Sample) -> Option<Said<'_>> {
    said(sample).filter(|said| !said.text.is_empty() && said.form != Form::Refusal)
}

impl Shape {
    /// `None` for a refusal, which any traffic may have.
    fn of(text: &str, parts: Option<&Parts>, names: &Names) -> Option<Self> {
        let kind = match parts.map_or(Body::Label, |parts| parts.body) {
            Body::Refusal => return None,
            Body::Words => Kind::Sentences,
            Body::Code => Kind::Code,
            Body::Json => Kind::Json,
            Body::Calls => Kind::ToolCalls,
            _ if text.contains(|c: char| c.is_numeric() || c == '\\') => Kind::Numbers,
            _ => Kind::Labels,
        };
        let named = parts.filter(|_| matches!(kind, Kind::Json | Kind::ToolCalls));
        let fields = named.into_iter().flat_map(|parts| &parts.fields);
        let outermost: BTreeSet<u32> = fields.map(|field| names.outermost(field.path)).collect();
        let fields = outermost.into_iter().map(|path| names.path(path)).collect();
        Some(Self { kind, fields })
    }

    fn all_of<'a>(samples: impl Iterator<Item = &'a Sample>, rules: &AnswerRules) -> Vec<Self> {
        let answers: Vec<Said<'_>> = samples.filter_map(answer_of).take(MOST_READ).collect();
        let mut rules = rules.clone();
        rules.exact = false;
        let comparison = rules.compare(&answers, false);
        let pairs = answers.iter().zip(&comparison.answers);
        pairs
            .filter_map(|(said, compared)| {
                Self::of(said.text, compared.parts.as_deref(), &comparison.names)
            })
            .collect()
    }

    fn all_in(prepared: &Prepared) -> Vec<Self> {
        let samples = prepared.problem.samples.iter();
        // The pool's own parts serve, unless it has none, or took its answers for programs because they were run.
        if prepared.rules().exact || samples.clone().any(|own| own.outputs.is_some()) {
            return Self::all_of(samples, &prepared.rules().answers());
        }
        let pairs = samples.zip(prepared.pool.samples());
        let answers = pairs.filter_map(|(sample, ballot)| Some((answer_of(sample)?, ballot)));
        let shape = |(said, ballot): (Said<'_>, &Ballot)| {
            Self::of(said.text, ballot.parts.as_deref(), &prepared.names)
        };
        answers.take(MOST_READ).filter_map(shape).collect()
    }

    /// The commonest kind among `shapes`, with the fields that any of that kind has.
    fn usual(shapes: Vec<Self>) -> Option<Self> {
        let count = |kind: &Kind| shapes.iter().filter(|own| own.kind == *kind).count();
        let kind = shapes.iter().map(|own| own.kind).rev().max_by_key(count)?;
        let of_the_kind = shapes.into_iter().filter(|own| own.kind == kind);
        let fields = of_the_kind.flat_map(|own| own.fields).collect();
        Some(Self { kind, fields })
    }
}

/// For each kind of answer that some problems had, the fields that nearly all of those had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic(BTreeMap<Kind, BTreeSet<String>>);

impl Traffic {
    /// That of some training `problems`.
    pub fn of<'a>(problems: impl IntoIterator<Item = &'a Prepared>) -> Self {
        let mut tallies: BTreeMap<Kind, (f64, BTreeMap<String, f64>)> = BTreeMap::new();
        for shape in problems
            .into_iter()
            .map(Shape::all_in)
            .filter_map(Shape::usual)
        {
            let (count, fields) = tallies.entry(shape.kind).or_default();
            *count += 1.0;
            for field in shape.fields {
                *fields.entry(field).or_default() += 1.0;
            }
        }
        let all: f64 = tallies.values().map(|(count, _)| count).sum();
        let mut traffic = Self::default();
        for (kind, (count, mut fields)) in tallies {
            if count >= RARE * all {
                fields.retain(|_, had| *had >= (1.0 - RARE) * count);
                traffic.0.insert(kind, fields.into_keys().collect());
            }
        }
        traffic
    }

    /// That of `model`. It is empty for an older file, which then takes answers of any kind.
    pub(crate) fn of_model(model: &FittedModel) -> Self {
        let stored = model.traffic().map(Self::deserialize);
        stored.and_then(Result::ok).unwrap_or_default()
    }

    /// `model`, which then says that it learned from this traffic.
    pub fn written_into(&self, model: FittedModel) -> FittedModel {
        model.with_traffic(serde_json::json!(self))
    }

    /// What is new about an answer of this `shape`, if anything.
    fn novelty(&self, shape: &Shape) -> Option<String> {
        let kind = shape.kind;
        // Maths has answers with no digit too, such as `east` or `B`.
        let of_maths = || self.0.get(&Kind::Numbers).filter(|_| kind == Kind::Labels);
        let Some(fields) = self.0.get(&kind).or_else(of_maths) else {
            let known: Vec<String> = self.0.keys().map(Kind::to_string).collect();
            let known = known.join(" and ");
            return (!self.0.is_empty())
                .then(|| format!("the answers are {kind}, and the model learned from {known}"));
        };
        let lacking = fields.difference(&shape.fields).next()?;
        Some(format!(
            "the answers lack the field `{lacking}`, which those that the model learned from had"
        ))
    }

    fn novelties(&self, shapes: &[Shape]) -> Vec<Option<String>> {
        shapes.iter().map(|shape| self.novelty(shape)).collect()
    }

    /// Why the answers of a problem are of other traffic, if most are.
    pub(crate) fn fault_of_answers(&self, prepared: &Prepared) -> Option<String> {
        of_most(self.novelties(&Shape::all_in(prepared)), 1)
    }

    /// Why some replies are of other traffic, if most are and at least so many. That `rules` find no answer
    /// in a finished one shows it too.
    pub(crate) fn fault_of_replies(
        &self,
        samples: &[&Sample],
        rules: &AnswerRules,
        fewest: usize,
    ) -> Option<String> {
        let first = samples.iter().copied().take(MOST_READ);
        let mut novelties = self.novelties(&Shape::all_of(first.clone(), rules));
        let unanswered = first.filter(|own| own.ending == Ending::Finished && own.answer.is_none());
        let none = "the replies have no answer of the kind that the model learned from";
        novelties.extend(unanswered.map(|_| Some(none.into())));
        of_most(novelties, fewest)
    }
}

/// The first of the `novelties`, if most are some and at least so many.
fn of_most(novelties: Vec<Option<String>>, fewest: usize) -> Option<String> {
    let count = novelties.iter().flatten().count();
    let are_most = count >= fewest && 2 * count > novelties.len();
    novelties.into_iter().flatten().next().filter(|_| are_most)
}
