//! Says in plain words what a model learned to trust.

use crate::model::{
    clusters::Layout,
    parameters::{Direction, EvidenceKind, Parameters, Rule, Trust},
};

/// A source that decides less is only named.
const NOTABLE_SHARE: f64 = 0.02;

fn line(trust: &Trust) -> String {
    let what = match (&trust.source, trust.direction) {
        (EvidenceKind::Agreement, Direction::Higher) => "how many samples agree".into(),
        (EvidenceKind::Agreement, Direction::Lower) => "how few samples agree".into(),
        (EvidenceKind::Generators, _) => "which generators give the answer".into(),
        (EvidenceKind::Length, Direction::Higher) => "length: longer is better".into(),
        (EvidenceKind::Length, Direction::Lower) => "length: shorter is better".into(),
        (EvidenceKind::Signal(name), Direction::Higher) => {
            format!("the signal {name}: higher is better")
        }
        (EvidenceKind::Signal(name), Direction::Lower) => {
            format!("the signal {name}: lower is better")
        }
    };
    format!("{:>5.0}%  {what}", 100.0 * trust.share)
}

fn ranking(parameters: &Parameters) -> Option<String> {
    let weights = match &parameters.rule {
        Rule::Labelled(rule) => &rule.choice[Layout::of(&parameters.scaling).generators],
        Rule::Unlabelled(rule) => &rule.votes[..],
    };
    let mut ranked: Vec<_> = parameters.scaling.generators.iter().zip(weights).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(a.1));
    let names: Vec<&str> = ranked
        .iter()
        .map(|(generator, _)| generator.name.as_deref().unwrap_or("(unnamed)"))
        .collect();
    (!names.is_empty())
        .then(|| format!("Generators, the most trusted first: {}.", names.join(", ")))
}

pub(crate) fn describe(parameters: &Parameters) -> Vec<String> {
    let (notable, slight): (Vec<_>, Vec<_>) = parameters
        .trust
        .iter()
        .partition(|trust| trust.share >= NOTABLE_SHARE);
    let mut lines = vec!["What it trusts, by share of the choice between answers:".into()];
    lines.extend(notable.into_iter().map(line));
    let slight: Vec<&str> = slight
        .iter()
        .filter_map(|trust| match &trust.source {
            EvidenceKind::Signal(name) => Some(name.as_str()),
            _ => None,
        })
        .collect();
    if !slight.is_empty() {
        lines.push(format!("Signals that add little: {}.", slight.join(", ")));
    }
    lines.extend(ranking(parameters));
    lines.extend(match &parameters.rule {
        Rule::Labelled(rule) => rule.reliance_on_length().map(|slope| {
            let which = if slope < 0.0 { "shorter" } else { "longer" };
            format!(
                "Its confidence rests on length, and is higher for {which} replies. \
                 It does not judge replies that are far shorter or longer than these."
            )
        }),
        Rule::Unlabelled(_) => {
            Some("It went by agreement alone and read no grade, so it gives no confidence.".into())
        }
    });
    if let Some(abstention) = parameters.abstention {
        let [most, answered, wrong] = [abstention.max_error, abstention.coverage, abstention.error]
            .map(|share| 100.0 * share);
        let least = abstention.min_confidence;
        lines.push(format!(
            "It abstains below a confidence of {least:.3}. Held out, it answered \
             {answered:.1}% of the problems, and {wrong:.1}% of those wrongly."
        ));
        lines.push(format!(
            "With 95% confidence, at most {most:.1}% of its answers are wrong, \
             where new problems are drawn like these."
        ));
    }
    lines
}
