//! The evaluation as one page, with no scripts and nothing fetched. The templates escape all text.

mod chart;
mod charts;
mod problems;

use std::{borrow::Borrow, collections::BTreeSet, fmt, path::Path};

use askama::Template;
use base64::{Engine, prelude::BASE64_STANDARD};
use clr_decide::Prepared;
use clr_eval::{Evaluation, SignalReport};
use clr_vote::{ClrConfig, Error, Result};

use crate::table::readable_table;
use chart::Chart;
use problems::{Lister, Lists};

/// Escapes as `&lt;`, which people can read in the page's source, where askama's own writes
/// `&#60;`.
#[derive(Clone, Copy)]
pub(crate) struct NamedEntities;

impl askama::filters::Escaper for NamedEntities {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        out.write_str(&html_escape::encode_quoted_attribute(text))
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    evaluation: &'a Evaluation,
    /// The files that it is of.
    inputs: String,
    /// The most telling first.
    signals: Vec<(&'a String, &'a SignalReport)>,
    table: Vec<Vec<String>>,
    charts: Vec<Chart>,
    lists: Lists,
}

fn percent(share: impl Borrow<f64>) -> String {
    clr_eval::percent(*share.borrow())
}

/// The style that lays an interval of shares along its track.
fn bar([low, high]: &[f64; 2]) -> String {
    format!("left:{};width:{}", percent(low), percent(high - low))
}

/// An address that holds the file itself, so that a link saves it with no script and no server.
fn embedded(kind: &str, contents: String) -> String {
    format!("data:{kind};base64,{}", BASE64_STANDARD.encode(contents))
}

/// The names of the files of `problems`, without their folders, which say more of the author than of the study.
fn inputs(problems: &[Prepared]) -> String {
    const MOST_NAMED: usize = 10;
    let files: BTreeSet<&str> = problems
        .iter()
        .map(|own| own.problem.location.file())
        .collect();
    let name = |file: &&str| Some(Path::new(file).file_name()?.to_string_lossy().into_owned());
    let mut names: Vec<String> = files.iter().take(MOST_NAMED).filter_map(name).collect();
    if files.len() > MOST_NAMED {
        names.push(format!("and {} more files", files.len() - MOST_NAMED));
    }
    names.join(", ")
}

/// A self-contained page for an `evaluation` of `problems`, which must be the ones that it was made
/// from, in order.
pub fn html_report(
    evaluation: &Evaluation,
    problems: &[Prepared],
    config: &ClrConfig,
) -> Result<String> {
    let mut signals: Vec<_> = evaluation.signals.iter().collect();
    let worth = |signal: &SignalReport| signal.auc.map_or(0.0, |auc| (auc - 0.5).abs());
    signals.sort_by(|a, b| worth(b.1).total_cmp(&worth(a.1)));
    let lister = Lister {
        evaluation,
        config,
        signals: signals.iter().map(|(name, _)| name.as_str()).collect(),
    };
    let page = Page {
        evaluation,
        inputs: inputs(problems),
        signals,
        table: readable_table(evaluation),
        charts: charts::all(evaluation),
        lists: lister.lists(problems)?,
    };
    page.render().map_err(Error::wrap)
}

/// The name and the contents of two files for each chart of an `evaluation`: its picture, and its data.
pub fn chart_files(evaluation: &Evaluation) -> Vec<(String, String)> {
    let files = |chart: Chart| {
        [("svg", chart.to_string()), ("csv", chart.csv())]
            .map(|(kind, text)| (format!("{}.{kind}", chart.name), text))
    };
    charts::all(evaluation)
        .into_iter()
        .flat_map(files)
        .collect()
}

impl Page<'_> {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn prices(&self) -> String {
        let set = self
            .evaluation
            .prices
            .iter()
            .map(|(name, price)| format!("{name} {price}; "));
        let set: String = set.collect();
        let otherwise = if set.is_empty() { "" } else { "otherwise " };
        format!("{set}{otherwise}a sample's own cost or 1, and 1 for each signal but log-probs")
    }
}
