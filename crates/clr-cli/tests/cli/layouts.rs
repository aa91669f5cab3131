use serde_json::json;

use crate::clr;

const CLEAN: &str = "problem_id,answer,score\nq1,0.5,0.9\nq2,7,1\nq1,3,0.25\n";

#[test]
fn every_layout_gives_the_same_answers() {
    let seeds =
        "nemo-skills/output-rs0.jsonl nemo-skills/output-rs1.jsonl nemo-skills/output-rs2.jsonl";
    let mut layouts = vec![
        "flat.csv",
        "flat.jsonl",
        "verl/40.jsonl",
        "search-and-learn/best_of_n_completions.jsonl",
        seeds,
    ];
    layouts.extend([
        "lm-eval/samples_toy_2026-01-02T03-04-05.000006.jsonl",
        "openai-batch-output.jsonl",
    ]);
    if cfg!(feature = "parquet") {
        layouts.extend(["flat.parquet", "verl/generation.parquet"]);
    }
    let paths = |files: &str| {
        files
            .split(' ')
            .map(|file| format!("../clr-io/tests/layouts/{file}"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    for files in layouts {
        let run =
            clr(&format!("vote --json {}", paths(files)), "").ends(0, "2 problems, 6 samples");
        clr(&format!("vote --answer math {}", paths(files)), "").ends(0, "1 left out");
        let mut answers: Vec<String> = serde_json::from_value(run.field("answer")).unwrap();
        answers.sort();
        assert_eq!(answers, ["42", "\\frac{3}{8}"], "{files}");
        if !files.contains("batch") {
            assert_eq!(
                clr(&format!("eval --json {}", paths(files)), "").field("pass_at_1"),
                json!([2.0 / 3.0]),
                "{files}"
            );
        }
    }
    for files in [
        "vllm-run-batch-output.jsonl",
        "openai-batch-output.jsonl openai-batch-errors.jsonl",
    ] {
        clr(&format!("vote {}", paths(files)), "").ends(0, "(1 cut off, 1 failed request)");
    }
    clr(
        &format!("vote {}", paths("chat-completion-n-logprobs.json")),
        "",
    )
    .ends(0, "1 problem, 2 samples");
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let expected = clr("vote - --json", CLEAN).ends(0, "").out;
    let utf16: Vec<u8> = format!("\u{feff}{}", CLEAN.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let rows = r#"{"problem_id":"q1","answer":0.5,"score":0.9},{"problem_id":"q2","answer":7,"score":true},{"problem_id":"q1","answer":3,"score":0.25}"#;
    for saved in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(),
        CLEAN
            .replace(',', ";")
            .replace("0.9", "0,9")
            .replace("0.25", "0,25")
            .into(),
        format!(
            "Samples, March\n\n{},,\n\n",
            CLEAN.replace("problem_id,answer", " Problem ID ,ANSWER")
        )
        .into(),
        format!("[\n{}\n]", rows.replace(",", ",\n ")).into(),
        format!("[{rows}]").into(),
        CLEAN.replace('\n', "\r").into(),
        rows.replace("},", "}\r").into(),
        utf16,
    ] {
        assert_eq!(
            clr("vote - --json", &saved).ends(0, "").out,
            expected,
            "{}",
            String::from_utf8_lossy(&saved)
        );
    }
}

#[test]
fn answers_stay_as_written_whatever_the_tables_decimal_mark() {
    let commas = "id;answer\na;1.250,5\nb;1\u{a0}250,5\nc;1.250\n";
    assert_eq!(
        clr("vote - --json", commas).field("answer"),
        json!(["1.250,5", "1\u{a0}250,5", "1.250"])
    );
    for table in [
        "id,answer,score\nq,\"0,1\",0.5\n",
        "id;answer;score\nq;0,1;0.5\n",
    ] {
        assert_eq!(clr("vote - --json", table).field("answer"), json!(["0,1"]));
    }
}

#[test]
fn unclear_tables_get_a_message_that_says_what_to_do() {
    let renamed = CLEAN.replace("problem_id,answer", "item,guess");
    clr("vote -", &renamed).ends(
        1,
        "`item`, `guess`, `score`. Say which is which, such as with --column id=item --column answer=guess",
    );
    assert_eq!(
        clr(
            "vote - --json --column id=item --column answer=guess",
            renamed
        )
        .field("answer"),
        json!(["0.5", "7"])
    );
    for line_end in ["\n", "\r\n"] {
        clr(
            "vote -",
            CLEAN
                .replace("q2,7,1", "\nq2,7,high")
                .replace('\n', line_end),
        )
        .ends(1, "line 4: column `score` holds \"high\"");
    }
    let gold_as_answer = "id,response,answer\nq,\\boxed{1},2\nq,\\boxed{1},2\nq,\\boxed{2},2\n";
    clr("vote -", gold_as_answer).ends(1, "may be the right answer");
    assert_eq!(
        clr("vote - --json --column gold=answer", gold_as_answer).field("answer"),
        json!(["1"])
    );
}

#[test]
fn an_empty_object_keeps_its_place_among_seeds() {
    let folder = tempfile::tempdir().unwrap();
    let line = |answer: u8| {
        json!({"generation": format!("\\boxed{{{answer}}}"), "num_generated_tokens": 3}).to_string()
    };
    std::fs::write(
        folder.path().join("rs0.jsonl"),
        format!("{{}}\n{}", line(2)),
    )
    .unwrap();
    std::fs::write(
        folder.path().join("rs1.jsonl"),
        format!("{}\n{}", line(1), line(2)),
    )
    .unwrap();
    let run = crate::clr_in(&folder, "vote --json @/rs0.jsonl @/rs1.jsonl").ends(0, "1 failed");
    assert_eq!(
        [run.field("id"), run.field("answer")],
        [json!(["0", "1"]), json!(["1", "2"])]
    );
}
