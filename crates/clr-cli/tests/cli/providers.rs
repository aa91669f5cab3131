//! `clr solve` against each provider's habits, and against faults on our own side.

use std::{
    fs,
    time::{Duration, Instant},
};

use serde_json::json;
use tempfile::tempdir;

use crate::{
    Run, clr_in, command,
    mock::*,
    solve::{KEY, solve, solve_command},
};

const SOUND: &str = "\\boxed{5}\nClaims:\n1. a";

fn many_questions(count: usize) -> String {
    (0..count)
        .map(|place| {
            format!(
                "{{\"id\": {place}, \"problem\": \"Number {place:04}.\", \"pad\": \"{}\"}}\n",
                "x".repeat(30_000)
            )
        })
        .collect()
}

#[test]
fn an_error_that_no_request_can_escape_stops_the_run_whatever_its_words() {
    let folder = tempdir().unwrap();
    let questions: String = (0..60)
        .map(|n| format!("{{\"problem\": \"Q{n}?\"}}\n"))
        .collect();
    fs::write(folder.path().join("in"), questions).unwrap();
    let solve = |mock: &Mock, out: usize| {
        let flags = "--model toy --k 2 --verify none --concurrency 2";
        clr_in(
            &folder,
            &format!("solve @/in --out @/{out} {flags} --base-url {}", mock.url),
        )
    };
    for (out, (status, error, most)) in [
        ("400 Bad", json!([{"error": {"message": "Renew it.", "details": [{"reason": "API_KEY_INVALID"}]}}]), 2),
        ("400 Bad", json!({"error": {"type": "invalid_request_error", "message": "Guthaben aufgebraucht"}}), 30),
        ("404 No", json!({"error": "model 'toy' not found"}), 15),
    ].into_iter().enumerate() {
        let mock = Mock::start(move |request| match request.number {
            0..5 => says(SOUND),
            _ => http(status, &error),
        });
        solve(&mock, out).ends(1, "Run the same command");
        assert!(mock.requests().len() <= 5 + most, "{}", mock.requests().len());
        // No sample was lost to it.
        solve(&Mock::start(|_| says(SOUND)), out).ends(0, "60 solved").ends(0, "0 answers");
    }

    // Questions that fail for their own sake stop nothing, however many and whatever the error quotes.
    let mock = Mock::start(|request| {
        match ["Q0?", "Q1", "Q2", "Q3"]
            .iter()
            .any(|own| request.prompt().contains(own))
        {
            true => http(
                "400 Bad",
                json!({"error": {"message": "Cannot take: What is the credit balance?"}}),
            ),
            false => says(SOUND),
        }
    });
    solve(&mock, 9)
        .ends(1, "26 solved, 34 failed, 0 unfinished")
        .ends(1, "calls:      0 saved");
}

#[test]
fn an_error_of_one_question_stops_no_other() {
    for (status, error) in [
        (
            "403 No",
            json!({"code": 403, "message": "Your input was flagged", "metadata": {"reasons": ["x"]}}),
        ),
        (
            "403 No",
            json!({"code": 403, "message": "No.", "metadata": {"flagged_input": "2 + 3"}}),
        ),
        (
            "400 Bad",
            json!({"message": "prompt is too long: 9 tokens > 8 maximum"}),
        ),
        (
            "500 Oops\r\nx-should-retry: false",
            json!({"message": "never"}),
        ),
    ] {
        let mock = Mock::start(move |request| {
            if request.prompt().contains("2 + 3") {
                http(status, json!({"error": error}))
            } else {
                says(SOUND)
            }
        });
        solve(&mock, &tempdir().unwrap(), "--k 2").ends(1, "1 solved, 1 failed");
        // A request may go once more without its seed.
        assert!(mock.requests().len() <= 6);
    }
    let mock = Mock::start(|request| {
        if request.is_verification() {
            http("400 Bad", "prompt is too long")
        } else {
            says(SOUND)
        }
    });
    solve(&mock, &tempdir().unwrap(), "--k 1 --verify-all").ends(1, "1 of 1 checks gave no verdict; the last error: the server answered 400: prompt is too long");
}

#[test]
fn a_refused_seed_is_dropped_and_top_k_can_be_off() {
    for (status, error) in [
        (
            "400 Bad",
            json!([{"error": {"message": "Invalid JSON payload received. Unknown name \"seed\": Cannot find field."}}]),
        ),
        (
            "422 Bad",
            json!({"object": "error", "message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}}),
        ),
    ] {
        let mock = Mock::start(move |request| {
            if request.body["seed"].is_null() {
                says(SOUND)
            } else {
                http(status, &error)
            }
        });
        solve(
            &mock,
            &tempdir().unwrap(),
            "--k 3 --concurrency 1 --retries 0 --top-k -1",
        )
        .ends(0, "2 solved");
        assert!(mock.requests().len() == 7 && mock.requests()[6].body["top_k"] == -1);
    }
}

#[test]
fn retries_back_off_and_heed_the_server() {
    for fault in [
        "429 Busy\r\nretry-after: 0",
        "503 Busy\r\nretry-after-ms: 1",
        "400 Odd\r\nx-should-retry: true",
    ] {
        let mock = Mock::start(move |request| {
            if request.number == 0 {
                http(fault, "")
            } else {
                says(SOUND)
            }
        });
        let start = Instant::now();
        solve(&mock, &tempdir().unwrap(), "--k 1").ends(0, "1 retried");
        assert!(start.elapsed() >= Duration::from_millis(500));
    }
}

#[test]
fn a_paid_reply_is_kept_once_however_it_is_spelled() {
    for (odd, answers) in [
        (r#""x": "\ud83d""#, 2),
        (r#""x": Infinity"#, 2),
        (r#""x": -Infinity, "y": NaN"#, 2),
        (r#""x": oops"#, 0),
    ] {
        let mock = Mock::start(move |_| {
            http(
                "200 OK",
                format!(r#"{{"choices": [{{"message": {{"content": "\\boxed{{5}}"}}, {odd}}}]}}"#),
            )
        });
        let folder = tempdir().unwrap();
        for _ in 0..2 {
            let run = solve(&mock, &folder, "--k 1")
                .ends((answers == 0).into(), &format!("{answers} solved"));
            assert_eq!(
                (
                    run.out.matches(r#""answer":"5""#).count(),
                    mock.requests().len()
                ),
                (answers, 2)
            );
        }
    }
}

#[test]
fn reasoning_that_only_the_total_counts_is_capped() {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 1010});
    let mock = Mock::start(move |_| {
        http(
            "200 OK",
            json!({"choices": [{"message": {"content": SOUND}}], "usage": usage}),
        )
    });
    solve(
        &mock,
        &tempdir().unwrap(),
        "--concurrency 1 --max-total-tokens 1000",
    )
    .ends(0, "1 calls, 10 prompt and 1000 completion");
}

#[test]
fn only_a_finished_reply_counts_as_one() {
    let mock =
        Mock::start(
            |request| match (request.body["seed"].as_u64().unwrap(), request.number) {
                (_, 0) => completion(
                    json!({"content": "\\boxed{1}"}),
                    "insufficient_system_resource",
                ),
                (_, 1) => completion(json!({"content": "\\boxed{1}"}), "aborted"),
                (0, _) => completion(json!({"content": "The answer is 1"}), "model_length"),
                (1, _) => completion(
                    json!({"content": "\\boxed{1}", "refusal": "I cannot help."}),
                    "stop",
                ),
                _ => says("\\boxed{2}"),
            },
        );
    let run =
        solve(&mock, &tempdir().unwrap(), "--k 3").ends(0, "2 samples; the last: I cannot help.");
    assert_eq!(
        (run.field("answer"), run.field("left_out")),
        (json!(["2", "2"]), json!([2, 2]))
    );
}

#[test]
fn refusals_are_counted_and_an_output_never_shrinks() {
    for (status, said) in [
        (
            "413 Bad",
            "refused:    14 samples; the last: the server answered 413: no thanks",
        ),
        ("500 Bad", "failed:     14 requests"),
    ] {
        let mock = Mock::start(move |request| {
            if request.body["seed"] == 7 {
                says(SOUND)
            } else {
                http(status, "no thanks")
            }
        });
        let folder = tempdir().unwrap();
        let output = || fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
        solve(&mock, &folder, "--retries 0")
            .ends(1, said)
            .ends(1, "7 of 8 samples failed");
        let first = output();
        for cap in [0, 5, 9] {
            solve(
                &mock,
                &folder,
                &format!("--retries 0 --concurrency 1 --max-calls {cap}"),
            );
            assert_eq!(output(), first);
        }
    }
}

#[test]
fn no_file_of_the_users_is_replaced() {
    let mock = Mock::start(|_| says(SOUND));
    let header_only = include_str!("../stored/half-solved-1.jsonl.journal")
        .lines()
        .next()
        .unwrap()
        .to_string()
        + "\n";
    for (output, journal) in [
        ("my notes", &*header_only),
        ("{\"clr_format\":1}", &header_only),
        ("my notes", ""),
        ("", "my diary"),
        ("", "{\"a\": 1}"),
    ] {
        let folder = tempdir().unwrap();
        let files = [("out.jsonl", output), ("out.jsonl.journal", journal)]
            .map(|(name, text)| (folder.path().join(name), text));
        files
            .iter()
            .for_each(|(path, text)| fs::write(path, text).unwrap());
        solve(&mock, &folder, "--k 1").ends(1, "not");
        assert!(
            files
                .iter()
                .all(|(path, text)| fs::read_to_string(path).unwrap() == *text)
        );
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn half_a_line_inside_a_released_journal_needs_no_editing() {
    let mock = Mock::start(sound_minority);
    let folder = tempdir().unwrap();
    let journal = include_str!("../stored/half-solved-1.jsonl.journal").replacen(
        "\n{",
        "\n{\"problem\":1,\"sta{",
        1,
    );
    fs::write(folder.path().join("out.jsonl.journal"), journal).unwrap();
    solve(&mock, &folder, "--k 3 --verify-all --temperature 0.7").ends(0, "5 from the journal");
}

#[test]
fn questions_that_change_during_a_run_get_no_answers() {
    for edited in [
        many_questions(300).replace("Number 02", "Number 92"),
        many_questions(150),
    ] {
        let folder = tempdir().unwrap();
        let path = folder.path().join("q.jsonl");
        fs::write(&path, many_questions(300)).unwrap();
        let mock = Mock::start(move |request| {
            if request.number == 0 {
                fs::write(&path, &edited).unwrap();
            }
            says(&format!(
                "\\boxed{{{}}}",
                request.prompt()[7..11].parse::<usize>().unwrap()
            ))
        });
        let solve = format!(
            "solve @/q.jsonl --base-url {} --model toy --k 1 --concurrency 1 --json --out @/out",
            mock.url
        );
        clr_in(&folder, &solve).ends(1, "changed during the run");
        fs::write(folder.path().join("q.jsonl"), many_questions(300)).unwrap();
        let run = clr_in(&folder, &solve).ends(0, "300 solved");
        assert_eq!(
            (run.field("answer"), mock.requests().len()),
            (run.field("id"), 300)
        );
    }
}

#[test]
fn replies_that_were_accepted_before_the_credit_ran_out_are_waited_for() {
    let mock = Mock::start(|request| {
        if request.number == 2 {
            return http("402 No", "no credit");
        }
        std::thread::sleep(Duration::from_millis(2500));
        says(SOUND)
    });
    solve(&mock, &tempdir().unwrap(), "--k 3 --concurrency 3").ends(1, "sampling:   2 calls");
}

#[test]
fn a_reader_who_stalls_holds_up_no_request() {
    let mock = Mock::start(|_| says(&format!("\\boxed{{{}}}", "7".repeat(2000))));
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("q"), many_questions(150)).unwrap();
    let solve = format!(
        "solve @/q --base-url {} --model toy --k 1 --exact --json --out @/out",
        mock.url
    );
    let child = command(&solve, folder.path()).spawn().unwrap();
    mock.wait_for(150);
    assert_eq!(
        Run::from(child.wait_with_output().unwrap())
            .ends(0, "0 retried")
            .lines()
            .len(),
        150
    );
}

#[cfg(unix)]
#[test]
fn with_few_file_handles_requests_wait_for_one() {
    let mock = Mock::start(|_| {
        std::thread::sleep(Duration::from_millis(50));
        says(SOUND)
    });
    let folder = tempdir().unwrap();
    let solve = solve_command(&mock, &folder, "--k 60 --concurrency 120 --retries 0");
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "ulimit -n 40 && exec \"$0\" \"$@\""])
        .arg(solve.get_program())
        .args(solve.get_args());
    assert_eq!(
        Run::from(limited.output().unwrap())
            .ends(0, "2 solved")
            .field("votes"),
        json!([60, 60])
    );
}

#[test]
fn loopback_skips_a_proxy_and_azure_gets_its_header() {
    let proxy = Mock::start(|_| http("502 No", ""));
    let mut mock = Mock::start(|_| says(SOUND));
    mock.url = mock
        .url
        .replace("/v1", "/openai/deployments/toy?api-version=1");
    for (variable, scheme) in [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5h")] {
        let folder = tempdir().unwrap();
        let mut command = solve_command(&mock, &folder, "--k 1 --retries 0");
        command
            .env_remove("NO_PROXY")
            .env_remove("no_proxy")
            .env(variable, proxy.url.replace("http", scheme));
        Run::from(command.output().unwrap()).ends(0, "2 solved");
    }
    let head = &mock.requests()[0].head;
    assert!(
        head.starts_with("POST /openai/deployments/toy/chat/completions?api-version=1")
            && head.contains(&format!("api-key: {KEY}"))
    );
    assert!(proxy.requests().is_empty());
}

/// The proxy is our own, and answers for a name that exists nowhere.
#[test]
fn a_socks_proxy_is_used() {
    use std::io::{Read, Write};
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("socks5h://{}", listener.local_addr().unwrap());
    let relay = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        for reply in [
            &[5, 0][..],
            &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
            says(SOUND).as_bytes(),
        ] {
            assert!(stream.read(&mut [0; 8192]).unwrap() > 0);
            stream.write_all(reply).unwrap();
        }
        let _ = stream.read_to_end(&mut Vec::new());
    });
    let folder = tempdir().unwrap();
    let mut command = command(
        "solve --question 1 --base-url http://models.invalid/v1 --model toy --k 1 --retries 0 --out @/out",
        folder.path(),
    );
    for variable in ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"] {
        command.env(variable, &proxy);
    }
    Run::from(command.output().unwrap()).ends(0, "1 solved");
    relay.join().unwrap();
}
