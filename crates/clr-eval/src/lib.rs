#![doc = include_str!("../README.md")]

mod advice;
mod curve;
mod directions;
mod evaluate;
mod leaks;
mod report;
mod rows;
mod statistics;
mod study;

pub use clr_decide::{
    Approach, AtBudget, Condition, Figures, Gate, Goal, Prices, Strategy, Tuning, tune,
};
pub use clr_methods::{
    Ballot as Sample, FittedChoice, FittedModel, Method, OnProgress, Pool, Supervision,
};
pub use curve::{AtK, EqualCalls, FittedAtK};
pub use directions::{DirectionsReport, FittedDirections, HeldOut, labelled_claims};
pub use evaluate::{Context, Study, evaluate, evaluate_study, verifiers};
pub use leaks::leaked_signals;
pub use report::{Evaluation, percent};
pub use rows::{Attempt, Entry, Row, Rows, Way};
pub use statistics::{Calibration, CalibrationBin, paired_interval, pass_at_k};
pub use study::{
    agreement::{Agreement, SignalAgreement, agreement},
    confidence::AtCoverage,
    groups::{AtM, Gain, Group},
    log::ServedLog,
    served::{Served, ServedAccuracy},
    sources::{GeneratorReport, SignalReport},
};
