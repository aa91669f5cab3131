#![doc = include_str!("../README.md")]

mod advice;
mod curve;
mod directions;
mod evaluate;
mod fitted;
mod folds;
mod learn;
mod report;
mod statistics;
mod study;
mod tune;

pub use clr_decide::{Ballot as Sample, FittedChoice, Method, Pool, Prices, Strategy};
pub use directions::{DirectionsReport, FittedDirections, HeldOut, labelled_claims};
#[doc(hidden)]
pub use evaluate::evaluate_study;
pub use evaluate::{Study, evaluate};
pub use fitted::{FittedModel, Supervision};
pub use folds::OnProgress;
pub use report::{AtK, EqualCalls, Evaluation, MethodReport};
pub use statistics::{Calibration, CalibrationBin, paired_interval, pass_at_k};
pub use study::{
    agreement::{Agreement, SignalAgreement, agreement},
    confidence::{AtCoverage, FittedAtK},
    groups::{AtM, Gain, Group},
    sources::{GeneratorReport, SignalReport},
};
pub use tune::{Approach, AtBudget, Figures, Goal, Tuning, tune};
#[doc(hidden)]
pub use tune::{describe, rounded};
