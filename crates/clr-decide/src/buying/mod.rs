//! Deciding on a problem that has no samples yet: what to buy next, and then the outcome.
//!
//! A [`Run`] is a state machine, so its caller does the buying. It ends by deciding on the record
//! that it gathered, just as a later vote on that record will.

mod basket;
mod counting;
mod ladder;
pub(crate) mod plan;
mod procedure;
mod run;
mod shelf;
mod strategy;

pub use basket::{Delivery, Item, Purchase};
pub use counting::replay_counting;
pub use procedure::Procedure;
pub use run::{Decision, Run, StoppedBy};
pub use strategy::{Learned, Strategy};
