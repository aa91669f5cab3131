#![doc = include_str!("../README.md")]

mod answer;
mod budget;
mod expr;
mod extract;
mod gcd;
mod lexer;
mod normalise;
mod parse;
mod poly;
mod power;
mod rules;
mod units;
mod value;

pub use answer::{Answer, cluster_answers, same_answer};
pub use extract::{extract_answer, last_number, may_be_cut_short, without_reasoning};
pub use rules::{AnswerRules, Pattern, PatternError};
