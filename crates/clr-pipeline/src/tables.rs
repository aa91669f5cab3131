//! An evaluation as tables for papers and spreadsheets, in which users' and models' text stays
//! text.

use std::collections::BTreeMap;

use clr_decide::{Method, Prepared};
use clr_eval::{Evaluation, Gain};
use serde::Serialize;

/// How [`table`] is written. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// With commas.
    Csv,
    /// With pipes.
    Markdown,
    /// A `tabular` that needs no package.
    Latex,
}

impl std::str::FromStr for TableFormat {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "markdown" | "md" => Ok(Self::Markdown),
            "latex" | "tex" => Ok(Self::Latex),
            _ => Err("expected csv, markdown or latex"),
        }
    }
}

/// How a row for each problem is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RowFormat {
    /// With commas.
    Csv,
    /// An object on each line.
    JsonLines,
}

type Rows = Vec<Vec<String>>;

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let looks_like_a_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    let shown = cell.replace(|c: char| c.is_control() && c != '\n', " ");
    if looks_like_a_formula {
        format!("'{shown}")
    } else {
        shown
    }
}

fn csv(rows: &Rows) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.iter().map(|cell| as_text(cell)))
            .expect("rows are equally long, and memory takes them");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}

fn escaped(cell: &str, escape: fn(char) -> Option<String>) -> String {
    let on_one_line = cell.chars().map(|c| if c.is_control() { ' ' } else { c });
    on_one_line.map(|c| escape(c).unwrap_or(c.into())).collect()
}

fn markdown(rows: &Rows) -> String {
    let escape = |c: char| match c {
        '<' => Some("&lt;".into()),
        '&' => Some("&amp;".into()),
        _ => r"\|*`[]~$".contains(c).then(|| format!("\\{c}")),
    };
    let line = |row: &Vec<String>| {
        format!(
            "| {} |\n",
            row.iter()
                .map(|cell| escaped(cell, escape))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let mut lines: Vec<String> = rows.iter().map(line).collect();
    lines.insert(1, format!("|---|{}\n", "---:|".repeat(rows[0].len() - 1)));
    lines.concat()
}

fn latex(rows: &Rows) -> String {
    let escape = |c: char| match c {
        '\\' => Some(r"\textbackslash{}".into()),
        '~' => Some(r"\textasciitilde{}".into()),
        '^' => Some(r"\textasciicircum{}".into()),
        '<' | '>' | '|' => Some(format!("${c}$")),
        '[' | ']' => Some(format!("{{{c}}}")),
        _ => "&%$#_{}".contains(c).then(|| format!("\\{c}")),
    };
    let line = |row: &Vec<String>| {
        row.iter()
            .map(|cell| escaped(cell, escape))
            .collect::<Vec<_>>()
            .join(" & ")
            + " \\\\\n"
    };
    let columns = "r".repeat(rows[0].len() - 1);
    let head = line(&rows[0]);
    let body: String = rows[1..].iter().map(line).collect();
    format!(
        "\\begin{{tabular}}{{l{columns}}}\n\\hline\n{head}\\hline\n{body}\\hline\n\\end{{tabular}}\n"
    )
}

fn points(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

/// One table in per cent: the methods, CLR at other exponents, each signal and each generator, with
/// a column for each group.
pub fn table(evaluation: &Evaluation, format: TableFormat) -> String {
    let head = [
        "method",
        "accuracy",
        "vs majority low",
        "vs majority high",
        "samples",
        "verifications",
    ];
    let mut rows: Rows = vec![
        head.map(String::from)
            .into_iter()
            .chain(evaluation.by.keys().cloned())
            .collect(),
    ];
    let gain = |name: String, accuracy: f64, [low, high]: [f64; 2]| {
        vec![name, points(accuracy), points(low), points(high)]
    };
    for (method, report) in evaluation.distinct_methods() {
        let mut row = gain(method.to_string(), report.accuracy, report.vs_majority);
        row.extend([report.samples, report.verifications].map(|count| format!("{count:.1}")));
        row.extend(
            evaluation
                .by
                .values()
                .map(|group| points(group.methods[&method].accuracy)),
        );
        rows.push(row);
    }
    for (name, accuracy, samples) in evaluation.yardsticks() {
        let samples = format!("{samples:.1}");
        rows.push(vec![
            name.into(),
            points(accuracy),
            String::new(),
            String::new(),
            samples,
        ]);
    }
    for at in &evaluation.sweep_m {
        let Gain {
            accuracy,
            vs_majority,
            ..
        } = at.gain;
        rows.push(gain(format!("clr at m={}", at.m), accuracy, vs_majority));
    }
    for (name, signal) in &evaluation.signals {
        rows.push(vec![
            format!("best-of-n by {name}"),
            points(signal.best_of_n),
        ]);
        rows.push(vec![
            format!("vote weighted by {name}"),
            points(signal.weighted_vote),
        ]);
    }
    for (name, generator) in &evaluation.generators {
        rows.push(vec![
            format!("majority of {name}"),
            points(generator.majority),
        ]);
    }
    let width = rows[0].len();
    rows.iter_mut()
        .for_each(|row| row.resize(width, String::new()));
    match format {
        TableFormat::Csv => csv(&rows),
        TableFormat::Markdown => markdown(&rows),
        TableFormat::Latex => latex(&rows),
    }
}

#[derive(Serialize)]
struct Picked<'a> {
    answer: Option<&'a str>,
    correct: bool,
}

#[derive(Serialize)]
struct ProblemRow<'a> {
    id: &'a str,
    gold: Option<&'a str>,
    samples: usize,
    right: usize,
    /// Of the fitted vote.
    confidence: Option<f64>,
    fields: BTreeMap<&'a str, &'a str>,
    methods: BTreeMap<Method, Picked<'a>>,
}

impl<'a> ProblemRow<'a> {
    fn of(evaluation: &Evaluation, place: usize, prepared: &'a Prepared) -> Self {
        let ballots = prepared.pool.samples();
        let picked = |choice: Option<usize>| Picked {
            answer: choice.and_then(|index| prepared.answer(index)),
            correct: choice
                .and_then(|index| ballots.get(index))
                .is_some_and(|ballot| ballot.correct),
        };
        let methods = evaluation.distinct_methods();
        Self {
            id: &prepared.problem.id,
            gold: prepared.problem.gold.as_deref(),
            samples: ballots.len(),
            right: ballots.iter().filter(|ballot| ballot.correct).count(),
            confidence: evaluation.confidences.get(place).copied().flatten(),
            fields: prepared
                .problem
                .fields
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str()))
                .collect(),
            methods: methods
                .map(|(method, report)| {
                    (method, picked(report.choices.get(place).copied().flatten()))
                })
                .collect(),
        }
    }

    fn cells(&self, fields: &[&str]) -> Vec<String> {
        let mut cells = vec![
            self.id.into(),
            self.gold.unwrap_or_default().into(),
            self.samples.to_string(),
            self.right.to_string(),
            self.confidence
                .map(|confidence| format!("{confidence:.4}"))
                .unwrap_or_default(),
        ];
        cells.extend(
            fields
                .iter()
                .map(|name| self.fields.get(name).copied().unwrap_or_default().into()),
        );
        for picked in self.methods.values() {
            cells.extend([
                picked.answer.unwrap_or_default().into(),
                u8::from(picked.correct).to_string(),
            ]);
        }
        cells
    }
}

pub(crate) fn per_problem(
    evaluation: &Evaluation,
    problems: &[Prepared],
    format: RowFormat,
) -> String {
    /// A table has a column for so many of the problems' own fields.
    const MOST_FIELDS: usize = 50;
    let rows: Vec<_> = problems
        .iter()
        .enumerate()
        .map(|(place, prepared)| ProblemRow::of(evaluation, place, prepared))
        .collect();
    if format == RowFormat::JsonLines {
        return rows
            .iter()
            .map(|row| serde_json::to_string(row).unwrap_or_default() + "\n")
            .collect();
    }
    let fields: std::collections::BTreeSet<&str> = rows
        .iter()
        .flat_map(|row| row.fields.keys().copied())
        .collect();
    let fields: Vec<&str> = fields.into_iter().take(MOST_FIELDS).collect();
    let mut head: Vec<String> = ["id", "gold", "samples", "right", "confidence"]
        .iter()
        .chain(&fields)
        .map(|&name| name.into())
        .collect();
    head.extend(
        evaluation
            .distinct_methods()
            .flat_map(|(method, _)| [method.to_string(), format!("{method} correct")]),
    );
    csv(&[head]
        .into_iter()
        .chain(rows.iter().map(|row| row.cells(&fields)))
        .collect())
}
