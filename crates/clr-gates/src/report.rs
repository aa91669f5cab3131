//! What the gates found, on the subject and on subjects broken on purpose.

use std::fmt;

/// One measurement against its limit. It displays without its timing, unless as `{:#}`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it is within the limit.
    pub holds: bool,
    /// What was measured, in words that are the same in every run.
    pub measured: String,
    /// The figure that differs from run to run, if there is one.
    pub timing: Option<String>,
    /// Whether it could not be measured here. It then holds, and a report says so.
    pub is_skipped: bool,
    /// Its rows in the [scorecard](Report::scorecard): each figure, and its limit.
    pub(crate) figures: Vec<[String; 2]>,
}

impl Finding {
    /// A finding with no timing.
    pub fn new(holds: bool, measured: impl Into<String>) -> Self {
        Self {
            holds,
            measured: measured.into(),
            timing: None,
            is_skipped: false,
            figures: Vec::new(),
        }
    }

    /// A measurement that could not be made here, and `why`.
    pub fn skipped(why: impl Into<String>) -> Self {
        Self {
            is_skipped: true,
            ..Self::new(true, why)
        }
    }

    /// Gives it a row in the [scorecard](Report::scorecard), such as `"3 collisions"` and
    /// `"at most 5"`.
    #[must_use]
    pub fn with_figure(mut self, figure: impl Into<String>, limit: impl Into<String>) -> Self {
        self.figures.push([figure.into(), limit.into()]);
        self
    }

    /// Sets [`Self::timing`].
    #[must_use]
    pub fn with_timing(self, timing: impl Into<String>) -> Self {
        Self {
            timing: Some(timing.into()),
            ..self
        }
    }

    /// Says which broken subject it is about.
    #[must_use]
    pub fn of(self, subject: &str) -> Self {
        Self {
            measured: format!("{subject}, {}", self.measured),
            ..self
        }
    }

    /// What became of it, as a control.
    pub(crate) fn fate(&self) -> &'static str {
        if self.holds {
            "WRONGLY ACCEPTED"
        } else {
            "rejected"
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.measured)?;
        match &self.timing {
            Some(timing) if f.alternate() => write!(f, " ({timing})"),
            _ => Ok(()),
        }
    }
}

/// One measurement, made on the subject and on its negative controls.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// It must hold.
    pub subject: Finding,
    /// None may hold, since a check that passes a broken subject proves nothing.
    pub controls: Vec<Finding>,
}

impl Check {
    /// A check with one control.
    pub fn new(subject: Finding, control: Finding) -> Self {
        Self {
            subject,
            controls: vec![control],
        }
    }

    /// A check whose method the control of another one has tried.
    pub(crate) fn alone(subject: Finding) -> Self {
        Self {
            subject,
            controls: Vec::new(),
        }
    }
}

/// The checks of one quality.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// Such as `G1`.
    pub id: &'static str,
    /// Such as `accuracy`.
    pub title: &'static str,
    /// Add your own here.
    pub checks: Vec<Check>,
    /// Its method and further figures, in Markdown, for [`Report::to_markdown`].
    pub details: String,
}

impl Gate {
    /// A gate with one check.
    pub fn new(id: &'static str, title: &'static str, check: Check) -> Self {
        Self {
            id,
            title,
            checks: vec![check],
            details: String::new(),
        }
    }

    /// Sets [`Self::details`].
    #[must_use]
    pub fn with_details(self, details: impl Into<String>) -> Self {
        Self {
            details: details.into(),
            ..self
        }
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = &Finding> {
        self.checks.iter().map(|check| &check.subject)
    }

    pub(crate) fn controls(&self) -> impl Iterator<Item = &Finding> {
        self.checks.iter().flat_map(|check| &check.controls)
    }

    /// Whether every control was rejected.
    pub fn rejects_controls(&self) -> bool {
        self.controls().all(|control| !control.holds)
    }

    /// Whether the subject holds in every check, and no control does.
    pub fn passes(&self) -> bool {
        self.subjects().all(|subject| subject.holds) && self.rejects_controls()
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.passes() { "pass" } else { "FAIL" };
        write!(f, "{} {verdict}  {}", self.id, self.title)?;
        for Check { subject, controls } in &self.checks {
            f.write_str(match subject {
                Finding { holds: false, .. } => "\n  FAILS: ",
                Finding {
                    is_skipped: true, ..
                } => "\n  skipped: ",
                _ => "\n  holds: ",
            })?;
            subject.fmt(f)?;
            for control in controls {
                write!(f, "\n    control {}: ", control.fate())?;
                control.fmt(f)?;
            }
        }
        Ok(())
    }
}

/// Some gates. It displays as text that is fit for a snapshot; `{:#}` adds the timings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// In the order that they were run.
    pub gates: Vec<Gate>,
}

impl FromIterator<Gate> for Report {
    fn from_iter<I: IntoIterator<Item = Gate>>(gates: I) -> Self {
        Self {
            gates: gates.into_iter().collect(),
        }
    }
}

impl Report {
    /// Whether there are gates, and all pass.
    pub fn passes(&self) -> bool {
        !self.gates.is_empty() && self.gates.iter().all(Gate::passes)
    }

    /// For a test.
    ///
    /// # Panics
    ///
    /// With the whole report, unless it [passes](Self::passes).
    #[track_caller]
    pub fn assert_pass(&self) {
        assert!(self.passes(), "the gates did not pass:\n{self:#}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for gate in &self.gates {
            gate.fmt(f)?;
            writeln!(f)?;
        }
        Ok(())
    }
}
