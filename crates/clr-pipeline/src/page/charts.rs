//! Which charts the page has, and their series.

use clr_decide::Method;
use clr_eval::{Approach, AtBudget, AtCoverage, AtK, Calibration, CalibrationBin, Evaluation};

use super::chart::{Axis, Chart, Point, Series, Subject};

/// A point on a curve, and one that stands alone.
const CURVE_RADIUS: f64 = 3.0;
const LONE_RADIUS: f64 = 5.0;

/// A calibration bin's area shows its count, between these radii.
const EMPTIEST_RADIUS: f64 = 2.0;
const FULLEST_RADIUS: f64 = 9.0;

fn on_curve(x: f64, y: f64, interval: [f64; 2]) -> Point {
    Point {
        x,
        y,
        radius: CURVE_RADIUS,
        interval: Some(interval),
    }
}

fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
        [low.min(value), high.max(value)]
    })
}

fn points(series: &[Series]) -> impl Iterator<Item = &Point> {
    series.iter().flat_map(|series| &series.points)
}

fn accuracy_axis(series: &[Series]) -> Axis {
    let [low, high] =
        range(points(series).flat_map(|point| point.interval.unwrap_or([point.y; 2])));
    Axis::percent("accuracy", low, high)
}

/// So many curves would hide each other, so of the other fixed methods only the best is drawn.
fn methods_drawn(evaluation: &Evaluation) -> Vec<Method> {
    let distinct = || evaluation.distinct_methods();
    let is_main = |method: &Method| {
        matches!(method, Method::Majority | Method::Clr | Method::Fitted) || method.saves_calls()
    };
    let others = distinct().filter(|(method, _)| method.is_fixed() && !is_main(method));
    let best_other = others
        .max_by(|(_, a), (_, b)| a.accuracy.total_cmp(&b.accuracy))
        .map(|(method, _)| method);
    distinct()
        .map(|(method, _)| method)
        .filter(|method| is_main(method) || Some(*method) == best_other)
        .collect()
}

fn accuracy_series(evaluation: &Evaluation, method: Method) -> Option<Series> {
    let report = evaluation.method(method)?;
    let calls = report.samples + report.verifications;
    let point = |at: &AtK| {
        let x = (at.k as f64 * calls / report.samples).log2();
        match method {
            Method::Fitted => at
                .fitted
                .map(|fitted| on_curve(x, fitted.accuracy, fitted.interval)),
            _ => Some(on_curve(
                x,
                *at.accuracy.get(&method)?,
                *at.intervals.get(&method)?,
            )),
        }
    };
    let mut points: Vec<Point> = evaluation.by_k.iter().filter_map(point).collect();
    if points.is_empty() {
        points.push(Point {
            x: calls.log2(),
            y: report.accuracy,
            radius: LONE_RADIUS,
            interval: None,
        });
    }
    Some(Series {
        name: method.to_string(),
        subject: match method {
            Method::Majority => Subject::Majority,
            Method::Clr => Subject::Clr,
            Method::ClrLazy => Subject::Lazy,
            Method::ClrAdaptive => Subject::EarlyStop,
            Method::Fitted => Subject::Fitted,
            _ => Subject::OtherMethod,
        },
        points,
    })
}

fn accuracy(evaluation: &Evaluation) -> Chart {
    let series: Vec<Series> = methods_drawn(evaluation)
        .into_iter()
        .filter_map(|method| accuracy_series(evaluation, method))
        .collect();
    let [_, most_calls] = range(points(&series).map(|point| point.x));
    Chart {
        title: "Accuracy against calls",
        x: Axis::doublings(
            "calls per problem (samples and verifications)",
            0.0,
            most_calls,
        ),
        y: accuracy_axis(&series),
        series,
    }
}

fn frontier(budgets: &[AtBudget]) -> Option<Chart> {
    let of = |(approach, subject): (Approach, Subject)| {
        let figures = budgets
            .iter()
            .filter_map(|at| at.approaches.get(&approach))
            .filter(|figures| figures.cost > 0.0);
        let mut points: Vec<Point> = figures
            .map(|figures| {
                on_curve(
                    figures.cost.log2(),
                    figures.accuracy,
                    figures.accuracy_interval,
                )
            })
            .collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points.dedup_by_key(|point| (point.x, point.y));
        Series {
            name: approach.to_string(),
            subject,
            points,
        }
    };
    let series: Vec<Series> = [
        (Approach::FixedK, Subject::FixedK),
        (Approach::Learned, Subject::Learned),
        (Approach::EarlyStop, Subject::EarlyStop),
        (Approach::BestGenerator, Subject::BestGenerator),
        (Approach::Split, Subject::Split),
    ]
    .map(of)
    .into_iter()
    .filter(|series| !series.points.is_empty())
    .collect();
    points(&series).next()?;
    let [cheapest, dearest] = range(points(&series).map(|point| point.x));
    Some(Chart {
        title: "Accuracy against cost, held out",
        x: Axis::doublings("mean cost per problem", cheapest, dearest),
        y: accuracy_axis(&series),
        series,
    })
}

fn coverage(curve: &[AtCoverage]) -> Option<Chart> {
    curve.first()?;
    let points = curve
        .iter()
        .map(|at| on_curve(at.coverage, at.accuracy, at.interval))
        .collect();
    let series = vec![Series {
        name: "fitted, answering only its surest problems".into(),
        subject: Subject::Fitted,
        points,
    }];
    Some(Chart {
        title: "Accuracy against coverage",
        x: Axis::percent("problems answered", 0.0, 1.0),
        y: accuracy_axis(&series),
        series,
    })
}

fn calibration(calibration: &Calibration) -> Chart {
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
            interval: None,
        }
    };
    let diagonal = [0.0, 1.0].map(|end| Point {
        x: end,
        y: end,
        radius: 0.0,
        interval: None,
    });
    let ece = calibration.ece;
    Chart {
        title: "Calibration",
        x: Axis::percent("stated confidence", 0.0, 1.0),
        y: Axis::percent("share right", 0.0, 1.0),
        series: vec![
            Series {
                name: "perfect".into(),
                subject: Subject::Perfect,
                points: diagonal.into(),
            },
            Series {
                name: format!("fitted, cross-validated (ECE {ece:.3}); size shows count"),
                subject: Subject::Fitted,
                points: calibration.bins.iter().map(point).collect(),
            },
        ],
    }
}

pub(super) fn all(evaluation: &Evaluation) -> Vec<Chart> {
    let charts = [
        Some(accuracy(evaluation)),
        frontier(&evaluation.frontier),
        evaluation.calibration.as_ref().map(calibration),
        coverage(&evaluation.coverage),
    ];
    charts.into_iter().flatten().collect()
}
