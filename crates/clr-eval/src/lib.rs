#![doc = include_str!("../README.md")]

mod advice;
mod curve;
mod directions;
mod evaluate;
mod leaks;
mod report;
mod statistics;
mod study;

pub use clr_decide::{
    Approach, AtBudget, Condition, Figures, Gate, Goal, Prices, Strategy, Tuning, tune,
};
pub use clr_methods::{
    Ballot as Sample, FittedChoice, FittedModel, Method, OnProgress, Pool, Supervision,
};
pub use directions::{DirectionsReport, FittedDirections, HeldOut, labelled_claims};
pub use evaluate::{Study, evaluate, evaluate_study};
pub use leaks::leaked_signals;
pub use report::{AtK, EqualCalls, Evaluation, MethodReport};
pub use statistics::{Calibration, CalibrationBin, paired_interval, pass_at_k};
pub use study::{
    agreement::{Agreement, SignalAgreement, agreement},
    confidence::{AtCoverage, FittedAtK},
    groups::{AtM, Gain, Group},
    sources::{GeneratorReport, SignalReport},
};
