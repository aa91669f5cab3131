//! Fitting directions, and gating on what they gain. All problems are invented.

use std::fs;

use serde_json::{Value, json};

use crate::clr_in;

/// Two wrong samples outvote a right one, and only the uncentred first feature tells them apart.
fn folder_with(label: impl Fn(bool, &mut Value)) -> tempfile::TempDir {
    let line = |problem: usize| {
        let sample = |(answer, right): (&str, bool)| {
            let embedding = [500.0 + f64::from(right) + (problem % 7) as f64 / 10.0, 3.0];
            let mut sample = json!({"answer": answer, "claims": [{"embedding": embedding}]});
            label(right, &mut sample);
            sample
        };
        let samples = [("1", false), ("1", false), ("2", true)].map(sample);
        format!("{}\n", json!({"trajectories": samples}))
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("in.jsonl"),
        (0..50).map(line).collect::<String>(),
    )
    .unwrap();
    folder
}

#[test]
fn directions_from_grades_win_a_required_gain() {
    let folder = folder_with(|right, sample| sample["correct"] = right.into());
    let fitted =
        clr_in(&folder, "directions fit @/in.jsonl --out @/d.json").ends(0, "--directions");
    insta::assert_snapshot!(fitted.out);
    clr_in(
        &folder,
        "eval @/in.jsonl --directions @/d.json --require-gain 100",
    )
    .ends(0, "");
    let against_itself = "eval @/in.jsonl --directions @/d.json --baseline clr --require-gain";
    let failed =
        clr_in(&folder, &format!("{against_itself} 0.5 --json")).ends(1, "0.5 are required");
    assert_eq!(failed.field("problems"), json!([50]));
    clr_in(&folder, &format!("{against_itself} -1")).ends(0, "");
    clr_in(&folder, "eval @/in.jsonl --require-gain nan").ends(2, "points");
}

#[test]
fn claims_may_carry_their_own_labels() {
    let folder = folder_with(|right, sample| sample["claims"][0]["verdict"] = right.into());
    let report = clr_in(&folder, "directions fit @/in.jsonl --out @/d.json --json").ends(0, "");
    assert_eq!(report.field("held_out")[0]["auc"], 1.0);
}

#[test]
fn nothing_is_written_without_labels_or_over_the_input() {
    let folder = folder_with(|_, _| {});
    clr_in(&folder, "directions fit @/in.jsonl --out @/d.json").ends(1, "both sound and flawed");
    assert!(!folder.path().join("d.json").exists());
    for command in ["directions fit", "fit"] {
        clr_in(&folder, &format!("{command} @/in.jsonl --out @/./in.jsonl"))
            .ends(1, "also an input");
    }
}
