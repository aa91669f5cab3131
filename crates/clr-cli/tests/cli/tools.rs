//! Other tools' files as their writers leave them. All data is invented.

use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{clr, clr_in, mock::*};

const LAYOUTS: &str = "../clr-io/tests/layouts";

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// Flat `rows` as JSON Lines, and as a spreadsheet saves them: in capitals, with semicolons and CRLF.
fn saved_both_ways(rows: &[Value]) -> [String; 2] {
    let quoted = |text: String| format!("\"{}\"", text.replace('"', "\"\""));
    let line =
        |cells: Vec<String>| cells.into_iter().map(quoted).collect::<Vec<_>>().join(";") + "\r\n";
    let cell = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let head = line(
        rows[0]
            .as_object()
            .unwrap()
            .keys()
            .map(|name| name.to_uppercase())
            .collect(),
    );
    let body = rows
        .iter()
        .map(|row| line(row.as_object().unwrap().values().map(cell).collect()));
    [lines(rows), head + &body.collect::<String>()]
}

fn accuracy(flags: &str, input: &str) -> Value {
    clr(&format!("eval - --json --no-frontier{flags}"), input)
        .ends(0, "")
        .lines()[0]["pass_at_1"]
        .clone()
}

fn chat(choices: impl IntoIterator<Item = Value>) -> String {
    json!({"choices": Vec::from_iter(choices)}).to_string()
}

#[test]
fn verl_groups_by_question_and_step_and_keeps_partial_credit() {
    let row = |(nth, (step, answer)): (usize, (u32, u32))| {
        json!({"input": "6 rows of 7?", "output": format!("Answer: {answer}"), "gts": {"target": ["42"]}, "score": 1, "step": step,
            "uid": format!("u_{nth}_0"), "acc": if answer == 42 { 1.0 } else { 0.25 }})
    };
    let rows: Vec<Value> = [(0, 41), (0, 41), (0, 42), (10, 42)]
        .into_iter()
        .enumerate()
        .map(row)
        .collect();
    for input in saved_both_ways(&rows) {
        let run = clr("vote - --json", &input).ends(0, "");
        assert_eq!(
            run.field("id"),
            json!(["step 0: 6 rows of 7?", "step 10: 6 rows of 7?"])
        );
        assert_eq!(
            [run.field("answer"), run.field("answered")],
            [json!(["41", "42"]), json!([3, 1])]
        );
    }
}

#[test]
fn two_steps_with_the_same_samples_are_no_copies() {
    let rows = [0, 10]
        .map(|step| json!({"input": "6 rows of 7?", "output": "42", "gts": "42", "step": step}));
    assert_eq!(
        clr("eval - --json", lines(&rows)).field("problems"),
        json!([2])
    );
}

#[test]
fn a_gold_answer_may_be_printed_or_held() {
    for gold in [json!("['Paris', 'Lutetia']"), json!({"target": ["Paris"]})] {
        for input in
            saved_both_ways(&[json!({"id": "q", "gold": gold, "response": "Answer: Paris"})])
        {
            assert_eq!(accuracy("", &input), 1.0, "{input}");
        }
    }
    let run = clr(
        "eval -",
        r#"{"id": "q", "gold": "1", "response": "Answer: positive"}"#,
    );
    assert!(
        run.out
            .contains(r#"the gold answer "1", and the answer "positive""#)
            && !run.out.contains("use majority")
    );
}

#[test]
fn the_question_in_a_file_frees_the_order() {
    let row = |question| {
        json!({"question": question, "gold": "1, 2", "response": "Answer: 2, 1"}).to_string()
    };
    assert_eq!(accuracy("", &row("Find all roots.")), 1.0);
    assert_eq!(accuracy("", &row("Sort them.")), 0.0);
    assert_eq!(accuracy(" --any-order", &row("Sort them.")), 1.0);
}

#[test]
fn samples_are_found_where_each_tool_keeps_them() {
    let message = |phase, text| json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    let response = json!({"object": "response", "output": [message("commentary", r"Is it \boxed{41} then"), message("final_answer", "42")]});
    let in_a_column =
        json!({"_ng_task_index": 0, "expected_answer": "42", "reward": 0.0, "response": response});
    let rows = [
        json!({"idx": 0, "gt": "42", "code": ["Answer: 42"], "pred": ["42"], "score": [true], "solution": "Answer: 1"}),
        json!({"idx": 0, "gt": "42", "code": ["Answer: 42"], "pred": ["42"], "solution": ["Answer: 1"]}),
        json!({"example": "6 rows of 7?", "predictions": ["Answer: 42"], "gold": ["42"]}),
        json!({"doc": {"query": "6 rows of 7?", "choices": ["1", "42"], "gold_index": 1}, "model_response": {"text": ["Answer: 42"]}}),
    ];
    for input in rows
        .map(|row| row.to_string())
        .into_iter()
        .chain(saved_both_ways(&[in_a_column]))
    {
        assert_eq!(
            clr("vote - --json", &input).field("answer"),
            json!(["42"]),
            "{input}"
        );
        assert_eq!(accuracy("", &input), 1.0, "{input}");
    }
}

#[test]
fn a_reason_counts_as_finished_only_if_it_is_known_to() {
    let choice = |text, reason| json!({"message": {"content": text}, "finish_reason": reason});
    for (reason, winner) in [
        ("repetition", Some("9")),
        ("content_filter: RECITATION", None),
        ("sensitive", None),
        ("Observation:", Some("5")),
        ("END_TURN", Some("5")),
        ("FinishReason.STOP", Some("5")),
    ] {
        let looping = choice("The answer is 5. Wait, the", reason);
        let input = chat([looping.clone(), looping, choice("Answer: 9", "stop")]);
        assert_eq!(
            clr("vote - --json", input).field("answer"),
            json!([winner]),
            "{reason}"
        );
    }
    let parts = json!({"message": {"content": [{"type": "text", "text": "Answer: 42"}, {"type": "text", "text": "7 rows"}]}});
    assert_eq!(
        clr("vote - --json", chat([parts])).field("answer"),
        json!(["42"])
    );
}

#[test]
fn deepconf_goes_by_top_log_probs_or_says_what_stood_in() {
    // The first is less sure of its own token, and surer that the others are wrong.
    let tops = [(1, [-0.7, -14.0]), (2, [-0.3, -2.0])];
    let online = tops.map(|(answer, top)| {
        let token =
            json!({"logprob": top[0], "top_logprobs": top.map(|value| json!({"logprob": value}))});
        json!({"message": {"content": answer.to_string()}, "logprobs": {"content": [token]}})
    });
    let offline = |kept: usize| {
        let output = |(answer, top): (u8, [f64; 2])| {
            let by_id: Value = ["8", "5"]
                .into_iter()
                .zip(top)
                .take(kept)
                .map(|(id, value)| (id, json!({"logprob": value})))
                .collect();
            json!({"text": answer.to_string(), "token_ids": [8], "logprobs": [by_id]})
        };
        json!({"prompt": "?", "outputs": tops.map(output)}).to_string()
    };
    for (input, winner) in [(chat(online), "1"), (offline(2), "1"), (offline(1), "2")] {
        let run = clr("vote - --json --method deepconf-90", input);
        assert_eq!(run.field("answer"), json!([winner]));
        assert_eq!(run.err.contains("sampled tokens stand in"), winner == "2");
    }
}

#[test]
fn inspect_gives_what_an_agent_submitted_and_each_sample_once() {
    let run = clr(&format!("vote {LAYOUTS}/inspect-agent.json --json"), "");
    assert_eq!(
        [run.field("answer"), run.field("votes")],
        [json!(["42"]), json!([2])]
    );
    let run = clr(&format!("vote {LAYOUTS}/inspect-retried --json"), "");
    assert_eq!(
        [run.field("answer"), run.field("answered")],
        [json!(["42"]), json!([5])]
    );
    clr(&format!("vote {LAYOUTS}/inspect-no-samples.eval"), "").ends(1, "has no samples");
    clr("vote -", r#"{"eval": {}, "plan": {}, "samples": []}"#).ends(1, "has no samples");
}

#[test]
fn a_summary_in_a_folder_is_passed_over_unless_it_is_all_there_is() {
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("results_1.json"),
        "{\n \"results\": {},\n \"configs\": {}\n}",
    )
    .unwrap();
    clr_in(&folder, "vote @").ends(1, "layout is not known");
    fs::write(
        folder.path().join("samples.jsonl"),
        r#"{"doc_id": 0, "target": "4", "resps": [["4"]]}"#,
    )
    .unwrap();
    assert_eq!(
        clr_in(&folder, "vote @ --json").ends(0, "").field("answer"),
        json!(["4"])
    );
    clr_in(&folder, "vote @/samples.jsonl @/results_1.json").ends(1, "layout is not known");
}

#[test]
fn gold_answers_are_joined_by_id() {
    let folder = tempdir().unwrap();
    let result = |id| json!({"custom_id": id, "response": {"body": {"choices": [{"message": {"content": "Answer: 7"}}]}}});
    fs::write(
        folder.path().join("out.jsonl"),
        lines(&[result("a"), result("b")]),
    )
    .unwrap();
    let evaluated = |gold: &str| {
        fs::write(folder.path().join("gold"), gold).unwrap();
        clr_in(&folder, "eval @/out.jsonl --json --gold @/gold")
    };
    for gold in saved_both_ways(
        &[("a", 7), ("b", 8), ("c", 9)].map(|(id, gold)| json!({"id": id, "gold": gold})),
    ) {
        assert_eq!(
            evaluated(&gold)
                .ends(0, "1 of the 3 ids")
                .field("pass_at_1"),
            json!([0.5])
        );
    }
    evaluated("id,gold\nx,1\n").ends(1, "none of its 1 ids matches");
    evaluated("id,gold\na,1\na,2\n").ends(1, "another gold answer");
}

#[test]
fn a_dataset_is_read_and_sent_as_its_user_wrote_it() {
    let run = clr(&format!("eval {LAYOUTS}/dataset --json"), "");
    assert_eq!(run.field("pass_at_1"), json!([1.0]));
    for source in ["dataset", "dataset.parquet"] {
        let mock = Mock::start(|_| says("sunny"));
        let solve = format!(
            "solve {LAYOUTS}/{source} --base-url {} --model m --k 1 --verify none --out @/out",
            mock.url
        );
        clr_in(&tempdir().unwrap(), &solve).ends(0, "");
        let requests = mock.requests();
        let sent = &requests
            .iter()
            .find(|request| request.prompt().contains("Oslo"))
            .unwrap()
            .body;
        assert_eq!(
            sent["messages"],
            json!([{"role": "user", "content": "Weather in Oslo?"}])
        );
        assert_eq!(
            sent["tools"][0]["function"]["parameters"]["properties"],
            json!({"city": {"type": "string"}})
        );
    }
}

#[test]
fn a_picture_reaches_the_verifier_and_its_404_stops_nothing_else() {
    let picture = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}});
    let asking = |text| json!({"id": text, "messages": [{"role": "user", "content": [{"type": "text", "text": text}, picture]}]});
    let mock = Mock::start(|request| match request.body.to_string() {
        body if body.contains("unseen") => http(
            "404 Not Found",
            json!({"error": {"message": "No endpoints found that support image input"}}),
        ),
        body if body.contains("refute") => says("Claim 1: VALID"),
        _ => {
            let usage = json!({"cost": 1, "is_byok": true, "cost_details": {"upstream_inference_cost": 20}});
            http(
                "200 OK",
                json!({"choices": [{"message": {"content": "4"}}], "usage": usage}),
            )
        }
    });
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("q.jsonl"),
        lines(&[asking("unseen"), asking("seen")]),
    )
    .unwrap();
    clr_in(
        &folder,
        &format!(
            "solve @/q.jsonl --base-url {} --model m --k 1 --verify-all --concurrency 1 --out @/out",
            mock.url
        ),
    );
    let requests = mock.requests();
    let check = requests
        .iter()
        .find(|request| request.body.to_string().contains("refute"))
        .unwrap();
    assert_eq!(check.body["messages"][0]["content"][0], picture);
    assert!(
        fs::read_to_string(folder.path().join("out"))
            .unwrap()
            .contains(r#""cost":21"#)
    );
}
