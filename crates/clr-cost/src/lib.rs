#![doc = include_str!("../README.md")]

mod folds;
mod gate;
mod head;
mod plan;
mod policy;
mod promotion;
mod rule;
mod study;
mod table;
mod threshold;
mod train;

pub use gate::{Condition, Gate, PolicyReport, Promotion};
pub use head::Head;
pub use plan::Plan;
pub use policy::{Policy, Quota};
pub use promotion::{Rejection, promote};
pub use study::{Ablation, DecisiveRow, Study, ablate, fit};
pub use table::{Row, Table};

/// Why a study or a decision could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range.
    #[error("in the plan, {0}")]
    Plan(String),
    /// A row or the table as a whole is unusable.
    #[error("{0}")]
    Table(String),
    /// A group gives the trainer nothing to learn from, or training diverged.
    #[error("{0}")]
    Training(String),
    /// The study ran, and its policy has not earned deployment.
    #[error("{0}")]
    NotPromoted(Rejection),
    /// The features passed to a policy are not finite, or not as many as it has weights.
    #[error("the policy needs {expected} finite features")]
    #[non_exhaustive]
    Features {
        /// How many it needs.
        expected: usize,
    },
}
