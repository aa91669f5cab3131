//! Says in a few sentences what an evaluation means: first what does harm, and then the cheapest choice that is
//! not shown to be worse than another.
//!
//! Everything is shown by one test, on the paired gains of each question. The best of many rows has had many
//! chances, so a row that was picked in hindsight must pass it by that much more.

use clr_decide::rounded;
use clr_methods::{Method, Questions};
use clr_record::is_same_name;

use crate::{
    report::percent,
    rows::{Row, Rows, Way},
};

/// A gap of fewer points is not worth grading more problems for.
const NOTABLE_GAP: f64 = 1.0;

/// A generator that fewer of the problems have may have had the easy ones.
const USUALLY_PRESENT: f64 = 0.9;

/// The worst are named, and the table has the rest.
const MOST_HARMS_NAMED: usize = 3;

struct Adviser<'a> {
    majority: &'a Row,
    /// The rows that go by no leaked signal, and were tried on nearly all problems.
    sound: Vec<&'a Row>,
    /// Those of them that can be had on new problems, the cheapest first.
    choices: Vec<&'a Row>,
    questions: &'a Questions,
}

impl Row {
    /// Whether it goes by any of these `signals`.
    pub fn reads_any(&self, signals: &[String]) -> bool {
        let is_among = |own: &String| signals.iter().any(|name| is_same_name(own, name));
        self.entry.signals.iter().any(is_among)
    }

    /// As a choice is named in a sentence.
    fn as_a_choice(&self) -> String {
        match &self.name {
            Way::Method(Method::Majority) => "majority vote".into(),
            Way::Method(Method::ClrAdaptive) if self.entry.signals.is_empty() => {
                "majority vote, stopping early (clr-adaptive)".into()
            }
            Way::StoppingEarly => "majority vote, stopping early".into(),
            Way::OneSampleOf(name) => format!("the generator {name} alone, for one sample"),
            Way::MajorityOf(name) => format!("the generator {name} alone, by its majority"),
            frozen if frozen.is_frozen() => format!("the {frozen}"),
            other => other.to_string(),
        }
    }

    fn figures(&self) -> String {
        format!(
            "{} at a cost of {}",
            percent(self.accuracy),
            rounded(self.cost)
        )
    }

    /// Its gain over the majority vote, or with a `sign` of -1 its loss.
    fn margin(&self, majority: &Self, sign: f64) -> String {
        let gain = clr_methods::numbers::mean(self.entry.gains(&majority.entry).flatten());
        let mut ends = self.vs_majority.map(|end| sign * 100.0 * end);
        ends.sort_by(f64::total_cmp);
        let [low, high] = ends;
        format!(
            "by {:.1} points here (95% interval {low:.1} to {high:.1})",
            sign * 100.0 * gain
        )
    }
}

pub(crate) fn advise(rows: &Rows, leaked: &[String], questions: &Questions) -> String {
    let majority = rows.majority();
    let is_usual = |row: &Row| row.problems as f64 >= USUALLY_PRESENT * majority.problems as f64;
    let sound: Vec<&Row> = rows
        .iter()
        .filter(|row| is_usual(row) && !row.reads_any(leaked))
        .collect();
    let mut choices = sound.clone();
    choices.retain(|row| !row.entry.needs_the_file);
    // Sums of the same prices may differ in their last bits. At one cost, only a shown gain displaces the majority.
    let order = |row: &Row| (row.cost as f32, row.name != majority.name, -row.accuracy);
    choices.sort_by(|a, b| {
        order(a)
            .partial_cmp(&order(b))
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    let adviser = Adviser {
        majority,
        sound,
        choices,
        questions,
    };
    let mut sentences = adviser.harms();
    sentences.extend(adviser.recommendation());
    if !leaked.is_empty() {
        sentences.push(format!(
            "This leaves out what equals the grade: {}.",
            leaked.join(", ")
        ));
    }
    sentences.join(" ")
}

impl Adviser<'_> {
    /// Whether `row` is shown to beat `other`, where so many rows had the chance to.
    fn beats(&self, row: &Row, other: &Row, tries: usize) -> bool {
        let gains = row.entry.gains(&other.entry).map(Option::unwrap_or_default);
        self.questions.show_a_gain_among(tries, gains)
    }

    fn beats_in_hindsight(&self, row: &Row, other: &Row) -> bool {
        self.beats(row, other, self.choices.len() - 1)
    }

    fn is_shown_to_be_worse(&self, row: &Row) -> bool {
        self.beats(self.majority, row, 1)
            || self
                .choices
                .iter()
                .any(|own| self.beats_in_hindsight(own, row))
    }

    /// Of what a user gets without asking: a vote, and CLR by each verifier.
    fn harms(&self) -> Vec<String> {
        let mut harms = Vec::new();
        let is_clr = |row: &&Row| matches!(row.name, Way::Method(Method::Clr) | Way::ClrBy(_));
        let mut verified: Vec<&Row> = self.sound.iter().copied().filter(is_clr).collect();
        let tries = verified.len();
        verified.retain(|row| self.beats(self.majority, row, tries));
        verified.sort_by(|a, b| a.accuracy.total_cmp(&b.accuracy));
        for row in verified.into_iter().take(MOST_HARMS_NAMED) {
            let what = match &row.name {
                Way::ClrBy(signal) => format!("Taking a higher {signal} for better"),
                _ => "Your verifier".into(),
            };
            let loss = row.margin(self.majority, -1.0);
            harms.push(format!(
                "{what} does harm: {} is worse than majority vote {loss}.",
                row.name
            ));
        }
        let one = self.choices.iter().find(|row| row.name == Way::OneSample);
        if let Some(one) = one.filter(|one| self.beats(one, self.majority, 1)) {
            let [voted, one] = [self.majority, one].map(|row| percent(row.accuracy));
            harms.insert(0, format!("A majority vote does harm: it gets {voted}, which is worse than one sample ({one})."));
        }
        harms
    }

    fn recommendation(&self) -> Vec<String> {
        let Self {
            majority, choices, ..
        } = self;
        let gains: Vec<&Row> = choices
            .iter()
            .copied()
            .filter(|row| self.beats_in_hindsight(row, majority))
            .collect();
        // Among rows that were tried on the same problems, the most accurate is never beaten.
        let choice = choices
            .iter()
            .find(|row| !self.is_shown_to_be_worse(row))
            .unwrap_or(majority);
        let (name, figures) = (choice.as_a_choice(), choice.figures());
        let best = gains
            .iter()
            .max_by(|a, b| a.accuracy.total_cmp(&b.accuracy));
        let mut sentences = vec![match best {
            None => {
                let problems = self.questions.count();
                let has_signals = choices.iter().any(|row| !row.entry.signals.is_empty());
                let signals = if has_signals {
                    ", so your verifier adds nothing that can be told from chance"
                } else {
                    ""
                };
                format!(
                    "On these {problems} problems, and with so many rows tried, none is shown to be better than majority vote{signals}. \
                     The cheapest choice that is not shown to be worse is {name}: it gets {figures}."
                )
            }
            Some(_) if gains.iter().any(|row| row.name == choice.name) => format!(
                "Use {name}: it beats majority vote {}. With {figures}, it is the cheapest choice that is not shown \
                 to be worse than another.",
                choice.margin(majority, 1.0)
            ),
            Some(_) => format!(
                "Use {name}: with {figures}, it is the cheapest choice that is not shown to be worse than another."
            ),
        }];
        let best = best.unwrap_or(majority);
        if 100.0 * (best.accuracy - choice.accuracy) >= NOTABLE_GAP {
            sentences.push(format!(
                "More graded problems would tell whether {} is worth its price, with {}.",
                best.as_a_choice(),
                best.figures()
            ));
        }
        sentences
    }
}
