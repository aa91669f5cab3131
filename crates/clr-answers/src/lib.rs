#![doc = include_str!("../README.md")]

mod answer;
mod budget;
mod calendar;
mod clusters;
mod compare;
mod expr;
mod extract;
mod found;
mod fraction;
mod gcd;
mod grade;
mod json;
mod kind;
mod kinds;
mod known;
mod languages;
mod lexer;
mod markdown;
mod merge;
mod normalise;
mod numbering;
mod parse;
mod poly;
mod power;
mod reading;
mod rules;
mod scripts;
mod selection;
mod split;
mod units;
mod value;

pub use answer::{Answer, same_answer};
pub use clusters::cluster_answers;
pub use compare::{Compared, Comparison, Standing};
pub use extract::{
    Opened, closed_reasoning, extract_answer, last_number, may_be_cut_short, without_reasoning,
};
pub use found::{Basis, Form, NoAnswer, Reading, Rule, Said};
pub use grade::Grade;
pub use json::canonical_items;
pub use kind::{AnswerKind, UnknownKind};
pub use merge::merge_fields;
pub use rules::{AnswerRules, Pattern, PatternError, asks_for_any_order};
pub use split::{Body, Field, Names, Parts, Sort};
