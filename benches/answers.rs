//! Comparisons a second on the labelled pairs, with nothing cached. `against_math_verify.py` reads
//! the figure.

use std::{hint::black_box, time::Instant};

fn main() {
    let cases = include_str!("../crates/clr-answers/tests/cases.jsonl").lines();
    let cases: Vec<serde_json::Value> = cases
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let pairs: Vec<_> = cases
        .iter()
        .filter_map(|case| case["a"].as_str().zip(case["b"].as_str()))
        .collect();
    let start = Instant::now();
    let rounds = 2000;
    for &(a, b) in pairs.iter().cycle().take(rounds * pairs.len()) {
        black_box(clr_answers::same_answer(black_box(a), black_box(b)));
    }
    println!(
        "{:.0}",
        (rounds * pairs.len()) as f64 / start.elapsed().as_secs_f64()
    );
}
