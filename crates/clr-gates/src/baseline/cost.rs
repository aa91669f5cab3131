//! Measures what each vote costs, and holds that against what was stored.

use std::{env, process};

use clr_kernels::Backend;

use super::{file::Stored, instructions, votes::Votes, yardstick};
use crate::report::{Check, Finding};

/// Debug and release builds cost quite differently, so each has its own figures.
const PROFILE: &str = if cfg!(debug_assertions) {
    "debug"
} else {
    "release"
};

/// A way to measure what a vote costs.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    /// Exact, but blind to waiting, and it needs valgrind.
    Instructions,
    /// Time as a multiple of fixed work. It differs between CPUs, even with one SIMD backend.
    Yardsticks,
}

impl Measure {
    /// A vote may cost this many times what was stored.
    fn allowed(self) -> f64 {
        match self {
            Self::Instructions => 1.1,
            Self::Yardsticks => 2.5,
        }
    }

    /// How much work its control does, in tenths.
    fn control_tenths(self) -> usize {
        match self {
            Self::Instructions => 13,
            Self::Yardsticks => 80,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Yardsticks => "time beside fixed work",
        }
    }

    /// Its name in the file, on a machine whose fastest backend is `backend`.
    fn key(self, backend: Backend) -> String {
        match self {
            Self::Instructions => format!("instructions on {} in {PROFILE}", env::consts::ARCH),
            Self::Yardsticks => format!("yardsticks with {} in {PROFILE}", backend.name()),
        }
    }

    /// The work to measure, as the place of a vote and the tenths of its work: each of so many
    /// `votes`, and then the control. One control shows that a measure works.
    fn pieces(self, votes: usize) -> impl Iterator<Item = (usize, usize)> {
        let each = (0..votes).map(|place| (place, 10));
        each.chain([(0, self.control_tenths())])
    }

    /// The cost of each [piece](Self::pieces) of work, in the run of a baseline that is named `run`.
    /// `None` if it cannot be measured here.
    fn totals(self, all: &mut [Votes<'_>], run: &str) -> Option<Vec<f64>> {
        let pieces = self.pieces(all.len());
        match self {
            Self::Instructions => instructions::count(run, pieces.count())
                .map(|counts| counts.into_iter().map(|count| count as f64).collect()),
            Self::Yardsticks => {
                let time = |(place, tenths): (usize, usize)| {
                    yardstick::measure(&mut all[place].work(tenths))
                };
                Some(pieces.map(time).collect())
            }
        }
    }

    /// `ratio` is the cost now over that which was stored.
    fn judge(self, name: &str, ratio: f64) -> Finding {
        let holds = ratio <= self.allowed();
        let verb = if holds {
            "takes at most"
        } else {
            "is SLOWER: it takes over"
        };
        let (allowed, noun) = (self.allowed(), self.noun());
        let measured = format!("{name} {verb} {allowed} times the baseline's {noun}");
        Finding::new(holds, measured).with_timing(format!("{ratio:.2} times"))
    }

    /// It has words of its own, so that a search of a log for a failure does not find it.
    fn control(self, ratio: f64) -> Finding {
        let times = self.control_tenths() as f64 / 10.0;
        Finding {
            measured: format!("a vote that does {times} times the work"),
            ..self.judge("the control", ratio)
        }
    }

    fn limit(self) -> String {
        format!("at most {}", self.allowed())
    }

    fn skipped(self, why: String) -> Check {
        let figure = format!("{}: not compared", self.noun());
        Check::alone(Finding::skipped(why).with_figure(figure, self.limit()))
    }
}

/// The whole life of a copy that was started to count the instructions of `all`.
pub(super) fn obey(all: &mut [Votes<'_>]) -> ! {
    for (place, tenths) in Measure::Instructions.pieces(all.len()) {
        instructions::run_counted(&mut all[place].work(tenths));
    }
    process::exit(0)
}

/// A check for each of `all` that has a stored figure, and one for those that have none. The
/// first has the control, and the worst figure.
pub(super) fn checks(
    measure: Measure,
    all: &mut [Votes<'_>],
    run: &str,
    stored: &mut Stored<'_>,
) -> Vec<Check> {
    let Some(totals) = measure.totals(all, run) else {
        let why = "instructions were NOT counted, which takes valgrind and a build with symbols";
        return vec![measure.skipped(why.into())];
    };
    let key = measure.key(Backend::detect());
    let mut checks = Vec::new();
    let mut worst = 0.0_f64;
    for (votes, total) in all.iter().zip(&totals) {
        let now = total / votes.measured() as f64;
        let name = |backend| format!("{}, {}", votes.name, measure.key(backend));
        stored.offer(name(Backend::detect()), format!("{now:.3}"));
        // A vote must be no slower than it was with a lesser backend, so that figure serves too.
        let figures = Backend::available().filter_map(|backend| stored.get(&name(backend)));
        if let Some(before) = figures.last().and_then(|figure| figure.parse::<f64>().ok()) {
            checks.push(Check::alone(measure.judge(&votes.name, now / before)));
            worst = worst.max(now / before);
        }
    }
    if let Some(first) = checks.first_mut() {
        let figure = format!("{worst:.2} times the {}, at worst", measure.noun());
        first.subject.figures.push([figure, measure.limit()]);
        first
            .controls
            .push(measure.control(totals[all.len()] / totals[0]));
    }
    if checks.len() < all.len() {
        checks.push(measure.skipped(format!(
            "`{key}` were NOT compared for {} of {} ways to vote, since the file has none; \
                 accept once on this machine to add them",
            all.len() - checks.len(),
            all.len()
        )));
    }
    checks
}
