//! What the release printed and wrote must still hold. Fields may be added, and none may change.

use std::fs;

use serde_json::Value;

use crate::{
    clr, clr_in,
    mock::{Mock, sound_minority},
};

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
fn assert_keeps(released: &Value, now: &Value, place: &str) {
    match (released, now) {
        (Value::Object(fields), Value::Object(kept)) => {
            for (name, field) in fields {
                assert!(kept.contains_key(name), "{place}.{name} is gone");
                // A new fit is a better model than the release's, and the advice goes by its
                // results.
                if ["fitted", "calibration", "advice"].contains(&name.as_str()) {
                    continue;
                }
                if name == "share" && kept["share"] != kept["max_share"] {
                    // The release counted samples that were not verified as refuted, which is only
                    // one of the possibilities.
                    let [least, then, most] =
                        [&kept["share"], field, &kept["max_share"]].map(Value::as_f64);
                    assert!(least <= then && then <= most, "{place}");
                    continue;
                }
                assert_keeps(field, &kept[name], &format!("{place}.{name}"));
            }
        }
        (Value::Array(items), Value::Array(kept)) if items.len() == kept.len() => {
            for (index, (item, kept)) in items.iter().zip(kept).enumerate() {
                assert_keeps(item, kept, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(released, now, "{place}"),
    }
}

#[test]
fn commands_print_every_released_field_with_its_released_value() {
    for case in json_lines(include_str!("../released/commands.jsonl")) {
        let arguments = case["arguments"].as_str().unwrap();
        let now = clr(arguments, "").ends(0, "").lines();
        assert_keeps(&case["lines"], &now.into(), arguments);
    }
}

#[test]
fn a_half_finished_journal_resumes_and_buys_only_the_rest() {
    let mock = Mock::start(sound_minority);
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("out.jsonl.journal");
    fs::copy("tests/released/half-solved.journal", journal).unwrap();
    let solve = format!(
        "solve data/questions.jsonl --base-url {} --model toy --m 1 --k 3 --verify-all \
         --temperature 0.7 --json --out @/out.jsonl --concurrency 1",
        mock.url
    );
    let mut printed = clr_in(&folder, &solve)
        .ends(0, "5 from the journal")
        .lines();
    assert_eq!(mock.requests().len(), 12 - 5);
    let mut samples = mock
        .requests()
        .into_iter()
        .filter(|request| !request.is_verification());
    assert!(samples.all(|request| {
        request
            .prompt()
            .starts_with("Solve this problem step by step.")
    }));

    // Problems are printed as they finish.
    let mut released = json_lines(include_str!("../released/solve.jsonl"));
    for lines in [&mut printed, &mut released] {
        lines.sort_by_key(|line| line["id"].to_string());
    }
    assert_keeps(&released.into(), &printed.into(), "printed");
    let written = fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
    let released = json_lines(include_str!("../released/solved.jsonl"));
    assert_keeps(&released.into(), &json_lines(&written).into(), "written");
}
