#![doc = include_str!("../README.md")]

mod answer;
mod budget;
mod calendar;
mod expr;
mod extract;
mod found;
mod gcd;
mod grade;
mod json;
mod kinds;
mod lexer;
mod normalise;
mod parse;
mod poly;
mod power;
mod rules;
mod scripts;
mod units;
mod value;

pub use answer::{Answer, cluster_answers, same_answer};
pub use extract::{extract_answer, last_number, may_be_cut_short, without_reasoning};
pub use found::{Found, NoAnswer, Rule};
pub use grade::Grade;
pub use kinds::{AnswerKind, FieldAgreement, UnknownKind};
pub use rules::{AnswerRules, Pattern, PatternError};
