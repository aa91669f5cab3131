#![doc = include_str!("../README.md")]

mod arrays;
mod ballot;
pub mod cholesky;
mod fit;
pub mod hashed;
mod method;
mod model;
pub mod numbers;
mod parallel;
mod parts;
mod pool;
mod questions;
mod scoring;
mod signal_filter;
mod ties;
mod vote;

pub use arrays::{Evidence, IdArrays, ProblemError};
pub use ballot::Ballot;
pub use fit::{
    CrossValidated, Subsets, Supervision, check_size,
    full_vote::grade_by_the_full_vote,
    scaling::{generator_names, signal_names},
};
pub use method::{
    Method,
    lazy::{LazyPool, vote_stopping_early},
    rules::{Confidence, Picker},
};
pub use model::{
    Explanation, Familiarity, FeatureMatrix, FittedChoice, FittedModel, Input, Judgement,
    Observation, Subset, SubsetJudge, Target,
};
pub use parallel::{OnProgress, Progress, in_parallel};
pub use parts::{
    FieldTally, Step, field_tallies, guesses_compete, judge_lead, lead, samples_wanted,
    strongest_rival,
};
pub use pool::{Pool, check_config, unless_abstaining};
pub use questions::{FOLDS, LEAST_Z_SCORE, Questions};
pub use scoring::Scoring;
pub use signal_filter::{SignalChoice, choose_signals, make_verdicts};
pub use vote::Vote;
