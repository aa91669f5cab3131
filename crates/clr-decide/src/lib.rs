#![doc = include_str!("../README.md")]

mod arrays;
#[allow(missing_docs)]
mod buying;
mod choice;
mod decider;
mod finding;
mod lazy;
mod method;
// The parts that only `clr-eval` sees have no need of a line on every field.
#[allow(missing_docs)]
mod model;
#[doc(hidden)]
pub mod numbers;
mod outcome;
mod picker;
mod pool;
mod prepare;

pub use arrays::{Evidence, IdArrays, ProblemError};
pub use buying::{
    Decision, Delivery, Item, Learned, Procedure, Purchase, Run, StoppedBy, Strategy,
    plan::{Prices, Verify},
};
pub use choice::SignalChoice;
pub use clr_answers::{AnswerKind, AnswerRules, Pattern};
pub use decider::{Decider, Weighting};
pub use finding::find_answer;
pub use lazy::LazyDecision;
pub use method::Method;
pub use model::{FittedChoice, Model, Reliance};
pub use outcome::{Audit, AuditedCluster, AuditedField, AuditedTrajectory, Outcome};
pub use pool::{Ballot, Pool};
pub use prepare::{Preparation, Prepared};

/// What `clr-eval` needs in order to learn models and strategies.
#[doc(hidden)]
pub mod parts {
    pub use crate::{
        buying::{plan::*, replay_counting},
        model::parts::*,
        picker::Picker,
    };
}
