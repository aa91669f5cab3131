//! Says in a few lines what a strategy does.

use clr_methods::Scoring;

use crate::buying::{
    Strategy,
    plan::{Buy, FixedPlan, GoOn, Ladder, Plan, Plans, Verify},
};

/// `value` with three significant digits, since costs may be calls or small parts of a cent.
pub fn rounded(value: f64) -> String {
    let decimals = if value > 0.0 {
        (2.0 - (value * 1.0005).log10().floor()).clamp(0.0, 12.0)
    } else {
        0.0
    };
    format!("{value:.*}", decimals as usize)
}

fn samples(count: usize, generator: Option<&str>) -> String {
    let noun = if count == 1 { "sample" } else { "samples" };
    match generator {
        Some(name) => format!("{count} {noun} of {name}"),
        None => format!("{count} {noun}"),
    }
}

fn scored(scoring: Scoring, signals: &str) -> String {
    let which = match scoring.per_answer {
        None => "every sample".into(),
        Some(1) => "the first sample with each answer".into(),
        Some(most) => format!("the first {most} samples with each answer"),
    };
    let condition = match scoring.while_unanimous {
        None => String::new(),
        Some(0) => ", unless all answers agree".into(),
        Some(most) => format!(", but for only {most} while all answers agree"),
    };
    format!("After each step it may first buy {signals} for {which}{condition}.")
}

fn of_ladder(ladder: &Ladder, signals: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut total = 0;
    let mut may_have_stopped = false;
    for step in &ladder.steps {
        may_have_stopped |= step.when != GoOn::Always;
        let Buy::Samples { generator, count } = &step.buy else {
            continue;
        };
        total += count;
        let verb = if std::mem::take(&mut may_have_stopped) {
            "If still in doubt, draw"
        } else {
            "Draw"
        };
        let in_all = if total > *count {
            format!(" ({total} in all)")
        } else {
            String::new()
        };
        lines.push(format!(
            "{:>2}. {verb} {}{in_all}.",
            lines.len() + 1,
            samples(*count, generator.as_deref())
        ));
    }
    let scores = ladder.steps.iter().any(|step| step.buy == Buy::Scores);
    lines.extend(
        ladder
            .scoring
            .filter(|_| scores)
            .map(|scoring| scored(scoring, signals)),
    );
    lines
}

fn of_counting(counting: &FixedPlan) -> Vec<String> {
    let mut by_generator: Vec<(Option<&str>, usize)> = Vec::new();
    for name in counting.generators.iter().map(Option::as_deref) {
        match by_generator.iter_mut().find(|(own, _)| *own == name) {
            Some((_, count)) => *count += 1,
            None => by_generator.push((name, 1)),
        }
    }
    let drawn = by_generator
        .iter()
        .map(|&(name, count)| samples(count, name))
        .collect::<Vec<_>>()
        .join(", ");
    vec![
        if counting.drawing.into() {
            format!("Draw until the lead is safe, and at most {drawn}.")
        } else {
            format!("Draw {drawn}.")
        },
        match counting.verify {
            Verify::None => "The commonest answer wins.".into(),
            _ => "Verify until CLR's winner is certain.".into(),
        },
    ]
}

impl Strategy {
    /// What it does, as lines for a person to read.
    pub fn describe(&self) -> Vec<String> {
        let contents = self.contents();
        match &contents.plan {
            Plans::One(Plan::Fixed(counting)) => of_counting(counting),
            Plans::Split(split) => vec![
                format!(
                    "For {:.0}% of the problems, by chance: {}",
                    100.0 * split.share,
                    of_counting(&split.dear)[0]
                ),
                format!("For the others: {}", of_counting(&split.cheap).join(" ")),
            ],
            Plans::One(Plan::Ladder(ladder)) => {
                let mut priced = self.signals();
                priced.retain(|name| contents.prices.of_signal(name) > 0.0);
                let mut lines = of_ladder(ladder, &priced.join(" and "));
                lines.push(match contents.model.is_calibrated() {
                    true => "A fitted vote picks the answer, and its confidence says when to go on.".into(),
                    false => "A fitted vote picks the answer, and goes on while the full vote may well differ.".into(),
                });
                lines
            }
        }
    }
}
