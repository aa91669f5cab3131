//! The evaluation as one page, with no scripts and nothing fetched. The templates escape all text.

mod chart;
mod disputes;

use std::fmt;

use askama::Template;
use clr_decide::{Method, Prepared};
use clr_eval::{Calibration, CalibrationBin, Evaluation};
use clr_vote::{ClrConfig, Error, Result};

use chart::{Axis, Chart, Point, Series};
use disputes::Disputes;

/// A point on a curve, and one that stands alone.
const CURVE_RADIUS: f64 = 3.0;
const LONE_RADIUS: f64 = 5.0;
/// A calibration bin's area shows its count, between these radii.
const EMPTIEST_RADIUS: f64 = 2.0;
const FULLEST_RADIUS: f64 = 9.0;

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
    accuracy: Chart,
    calibration: Option<Chart>,
    disputes: Disputes<'a>,
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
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
        accuracy: accuracy_chart(evaluation),
        calibration: evaluation.calibration.as_ref().map(calibration_chart),
        disputes: Disputes::of(evaluation, problems, config)?,
    };
    page.render().map_err(Error::wrap)
}

/// Twelve curves would hide each other, so of the other fixed methods only the best is drawn.
fn methods_drawn(evaluation: &Evaluation) -> Vec<Method> {
    if evaluation.verified == 0.0 {
        return evaluation
            .distinct_methods()
            .map(|(method, _)| method)
            .collect();
    }
    let mut drawn = vec![Method::Majority, Method::Clr];
    let others = evaluation
        .methods
        .iter()
        .filter(|(method, _)| method.is_fixed() && !drawn.contains(method));
    let best_other = others.max_by(|(_, a), (_, b)| a.accuracy.total_cmp(&b.accuracy));
    drawn.extend(best_other.map(|(&method, _)| method));
    drawn.extend([Method::Fitted, Method::ClrLazy, Method::ClrAdaptive]);
    drawn
}

fn accuracy_series(evaluation: &Evaluation, method: Method) -> Option<Series> {
    let report = evaluation.method(method)?;
    let calls = report.samples + report.verifications;
    let on_curve = |at: &clr_eval::AtK| {
        let x = (at.k as f64 * calls / report.samples).log2();
        Some(Point {
            x,
            y: *at.accuracy.get(&method)?,
            radius: CURVE_RADIUS,
        })
    };
    let mut points: Vec<Point> = evaluation.by_k.iter().filter_map(on_curve).collect();
    if points.is_empty() {
        points.push(Point {
            x: calls.log2(),
            y: report.accuracy,
            radius: LONE_RADIUS,
        });
    }
    Some(Series {
        name: method.to_string(),
        points,
    })
}

fn accuracy_chart(evaluation: &Evaluation) -> Chart {
    let methods = methods_drawn(evaluation).into_iter();
    let series: Vec<Series> = methods
        .filter_map(|method| accuracy_series(evaluation, method))
        .collect();
    let points = || series.iter().flat_map(|series| &series.points);
    let most_calls = points().map(|point| point.x).fold(0.0, f64::max);
    let lowest = points().map(|point| point.y).fold(1.0, f64::min);
    let highest = points().map(|point| point.y).fold(0.0, f64::max);
    Chart {
        title: "Accuracy against calls",
        x: Axis::doublings("calls per problem (samples and verifications)", most_calls),
        y: Axis::percent("accuracy", lowest, highest),
        series,
    }
}

fn calibration_chart(calibration: &Calibration) -> Chart {
    let fullest = calibration
        .bins
        .iter()
        .map(|bin| bin.count)
        .max()
        .unwrap_or(1);
    let point = |bin: &CalibrationBin| {
        let size = (bin.count as f64 / fullest as f64).sqrt();
        let radius = EMPTIEST_RADIUS + (FULLEST_RADIUS - EMPTIEST_RADIUS) * size;
        Point {
            x: bin.confidence,
            y: bin.accuracy,
            radius,
        }
    };
    let diagonal = [0.0, 1.0].map(|end| Point {
        x: end,
        y: end,
        radius: 0.0,
    });
    let ece = calibration.ece;
    Chart {
        title: "Calibration",
        x: Axis::percent("stated confidence", 0.0, 1.0),
        y: Axis::percent("share right", 0.0, 1.0),
        series: vec![
            Series {
                name: "perfect".into(),
                points: diagonal.into(),
            },
            Series {
                name: format!("fitted, cross-validated (ECE {ece:.3}); size shows count"),
                points: calibration.bins.iter().map(point).collect(),
            },
        ],
    }
}
