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
}

impl Finding {
    /// A finding with no timing.
    pub fn new(holds: bool, measured: impl Into<String>) -> Self {
        Self {
            holds,
            measured: measured.into(),
            timing: None,
        }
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

    /// Whether every control was rejected.
    pub fn rejects_controls(&self) -> bool {
        self.checks
            .iter()
            .flat_map(|check| &check.controls)
            .all(|control| !control.holds)
    }

    /// Whether the subject holds in every check, and no control does.
    pub fn passes(&self) -> bool {
        self.checks.iter().all(|check| check.subject.holds) && self.rejects_controls()
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.passes() { "pass" } else { "FAIL" };
        write!(f, "{} {verdict}  {}", self.id, self.title)?;
        for Check { subject, controls } in &self.checks {
            f.write_str(if subject.holds {
                "\n  holds: "
            } else {
                "\n  FAILS: "
            })?;
            subject.fmt(f)?;
            for control in controls {
                let fate = if control.holds {
                    "WRONGLY ACCEPTED"
                } else {
                    "rejected"
                };
                write!(f, "\n    control {fate}: ")?;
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
