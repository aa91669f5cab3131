//! Nothing is destroyed and nothing is misread. All data is invented.

use std::{fs, io::Write};

use serde_json::json;

use crate::{clr, clr_in};

const GRADED: &str = include_str!("../stored/graded-1.jsonl");

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    folder
}

#[test]
fn an_output_replaces_only_its_own_kind_and_never_an_input() {
    for command in ["eval --html", "fit --out", "cost table --out"] {
        let folder = folder_with(&[("a.jsonl", GRADED.as_bytes()), ("b", b"notes")]);
        fs::hard_link(folder.path().join("a.jsonl"), folder.path().join("link")).unwrap();
        for arguments in [
            "@/a.jsonl @/a.jsonl",
            "@/link @/a.jsonl --force",
            "@/a.jsonl @ --force",
        ] {
            clr_in(&folder, &format!("{command} {arguments}")).ends(1, "also an input");
        }
        clr_in(&folder, &format!("{command} @/b @/a.jsonl")).ends(1, "--force");
        assert_eq!(
            fs::read_to_string(folder.path().join("b")).unwrap(),
            "notes"
        );
        clr_in(&folder, &format!("{command} @/b @/a.jsonl --force")).ends(0, "");
        clr_in(&folder, &format!("{command} @/b @/a.jsonl")).ends(0, "");
        assert_eq!(
            fs::read_to_string(folder.path().join("a.jsonl")).unwrap(),
            GRADED
        );
    }
}

#[cfg(unix)]
#[test]
fn links_and_modes_stay() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let folder = folder_with(&[("a", GRADED.as_bytes()), ("target", b"")]);
    let path = |name| folder.path().join(name);
    fs::set_permissions(path("target"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("target", path("link")).unwrap();
    clr_in(&folder, "fit @/a --out @/link").ends(0, "");
    let target = path("target").metadata().unwrap();
    assert!(path("link").is_symlink() && target.len() > 0 && target.mode() & 0o777 == 0o600);
    assert!(
        clr_in(&folder, "fit @/a --out /dev/stdout")
            .out
            .starts_with('{')
    );
}

#[test]
fn compressed_files_and_folders_are_read() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(GRADED.as_bytes()).unwrap();
    let plain = clr("vote - --json", GRADED).out;
    for (name, bytes) in [
        ("a.jsonl.gz", gzip.finish().unwrap()),
        (
            "a.jsonl.zst",
            zstd::encode_all(GRADED.as_bytes(), 1).unwrap(),
        ),
    ] {
        let folder = folder_with(&[
            (name, &bytes),
            ("README.md", b"notes"),
            ("cut", &bytes[..bytes.len() / 2]),
        ]);
        assert_eq!(clr_in(&folder, "vote @ --json").ends(0, "").out, plain);
        clr_in(&folder, "vote @/cut").ends(1, "cut");
        clr_in(&folder, &format!("vote @ @/./{name}")).ends(1, "count twice");
    }
}

#[test]
fn tables_are_not_reinterpreted() {
    let answers = clr("vote - --json", "id,answer\na,\"0,1\"\nb,\"1,000\"\n").field("answer");
    assert_eq!(answers, json!(["0,1", "1,000"]));
    let inner_table =
        "id,response\na,\"See\n| input | output | answer |\n| 1 | 2 | 3 |\n\\boxed{8}\"\n";
    assert_eq!(
        clr("vote - --json", inner_table).field("answer"),
        json!(["8"])
    );
    for later_row in ["b,\\boxed{2}", "b,\"\\boxed{2}\""] {
        let run = clr(
            "vote - --json",
            format!("id,response\na,\"open \\boxed{{1}}\n{later_row}\n"),
        );
        assert_eq!(run.ends(1, "opens on line 2").out, "");
    }
}

#[test]
fn a_doubt_gives_one_message_and_no_table() {
    let folder = folder_with(&[
        ("a", b"id,pred,gold\n0,4,4\n"),
        ("b", b"id,pred,gold\n0,7,7\n"),
    ]);
    assert_eq!(clr_in(&folder, "vote @/a @/b --json").ends(1, "/a").out, "");
    let raw_scores = "id,pred,reward\n".to_string() + &"q,1,4.1\nq,2,0.4\n".repeat(50);
    for command in ["vote", "eval"] {
        let run = clr(&format!("{command} - --json"), &raw_scores).ends(1, "--column score=");
        assert_eq!(
            (run.out.as_str(), run.err.matches("error").count()),
            ("", 1),
            "{}",
            run.err
        );
    }
    clr("vote - --column score=a --column score=b", "").ends(1, "more than once");
    let many_faults = GRADED.to_string() + &"{\n".repeat(30);
    assert_eq!(
        clr("vote - --json", &many_faults)
            .ends(1, "20 more")
            .err
            .matches("error:")
            .count(),
        11
    );
}

#[test]
fn more_layouts() {
    let said = |text| json!({"object": "response", "status": "completed", "output": [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": text}]}]});
    let row = |id, text| json!({"custom_id": id, "response": {"body": said(text)}}).to_string();
    let batch = [
        row("q-0", "#### 1"),
        row("q-1", "#### 2"),
        row("q-2", "#### 2"),
    ]
    .join("\n");
    let run = clr(r"vote - --json --id-pattern (.*)-\d+", &batch);
    assert_eq!(
        (run.field("id"), run.field("votes"), run.field("answered")),
        (json!(["q"]), json!([2]), json!([3]))
    );
    for row in [
        said("#### 2"),
        json!({"id": 0, "output": said("#### 2")["output"]}),
        json!({"prompt": "p", "outputs": [{"text": "#### 2", "finish_reason": "stop", "token_ids": [5, 6]}]}),
        json!({"idx": 0, "gt": "1", "pred": ["1", "2", "2"], "score": [true, false, false]}),
        json!({"id": 0, "response": ["#### 1", "#### 2"], "score": [0.1, 0.9]}),
    ] {
        assert_eq!(
            clr("vote - --json", row.to_string())
                .ends(0, "")
                .field("answer"),
            json!(["2"]),
            "{row}"
        );
    }
    let half_an_emoji = r#"{"trajectories": [{"text": "\ud83d \ud83d\ude00 \\ud83d #### 2"}]}"#;
    assert_eq!(
        clr("vote - --json", half_an_emoji).field("answer"),
        json!(["2"])
    );
}

#[test]
fn a_tie_is_flagged_and_so_is_a_signal_that_equals_the_grade() {
    let lines = r#"{"trajectories": [{"answer": 3}, {"answer": 8}]}
{"trajectories": [{"answer": 3}, {"answer": 8}, {"answer": 8}]}
{"trajectories": [{"answer": 3, "verdicts": [1]}, {"answer": 8, "verdicts": [1]}]}"#;
    assert_eq!(
        clr("vote - --json", lines).field("tied"),
        json!([true, false, true])
    );
    let rows = "id,pred,gold,score\n".to_string() + &"q,1,1,1\nq,2,1,0\n".repeat(10);
    clr("eval -", &rows).ends(0, "equal the grades");
}

#[test]
fn eval_uses_each_problems_own_exponent_and_counts_ties() {
    let line = |m, gold| {
        let samples = [(1, 0.7), (1, 0.7), (2, 1.0)]
            .map(|(answer, verdict)| json!({"answer": answer, "verdicts": [verdict]}));
        json!({"clr_m": m, "gold": gold, "trajectories": samples}).to_string()
    };
    let methods = |input: &str| clr("eval - --json", input).field("methods")[0].clone();
    assert_eq!(
        methods(&[line(1, 1), line(5, 2)].join("\n"))["clr"]["accuracy"],
        1.0
    );
    let tie =
        |gold| json!({"gold": gold, "trajectories": [{"answer": 1}, {"answer": 2}]}).to_string();
    let majority = &methods(&[tie(1), tie(3)].join("\n"))["majority"];
    assert_eq!(
        (&majority["ties"], &majority["ties_worth"]),
        (&json!(2), &json!(0.5))
    );
}

#[test]
fn verls_reward_is_ignored_and_an_id_cannot_steer_the_terminal() {
    let row = |pred, score| {
        json!({"input": "q\u{1b}[2J", "output": "", "pred": pred, "gts": "1", "score": score, "step": 1}).to_string()
    };
    let dump = [row("1", 1), row("2", 0), row("2", 0)].join("\n");
    assert_eq!(
        clr("vote - --json", &dump)
            .ends(0, "ignored")
            .field("answer"),
        json!(["2"])
    );
    assert!(
        !clr("cost table -", &dump)
            .ends(0, "")
            .out
            .contains('\u{1b}')
    );
}

#[test]
fn the_epochs_of_an_inspect_log_are_samples() {
    for form in ["eval", "json"] {
        let log = format!("../clr-io/tests/layouts/inspect/log.{form}");
        let mut outcomes = clr(&format!("vote {log} --json"), "").ends(0, "").lines();
        outcomes.sort_by_key(|outcome| outcome["id"].to_string());
        let votes: Vec<_> = outcomes
            .iter()
            .map(|own| json!([own["id"], own["answer"], own["votes"]]))
            .collect();
        assert_eq!(
            votes,
            [json!(["capital", "Wien", 2]), json!(["product", "42", 2])]
        );
        assert_eq!(
            clr(&format!("eval {log} --json"), "").field("pass_at_1"),
            json!([2.0 / 3.0])
        );
    }
}

#[test]
fn an_unusually_short_problem_is_warned_of() {
    let problem = |samples: usize| {
        format!(
            "{{\"gold\": 1, \"trajectories\": [{}]}}\n",
            vec![r#"{"answer": 1}"#; samples].join(",")
        )
    };
    for (shortest, warns) in [(2, true), (7, false)] {
        let run = clr("eval -", [8, 8, shortest].map(problem).concat()).ends(0, "");
        assert_eq!(run.err.contains("the shortest problem has only"), warns);
    }
}
