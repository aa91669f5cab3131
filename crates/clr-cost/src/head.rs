//! A policy as a study holds it, beside the name of its file.

use serde::Serialize;

use crate::Policy;

/// One trained and calibrated head.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Head {
    /// A name for its file, by fold, penalty and seed.
    pub file: String,
    /// Whether validation chose it among the penalties of its fold and seed.
    pub selected: bool,
    /// The policy itself.
    pub policy: Policy,
}

impl Head {
    /// Whether it calls the helper on a row of the table, of whose `features` it reads `columns`.
    pub(crate) fn calls_on(&self, features: &[f64], columns: &[usize]) -> bool {
        let picked: Vec<f64> = columns.iter().map(|&column| features[column]).collect();
        self.policy.should_call(&picked) == Ok(true)
    }
}
