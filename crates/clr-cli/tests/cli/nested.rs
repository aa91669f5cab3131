//! Nested files: those of known tools with no flags, and any other by paths. All data is invented.

use serde_json::{Value, json};

use crate::clr;

const LAYOUTS: &str = "../clr-io/tests/layouts";

#[test]
fn each_tools_file_is_read_with_no_flags_and_by_its_format() {
    let sums = json!(["13", "27", "11"]);
    let programs = json!([
        "n = int(input())\nprint(n * 2)",
        "a, b = map(int, input().split())\nprint(max(a, b))"
    ]);
    for (file, format, answers) in [
        ("opencompass", "opencompass", &sums),
        ("evalscope-reviews.jsonl", "evalscope", &sums),
        ("gym-rollouts-without-index.jsonl", "flat", &sums),
        ("helm-scenario_state.json", "helm", &sums),
        ("promptfoo-results.json", "promptfoo", &sums),
        ("livecodebench_eval_all.json", "livecodebench", &programs),
    ] {
        for flags in [String::new(), format!(" --format {format}")] {
            let run = clr(&format!("vote {LAYOUTS}/{file} --json{flags}"), "").ends(0, "");
            assert_eq!(run.field("answer"), *answers, "{file}");
            assert_eq!(run.field("votes")[0], 2, "{file}");
        }
        let run = clr(&format!("eval {LAYOUTS}/{file} --json"), "").ends(0, "");
        assert_eq!(run.field("pass_at_1"), json!([2.0 / 3.0]), "{file}");
    }
    clr(
        &format!("vote {LAYOUTS}/gym-rollouts-without-index.jsonl"),
        "",
    )
    .ends(0, "--column score=reward");
    let run = clr(&format!("vote {LAYOUTS}/bird --json"), "").ends(0, "2 problems, 6 samples");
    assert_eq!(
        run.field("answer")[0],
        "SELECT name FROM pets WHERE age > 2;"
    );
    let run = clr(&format!("vote {LAYOUTS}/swe-bench --json"), "").ends(0, "1 problem, 4 samples");
    assert!(run.out.contains("demo__repo-1") && run.out.contains("diff --git"));
}

#[test]
fn promptfoos_repeats_are_one_problem_and_its_errors_are_failures() {
    let row = |test: u8, question: &str, output: Value| json!({"testIdx": test, "promptIdx": 0, "testCase": {"vars": {"q": question}}, "response": {"output": output}, "success": true});
    let rows = [
        row(0, "a", json!({"team": "x"})),
        row(1, "a", json!({"team": "y"})),
        row(2, "a", json!({"team": "y"})),
        row(3, "a", Value::Null),
        row(4, "b", json!(7)),
    ];
    let run = clr(
        "vote - --json",
        json!({"results": {"results": rows}}).to_string(),
    );
    let run = run.ends(0, "1 failed request");
    assert_eq!(run.field("answer"), json!([r#"{"team":"y"}"#, "7"]));
}

#[test]
fn helms_options_are_graded_by_their_labels() {
    let option = |text: &str, tags: &[&str]| json!({"output": {"text": text}, "tags": tags});
    let mut state = json!({
        "instance": {"id": "id0", "input": {"text": "Which?"}, "references": [option("red", &[]), option("blue", &["correct"])]},
        "train_trial_index": 0,
        "output_mapping": {"A": "red", "B": "blue"},
        "result": {"completions": [{"text": " B"}, {"text": " A"}, {"text": " B"}, {"text": " B"}]},
    });
    let file = |state: &Value| json!({"request_states": [state]}).to_string();
    assert_eq!(
        clr("eval - --json", file(&state)).field("pass_at_1"),
        json!([0.75])
    );
    state["request_mode"] = "original".into();
    clr("vote -", file(&state)).ends(1, "likelihoods");
}

/// Two problems, whose winners are 2 and 5, in shapes that no known tool writes.
fn unknown_files() -> Vec<String> {
    let problems = [("p1", ["1", "2", "2"]), ("p2", ["5", "5", "4"])];
    let reply = |answer: &str| format!(r"After some work it is \boxed{{{answer}}}.");
    let samples = || {
        problems
            .iter()
            .flat_map(|(id, all)| all.map(|own| (*id, reply(own))))
    };
    let lines = |rows: Vec<Value>| {
        rows.iter()
            .map(|row| format!("{row}\n"))
            .collect::<String>()
    };
    let by_problem = |row: &dyn Fn(&str, [String; 3]) -> Value| -> Vec<Value> {
        problems
            .iter()
            .map(|(id, all)| row(id, all.map(reply)))
            .collect()
    };
    let objects =
        |texts: [String; 3]| texts.map(|text| json!({"id": text.len(), "gen": {"body": text}}));
    let keyed = |value: &dyn Fn([String; 3]) -> Value| -> Value {
        problems
            .iter()
            .map(|(id, all)| (*id, value(all.map(reply))))
            .collect()
    };
    let rows: Vec<_> = samples()
        .map(|(id, text)| json!({"Case No": id, "out": {"said": text, "ms": 3}}))
        .collect();
    vec![
        samples().fold("c1,c2\n".into(), |table, (id, text)| format!("{table}{id},{text}\n")),
        lines(rows.clone()),
        format!("{:#}", json!({"id": "run", "report": {"items": rows}})),
        lines(samples().map(|(id, text)| json!({"id": id, "response": {"status": 200, "data": {"text": text}}})).collect()),
        lines(by_problem(&|id, texts| json!({"task_id": id, "tries": objects(texts)}))),
        json!({"data": by_problem(&|id, texts| json!({"name": id, "question_id": id, "tries": objects(texts)}))}).to_string(),
        lines(by_problem(&|id, texts| json!({"meta": {"key": id}, "result": {"drafts": texts}}))),
        lines(samples().map(|(id, text)| json!({"job": {"key": id}, "msg": {"role": "assistant", "content": text}})).collect()),
        keyed(&|texts| json!(texts)).to_string(),
        keyed(&|texts| json!(objects(texts))).to_string(),
        json!({"version": 2, "cases": keyed(&|texts| json!({"tries": objects(texts)}))}).to_string(),
    ]
}

#[test]
fn the_flags_that_a_message_names_read_the_file() {
    for file in unknown_files() {
        let refused = clr("vote - --json", &file).ends(1, "the layout is not known");
        let (_, flags) = refused.err.trim().split_once("such as with ").unwrap();
        let run = clr(&format!("vote - --json {}", flags.replace('\'', "")), &file);
        let found = json!([run.field("id"), run.field("answer"), run.field("answered")]);
        assert_eq!(
            found,
            json!([["p1", "p2"], ["2", "5"], [3, 3]]),
            "{}{}{file}",
            refused.err,
            run.err
        );
    }
}

#[test]
fn a_row_inside_a_document_has_its_own_line() {
    let rows = [("1", "0.5"), ("2", "high")]
        .map(|(answer, score)| json!({"id": "q", "answer": answer, "score": score}));
    let file = format!("{:#}", json!({"rows": rows}));
    clr("vote - --rows rows", &file).ends(1, "line 8: column `score` holds \"high\"");
    let around = r#"{"id": "q", "rows": [{"text": "4"}]}"#;
    clr("vote - --rows rows", around).ends(1, "--column id=_parent.id");
    clr("vote - --rows row", &file).ends(1, "no rows at `row`; found `rows.id`");
    clr("vote - --rows rows --column text=a.b", &file).ends(1, "no column `a.b`");
}

#[test]
fn an_object_keyed_by_id_is_rows_and_a_summary_is_not() {
    let file =
        json!({"Q-a": {"id": 1, "response": "#### 4"}, "Q-b": {"id": 1, "response": "#### 5"}});
    assert_eq!(
        clr("vote - --json", file.to_string()).field("id"),
        json!(["Q-a", "Q-b"])
    );
    clr("vote -", r#"{"model": "m", "task": "t"}"#).ends(1, "not known");
    let bare = clr("vote - --json --rows .", r#"{"a": "4", "b": "5"}"#);
    assert_eq!(bare.field("answer"), json!(["4", "5"]));
}

#[test]
fn only_the_models_turn_of_a_conversation_is_a_sample() {
    let file = format!("{LAYOUTS}/evalscope-reviews.jsonl");
    let run = clr(&format!("vote {file} --json --column text=messages"), "").ends(0, "9 samples");
    assert_eq!(run.field("answer"), json!(["13", "27", "11"]));
    for [speaker, asker, model, words] in [
        ["role", "user", "assistant", "content"],
        ["from", "human", "gpt", "value"],
        ["type", "human", "ai", "content"],
        ["role", "HUMAN", "BOT", "prompt"],
    ] {
        let turn = |who: &str, answer: u8| json!({speaker: who, words: format!("#### {answer}")});
        let turns = json!([
            turn(asker, 1),
            turn(model, 2),
            turn(asker, 1),
            turn(model, 3),
            turn(asker, 1)
        ]);
        let in_a_table = format!(
            "id,chat\nq,\"{}\"\n",
            turns.to_string().replace('"', "\"\"")
        );
        for file in [json!({"id": "q", "chat": turns}).to_string(), in_a_table] {
            let run = clr("vote - --json --column text=chat", &file).ends(0, "1 sample");
            assert_eq!(run.field("answer"), json!(["3"]), "{file}");
        }
    }
}

#[test]
fn the_header_is_the_first_row_with_the_needed_columns() {
    for title in ["", "Question, answer\n", "Model;small;Cost;3;Target;gold\n"] {
        let table = format!(
            "{title}id,answer,human,second\n1,correct,gold,score\n1,correct,correct,correct\n"
        );
        assert_eq!(
            clr("vote - --json", table)
                .ends(0, "2 samples")
                .field("votes"),
            json!([2])
        );
    }
}

#[test]
fn unused_scores_and_generators_spelt_alike_are_named() {
    let table = "id,sample_id,answer,prm_a,PRM b,note\nq,0,1,0.2,7,x\nq,1,2,0.9,3,y\n";
    clr("vote -", table).ends(
        0,
        "columns `prm_a`, `prm_b` were not used; to use one as a score, pass --signal prm_a",
    );
    let chosen = clr("vote - --json --signal prm_a", table);
    assert!(chosen.field("answer") == json!(["2"]) && !chosen.err.contains("warning"));
    let table = "id,answer,model\nq,1,caf\u{e9}\nq,1,CAFE\u{301}\nq,1,large\n";
    let run = clr("vote -", table).ends(0, r"`CAFE\u{301}`, `caf\u{e9}` differ only in spelling");
    assert!(!run.err.contains("large"));
}

#[test]
fn nothing_depends_on_the_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut row = |place: usize| {
        let score = if place % 4001 == 7 {
            json!("x")
        } else {
            json!(random.f32())
        };
        json!({"id": random.u8(..), "answer": random.u8(..5), "score": score, "pad": "-".repeat(40)})
    };
    let rows: Vec<Value> = (0..12_000).map(&mut row).collect();
    let folder = tempfile::tempdir().unwrap();
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    std::fs::write(folder.path().join("lines"), lines).unwrap();
    std::fs::write(
        folder.path().join("whole"),
        json!({"all": rows}).to_string(),
    )
    .unwrap();
    let outputs = ["vote --json @/lines", "vote --json @/whole --rows all"].map(|arguments| {
        let [one, three] = ["1", "3"].map(|threads| {
            let mut command = crate::command(arguments, folder.path());
            crate::Run::from(command.env("RAYON_NUM_THREADS", threads).output().unwrap())
        });
        assert_eq!((&one.out, &one.err), (&three.out, &three.err));
        one.ends(1, "256 problems, 11997 samples").out
    });
    assert_eq!(outputs[0], outputs[1]);
}
