#![doc = include_str!("../README.md")]

mod advice;
mod curve;
mod directions;
mod evaluate;
mod fitted;
mod logistic;
mod report;
mod statistics;

pub use clr_decide::{Ballot as Sample, FittedChoice, Method, Pool};
pub use directions::{DirectionsReport, FittedDirections, HeldOut, labelled_claims};
pub use evaluate::evaluate;
pub use fitted::FittedModel;
pub use report::{AtK, EqualCalls, Evaluation, MethodReport};
pub use statistics::{Calibration, CalibrationBin, paired_interval, pass_at_k};
