//! What a gate reports: its finding on the product, and on a subject broken on purpose.

/// What one check said of the product, and of its control.
pub(crate) struct Gate {
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    pub(crate) subject: Finding,
    pub(crate) control: Finding,
    /// Method and figures, in Markdown.
    pub(crate) details: String,
}

pub(crate) struct Finding {
    pub(crate) holds: bool,
    pub(crate) measured: String,
}

impl Gate {
    /// A check that passes its control proves nothing.
    pub(crate) fn passes(&self) -> bool {
        self.subject.holds && !self.control.holds
    }

    pub(crate) fn words(&self) -> [&'static str; 2] {
        [
            if self.passes() { "pass" } else { "FAIL" },
            if self.control.holds {
                "WRONGLY ACCEPTED"
            } else {
                "rejected"
            },
        ]
    }
}
