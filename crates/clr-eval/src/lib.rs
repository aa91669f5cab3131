#![doc = include_str!("../README.md")]

mod advice;
mod evaluate;
mod features;
mod fitted;
mod logistic;
mod method;
mod picker;
mod pool;
mod statistics;

pub use evaluate::{AtK, EqualCalls, Evaluation, MethodReport, evaluate};
pub use fitted::{FittedChoice, FittedModel};
pub use method::Method;
pub use pool::{Pool, Sample};
pub use statistics::{Calibration, CalibrationBin, paired_interval, pass_at_k};
