//! Small SVG charts, which look the same in the page and in a file of their own.

use askama::Template;

use crate::table_formats::TableFormat;

/// The edges of the plot, within the template's view box. The rest is for labels.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 440.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 256.0;

/// The legend flows in lines under the plot. No font is at hand to measure, so a letter has a usual width.
const LEGEND_TOP: f64 = 316.0;
const LINE_HEIGHT: f64 = 17.0;
const LETTER_WIDTH: f64 = 6.6;
const LEGEND_GAP: f64 = 28.0;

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
    /// From a value to what the ticks count.
    scale: fn(f64) -> f64,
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
            scale: |share| share,
        }
    }

    /// A log scale for values from `low` up to `high`, which are above 0.
    pub(super) fn doublings(title: &'static str, low: f64, high: f64) -> Self {
        const MOST_TICKS: i32 = 7;
        /// So that a mean of ones starts the axis at 1.
        const ROUNDING: f64 = 1e-6;
        let first = (low.log2() + ROUNDING).floor() as i32;
        let span = (high.log2().ceil() as i32 - first).max(1);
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
            scale: f64::log2,
        }
    }

    /// Of a `value` as the ticks count it.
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

/// What a series shows, which has one colour in every chart.
#[derive(Clone, Copy)]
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
    Frozen,
    Perfect,
}

impl Subject {
    /// Each shows on a light page and on a dark one.
    fn colour(self) -> &'static str {
        match self {
            Self::Majority | Self::Perfect => "#7d8590",
            Self::Clr => "#e16f24",
            Self::Lazy => "#2da44e",
            Self::EarlyStop => "#d4539a",
            Self::OtherMethod => "#b8930a",
            Self::Fitted => "#2f81f7",
            Self::Learned => "#9a63ea",
            Self::FixedK => "#a47551",
            Self::BestGenerator => "#16a3a3",
            Self::Split => "#86a30f",
            Self::Frozen => "#e5383b",
        }
    }
}

pub(super) struct Series {
    pub(super) name: String,
    pub(super) subject: Subject,
    pub(super) points: Vec<Point>,
}

#[derive(Template)]
#[template(path = "chart.svg")]
pub(super) struct Chart {
    /// That of its files, without their extension.
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) series: Vec<Series>,
}

impl Chart {
    /// Its points, with shares from 0 to 1.
    pub(super) fn csv(&self) -> String {
        let head = ["series", self.x.title, self.y.title, "low", "high"];
        let mut rows = vec![head.map(String::from).to_vec()];
        for series in &self.series {
            rows.extend(series.points.iter().map(|point| {
                let ends = point.interval.map(|ends| ends.map(|end| end.to_string()));
                let cells = [
                    series.name.clone(),
                    point.x.to_string(),
                    point.y.to_string(),
                ];
                cells.into_iter().chain(ends.unwrap_or_default()).collect()
            }));
        }
        TableFormat::Csv.write(&rows)
    }

    /// Where each series' name starts.
    fn legend(&self) -> Vec<[f64; 2]> {
        let [mut x, mut y] = [0.0, LEGEND_TOP];
        let place = |series: &Series| {
            let width = (LETTER_WIDTH * series.name.len() as f64).round() + LEGEND_GAP;
            if x > 0.0 && x + width > RIGHT {
                [x, y] = [0.0, y + LINE_HEIGHT];
            }
            x += width;
            [x - width + LEGEND_GAP, y]
        };
        self.series.iter().map(place).collect()
    }

    fn height(&self) -> f64 {
        self.legend().last().map_or(LEGEND_TOP, |[_, y]| *y) + LINE_HEIGHT / 2.0
    }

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
        self.x.place((self.x.scale)(value), LEFT, RIGHT)
    }

    fn up(&self, value: f64) -> String {
        self.y.place(value, BOTTOM, TOP)
    }
}
