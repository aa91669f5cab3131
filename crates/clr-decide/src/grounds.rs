//! What speaks for each answer to a problem, as a model's audit and the report page show it.

use std::{collections::BTreeMap, fmt};

use clr_methods::{Explanation, numbers::mean};
use serde::Serialize;

use crate::prepare::Prepared;

/// The evidence on one cluster. It displays on one line, with users' and models' text quoted.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Grounds {
    /// By a model, that this is the answer to pick. Those of a problem add up to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// How many members each generator gave.
    pub generators: BTreeMap<String, usize>,
    /// The mean of each signal over the members that have it. A list of steps counts as its mean.
    pub signals: BTreeMap<String, f64>,
    /// The start of one member's reply, if that was kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
}

impl Grounds {
    /// Of the cluster with these `members`, by their places in `prepared`.
    pub fn of(prepared: &Prepared, members: &[usize], explanation: Option<&Explanation>) -> Self {
        let mut grounds = Self::default();
        let mut scores: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for ballot in members
            .iter()
            .filter_map(|&member| prepared.pool.samples().get(member))
        {
            if let Some(name) = &ballot.generator {
                *grounds.generators.entry(name.clone()).or_default() += 1;
            }
            for name in ballot.signal_names() {
                scores.entry(name).or_default().extend(ballot.score(name));
            }
        }
        let samples = &prepared.problem.samples;
        let opening = |&member: &usize| samples.get(member)?.opening.as_deref();
        Self {
            probability: (explanation.zip(members.first()))
                .and_then(|(own, &first)| *own.probabilities.get(first)?),
            signals: scores
                .into_iter()
                .map(|(name, own)| (name.into(), mean(own)))
                .collect(),
            reply: members.iter().find_map(opening).map(String::from),
            ..grounds
        }
    }
}

impl fmt::Display for Grounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let probability = self.probability.map(|own| format!("probability {own:.3}"));
        let generators =
            (self.generators.iter()).map(|(name, count)| format!("{count} from {name:?}"));
        let signals = (self.signals.iter()).map(|(name, mean)| format!("mean {name:?} {mean:.3}"));
        let reply = self.reply.as_ref().map(|text| format!("reply {text:?}"));
        let facts: Vec<String> = probability
            .into_iter()
            .chain(generators)
            .chain(signals)
            .chain(reply)
            .collect();
        f.write_str(&facts.join(", "))
    }
}

/// What decided for a model, in one sentence without its subject. Each figure is in log odds.
pub fn reasons(explanation: &Explanation) -> String {
    /// A smaller one would show as 0.
    const SMALLEST: f64 = 0.005;
    let notable = explanation
        .reasons
        .iter()
        .filter(|(_, lead)| lead.abs() >= SMALLEST);
    let notable: Vec<String> = notable
        .map(|(name, lead)| format!("{} {lead:+.2}", name.escape_debug()))
        .collect();
    match (&explanation.reasons[..], &notable[..]) {
        ([], _) => "there being no other answer".into(),
        (_, []) => "length or order, in a tie".into(),
        _ => format!(
            "{} (log odds against the next likeliest answer)",
            notable.join(", ")
        ),
    }
}
