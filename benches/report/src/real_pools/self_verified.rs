//! CLR on the pools in which a model judged its own steps.

use std::path::Path;

use anyhow::Result;
use clr_eval::{Method, evaluate};
use clr_vote::ClrConfig;

use super::{load, percent, points, pools_of, row_of, table_of};

const HEAD: &str = "### A model's verdicts on its own steps\n\n\
These are the nearest public records to the paper's procedure. The models are from 2023, and they judge steps and not extracted \
claims. The pools are small, so the intervals are wide.\n\n\
| Pool | Problems | One sample | Majority | CLR | CLR less majority | Majorities that tie | Limits and source |\n|---|---|---|---|---|---|---|---|\n";

/// What is known of a pool beyond its file.
struct Notes {
    name: &'static str,
    /// Its answers are compared as they are written.
    is_exact: bool,
    limits: &'static str,
}

const KNOWN: [Notes; 2] = [
    Notes {
        name: "game24-selfrated",
        // Every answer is an expression for 24.
        is_exact: true,
        limits: "GPT-4 rates its own plans, and the same ratings had already pruned the search. \
                 From github.com/princeton-nlp/tree-of-thought-llm (ab40034, MIT).",
    },
    Notes {
        name: "steps-selfchecked",
        is_exact: false,
        limits: "GPT-3.5 checked only problems that were near ties, and its verdicts are no better than chance. \
                 From github.com/lz1oceani/verify_cot (b458aa0, CC-BY-4.0).",
    },
];

fn row(path: &Path, name: &str) -> Result<String> {
    let notes = KNOWN.iter().find(|notes| notes.name == name);
    let is_exact = notes.is_some_and(|notes| notes.is_exact);
    let pools = pools_of(&load(path, name, is_exact)?);
    let evaluation = evaluate(&pools, &ClrConfig::default(), 0)?;
    let (majority, clr) = (evaluation.rows.majority(), row_of(&evaluation, Method::Clr));
    let accuracies = [evaluation.pass_at_1, majority.accuracy, clr.accuracy].map(percent);
    Ok(format!(
        "{} | {} | {} | {} | {}",
        evaluation.problems,
        accuracies.join(" | "),
        points(clr.vs_majority),
        majority.ties,
        notes.map_or("", |notes| notes.limits),
    ))
}

pub(super) fn table(folder: &Path) -> Result<String> {
    table_of(folder, HEAD, row)
}
