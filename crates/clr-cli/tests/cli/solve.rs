use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    time::{Duration, Instant},
};

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::{Run, clr_in, command, mock::*};

pub(crate) const KEY: &str = "invented-key-0123456789";

pub(crate) fn solve_command(mock: &Mock, folder: &TempDir, flags: &str) -> std::process::Command {
    let arguments = format!(
        "solve data/questions.jsonl --base-url {} --model toy --m 1 --json --out @/out.jsonl {flags}",
        mock.url
    );
    let mut command = command(&arguments, folder.path());
    command.env("OPENAI_API_KEY", KEY);
    command
}

pub(crate) fn solve(mock: &Mock, folder: &TempDir, flags: &str) -> Run {
    solve_command(mock, folder, flags).output().unwrap().into()
}

#[test]
fn a_sound_minority_wins_and_the_output_votes_the_same() {
    let mock = Mock::start(sound_minority);
    let folder = tempdir().unwrap();
    let run = solve(
        &mock,
        &folder,
        "--k 3 --top-p 0.9 --max-tokens 99 --max-tokens-field max_completion_tokens",
    )
    .ends(0, "2 solved");
    assert_eq!(
        (
            run.field("answer"),
            clr_in(&folder, "vote @/out.jsonl --json").field("answer")
        ),
        (json!(["42", "42"]), json!(["42", "42"]))
    );
    let requests = mock.requests();
    for request in &requests {
        let fields: Vec<&String> = request.body.as_object().unwrap().keys().collect();
        assert_eq!(
            fields,
            [
                "model",
                "messages",
                "seed",
                "top_p",
                "max_completion_tokens"
            ]
        );
        assert!(
            request.head.starts_with("POST /v1/chat/completions") && request.head.contains(KEY)
        );
        assert!(!request.prompt().contains("Private") && !request.prompt().contains("41"));
    }
    let distinct: std::collections::HashSet<String> = requests
        .iter()
        .map(|request| request.body.to_string())
        .collect();
    assert_eq!(distinct.len(), requests.len());
}

#[test]
fn agreement_saves_calls_unless_everything_is_to_be_verified() {
    for (flags, calls) in [
        ("--k 8", 16),
        ("--k 8 --adaptive", 8),
        ("--k 8 --verify-all", 32),
    ] {
        let mock = Mock::start(|request| {
            says(if request.is_verification() {
                "1. VALID"
            } else {
                "\\boxed{5}\nClaims:\n1. a"
            })
        });
        solve(&mock, &tempdir().unwrap(), flags).ends(0, &format!("{} saved", 32 - calls));
        assert_eq!(mock.requests().len(), calls);
    }
}

#[test]
fn unusable_replies_are_counted_kept_and_not_bought_again() {
    let mock = Mock::start(|request| match request.body["seed"].as_u64().unwrap() {
        _ if request.is_verification() => completion(
            json!({"content": "Hard to say.", "reasoning": "Claim 1: VALID"}),
            "stop",
        ),
        0 => completion(
            json!({"content": null, "reasoning_content": "\\boxed{1}"}),
            "length",
        ),
        1 => says("<think>\\boxed{1}</think>\\boxed{2}"),
        2 => says("\\boxed{2}\nClaims:\n1. a"),
        _ => says(&"x".repeat(17 << 20)),
    });
    let folder = tempdir().unwrap();
    for _ in 0..2 {
        let run = solve(&mock, &folder, "--k 4 --verify-all")
            .ends(1, "4 answers (no vote), 2 claim lists and 2 verdict lists");
        assert_eq!(
            (
                run.field("answer"),
                run.field("decided_by"),
                mock.requests().len()
            ),
            (json!(["2", "2"]), json!(["majority", "majority"]), 10)
        );
    }
    assert_eq!(
        clr_in(&folder, "vote @/out.jsonl --json").field("score"),
        json!([0.0, 0.0])
    );
}

#[test]
fn a_partly_verified_output_is_flagged_by_eval() {
    let mock = Mock::start(|request| {
        if request.is_verification() {
            says("1. VALID")
        } else {
            sound_minority(request)
        }
    });
    let folder = tempdir().unwrap();
    solve(&mock, &folder, "--k 8").ends(0, "");
    clr_in(&folder, "eval @/out.jsonl").ends(0, "only partly verified (4 of 16");
    clr_in(&folder, "fit @/out.jsonl --out @/model.json").ends(1, "only partly verified");
}

#[test]
fn passing_faults_are_retried() {
    let now = "\r\nretry-after: 0";
    let faults = [
        http(&format!("408 Timeout{now}"), ""),
        http(
            &format!("429 Busy{now}"),
            json!({"error": {"code": "rate_limit_exceeded", "message": "slow down"}}),
        ),
        http(
            &format!("503 Loading{now}"),
            json!({"error": {"code": 503, "message": "Loading model"}}),
        ),
        http(&format!("502 Gateway{now}"), "<html>"),
        http(
            &format!("200 OK{now}"),
            json!({"error": {"code": 502, "message": "provider down"}}),
        ),
        http(
            &format!("200 OK{now}"),
            json!({"choices": [{"message": {"content": "\\boxed{0}"}, "finish_reason": "abort"}]}),
        ),
        "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{".into(),
        String::new(),
    ];
    let mock = Mock::start(move |request| match faults.get(request.number) {
        Some(fault) => fault.clone(),
        None if request.number == faults.len() => never(),
        None => sound_minority(request),
    });
    let run =
        solve(&mock, &tempdir().unwrap(), "--k 3 --timeout 3 --retries 12").ends(0, "2 solved");
    assert_eq!(run.field("answer"), json!(["42", "42"]));
}

#[test]
fn retry_after_is_honoured() {
    let mock = Mock::start(|request| {
        if request.number == 0 {
            http("429 Busy\r\nretry-after: 2", "")
        } else {
            sound_minority(request)
        }
    });
    let start = Instant::now();
    solve(&mock, &tempdir().unwrap(), "--k 1").ends(0, "1 retried");
    assert!(start.elapsed() >= Duration::from_secs(2));
}

#[test]
fn a_bad_key_or_no_credit_stops_at_once_and_never_shows_the_key() {
    for (status, code) in [
        ("401 No", json!(401)),
        ("402 No", json!(null)),
        ("429 No", json!("insufficient_quota")),
        ("200 OK", json!(402)),
    ] {
        let mock = Mock::start(move |_| {
            http(
                status,
                json!({"error": {"code": code, "message": format!("{KEY} is no good")}}),
            )
        });
        let run =
            solve(&mock, &tempdir().unwrap(), "--k 4 --concurrency 1").ends(1, "[key] is no good");
        assert!(mock.requests().len() == 1 && !run.err.contains(KEY));
    }
}

#[test]
fn the_key_reaches_neither_files_nor_another_verifier() {
    let sampler = Mock::start(|_| says(&format!("{KEY} \\boxed{{1}}\nClaims:\n1. a")));
    let verifier = Mock::start(sound_minority);
    let folder = tempdir().unwrap();
    solve(
        &sampler,
        &folder,
        &format!(
            "--k 1 --verify-all --verifier-model judge --verifier-base-url {}",
            verifier.url
        ),
    )
    .ends(0, "");
    let request = &verifier.requests()[0];
    assert!(request.body["model"] == "judge" && !request.head.contains(KEY));
    assert!(["out.jsonl", "out.jsonl.journal"].iter().all(|name| {
        !fs::read_to_string(folder.path().join(name))
            .unwrap()
            .contains(KEY)
    }));
}

#[test]
fn one_failed_problem_does_not_end_the_run() {
    let overflow = http(
        "400 Bad",
        json!({"object": "error", "message": "longer than the model's context length", "code": 400}),
    );
    for fault in [
        overflow,
        http("500 Broken\r\nretry-after: 0", "longer than we can bear"),
    ] {
        let mock = Mock::start(move |request| {
            if request.prompt().contains("2 + 3") {
                fault.clone()
            } else {
                sound_minority(request)
            }
        });
        let run =
            solve(&mock, &tempdir().unwrap(), "--k 2 --retries 1").ends(1, "1 solved, 1 failed");
        assert!(
            run.err.contains("problem sum: ")
                && run.err.contains("longer than")
                && run.field("id") == json!(["product"])
        );
    }
}

#[test]
fn caps_end_cleanly_and_concurrency_is_bounded() {
    let in_flight = AtomicUsize::new(0);
    let folder = tempdir().unwrap();
    let mock = Mock::start(move |request| {
        let over = in_flight.fetch_add(1, SeqCst) >= 2;
        std::thread::sleep(Duration::from_millis(20));
        in_flight.fetch_sub(1, SeqCst);
        if over {
            http("401 Too many at once", "")
        } else {
            sound_minority(request)
        }
    });
    for (cap, message, total) in [
        ("--concurrency 2 --max-calls 5", "cap was reached", 5),
        (
            "--concurrency 1 --max-total-tokens 30",
            "cap was reached",
            7,
        ),
        ("--concurrency 2", "2 solved", 16),
    ] {
        solve(&mock, &folder, &format!("--k 4 --verify-all {cap}")).ends(0, message);
        assert_eq!(mock.requests().len(), total);
    }
}

#[cfg(unix)]
#[test]
fn after_a_kill_or_ctrl_c_and_a_torn_line_only_what_was_in_flight_is_bought_again() {
    for signal in ["-KILL", "-INT"] {
        let mock = Mock::start(|request| {
            if (7..9).contains(&request.number) {
                never()
            } else {
                sound_minority(request)
            }
        });
        let folder = tempdir().unwrap();
        let flags = "--k 4 --verify-all --concurrency 2";
        let mut first = solve_command(&mock, &folder, flags).spawn().unwrap();
        mock.wait_for(9);
        solve(&mock, &folder, flags).ends(1, "another run is writing");
        std::process::Command::new("sh")
            .args(["-c", &format!("kill {signal} {}", first.id())])
            .status()
            .unwrap();
        assert!(!first.wait().unwrap().success());
        let journal = folder.path().join("out.jsonl.journal");
        fs::write(
            &journal,
            fs::read_to_string(&journal).unwrap() + "{\"problem\":1,\"sta",
        )
        .unwrap();

        solve(&mock, &folder, "--k 5 --verify-all").ends(1, "k was 4 and is now 5");
        assert_eq!(
            solve(&mock, &folder, flags)
                .ends(0, "7 from the journal")
                .field("answer"),
            json!(["42", "42"])
        );
        solve(&mock, &folder, flags).ends(0, "16 from the journal");
        assert_eq!(mock.requests().len(), 16 + 2);
    }
}

#[test]
fn one_question_with_own_prompts_and_a_schema() {
    let mock =
        Mock::start(|request| {
            match request.body["response_format"]["json_schema"]["name"].as_str() {
                Some("sample") => {
                    says(r#"{"solution": "", "answer": "4", "claims": ["{problem}"]}"#)
                }
                _ => says(r#"{"analysis": "", "verdicts": {"1": true}}"#),
            }
        });
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("verify.txt"),
        "{problem} | {claims} | {m}",
    )
    .unwrap();
    let solve = format!(
        "solve --question 2+{{m}} --base-url {} --model toy --k 1 --verify-all --json-schema --json",
        mock.url
    );
    assert_eq!(
        clr_in(
            &folder,
            &format!("{solve} --verify-prompt @/verify.txt --out @/out.jsonl")
        )
        .field("score"),
        json!([1.0])
    );
    assert_eq!(mock.requests()[1].prompt(), "2+{m} | 1. {problem} | 1");
    clr_in(&folder, &format!("{solve} --out @/verify.txt")).ends(1, "not ours to replace");
    clr_in(&folder, "solve --question 1 --model toy").ends(2, "--base-url");
}

#[test]
fn it_takes_the_answer_options_of_vote() {
    let mock = Mock::start(|request| {
        let seed = request.body["seed"].as_u64().unwrap() as usize;
        says(
            [
                "\\boxed{2}, go=up",
                "\\boxed{0.5}, go=left",
                "\\boxed{1/2}, go=left",
                "so 9",
                "or 9",
                "9",
            ][seed],
        )
    });
    let folder = tempdir().unwrap();
    for (flags, answer) in [
        ("", "0.5"),
        (" --exact", "2"),
        (" --last-number", "9"),
        (" --pattern go=(\\w+)", "left"),
    ] {
        let run = solve(&mock, &folder, &format!("--k 6{flags}")).ends(0, "clr vote --audit ");
        assert_eq!(run.field("answer"), json!([answer, answer]), "{flags}");
        let mut printed = run.lines();
        printed.sort_by_key(|line| line["id"] == "product");
        for line in &mut printed {
            assert_eq!(
                line.as_object_mut()
                    .unwrap()
                    .shift_remove("stopped_by")
                    .unwrap(),
                "limit"
            );
        }
        assert_eq!(printed, clr_in(&folder, "vote @/out.jsonl --json").lines());
    }
    // Reading the same replies in another way costs nothing.
    assert_eq!(mock.requests().len(), 12);
}

#[test]
fn a_fitted_model_gets_every_verdict_and_decides_as_in_vote() {
    let mock = Mock::start(sound_minority);
    let folder = tempdir().unwrap();
    let model = "tests/stored/model-1.json";
    let run = solve(&mock, &folder, &format!("--k 4 --strategy {model}")).ends(0, "0 saved");
    let voted = clr_in(&folder, &format!("vote @/out.jsonl --json --model {model}"));
    assert_eq!(run.field("decided_by"), json!(["model", "model"]));
    assert_eq!(run.field("confidence"), voted.field("confidence"));
    let doubting = solve(
        &mock,
        &folder,
        &format!("--k 4 --strategy {model} --min-confidence 1"),
    );
    assert_eq!(doubting.field("answer"), json!([null, null]));
}

#[test]
fn a_problem_whose_checks_or_answers_failed_is_reported_and_kept() {
    type Script = fn(&Request) -> String;
    let failing_checks: Script = |request| match request.is_verification() {
        true => http("500 Broken", "down"),
        false => sound_minority(request),
    };
    for (script, said, decided_by) in [
        (
            failing_checks,
            "3 of 3 checks gave no verdict",
            json!("majority"),
        ),
        (
            |_| says("Let me think."),
            "no answer was found",
            json!(null),
        ),
    ] {
        let folder = tempdir().unwrap();
        let run = solve(&Mock::start(script), &folder, "--k 3 --retries 0")
            .ends(1, said)
            .ends(1, "0 solved, 2 failed");
        let voted = clr_in(&folder, "vote @/out.jsonl --json");
        for run in [run, voted] {
            assert_eq!(run.field("decided_by"), json!([decided_by, decided_by]));
        }
    }
}

#[test]
fn what_was_added_to_the_output_by_hand_survives_another_run() {
    let mock = Mock::start(sound_minority);
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("q"),
        r#"{"id": "a", "problem": "6 times 7?"}"#,
    )
    .unwrap();
    let solve = format!(
        "solve @/q --base-url {} --model toy --k 2 --out @/out",
        mock.url
    );
    clr_in(&folder, &solve).ends(0, "");
    let output = folder.path().join("out");
    let mut line: serde_json::Value = serde_json::from_slice(&fs::read(&output).unwrap()).unwrap();
    line["gold"] = json!(["42", "forty-two"]);
    line["subject"] = "sums".into();
    line["trajectories"][1]["correct"] = false.into();
    line["trajectories"][1]["signals"] = json!({"rating": 2});
    fs::write(&output, format!("{line}\r\nmy note\n")).unwrap();
    clr_in(&folder, &solve).ends(0, "1 solved");
    let written = fs::read_to_string(&output).unwrap();
    let (first, rest) = written.split_once('\n').unwrap();
    assert_eq!(
        (
            serde_json::from_str::<serde_json::Value>(first).unwrap(),
            rest
        ),
        (line, "my note\n")
    );
}

#[test]
fn a_scorer_at_a_new_url_is_called_and_one_at_the_old_is_not() {
    let mock = Mock::start(sound_minority);
    let scorers = [1, 2].map(|score| Mock::start(move |_| http("200 OK", json!({"score": score}))));
    let folder = tempdir().unwrap();
    for score in [1, 2, 1] {
        solve(
            &mock,
            &folder,
            &format!("--k 1 --scorer rm={}", scorers[score - 1].url),
        )
        .ends(0, "");
        let written = fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
        assert_eq!(written.matches(&format!(r#""rm":{score}.0"#)).count(), 2);
    }
    assert_eq!(scorers.map(|scorer| scorer.requests().len()), [2, 2]);
}

#[cfg(unix)]
#[test]
fn a_journal_and_a_temporary_output_are_for_their_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let mock = Mock::start(sound_minority);
    let folder = tempdir().unwrap();
    let mut solve = command(
        &format!(
            "solve --question 1 --base-url {} --model toy --k 1",
            mock.url
        ),
        folder.path(),
    );
    Run::from(solve.env("TMPDIR", folder.path()).output().unwrap()).ends(0, "1 solved");
    let made = fs::read_dir(&folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let modes = ["", "solved.jsonl", "solved.jsonl.journal"]
        .map(|name| made.join(name).metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600, 0o600]);
}

#[test]
fn help_shows_each_commands_own_defaults() {
    for (command, own, others) in [
        ("solve", ["claims", "1800"], ["none", "600"]),
        ("serve", ["none", "600"], ["claims", "1800"]),
    ] {
        let help = crate::clr(&format!("{command} -h"), "").ends(0, "").out;
        let help = Vec::from_iter(help.split_whitespace()).join(" ");
        let shows = |default: &str| help.contains(&format!("[default: {default}"));
        assert!(own.into_iter().all(shows), "{help}");
        assert!(!others.into_iter().any(shows), "{help}");
    }
}
