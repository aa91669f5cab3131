//! One gate's part of the report.

use clr_gates::Gate;

pub(crate) struct Section {
    pub(crate) gate: Gate,
    /// Method and figures, in Markdown.
    pub(crate) details: String,
}
