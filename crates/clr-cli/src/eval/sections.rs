//! The tables of `clr eval` beyond its methods: signals, generators, groups, exponents and cost.

use std::io::{self, Write};

use clr_decide::rounded;
use clr_eval::{Agreement, Approach, Evaluation, Method};

use crate::{
    output::{cell, percent},
    table::{Table, left, right},
};

/// After an empty line. Without rows, it writes nothing.
fn section<H: Into<String>>(
    out: &mut impl Write,
    heads: impl IntoIterator<Item = H>,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let column = |(place, head)| if place == 0 { left(head) } else { right(head) };
    let mut table = Table::new(
        heads
            .into_iter()
            .enumerate()
            .map(column)
            .collect::<Vec<_>>(),
    );
    for (place, row) in rows.enumerate() {
        if place == 0 {
            writeln!(out)?;
        }
        table.row(out, row)?;
    }
    table.finish(out)
}

fn or_dash(value: Option<f64>, show: impl Fn(f64) -> String) -> String {
    value.map_or("-".into(), show)
}

pub(super) fn interval(ends: [f64; 2]) -> String {
    ends.map(|end| format!("{:+.1}", 100.0 * end)).join(" to ")
}

pub(super) fn print(
    out: &mut impl Write,
    evaluation: &Evaluation,
    field: Option<&str>,
) -> io::Result<()> {
    let signals = evaluation.signals.iter().map(|(name, signal)| {
        let auc = or_dash(signal.auc, |auc| format!("{auc:.3}"));
        vec![
            cell(name),
            percent(signal.measured),
            auc,
            percent(signal.best_of_n),
            percent(signal.weighted_vote),
        ]
    });
    section(
        out,
        [
            "signal",
            "measured",
            "AUC in a problem",
            "best-of-N",
            "weighted vote",
        ],
        signals,
    )?;

    let generators = evaluation.generators.iter().map(|(name, generator)| {
        let mut cells = vec![cell(name), format!("{:.1}", generator.samples)];
        cells.extend([generator.pass_at_1, generator.majority, generator.oracle].map(percent));
        cells.push(or_dash(generator.cost, rounded));
        cells
    });
    section(
        out,
        [
            "generator",
            "samples",
            "pass@1",
            "majority",
            "oracle",
            "cost of one",
        ],
        generators,
    )?;

    let main = [
        Method::Majority,
        Method::Clr,
        Method::Unlabelled,
        Method::Fitted,
    ];
    let shown: Vec<Method> = evaluation
        .distinct_methods()
        .map(|(method, _)| method)
        .filter(|method| main.contains(method))
        .collect();
    let groups = evaluation.by.iter().map(|(value, group)| {
        let accuracies = shown
            .iter()
            .map(|method| percent(group.methods[method].accuracy));
        [cell(value), group.problems.to_string()]
            .into_iter()
            .chain(accuracies)
            .collect()
    });
    let heads = [cell(field.unwrap_or_default()), "problems".into()];
    section(
        out,
        heads.into_iter().chain(shown.iter().map(Method::to_string)),
        groups,
    )?;

    let exponents = evaluation.sweep_m.iter().map(|at| {
        vec![
            format!("m={}", at.m),
            percent(at.gain.accuracy),
            interval(at.gain.vs_majority),
        ]
    });
    section(out, ["clr at", "accuracy", "vs majority (95%)"], exponents)?;

    let is_there = |approach: &Approach| {
        *approach != Approach::Split
            || evaluation
                .frontier
                .iter()
                .any(|at| at.approaches.contains_key(approach))
    };
    let approaches: Vec<Approach> = [Approach::Learned]
        .into_iter()
        .chain(Approach::SIMPLE)
        .filter(is_there)
        .collect();
    let frontier = evaluation.frontier.iter().map(|at| {
        let figures = approaches
            .iter()
            .map(|approach| at.approaches.get(approach));
        let cells = figures.map(|found| {
            found.map_or("-".into(), |found| {
                format!("{} at {}", percent(found.accuracy), rounded(found.cost))
            })
        });
        [rounded(at.budget)].into_iter().chain(cells).collect()
    });
    section(
        out,
        ["budget".into()]
            .into_iter()
            .chain(approaches.iter().map(Approach::to_string)),
        frontier,
    )
}

/// For problems without grades.
pub(super) fn print_agreement(out: &mut impl Write, agreement: &Agreement) -> io::Result<()> {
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
