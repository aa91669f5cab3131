#![doc = include_str!("../README.md")]

mod audit;
mod ballots;
mod buying;
mod decider;
mod fields;
mod grounds;
mod lazy;
mod notes;
mod outcome;
mod pick;
mod prepare;
mod reading;
mod rules;
mod traffic;
mod tune;

pub use audit::{Audit, AuditedCluster, AuditedField, AuditedTrajectory};
pub use buying::{
    Abstention, Decision, Delivery, Item, Learned, Procedure, Purchase, Run, Strategy, may_abstain,
    plan::{Drawing, Prices, Verify},
};
pub use clr_answers::{AnswerKind, AnswerRules, Pattern};
pub use clr_methods::{
    Ballot, Confidence, Evidence, Familiarity, FittedChoice, FittedModel, IdArrays, Method, Pool,
    ProblemError, SignalChoice, Target,
};
pub use decider::Decider;
pub use grounds::{Grounds, reasons};
pub use lazy::LazyDecision;
pub use notes::{Note, NoteKind};
pub use outcome::{Outcome, StoppedBy};
pub use pick::PickedBy;
pub use prepare::{Preparation, Prepared, unmatched_field};
pub use reading::read_answer;
pub use rules::Rules;
pub use traffic::Traffic;
pub use tune::{
    Approach, AtBudget, Condition, Figures, Gate, Goal, Tuning, frontier, rounded, tune,
    tune_unlabelled,
};
