//! From a table to the policy that may be deployed, or the reasons why there is none.

use std::fmt;

use crate::{Condition, Error, Plan, Policy, Study, Table, fit, study::Learned};

/// Why a study promoted no policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The conditions of the gate that do not hold.
    pub failed: Vec<Condition>,
    /// The same in words, each with its amounts.
    pub reasons: Vec<String>,
    /// Whether there is a [`Study::promoted_rule`] to deploy instead.
    pub rule_passed: bool,
    /// See [`Study::hint`].
    pub hint: Option<String>,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reasons = self.reasons.join("; ");
        write!(
            f,
            "no policy was promoted, since it failed the gate: {reasons}"
        )?;
        if self.rule_passed {
            f.write_str(". The rule passed, and `fit` gives it as `promoted_rule`")?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, ". {hint}"))
    }
}

/// Runs the study of [`fit`], and gives a policy only if it has earned deployment. The crate's front
/// page has an example.
///
/// # Errors
///
/// [`Error::NotPromoted`] with the reasons, which is a normal result, and the errors of [`fit`].
pub fn promote(table: &Table, rule: &str, plan: &Plan) -> Result<Policy, Error> {
    fit(table, rule, plan)?
        .promoted()
        .cloned()
        .map_err(Error::NotPromoted)
}

impl Study {
    /// The learned policy to [`deploy`](Self::deploy).
    ///
    /// # Errors
    ///
    /// If the gate failed.
    pub fn promoted(&self) -> Result<&Policy, Rejection> {
        let best = self
            .heads
            .iter()
            .find(|head| self.deploy.as_ref() == Some(&head.file));
        // That of the primary seed comes first.
        let judged =
            (self.policies.iter()).find(|report| report.policy == Learned::Selected.name());
        best.map(|head| &head.policy).ok_or_else(|| Rejection {
            failed: judged.iter().flat_map(|own| own.failed.clone()).collect(),
            reasons: judged.iter().flat_map(|own| own.reasons.clone()).collect(),
            rule_passed: self.promoted_rule.is_some(),
            hint: self.hint.clone(),
        })
    }
}
