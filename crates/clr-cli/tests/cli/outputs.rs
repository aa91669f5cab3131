//! Programs vote by what they do. All programs and outputs are invented.

use serde_json::{Value, json};

use crate::{clr, clr_in, mock::*, parts::*};

const PROGRAMS: [&str; 5] = [
    "return v[0]",
    "return v[0]",
    "return v[0]",
    "return max(v)",
    "return sorted(v)[-1]",
];

fn outputs(program: &str) -> Value {
    match program {
        "return v[0]" => json!([null, null]),
        "return max(v)" => json!([3, {"a": 1, "b": "x"}]),
        _ => json!([3.0, {"b": "x", "a": 1}]),
    }
}

#[test]
fn outputs_come_from_any_layout() {
    let rows = |column: &str, outputs: fn(&str) -> Value| {
        PROGRAMS.map(|own| json!({"id": 1, column: own, "outputs": outputs(own)}))
    };
    let lines = |rows: [Value; 5]| rows.map(|row| row.to_string()).join("\n");
    let hashes = |own: &str| json!([(own != "return v[0]").then_some("88b33e")]);
    let cell = |own: &str| {
        format!(
            "1;{own};{}\n",
            outputs(own)
                .to_string()
                .replace("null", "None")
                .replace('"', "'")
        )
    };
    for input in [
        json!({"trajectories": rows("text", outputs)}).to_string(),
        lines(rows("completion", outputs)),
        lines(rows("answer", hashes)),
        format!("id;response;Outputs\n{}", PROGRAMS.map(cell).concat()),
        json!({"completions": PROGRAMS, "outputs": PROGRAMS.map(outputs)}).to_string(),
    ] {
        let line = &clr("vote - --json", &input).lines()[0];
        assert!(
            line["index"] == 3 && line["notes"].to_string().contains("overruled"),
            "{input} {line}"
        );
    }
    let replies =
        json!({"prompt": "2 + 3?", "answer": "5", "outputs": ["4", "So \\boxed{5}", "5"]});
    assert_eq!(
        clr("vote - --json", replies.to_string()).field("votes"),
        json!([2])
    );
    clr(
        "vote -",
        json!({"trajectories": [{"answer": 1, "outputs": 3}]}).to_string(),
    )
    .ends(0, "`outputs` is not a list");
}

#[test]
fn a_gold_answer_beside_a_list_of_samples_is_no_program() {
    for (column, gold, outputs, answer) in [
        (
            "answer",
            "The Old Man and the Sea",
            json!(["Jaws", "Jaws", "Emma"]),
            json!("Jaws"),
        ),
        (
            "solution",
            "Two and three make five.",
            json!(["4", null, "4"]),
            json!("4"),
        ),
        (
            "answer",
            "return max(v)",
            json!(["return v[0]", "return v[0]"]),
            json!("return v[0]"),
        ),
        ("answer", "5", json!([null, null]), Value::Null),
    ] {
        let row = json!({"id": 1, column: gold, "outputs": outputs});
        assert_eq!(
            clr("vote - --json", row.to_string()).field("answer"),
            json!([answer])
        );
    }
    // Only the first row tells the layout.
    let rows = [("5", "5"), ("total = f(3);", "7")]
        .map(|(gold, reply)| json!({"answer": gold, "outputs": [reply]}).to_string());
    assert_eq!(
        clr("vote - --json", rows.join("\n")).field("answer"),
        json!(["5", "7"])
    );
}

#[test]
fn outputs_that_are_texts_are_not_taken_for_samples_in_silence() {
    let rows = |programs: [&str; 3]| {
        let outputs = [
            "[]",
            "[('Alice',), ('Bob',), ('Carol',)]",
            "[('Alice',), ('Bob',), ('Carol',)]",
        ];
        let row =
            |place: usize| json!({"id": 1, "answer": programs[place], "outputs": [outputs[place]]});
        [1, 0, 2].map(|place| row(place).to_string()).join("\n")
    };
    let queries = ["SELECT b FROM t", "SELECT a FROM t", "SELECT t.a FROM t"];
    assert_eq!(
        clr("vote - --json", rows(queries)).field("answer"),
        json!([queries[1]])
    );

    let unknown_language = rows(["t b", "t a", "a of t"]);
    clr("vote -", &unknown_language).ends(1, "--format flat");
    assert_ne!(
        clr("vote - --json --format flat", &unknown_language).field("answer"),
        json!(["t b"])
    );
}

#[test]
fn a_few_that_were_run_do_not_put_out_the_rest() {
    let mut samples = PROGRAMS.map(|own| json!({"answer": own}));
    samples[3]["outputs"] = json!([1]);
    assert_eq!(
        clr(
            "vote - --json",
            json!({"trajectories": samples}).to_string()
        )
        .field("index"),
        json!([0])
    );
}

#[test]
fn a_scorer_gives_outputs_and_a_resumed_run_keeps_them() {
    let scorer = Mock::start(|request| {
        http(
            "200 OK",
            json!({"outputs": outputs(request.body["reply"].as_str().unwrap())}),
        )
    });
    let flags = format!("--k 5 --scorer run={}", scorer.url);
    assert_eq!(
        content(&served_with(&flags, texts(PROGRAMS), json!({}))),
        PROGRAMS[3]
    );

    let mock = Mock::start(|request| says(PROGRAMS[request.number]));
    let folder = tempfile::tempdir().unwrap();
    let question = json!({"messages": [{"role": "user", "content": "The largest?"}]});
    std::fs::write(folder.path().join("in"), question.to_string()).unwrap();
    let solve = format!(
        "solve @/in --out @/out --model toy --verify none --base-url {} {flags}",
        mock.url
    );
    for _ in 0..2 {
        clr_in(&folder, &solve).ends(0, "");
        assert_ne!(
            clr_in(&folder, "vote @/out --json").field("answer"),
            json!([PROGRAMS[0]])
        );
        std::fs::remove_file(folder.path().join("out")).unwrap();
    }
    assert_eq!([mock.requests().len(), scorer.requests().len()], [5, 10]);
}
