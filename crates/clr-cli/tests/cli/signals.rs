//! Signals, generators, `clr fit` and the study of `clr eval`.

use std::fs;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{clr, clr_in};

pub(crate) fn problems() -> Vec<Value> {
    include_str!("../../data/models.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Writes the bundled problems, with `change` made to each sample, which also gets the gold answer.
pub(crate) fn changed(
    folder: &TempDir,
    name: &str,
    mut change: impl FnMut(usize, usize, &mut Value),
) {
    let mut text = String::new();
    for (place, mut problem) in problems().into_iter().enumerate() {
        for (index, sample) in problem["trajectories"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .enumerate()
        {
            change(place, index, sample);
        }
        text += &format!("{problem}\n");
    }
    fs::write(folder.path().join(name), text).unwrap();
}

pub(crate) fn accuracy(outcomes: &[Value]) -> f64 {
    let right = outcomes
        .iter()
        .zip(problems())
        .filter(|(outcome, problem)| outcome["answer"] == problem["gold"]);
    right.count() as f64 / outcomes.len() as f64
}

pub(crate) fn mean_of(outcomes: &[Value], field: &str) -> f64 {
    outcomes
        .iter()
        .map(|outcome| outcome[field].as_f64().unwrap())
        .sum::<f64>()
        / outcomes.len() as f64
}

#[test]
fn a_signal_serves_as_verdicts_on_its_scale_in_every_layout() {
    let problems = r#"{"id": "q", "trajectories": [{"answer": "a", "signals": {"RM-1": -2}}, {"answer": "a", "signals": {"RM-1": -2}}, {"answer": "b", "signals": {"RM-1": 0}}]}"#;
    let layouts = [
        problems,
        "id,answer,RM-1\nq,a,-2\nq,a,-2\nq,b,0\n",
        "id;answer;signals.rm 1\nq;a;-2,0\nq;a;-2,0\nq;b;0\n",
        "id,answer,signals\nq,a,\"{'RM-1': -2, 'ok': True}\"\nq,a,\"{\"\"RM-1\"\": -2}\"\nq,b,{'RM-1': 0}\n",
        r#"{"id": "q", "completions": ["\\boxed{a}", "\\boxed{a}", "\\boxed{b}"], "signals": {"RM-1": [-2, -2, 0]}}"#,
    ];
    for input in layouts {
        for (flags, score) in [
            ("RM-1:logit --m 1", 0.5),
            ("RM-1:log --m 1", 1.0),
            ("RM-1:-4..4 --m 2", 0.25),
            ("RM-1 --method best-last", f64::from(2.0f32 / 3.0)),
        ] {
            let run = clr(&format!("vote - --json --signal {flags}"), input).ends(0, "");
            assert_eq!(
                (run.field("answer"), run.field("score")),
                (json!(["b"]), json!([score])),
                "{flags}: {input}"
            );
        }
    }
    clr("vote - --signal RM-1", problems).ends(1, "give it a scale");
    clr("vote - --signal RM-1:0..10", problems).ends(1, "outside its scale");
    assert_eq!(
        clr("vote - --signal rn:logit", problems)
            .ends(1, "no sample has the signal `rn`")
            .out,
        ""
    );
    clr("vote -", "id,answer,reward\nq,a,-2\n").ends(1, "--signal reward:logit");
    clr(
        "vote -",
        r#"{"trajectories": [{"answer": "a", "signals": [1], "cost": "dear"}]}"#,
    )
    .ends(0, "`signals` is not an object");
}

#[test]
fn a_fit_says_what_it_trusts_and_copes_with_gaps_but_not_with_another_kind_of_file() {
    let folder = tempdir().unwrap();
    insta::assert_snapshot!(
        clr_in(&folder, "fit data/models.jsonl --out @/m.json")
            .ends(0, "")
            .out
    );
    let vote = |name: &str| clr_in(&folder, &format!("vote {name} --model @/m.json --json"));
    let whole = vote("data/models.jsonl").lines();
    assert!(accuracy(&whole) > accuracy(&clr("vote data/models.jsonl --json", "").lines()) + 0.1);

    changed(&folder, "gaps", |place, index, sample| {
        if place % 2 == 0 || index % 3 == 0 {
            sample["signals"]["judge"] = Value::Null;
        }
    });
    let with_gaps = vote("@/gaps").ends(0, "").lines();
    assert!(mean_of(&with_gaps, "confidence") < mean_of(&whole, "confidence"));
    assert!((mean_of(&with_gaps, "confidence") - accuracy(&with_gaps)).abs() < 0.05);

    changed(&folder, "bare", |_, _, sample| {
        sample["signals"] = Value::Null
    });
    assert_eq!(vote("@/bare").ends(1, "relies on `judge`").out, "");
}

#[test]
fn one_sample_is_not_trusted_like_eight() {
    let report = &clr("eval data/models.jsonl --json --no-frontier", "")
        .ends(0, "")
        .lines()[0];
    for at in report["by_k"].as_array().unwrap() {
        assert!(at["fitted"]["ece"].as_f64().unwrap() < 0.06, "{at}");
    }
    let sample = json!({"answer": "1", "generator": "small"});
    let input = [1, 6]
        .map(|count| json!({"trajectories": vec![sample.clone(); count]}).to_string())
        .join("\n");
    let confidences = clr("vote - --json --model tests/stored/model-2.json", input)
        .ends(0, "did without")
        .field("confidence");
    assert!(
        confidences[0].as_f64().unwrap() + 0.2 < confidences[1].as_f64().unwrap(),
        "{confidences}"
    );
}

#[test]
fn a_lazily_verified_file_is_no_surer_and_borrowed_verdicts_are_marked() {
    let folder = tempdir().unwrap();
    clr_in(&folder, "fit data/graded.jsonl --out @/m.json").ends(0, "");
    let lazily = clr("vote data/graded.jsonl --lazy --audit --json", "").lines();
    let as_problem = |line: &Value| {
        let sample = |shown: &Value| json!({"answer": shown["answer"], "verdicts": shown["reliability"].as_f64().map(|_| &shown["verdicts"])});
        json!({"trajectories": line["trajectories"].as_array().unwrap().iter().map(sample).collect::<Vec<_>>()}).to_string() + "\n"
    };
    fs::write(
        folder.path().join("lazy"),
        lazily.iter().map(as_problem).collect::<String>(),
    )
    .unwrap();
    let [lazy, full] = ["@/lazy", "data/graded.jsonl"].map(|name| {
        clr_in(&folder, &format!("vote {name} --model @/m.json --json"))
            .ends(0, "")
            .lines()
    });
    assert!(mean_of(&lazy, "confidence") < mean_of(&full, "confidence") + 0.01);
    assert!(
        clr_in(
            &folder,
            "vote @/lazy --model tests/stored/model-1.json --audit"
        )
        .out
        .contains("its verdicts are borrowed or assumed")
    );
}

#[test]
fn without_labels_no_grade_is_read_and_a_useless_or_reversed_signal_does_no_harm() {
    let folder = tempdir().unwrap();
    let fit_and_vote = |name: &str| {
        clr_in(
            &folder,
            &format!("fit @/{name} --unlabelled --out @/{name}.json"),
        )
        .ends(0, "");
        clr_in(
            &folder,
            &format!("vote @/{name} --model @/{name}.json --json"),
        )
        .lines()
    };
    changed(&folder, "plain", |_, _, _| {});
    changed(&folder, "misgraded", |_, index, sample| {
        sample["correct"] = (index == 3).into()
    });
    let plain = fit_and_vote("plain");
    assert_eq!(plain, fit_and_vote("misgraded"));
    assert!(plain[0].get("confidence").is_none());
    clr_in(
        &folder,
        "vote @/plain --model @/plain.json --min-confidence 0.5",
    )
    .ends(1, "no confidence");

    let majority = accuracy(&clr("vote data/models.jsonl --json", "").lines());
    changed(
        &folder,
        "noise",
        |place, index, sample| {
            *sample = json!({"answer": sample["answer"], "signals": {"x": (place * 31 + index * 57) % 101}})
        },
    );
    changed(
        &folder,
        "reversed",
        |_, _, sample| *sample = json!({"answer": sample["answer"], "signals": {"x": -sample["signals"]["judge"].as_f64().unwrap()}}),
    );
    assert!(accuracy(&plain) > majority + 0.05);
    let weak = &clr("eval data/graded.jsonl --json --no-frontier", "").lines()[0]["methods"];
    assert!(weak["unlabelled"]["accuracy"].as_f64() >= weak["majority"]["accuracy"].as_f64());
    assert!(accuracy(&fit_and_vote("noise")) > majority - 0.02);
    assert!(accuracy(&fit_and_vote("reversed")) > majority + 0.05);
}

#[test]
fn a_greatest_error_is_kept_by_abstaining_or_refused() {
    let folder = tempdir().unwrap();
    let fit = clr_in(
        &folder,
        "fit data/models.jsonl --max-error 0.05 --out @/m.json",
    )
    .ends(0, "");
    assert!(fit.out.contains("With 95% confidence, at most 5.0%"));
    let outcomes = clr_in(&folder, "vote data/models.jsonl --model @/m.json --json")
        .ends(0, "abstained on")
        .lines();
    let answered = outcomes
        .iter()
        .filter(|outcome| !outcome["answer"].is_null())
        .count() as f64
        / 300.0;
    assert!(answered > 0.5 && accuracy(&outcomes) / answered >= 0.95);
    clr_in(
        &folder,
        "fit data/models.jsonl --max-error 0.002 --out @/n.json",
    )
    .ends(1, "cannot support");
    assert!(!folder.path().join("n.json").exists());
}

#[test]
fn the_study_and_its_tables() {
    let folder = tempdir().unwrap();
    let study = "eval data/models.jsonl --signal judge:1..10 --by subject --sweep-m 1,10";
    let printed = clr_in(
        &folder,
        &format!("{study} --price judge=0.25 --per-problem @/rows.jsonl --html @/page.html"),
    )
    .ends(0, "")
    .out;
    insta::assert_snapshot!(printed + &clr(&format!("{study} --table markdown"), "").out);
    assert_eq!(
        fs::read_to_string(folder.path().join("rows.jsonl"))
            .unwrap()
            .lines()
            .count(),
        300
    );
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(
        [
            "against coverage",
            "against cost",
            "each signal is worth",
            "<polygon points='5"
        ]
        .iter()
        .all(|part| page.contains(part))
    );
    clr("eval data/models.jsonl --by topic", "").ends(1, "the first has subject");
}

#[test]
fn a_signal_and_a_generator_alone_match_a_count_by_hand() {
    let input = "id,answer,gold,generator,signals.rm\nq,1,1,a,5\nq,2,1,a,7\nq,1,1,b,6\nq,3,1,b,1\nr,4,4,a,9\nr,5,4,b,2\n";
    let report = &clr("eval - --json", input).ends(0, "").lines()[0];
    let signal = &report["signals"]["rm"];
    assert_eq!(
        [
            &signal["auc"],
            &signal["best_of_n"],
            &signal["weighted_vote"]
        ],
        [0.75, 0.5, 1.0]
    );
    assert_eq!(
        [
            &report["generators"]["a"]["pass_at_1"],
            &report["generators"]["b"]["majority"]
        ],
        [0.75, 0.25]
    );

    let without_gold = &clr("eval - --json --column gold=", input)
        .ends(0, "only agreement")
        .lines()[0];
    assert_eq!(
        [
            &without_gold["agreement"],
            &without_gold["tied"],
            &without_gold["signals"]["rm"]["correlations"]["rm"]
        ],
        [0.5, 0.5, 1.0]
    );
    clr("eval - --column gold= --require-gain 1", input).ends(1, "no problem is graded");
}

#[test]
fn names_stay_text_in_tables() {
    let folder = tempdir().unwrap();
    let input =
        r#"{"id": "=1+1", "topic": "=a|<b>_\\x", "gold": "1", "trajectories": [{"answer": "@x"}]}"#;
    for (format, cell) in [
        ("csv", r",'=a|<b>_\x"),
        ("markdown", r"=a\|&lt;b>_\\x"),
        ("latex", r"=a$|$$<$b$>$\_\textbackslash{}x"),
    ] {
        assert!(
            clr(&format!("eval - --by topic --table {format}"), input)
                .ends(0, "")
                .out
                .contains(cell),
            "{format}"
        );
    }
    fs::write(folder.path().join("in"), input).unwrap();
    for _ in 0..2 {
        clr_in(&folder, "eval @/in --per-problem @/rows.csv").ends(0, "");
    }
    assert!(
        fs::read_to_string(folder.path().join("rows.csv"))
            .unwrap()
            .contains("\n'=1+1,1,1,0,,'=a|<b>_\\x,'@x,0")
    );
}

#[test]
fn one_thing_has_one_colour_in_every_chart() {
    let folder = tempfile::tempdir().unwrap();
    clr_in(
        &folder,
        "eval data/graded.jsonl --no-frontier --html @/page.html",
    )
    .ends(0, "");
    let page = std::fs::read_to_string(folder.path().join("page.html")).unwrap();
    let series = page
        .split("<g fill='")
        .skip(1)
        .filter_map(|rest| rest.split_once("</g>"));
    let (fitted, others): (Vec<_>, Vec<_>) =
        series.partition(|(own, _)| own.contains("'currentColor'>fitted"));
    let has_its_colour = |(own, _): &(&str, &str)| own[..7] == fitted[0].0[..7];
    assert!(
        fitted.len() == 3
            && fitted.iter().all(has_its_colour)
            && !others.iter().any(has_its_colour)
    );
}
