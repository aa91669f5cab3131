#![doc = include_str!("../README.md")]

mod arrays;
mod decider;
#[doc(hidden)]
pub mod features;
mod finding;
mod lazy;
mod method;
mod model;
mod outcome;
mod picker;
mod pool;
mod prepare;
mod procedure;

pub use arrays::{Evidence, IdArrays, ProblemError};
pub use clr_answers::{AnswerKind, AnswerRules, Pattern};
pub use decider::{Decider, Weighting};
pub use finding::find_answer;
pub use lazy::LazyDecision;
pub use method::Method;
#[doc(hidden)]
pub use model::Parameters;
pub use model::{FittedChoice, Model};
pub use outcome::{Audit, AuditedCluster, AuditedField, AuditedTrajectory, Outcome};
#[doc(hidden)]
pub use picker::Picker;
pub use pool::{Ballot, Pool};
pub use prepare::{Preparation, Prepared};
pub use procedure::{Decision, Procedure, Sampling, Verify, Verifying};
