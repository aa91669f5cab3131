//! Which charts the page has, and their series.

use clr_decide::Method;
use clr_eval::{
    Approach, AtBudget, AtCoverage, AtK, Calibration, CalibrationBin, Evaluation, Row, Way,
};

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
fn accuracy_series(evaluation: &Evaluation) -> Vec<Series> {
    let subject = |row: &Row| match row.name {
        Way::Method(Method::Majority) => Some(Subject::Majority),
        Way::Method(Method::Clr) => Some(Subject::Clr),
        Way::Method(Method::ClrLazy) => Some(Subject::Lazy),
        Way::Method(Method::ClrAdaptive) => Some(Subject::EarlyStop),
        Way::Method(Method::Fitted) => Some(Subject::Fitted),
        Way::Model | Way::Strategy => Some(Subject::Frozen),
        _ => None,
    };
    let rows = || evaluation.rows.iter();
    let others = rows().filter(|row| {
        subject(row).is_none() && matches!(row.name, Way::Method(own) if own.is_fixed())
    });
    let best_other = others.max_by(|a, b| a.accuracy.total_cmp(&b.accuracy));
    let drawn = rows().filter_map(|row| Some((row, subject(row)?)));
    let drawn = drawn.chain(best_other.map(|row| (row, Subject::OtherMethod)));
    let series = |(row, subject): (&Row, Subject)| Series {
        name: row.name.to_string(),
        subject,
        points: curve(row, &evaluation.by_k),
    };
    drawn.map(series).collect()
}

/// A row that was not tried on fewer samples is one point.
fn curve(row: &Row, by_k: &[AtK]) -> Vec<Point> {
    let calls = row.samples + row.verifications;
    let point = |at: &AtK| {
        let x = at.k as f64 * calls / row.samples;
        match row.name {
            Way::Method(Method::Fitted) => {
                at.fitted.map(|own| on_curve(x, own.accuracy, own.interval))
            }
            Way::Method(own) => Some(on_curve(
                x,
                *at.accuracy.get(&own)?,
                *at.intervals.get(&own)?,
            )),
            _ => None,
        }
    };
    let mut points: Vec<Point> = by_k.iter().filter_map(point).collect();
    if points.is_empty() {
        points.push(Point {
            radius: LONE_RADIUS,
            ..on_curve(calls, row.accuracy, row.accuracy_interval)
        });
    }
    points
}

fn accuracy(evaluation: &Evaluation) -> Chart {
    let series = accuracy_series(evaluation);
    let [_, most_calls] = range(points(&series).map(|point| point.x));
    Chart {
        name: "calls",
        title: "Accuracy against calls",
        x: Axis::doublings(
            "calls per problem (samples and verifications)",
            1.0,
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
            .map(|figures| on_curve(figures.cost, figures.accuracy, figures.accuracy_interval))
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
        name: "cost",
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
        name: "coverage",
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
        name: "calibration",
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
