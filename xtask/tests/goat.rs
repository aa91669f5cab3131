//! `cargo xtask goat` stays small, can be narrowed, and keeps a baseline of every entry point.

use std::{
    fs,
    process::{Command, Output},
};

use serde_json::{Value, json};

/// What it printed, and its report.
fn goat(arguments: &str) -> (Output, String) {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("new/report.md");
    let mut goat = Command::new(env!("CARGO_BIN_EXE_xtask"));
    goat.arg("goat").args(arguments.split(' '));
    let output = goat.arg("--report").arg(&report).output().unwrap();
    (output, fs::read_to_string(report).unwrap_or_default())
}

#[test]
fn only_the_gates_that_are_named_run() {
    let (output, report) = goat("--only g2 --only G2,G2 --json");
    let scorecard: Value = serde_json::from_slice(&output.stdout).unwrap();
    let gate =
        json!({"id": "G2", "pass": true, "control_failed": true, "failed": [], "skipped": []});
    assert_eq!(scorecard["gates"], json!([gate]));
    assert!(output.status.success());
    assert!(report.contains("| G2 calibration | pass") && !report.contains("G1"));
}

#[test]
fn a_choice_that_would_check_or_store_nothing_is_refused() {
    for (arguments, cause) in [("--only G7", "G6"), ("--only G2 --accept", "--accept")] {
        let (output, report) = goat(arguments);
        assert!(!output.status.success() && report.is_empty());
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause));
    }
}

#[test]
fn it_builds_no_crate_above_the_core() {
    let tree = Command::new(env!("CARGO"))
        .args("tree --package xtask --edges normal --prefix none".split(' '))
        .output()
        .unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    let names = tree.split_whitespace();
    let mut ours: Vec<&str> = names.filter_map(|name| name.strip_prefix("clr-")).collect();
    ours.sort_unstable();
    ours.dedup();
    assert_eq!(ours, ["benches", "gates", "kernels", "types", "vote"]);
}

#[test]
fn each_function_that_votes_has_a_baseline_with_ties() {
    let words = include_str!("../../crates/clr-vote/src/lib.rs")
        .split([' ', '{', '}', ',', ';', ':', '\n']);
    let functions: Vec<&str> = words.filter(|word| word.starts_with("clr_vote")).collect();
    assert!(functions.contains(&"clr_vote_flat"));
    for function in functions {
        let is_its = |line: &str| {
            line.starts_with(&format!("{function} ")) && line.contains("close pools, winners")
        };
        assert!(
            include_str!("../baseline.txt").lines().any(is_its),
            "{function}"
        );
    }
}
