//! The one table of `clr eval`: which rows it has, what they cost, and that every output has the same ones.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{
    clr, clr_in,
    honest::{evaluate, invented, lines},
};

pub(crate) fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    let rows = report["rows"].as_array().unwrap();
    rows.iter()
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("there is no row {name}"))
}

fn keys(object: &Value) -> Vec<&str> {
    let mut keys: Vec<&str> = object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    keys.sort_unstable();
    keys
}

#[test]
fn a_method_that_did_not_run_is_absent() {
    let bare = lines(invented(40, 1, |_, _| json!({})));
    let (report, _) = evaluate(&bare, " --sweep-m 2");
    assert_eq!(
        keys(&report["methods"]),
        ["clr-adaptive", "fitted", "majority", "unlabelled"]
    );
    assert_eq!(keys(&report["by_k"][1]["accuracy"]), ["majority"]);
    assert!(report.get("sweep_m").is_none());
    clr("eval - --no-frontier --require-gain 0", &bare).ends(1, "CLR did not run");

    let with_log_probs = lines(invented(
        40,
        1,
        |_, rng| json!({"log_probs": [-rng.f64(), -rng.f64()]}),
    ));
    let (report, _) = evaluate(&with_log_probs, "");
    assert_eq!(
        keys(&report["by_k"][1]["accuracy"]),
        ["deepconf-10", "deepconf-90", "majority"]
    );
    assert_eq!(report["methods"]["deepconf-10"]["cost"], 8.0);
}

#[test]
fn every_output_has_the_same_rows() {
    let folder = tempdir().unwrap();
    let study = "eval data/models.jsonl --no-frontier --price judge=0.25 --baseline large";
    let report = &clr_in(
        &folder,
        &format!("{study} --json --per-problem @/lines.jsonl"),
    )
    .ends(0, "")
    .lines()[0];
    let table = clr_in(
        &folder,
        &format!("{study} --table csv --per-problem @/lines.csv"),
    )
    .ends(0, "")
    .out;
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let lines: Vec<Value> = read("lines.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let rows = report["rows"].as_array().unwrap();
    assert!(
        table.starts_with("method,accuracy,accuracy low,accuracy high,vs majority of large low,")
    );
    assert_eq!(
        [table.lines().count() - 1, keys(&lines[0]["methods"]).len()],
        [rows.len(); 2]
    );
    for (row, printed) in rows.iter().zip(table.lines().skip(1)) {
        let (name, accuracy) = (
            row["name"].as_str().unwrap(),
            row["accuracy"].as_f64().unwrap(),
        );
        assert!(
            printed.starts_with(&format!("{name},{:.1},", 100.0 * accuracy)),
            "{printed}"
        );
        assert!(read("lines.csv").contains(&format!(",{name},{name} correct,{name} cost")));
        for (field, figure) in [("correct", "accuracy"), ("cost", "cost")] {
            let values = lines.iter().map(|line| &line["methods"][name][field]);
            let sum: f64 = values
                .map(|own| own.as_f64().unwrap_or((own == true).into()))
                .sum();
            assert!(
                (sum / 300.0 - row[figure].as_f64().unwrap()).abs() < 1e-9,
                "{name}: {field}"
            );
        }
        let gain = accuracy
            - self::row(report, "majority of large")["accuracy"]
                .as_f64()
                .unwrap();
        let [low, high] = [0, 1].map(|end| row["vs_baseline"][end].as_f64().unwrap());
        assert!((low..=high).contains(&gain), "{name}");
    }
    // Six samples at 1 and two at 8, and the judge on each at 0.25.
    let costs = [
        "majority",
        "clr by judge",
        "majority of large",
        "one sample",
    ]
    .map(|name| &row(report, name)["cost"]);
    assert_eq!(costs, [22.0, 24.0, 16.0, 2.75]);
    clr("eval data/models.jsonl --baseline huge", "").ends(1, "there are: majority, ");
    clr("eval data/models.jsonl --no-frontier --price jugde=1", "")
        .ends(1, "no generator or signal");
}

#[test]
fn each_verifier_has_the_row_that_a_vote_by_it_gives() {
    let evidence = |right: bool, rng: &mut Rng| {
        let mut step = || 0.7 * rng.f64() + 0.3 * f64::from(right);
        json!({"signals": {"prm": [step(), step()], "rm": 4.0 * rng.f64() - 2.0 + f64::from(right)}})
    };
    let input = lines(invented(100, 5, evidence));
    let (report, _) = evaluate(&input, " --signal prm:0..1 --signal rm:logit --price rm=3");
    for (name, flags, cost) in [
        ("clr by prm", "prm:0..1", 16.0),
        ("clr by rm", "rm:logit", 32.0),
        ("clr", "prm:0..1 --signal rm:logit", 40.0),
    ] {
        let outcomes = clr(&format!("vote - --json --signal {flags}"), &input).lines();
        let right = outcomes
            .iter()
            .filter(|own| own["answer"] == own["id"])
            .count();
        assert_eq!(
            [&row(&report, name)["accuracy"], &row(&report, name)["cost"]],
            [right as f64 / 100.0, cost],
            "{name}"
        );
    }
    assert_eq!(
        row(&evaluate(&input, "").0, "clr by prm")["accuracy"],
        row(&report, "clr by prm")["accuracy"]
    );
}

#[test]
fn both_ends_of_the_curves_agree_with_the_table() {
    // Equal answers differ in grade, and the verdicts tell which member is the better.
    let evidence = |right: bool, rng: &mut Rng| {
        let correct = right && rng.u8(..4) > 0;
        json!({"correct": correct, "verdicts": [0.7 * rng.f64() + 0.3 * f64::from(correct)], "tokens": rng.u8(1..)})
    };
    let (report, _) = evaluate(&lines(invented(120, 6, evidence)), "");
    let [one, all] = [0, 3].map(|point| &report["by_k"][point]);
    let is_close = |a: &Value, b: &Value| (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-9;
    for name in keys(&one["accuracy"]).into_iter().chain(["fitted"]) {
        let at = |point: &Value| {
            point["accuracy"]
                .get(name)
                .unwrap_or(&point["fitted"]["accuracy"])
                .clone()
        };
        assert!(is_close(&at(one), &report["pass_at_1"]), "{name}");
        assert!(
            is_close(&at(all), &report["methods"][name]["accuracy"]),
            "{name}"
        );
    }
}

#[test]
fn a_field_that_differs_within_a_problem_groups_nothing() {
    let csv = "id,answer,gold,model,level\nq,1,1,a,hard\nr,1,1,a,easy\nq,2,1,b,hard\nr,1,1,b,\n";
    clr("eval - --by model", csv).ends(1, "problem q have both `a` and `b`");
    assert_eq!(
        keys(&evaluate(csv, " --by level").0["by"]),
        ["easy", "hard"]
    );
    let rows =
        lines([0.2, 1.0].map(|own| json!({"id": "q", "answer": 1, "gold": 1, "Temperature": own})));
    clr("eval - --by temperature", rows).ends(1, "cannot group problems");
}

#[test]
fn a_confidence_without_skill_is_called_so() {
    let mut rng = Rng::with_seed(7);
    let problem = |id: usize| json!({"id": id, "gold": rng.u8(..2), "trajectories": [{"answer": 0}, {"answer": 0}]});
    let printed = clr("eval - --no-frontier", lines((0..100).map(problem)))
        .ends(0, "")
        .out;
    assert!(
        printed.contains("Brier skill -0.0") && printed.contains("no better than a constant"),
        "{printed}"
    );
    assert!(
        !clr("eval data/models.jsonl --no-frontier", "")
            .out
            .contains("no better than a constant")
    );
}

#[test]
fn the_page_says_what_it_is_of_and_why_problems_went_wrong() {
    let folder = tempdir().unwrap();
    let mut rng = Rng::with_seed(8);
    let mut csv = String::from("id,gold,answer,text,generator,signals.judge\n");
    for id in 0..60 {
        for (name, skill) in [("big<b>", 0.7), ("small", 0.4), ("tiny", 0.3)] {
            let answer = if id > 0 && rng.f64() < skill {
                0
            } else {
                rng.u8(1..3)
            };
            csv += &format!(
                "q{id},0,{answer},<i>Reply {id} by {name},{name},{}\n",
                rng.f64() + f64::from(answer == 0) / 3.0
            );
        }
    }
    fs::write(folder.path().join("runs.csv"), csv).unwrap();
    let study = "eval @/runs.csv --seed 7 --price judge=0.5 --html @/page.html --charts @/charts";
    // It replaces its own files.
    for _ in 0..2 {
        clr_in(&folder, study).ends(0, "");
    }
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let page = read("page.html");
    let version = format!("clr {} with seed 7", env!("CARGO_PKG_VERSION"));
    assert!(
        [">runs.csv<", &version, "judge 0.5;"]
            .iter()
            .all(|part| page.contains(part))
    );
    let (_, lost) = page.split_once("Where every method is wrong").unwrap();
    let (first, _) = lost.split_once("</details>").unwrap();
    for part in [
        ">q0<",
        "0 of 3 samples right",
        "probability ",
        "1 from <bdi>big&lt;b&gt;",
        "<bdi>judge</bdi> 0.",
        "&lt;i&gt;Reply 0 by",
    ] {
        assert!(first.contains(part), "{part}: {first}");
    }
    assert!(!first.contains("<table>") && !page.contains("<i>"));

    for name in ["calls", "cost", "calibration", "coverage"] {
        assert!(
            page.contains(&read(&format!("charts/{name}.svg")))
                && page.contains(&format!("download='{name}.csv'"))
        );
    }
    assert!(read("charts/calls.csv").contains("\nmajority,2,0."));
    fs::write(folder.path().join("charts/cost.csv"), "my,own\n").unwrap();
    clr_in(&folder, study).ends(1, "is not a chart");
    assert_eq!(read("charts/cost.csv"), "my,own\n");
}

#[test]
fn a_sample_without_a_cost_costs_what_its_generator_s_others_do() {
    let input = "id,gold,answer,model,cost\n\
        1,4,4,small,0.001\n1,4,5,large,0.1\n2,6,6,small,0.003\n2,6,7,large,0.1\n3,8,8,small,\n3,8,9,large,\n";
    let study = &clr("eval - --json", input).lines()[0];
    let cost = study["methods"]["majority"]["cost"].as_f64().unwrap();
    assert!((cost - 0.102).abs() < 1e-9, "{cost}");
}
