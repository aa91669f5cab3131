//! A report at a glance: a table of the gates, and then what failed or was skipped.

use crate::report::{Check, Finding, Gate, Report};

type Row = [String; 4];

const HEAD: [&str; 4] = ["Gate", "Verdict", "Figure", "Limit"];

impl Check {
    /// One that names no figure is shown in its own words. One that has no control either is one of
    /// many alike, for which the first speaks.
    fn figures(&self) -> Vec<[String; 2]> {
        if self.subject.figures.is_empty() && !self.controls.is_empty() {
            return vec![[format!("{:#}", self.subject), String::new()]];
        }
        self.subject.figures.clone()
    }
}

impl Gate {
    fn verdict(&self) -> &'static str {
        if !self.passes() {
            "FAIL"
        } else if self.subjects().any(|subject| subject.is_skipped) {
            "pass, in part"
        } else {
            "pass"
        }
    }

    /// One for each figure, of which the first names the gate.
    fn rows(&self) -> Vec<Row> {
        let mut figures: Vec<[String; 2]> = self.checks.iter().flat_map(Check::figures).collect();
        figures.resize(figures.len().max(1), Default::default());
        let mut opening = [format!("{} {}", self.id, self.title), self.verdict().into()];
        let row = |[figure, limit]: [String; 2]| {
            let [gate, verdict] = std::mem::take(&mut opening);
            [gate, verdict, figure, limit].map(|cell| cell.replace('|', "\\|").replace('\n', " "))
        };
        figures.into_iter().map(row).collect()
    }

    fn failures(&self) -> Vec<String> {
        let failed = self.subjects().filter(|subject| !subject.holds);
        let accepted = self
            .controls()
            .filter(|control| control.holds)
            .map(|control| format!("a control was WRONGLY ACCEPTED: {control:#}"));
        let failed = failed.map(|subject| format!("{subject:#}"));
        failed.chain(accepted).collect()
    }

    fn skips(&self) -> Vec<String> {
        let skipped = self.subjects().filter(|subject| subject.is_skipped);
        skipped.map(Finding::to_string).collect()
    }
}

/// Its columns line up, so that it reads well in a terminal too.
fn table(mut rows: Vec<Row>) -> String {
    rows.insert(0, HEAD.map(String::from));
    let widths: [usize; 4] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0)
    });
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &Row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| {
            let padding = " ".repeat(width - cell.chars().count());
            format!("| {cell}{padding} ")
        });
        cells.collect::<String>() + "|\n"
    };
    rows.iter().map(line).collect()
}

impl Report {
    /// A Markdown table with each gate's verdict, figures and limits. Gates that fail come first.
    /// Under it is each check that failed, and each that was skipped.
    pub fn scorecard(&self) -> String {
        let mut gates: Vec<&Gate> = self.gates.iter().collect();
        gates.sort_by_key(|gate| gate.passes());
        table(gates.into_iter().flat_map(Gate::rows).collect())
            + &self.list("Failed", Gate::failures)
            + &self.list("Skipped", Gate::skips)
    }

    /// Nothing, if no gate has any `lines`.
    fn list(&self, heading: &str, lines: fn(&Gate) -> Vec<String>) -> String {
        let mut list = String::new();
        for gate in &self.gates {
            for line in lines(gate) {
                list += &format!("- {}: {line}\n", gate.id);
            }
        }
        if list.is_empty() {
            return list;
        }
        format!("\n{heading}:\n\n{list}")
    }

    /// A line for each control, which says whether it was rejected.
    pub fn controls(&self) -> String {
        let mut lines = String::new();
        for gate in &self.gates {
            for control in gate.controls() {
                lines += &format!("{} control {}: {control:#}\n", gate.id, control.fate());
            }
        }
        lines
    }
}
