//! Deciding on a problem that has no samples yet: what to buy next, and then the outcome.
//!
//! A [`Run`] is a state machine, so its caller does the buying. It ends by deciding on the record
//! that it gathered, just as a later vote on that record will.

mod abstention;
pub(crate) mod plan;
mod procedure;
mod replay;
mod run;
mod state;
pub(crate) mod step;
mod strategy;

pub use abstention::Abstention;
pub use procedure::{Procedure, may_abstain};
pub use run::{Decision, Run};
pub use state::{Delivery, Item, Purchase};
pub use strategy::{Learned, Strategy};
