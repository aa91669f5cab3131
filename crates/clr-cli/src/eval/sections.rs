//! What `clr eval` prints: its one table, and then curves, signals, generators, groups and cost.

use std::io::{self, Write};

use clr_decide::rounded;
use clr_eval::{Agreement, Approach, AtBudget, Evaluation, Method};
use clr_pipeline::readable_table;

use super::served;
use crate::{
    output::{cell, percent, plain},
    table::section,
};

fn or_dash(value: Option<f64>, show: impl Fn(f64) -> String) -> String {
    value.map_or("-".into(), show)
}

pub(super) fn print(
    out: &mut impl Write,
    evaluation: &Evaluation,
    field: Option<&str>,
) -> io::Result<()> {
    served::print(out, evaluation.served.as_ref(), &evaluation.by, field)?;
    let problems = evaluation.problems;
    let [pass_at_1, oracle] = [evaluation.pass_at_1, evaluation.oracle].map(percent);
    writeln!(
        out,
        "{problems} problems; pass@1 {pass_at_1}, oracle {oracle}. Costs are per problem."
    )?;
    let mut rows = readable_table(evaluation)
        .into_iter()
        .map(|row| row.iter().map(|own| plain(own)).collect());
    section(out, rows.next().unwrap_or(Vec::new()), rows)?;
    for note in evaluation.notes() {
        writeln!(out, "{}", plain(&note))?;
    }
    print_curves(out, evaluation)?;
    print_sources(out, evaluation)?;
    print_groups(out, evaluation, field.unwrap_or_default())?;
    print_frontier(out, &evaluation.frontier)?;
    writeln!(out, "\n{}", plain(&evaluation.advice))
}

/// A label, and then a share for each of `points`. `None` unless all have one.
fn shares<T>(
    label: impl ToString,
    points: &[T],
    share_at: impl Fn(&T) -> Option<f64>,
) -> Option<Vec<String>> {
    points.first()?;
    let cells = points.iter().map(|at| share_at(at).map(percent));
    [Some(label.to_string())].into_iter().chain(cells).collect()
}

fn print_curves(out: &mut impl Write, evaluation: &Evaluation) -> io::Result<()> {
    let Evaluation {
        by_k, equal_calls, ..
    } = evaluation;
    let fixed =
        Method::all().map(|method| shares(method, by_k, |at| at.accuracy.get(&method).copied()));
    let others = [
        shares(Method::Fitted, by_k, |at| Some(at.fitted?.accuracy)),
        shares("pass@k", by_k, |at| Some(at.pass_at_k)),
    ];
    let sizes = by_k.iter().map(|at| format!("K={}", at.k));
    section(
        out,
        ["samples drawn".into()].into_iter().chain(sizes),
        fixed.chain(others).flatten(),
    )?;

    let rows = [
        shares("clr at K", equal_calls, |at| Some(at.clr)),
        shares("majority at 2K", equal_calls, |at| Some(at.majority)),
    ];
    let calls = equal_calls.iter().map(|at| at.calls.to_string());
    section(
        out,
        ["equal calls".into()].into_iter().chain(calls),
        rows.into_iter().flatten(),
    )
}

fn print_sources(out: &mut impl Write, evaluation: &Evaluation) -> io::Result<()> {
    let signals = evaluation.signals.iter().map(|(name, signal)| {
        let auc = or_dash(signal.auc, |auc| format!("{auc:.3}"));
        vec![cell(name), percent(signal.measured), auc]
    });
    section(out, ["signal", "measured", "AUC in a problem"], signals)?;

    let generators = evaluation.generators.iter().map(|(name, generator)| {
        let samples = format!("{:.1}", generator.samples);
        vec![
            cell(name),
            samples,
            percent(generator.oracle),
            or_dash(generator.cost, rounded),
        ]
    });
    section(
        out,
        ["generator", "samples", "oracle", "cost of one"],
        generators,
    )
}

fn print_groups(out: &mut impl Write, evaluation: &Evaluation, field: &str) -> io::Result<()> {
    let main = [
        Method::Majority,
        Method::Clr,
        Method::Unlabelled,
        Method::Fitted,
    ];
    let shown = main
        .into_iter()
        .filter_map(|own| evaluation.method(own))
        .chain(evaluation.rows.frozen());
    let names: Vec<String> = shown.map(|row| row.name.to_string()).collect();
    let groups = evaluation.graded_groups().map(|(value, group)| {
        let accuracies = names
            .iter()
            .map(|name| percent(group.methods[name].accuracy));
        [cell(value), group.problems.to_string()]
            .into_iter()
            .chain(accuracies)
            .collect()
    });
    let heads = [cell(field), "problems".into()];
    section(out, heads.into_iter().chain(names.clone()), groups)
}

fn print_frontier(out: &mut impl Write, frontier: &[AtBudget]) -> io::Result<()> {
    let is_there = |approach: &Approach| {
        frontier
            .iter()
            .any(|at| at.approaches.contains_key(approach))
    };
    let approaches: Vec<Approach> = [Approach::Learned]
        .into_iter()
        .chain(Approach::SIMPLE)
        .filter(is_there)
        .collect();
    let rows = frontier.iter().map(|at| {
        let cells = approaches
            .iter()
            .map(|approach| match at.approaches.get(approach) {
                Some(found) => format!("{} at {}", percent(found.accuracy), rounded(found.cost)),
                None => "-".into(),
            });
        [rounded(at.budget)].into_iter().chain(cells).collect()
    });
    let heads = approaches.iter().map(Approach::to_string);
    section(out, ["budget".into()].into_iter().chain(heads), rows)
}

/// For problems without grades.
pub(super) fn print_agreement(
    out: &mut impl Write,
    agreement: &Agreement,
    field: Option<&str>,
) -> io::Result<()> {
    served::print(out, agreement.served.as_ref(), &agreement.by, field)?;
    let problems = agreement.problems;
    let [share, unanimous, tied] =
        [agreement.agreement, agreement.unanimous, agreement.tied].map(percent);
    writeln!(
        out,
        "{problems} problems without grades. On average the commonest answer has {share} agreement;"
    )?;
    writeln!(
        out,
        "{unanimous} of the problems are unanimous, and {tied} are tied."
    )?;

    let correlation = |value| or_dash(value, |value| format!("{value:+.2}"));
    let signals = agreement.signals.iter().map(|(name, signal)| {
        let others = signal
            .correlations
            .iter()
            .filter(|(other, _)| *other != name);
        let nearest = others
            .filter_map(|(other, value)| Some((other, (*value)?)))
            .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        vec![
            cell(name),
            percent(signal.measured),
            correlation(signal.with_agreement),
            nearest.map_or("-".into(), |(other, _)| cell(other)),
            correlation(nearest.map(|(_, value)| value)),
        ]
    });
    section(
        out,
        [
            "signal",
            "measured",
            "correlation with agreement",
            "most like",
            "correlation",
        ],
        signals,
    )?;
    let generators = agreement
        .generators
        .iter()
        .map(|(name, share)| vec![cell(name), percent(*share)]);
    section(out, ["generator", "others that agree"], generators)
}
