//! From a table to the policy that may be deployed, or the reasons why there is none.

use std::fmt;

use crate::{Condition, Error, Head, Plan, Policy, PolicyReport, Promotion, Study, Table, fit};

/// The default steps suit features of about 1. At ten times that they overshoot, and at a
/// hundredth they hardly move a weight.
const USUAL_SIZES: std::ops::RangeInclusive<f64> = 0.01..=10.0;

/// Why a study promoted no policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The conditions of the gate that do not hold.
    pub failed: Vec<Condition>,
    /// See [`Study::hint`].
    pub hint: Option<String>,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "no policy was promoted, since {}",
            Promotion::Failed(self.failed.clone())
        )?;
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
    /// The policy of the head to [`deploy`](Self::deploy).
    ///
    /// # Errors
    ///
    /// If the gate failed.
    pub fn promoted(&self) -> Result<&Policy, Rejection> {
        let best = self
            .heads
            .iter()
            .find(|head| self.deploy.as_ref() == Some(&head.file));
        let failed = self
            .heads
            .iter()
            .find_map(|head| match head.policy.promotion() {
                Some(Promotion::Failed(conditions)) => Some(conditions.clone()),
                _ => None,
            });
        best.map(|head| &head.policy).ok_or_else(|| Rejection {
            failed: failed.unwrap_or_default(),
            hint: self.hint.clone(),
        })
    }
}

/// The file of the promoted head that costs least on all rows, which are the same for every fold.
pub(crate) fn cheapest(heads: &[Head], table: &Table, columns: &[usize]) -> Option<String> {
    let cost = |head: &Head| {
        let calls: Vec<bool> = table
            .rows
            .iter()
            .map(|row| head.calls_on(&row.features, columns))
            .collect();
        PolicyReport::new("", table, &calls).cost
    };
    let promoted = heads
        .iter()
        .filter(|head| head.policy.promotion() == Some(&Promotion::Promoted));
    let (_, best) = promoted
        .map(|head| (cost(head), head))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(best.file.clone())
}

/// Advice to standardise, if one of the `columns` is of a size on which training goes badly.
pub(crate) fn scale_hint(table: &Table, columns: &[usize]) -> Option<String> {
    let size = |column: usize| {
        let values = table.rows.iter().map(|row| row.features[column].abs());
        values.fold(0.0, f64::max)
    };
    let &column = columns
        .iter()
        .find(|&&column| size(column) > 0.0 && !USUAL_SIZES.contains(&size(column)))?;
    Some(format!(
        "The feature `{}` reaches {}, and training needs features of about 1: set `standardise = true` in the plan",
        table.features[column],
        size(column) as f32,
    ))
}
