//! Small SVG charts, coloured by the page's style sheet.

use askama::Template;

/// The edges of the plot, within the template's view box. The rest is for labels.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 440.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 256.0;

/// An axis in per cent takes the smallest of these steps of which [`MOST_STEPS`] cover its data.
const PERCENT_STEPS: [f64; 5] = [1.0, 2.0, 5.0, 10.0, 20.0];
const MOST_STEPS: f64 = 5.0;

struct Tick {
    value: f64,
    label: String,
}

pub(super) struct Axis {
    title: &'static str,
    /// At least two, rising. The first and last are the ends of the axis.
    ticks: Vec<Tick>,
}

impl Axis {
    /// Round per cent steps that cover the shares from `low` to `high`.
    pub(super) fn percent(title: &'static str, low: f64, high: f64) -> Self {
        let [.., largest] = PERCENT_STEPS;
        let covers = |step: &f64| 100.0 * (high - low) <= MOST_STEPS * step;
        let step = PERCENT_STEPS.into_iter().find(covers).unwrap_or(largest);
        let last = ((100.0 * high / step).ceil() as u32).max(1);
        let first = ((100.0 * low / step).floor() as u32).min(last - 1);
        let tick = |steps: u32| {
            let percent = f64::from(steps) * step;
            Tick {
                value: percent / 100.0,
                label: format!("{percent}%"),
            }
        };
        Self {
            title,
            ticks: (first..=last).map(tick).collect(),
        }
    }

    /// For values that are logarithms to base 2, from `low` up to `high`.
    pub(super) fn doublings(title: &'static str, low: f64, high: f64) -> Self {
        const MOST_TICKS: i32 = 7;
        /// So that a mean of ones starts the axis at 1.
        const ROUNDING: f64 = 1e-6;
        let first = (low + ROUNDING).floor() as i32;
        let span = (high.ceil() as i32 - first).max(1);
        let step = (span + MOST_TICKS - 1) / MOST_TICKS;
        let tick = |place: i32| {
            let power = f64::from(first + place * step);
            let value = power.exp2();
            Tick {
                value: power,
                label: if value < 0.1 {
                    format!("{value:.1e}")
                } else {
                    value.to_string()
                },
            }
        };
        Self {
            title,
            ticks: (0..=(span + step - 1) / step).map(tick).collect(),
        }
    }

    fn place(&self, value: f64, from: f64, to: f64) -> String {
        let low = self.ticks[0].value;
        let high = self.ticks[self.ticks.len() - 1].value;
        format!("{:.1}", from + (to - from) * (value - low) / (high - low))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) x: f64,
    /// A share.
    pub(super) y: f64,
    pub(super) radius: f64,
    /// Of `y`, at 95%.
    pub(super) interval: Option<[f64; 2]>,
}

/// What a series shows. Each is a class in the style sheet, so it has one colour in every chart.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Subject {
    Majority,
    Clr,
    Lazy,
    EarlyStop,
    OtherMethod,
    Fitted,
    Learned,
    FixedK,
    BestGenerator,
    Split,
    Perfect,
}

pub(super) struct Series {
    pub(super) name: String,
    pub(super) subject: Subject,
    pub(super) points: Vec<Point>,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub(super) struct Chart {
    pub(super) title: &'static str,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) series: Vec<Series>,
}

impl Chart {
    /// The outline of a series' intervals, as a polygon's points.
    fn band(&self, series: &Series) -> String {
        let end = |point: &Point, side: usize| {
            Some(format!(
                "{},{} ",
                self.across(point.x),
                self.up(point.interval?[side])
            ))
        };
        let lower = series.points.iter().filter_map(|point| end(point, 0));
        lower
            .chain(series.points.iter().rev().filter_map(|point| end(point, 1)))
            .collect()
    }

    fn across(&self, value: f64) -> String {
        self.x.place(value, LEFT, RIGHT)
    }

    fn up(&self, value: f64) -> String {
        self.y.place(value, BOTTOM, TOP)
    }
}
