//! The evaluation as one page, with no scripts and nothing fetched. The templates escape all text.

mod chart;
mod charts;
mod disputes;

use std::{borrow::Borrow, fmt};

use askama::Template;
use clr_decide::Prepared;
use clr_eval::{Evaluation, SignalReport};
use clr_vote::{ClrConfig, Error, Result};

use chart::Chart;
use disputes::Disputes;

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
    charts: Vec<Chart>,
    disputes: Disputes<'a>,
}

fn percent(share: impl Borrow<f64>) -> String {
    format!("{:.1}%", 100.0 * share.borrow())
}

/// The style that lays an interval of shares along its track.
fn bar([low, high]: &[f64; 2]) -> String {
    format!("left:{};width:{}", percent(low), percent(high - low))
}

fn points([low, high]: &[f64; 2]) -> String {
    format!("{:+.1} to {:+.1}", 100.0 * low, 100.0 * high)
}

/// A self-contained page for an `evaluation` of `problems`, which must be the ones that it was made
/// from, in order.
pub fn html_report(
    evaluation: &Evaluation,
    problems: &[Prepared],
    config: &ClrConfig,
) -> Result<String> {
    let page = Page {
        evaluation,
        charts: charts::all(evaluation),
        disputes: Disputes::of(evaluation, problems, config)?,
    };
    page.render().map_err(Error::wrap)
}

impl Page<'_> {
    /// The most telling first.
    fn signals(&self) -> Vec<(&String, &SignalReport)> {
        let mut signals: Vec<_> = self.evaluation.signals.iter().collect();
        signals.sort_by(|a, b| b.1.auc.unwrap_or(0.0).total_cmp(&a.1.auc.unwrap_or(0.0)));
        signals
    }
}
