//! Small SVG charts, coloured by the page's style sheet.

const LEFT: f64 = 52.0;
const RIGHT: f64 = 440.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 256.0;

pub(crate) struct Axis {
    pub(crate) title: &'static str,
    /// Rising. The first and last are the ends of the axis.
    pub(crate) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Round per cent steps that cover `low` to `high`.
    pub(crate) fn percent(title: &'static str, low: f64, high: f64) -> Self {
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .find(|step| 100.0 * (high - low) <= 5.0 * step)
            .unwrap_or(20.0);
        let first = (100.0 * low / step).floor() as i32;
        let last = (100.0 * high / step).ceil() as i32;
        let tick = |n: i32| {
            (
                f64::from(n) * step / 100.0,
                format!("{}%", f64::from(n) * step),
            )
        };
        Self {
            title,
            ticks: (first.min(last - 1).max(0)..=last.max(1))
                .map(tick)
                .collect(),
        }
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let low = self.ticks[0].0;
        let high = self.ticks[self.ticks.len() - 1].0;
        from + (to - from) * (value - low) / (high - low)
    }
}

pub(crate) struct Series {
    pub(crate) name: String,
    /// Each with a radius.
    pub(crate) points: Vec<(f64, f64, f64)>,
}

pub(crate) fn chart(title: &str, x: &Axis, y: &Axis, series: &[Series]) -> String {
    let across = |value| x.place(value, LEFT, RIGHT);
    let up = |value| y.place(value, BOTTOM, TOP);
    let mut svg = format!(
        "<figure><h2>{title}</h2><svg viewBox='0 0 460 300' role='img' aria-label='{title}'>"
    );
    for (value, label) in &y.ticks {
        let at = up(*value);
        svg += &format!(
            "<path class=grid d='M{LEFT} {at:.1}H{RIGHT}'/><text x=46 y={:.1} text-anchor=end>{label}</text>",
            at + 4.0
        );
    }
    for (value, label) in &x.ticks {
        svg += &format!(
            "<text x={:.1} y=274 text-anchor=middle>{label}</text>",
            across(*value)
        );
    }
    svg += &format!("<text x=246 y=294 text-anchor=middle>{}</text>", x.title);
    svg += &format!(
        "<text transform='translate(11 134) rotate(-90)' text-anchor=middle>{}</text>",
        y.title
    );
    let mut legend = String::new();
    for (colour, Series { name, points }) in series.iter().enumerate() {
        let line: Vec<String> = points
            .iter()
            .map(|point| format!("{:.1},{:.1}", across(point.0), up(point.1)))
            .collect();
        svg += &format!("<g class=s{colour}><polyline points='{}'/>", line.join(" "));
        for &(x, y, radius) in points {
            svg += &format!(
                "<circle cx={:.1} cy={:.1} r={radius:.1}><title>{name}: {:.1}%</title></circle>",
                across(x),
                up(y),
                100.0 * y
            );
        }
        svg += "</g>";
        legend += &format!("<span><b class=s{colour}>●</b> {name}</span> ");
    }
    format!("{svg}</svg><figcaption>{legend}</figcaption></figure>")
}
