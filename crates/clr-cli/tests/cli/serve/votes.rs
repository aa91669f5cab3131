//! The vote on chat completions, and who may ask for one.

use std::{sync::mpsc, time::Duration};

use super::*;
use crate::{clr_in, mock::*, solve::KEY};

#[test]
fn the_winner_comes_whole_with_its_own_usage_and_its_log_votes_the_same() {
    let mock = Mock::start(|request| {
        says(
            [r#"{"a": 1, "b": 2}"#, r#"{"b":2,"a":1.0}"#, r#"{"a": 3}"#]
                [[2, 0, 1, 0, 1, 0, 1, 0][request.number % 8]],
        )
    });
    let served = Served::start(&mock, "--log @/log", &[]);
    let request = asking(json!({"vendor": {"z": 1, "a": 2}, "n": 1, "stream": false, "user": KEY}))
        .replace("Which?", KEY);
    let reply = served
        .send(
            CHAT,
            &format!("{JSON}\r\nauthorization: Bearer {KEY}"),
            &request,
        )
        .json();
    let [clr, choice] = [&reply["clr"], &reply["choices"][0]];
    assert_eq!(
        [
            &clr["votes"],
            &clr["samples"],
            &clr["calls"],
            &reply["usage"]["total_tokens"],
            &clr["usage"]["total_tokens"]
        ],
        [3, 4, 4, 15, 60]
    );
    assert_eq!(
        [
            &clr["stopped_by"],
            &choice["message"]["role"],
            &reply["object"]
        ],
        ["agreement", "assistant", "chat.completion"]
    );
    let sent = &mock.requests()[0];
    assert_eq!(
        sent.body.to_string(),
        request.replace(r#","n":1,"stream":false"#, "")
    );
    assert!(sent.head.contains(KEY));

    assert!(
        !std::fs::read_to_string(served.folder.path().join("log"))
            .unwrap()
            .contains(KEY)
    );
    let voted = &clr_in(&served.folder, "vote @/log --json --audit").lines()[0];
    assert_eq!(
        [&voted["id"], &voted["answer"], &voted["votes"]],
        [&clr["log_id"], &clr["answer"], &clr["votes"]]
    );
    (0..20).for_each(|_| drop(served.chat(json!({}))));
    clr_in(&served.folder, "eval @/log").ends(0, "only agreement");
    clr_in(&served.folder, "fit @/log --unlabelled --out @/m.json").ends(0, "fitted on 21");
    clr_in(
        &served.folder,
        "serve --base-url http://127.0.0.1:1 --port 0 --log @/m.json",
    )
    .ends(1, "no problems file");
}

#[test]
fn a_stream_has_one_role_indexed_calls_and_usage_only_if_asked() {
    let call = json!({"function": {"name": "f", "arguments": "{}"}});
    let mock = Mock::start(move |request| {
        if request.body["slow"] == true {
            std::thread::sleep(Duration::from_millis(5500));
            return http("400 Bad", json!({"error": {"message": "too late"}}));
        }
        completion(
            json!({"content": null, "tool_calls": [call, call]}),
            "tool_calls",
        )
    });
    let served = Served::start(&mock, "--vote always", &[]);
    let events = served
        .chat(json!({"stream": true, "stream_options": {"include_usage": true}}))
        .events();
    let [opening, calls, last, usage, done] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!(opening["choices"][0]["delta"], json!({"role": "assistant"}));
    let second = &calls["choices"][0]["delta"]["tool_calls"][1];
    assert!(second["index"] == 1 && second["type"] == "function" && second["id"].is_string());
    assert!(
        last["choices"][0]["finish_reason"] == "tool_calls"
            && last["clr"]["votes"] == 2
            && last["id"] == opening["id"]
    );
    assert!(
        usage["choices"] == json!([]) && usage["usage"]["prompt_tokens"] == 10 && done == "[DONE]"
    );
    assert_eq!(served.chat(json!({"stream": true})).events().len(), 4);
    assert!(mock.requests()[0].body.get("stream").is_none());

    let late = served.chat(json!({"stream": true, "slow": true}));
    assert_eq!(
        (late.status, &late.events()[1]["error"]["message"]),
        (200, &json!("too late"))
    );
}

#[test]
fn it_says_when_a_vote_cannot_help() {
    let mock = Mock::start(|request| {
        match (
            request.body["case"].as_str().unwrap(),
            request.body["seed"].as_u64().unwrap_or(0),
        ) {
            ("essay", seed) => says(&format!(
                "Essay {seed}. {}",
                "Rivers shape the land through which they run.\n".repeat(30)
            )),
            ("failing", 0 | 2) => http("500 Oops", "down"),
            ("failing", 3) => {
                std::thread::sleep(Duration::from_millis(100));
                says("positive")
            }
            _ => says("positive"),
        }
    });
    let served = Served::start(&mock, "", &[]);
    for (fields, why, calls, note) in [
        (
            json!({"case": "essay", "seed": 0}),
            "incomparable",
            2,
            "most central",
        ),
        (
            json!({"case": "cold", "temperature": 0}),
            "temperature",
            1,
            "cannot differ",
        ),
        (
            json!({"case": "failing", "seed": 0}),
            "agreement",
            4,
            "2 of the requests failed",
        ),
    ] {
        let reply = served.chat(fields).json();
        assert!(
            reply["clr"]["stopped_by"] == why
                && reply["clr"]["calls"] == calls
                && reply["clr"]["notes"].to_string().contains(note),
            "{reply}"
        );
        let content = reply["choices"][0]["message"]["content"].as_str().unwrap();
        assert!(content.contains(" 0") || content == "positive");
    }
}

#[test]
fn upstream_errors_come_through_and_requests_are_held_to_the_caps() {
    let mock = Mock::start(|request| match request.body["fault"].as_u64() {
        _ if request.head.starts_with("GET /v1/models/") => http("404 No", "{}"),
        _ if request.head.starts_with("GET /v1/models") => {
            http("200 OK", json!({"data": [{"id": "a/b"}]}))
        }
        Some(status) => http(
            &format!("{status} No"),
            json!({"error": {"message": "as it was", "code": "its_code"}}),
        ),
        None if request.is_verification() => says("Claim 1: VALID"),
        None => says("yes"),
    });
    let served = Served::start(&mock, "--max-body-bytes 2000 --deadline 30", &[]);
    for (status, stream) in [
        (400, false),
        (401, true),
        (404, false),
        (429, true),
        (503, false),
    ] {
        let answer = served.chat(json!({"fault": status, "stream": stream}));
        let error = &answer.json()["error"];
        assert!(
            answer.status == status
                && error["message"] == "as it was"
                && error["code"] == "its_code",
            "{error}"
        );
        assert_eq!(answer.header("x-should-retry"), None);
    }
    assert_eq!(
        served.send("GET /v1/models/a/b", JSON, "").json()["object"],
        "model"
    );
    assert_eq!(
        served.send("GET /health", "host: elsewhere", "").status,
        200
    );
    assert_eq!(
        served.chat(json!({"clr": {"k": 2}})).json()["clr"]["samples"],
        2
    );

    let sent = mock.requests().len();
    let fine = asking(json!({}));
    for (route, headers, body, status) in [
        ("POST /v1/files", JSON, &*fine, 404),
        ("GET /v1/chat/completions", JSON, "", 404),
        (
            CHAT,
            "host: evil.example\r\ncontent-type: application/json",
            &fine,
            403,
        ),
        (
            CHAT,
            "host: localhost.evil.example\r\ncontent-type: application/json",
            &fine,
            403,
        ),
        (CHAT, &format!("{JSON}\r\norigin: null"), &fine, 403),
        (
            CHAT,
            "host: localhost\r\ncontent-type: text/plain",
            &fine,
            415,
        ),
        (CHAT, JSON, &asking(json!({"x": "x".repeat(2000)})), 413),
        (CHAT, JSON, &" ".repeat(20 << 20), 413),
        (CHAT, JSON, "{", 400),
        (CHAT, JSON, &asking(json!({"messages": []})), 400),
        (CHAT, JSON, &asking(json!({"clr": {"stop_at": 1}})), 400),
        (CHAT, JSON, &asking(json!({"clr": {"k": 9}})), 400),
        (CHAT, JSON, &asking(json!({"clr": {"deadline": 31}})), 400),
        (
            CHAT,
            JSON,
            &asking(json!({"clr": {"base_url": mock.url}})),
            400,
        ),
    ] {
        let answer = served.send(route, headers, body);
        assert!(
            answer.status == status && answer.json()["error"]["message"].is_string(),
            "{headers} {body}"
        );
    }
    assert_eq!(mock.requests().len(), sent);
}

#[test]
fn its_own_key_is_needed_and_goes_nowhere() {
    clr_in(
        &tempdir().unwrap(),
        "serve --base-url http://127.0.0.1:1 --host 0.0.0.0",
    )
    .ends(1, "CLR_SERVE_API_KEY");
    let mock = Mock::start(|_| says("yes"));
    let served = Served::start(&mock, "--model fixed", &[("CLR_SERVE_API_KEY", KEY)]);
    for (key, status) in [("", 401), ("other", 401), (KEY, 200)] {
        assert_eq!(
            served
                .send(
                    CHAT,
                    &format!("{JSON}\r\nauthorization: Bearer {key}"),
                    &asking(json!({}))
                )
                .status,
            status
        );
    }
    assert!(
        mock.requests()
            .iter()
            .all(|request| !request.head.contains(KEY) && request.body["model"] == "fixed")
    );
}

#[test]
fn claims_can_overturn_a_majority_and_a_strategy_gives_a_confidence() {
    let mock = Mock::start(|request| match request.body["reply"].is_string() {
        true => http("200 OK", json!({"score": 9})),
        false if request.is_verification() => says(if request.prompt().contains("is: 42") {
            "Claim 1: VALID"
        } else {
            "Claim 1: REFUTED"
        }),
        false => says(if request.body["seed"] == 0 {
            "42"
        } else {
            "41"
        }),
    });
    let served = Served::start(&mock, "--k 3 --verify claims", &[]);
    assert_eq!(
        served.chat(json!({"seed": 0})).json()["choices"][0]["message"]["content"],
        "42"
    );
    assert_eq!(
        served
            .chat(json!({"seed": 0, "clr": {"verify": "none"}}))
            .json()["clr"]["answer"],
        "41"
    );

    let served = Served::start(
        &mock,
        &format!(
            "--strategy tests/stored/strategy-1.json --scorer judge={}",
            mock.url
        ),
        &[],
    );
    assert!(served.chat(json!({})).json()["clr"]["confidence"].as_f64() > Some(0.5));
    assert!(
        mock.requests()
            .iter()
            .any(|request| request.body["model"] == "small" && request.body["logprobs"] == true)
    );
}

#[test]
fn a_client_who_leaves_cancels_its_calls_and_frees_its_place() {
    let (dropped, drops) = mpsc::channel();
    let mock = Mock::start(move |request| {
        if request.body["hang"] == true {
            request.wait_until_dropped();
            dropped.send(()).unwrap();
        }
        says("yes")
    });
    let served = Served::start(&mock, "--max-in-flight 1", &[]);
    let leaving = served.open(CHAT, JSON, &asking(json!({"hang": true})));
    mock.wait_for(2);
    assert_eq!(served.chat(json!({})).status, 429);
    drop(leaving);
    (0..2).for_each(|_| drops.recv_timeout(Duration::from_secs(30)).unwrap());
    assert_eq!(served.chat(json!({})).status, 200);
}

#[cfg(unix)]
#[test]
fn sigterm_lets_requests_finish() {
    let gate = std::sync::Arc::new(std::sync::Mutex::new(()));
    let closed = gate.lock().unwrap();
    let mock = Mock::start({
        let gate = gate.clone();
        move |_| gate.lock().map(|_| says("yes")).unwrap()
    });
    let mut served = Served::start(&mock, "", &[]);
    let waiting = served.open(CHAT, JSON, &asking(json!({})));
    mock.wait_for(2);
    served.signal("TERM");
    BufReader::new(served.child.stderr.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    drop(closed);
    assert_eq!(Answer::read(waiting).status, 200);
    assert!(served.child.wait().unwrap().success());
}

#[test]
fn a_key_that_is_a_word_changes_neither_a_reply_nor_the_log() {
    const REPLY: &str = "You can put anything in a list of 12345678 trajectories.";
    let mock = Mock::start(|_| says(REPLY));
    let served = Served::start(&mock, "--log @/log", &[]);
    for key in ["anything", "12345678", "trajectories"] {
        let headers = format!("{JSON}\r\nauthorization: Bearer {key}");
        let answer = served.send(CHAT, &headers, &asking(json!({}))).json();
        assert_eq!(answer["choices"][0]["message"]["content"], REPLY);
    }
    let voted = clr_in(&served.folder, "vote @/log --json").ends(0, "");
    assert_eq!(voted.field("answer"), json!([REPLY, REPLY, REPLY]));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let log = served.folder.path().join("log").metadata().unwrap();
        assert_eq!(log.permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn an_escaped_key_in_an_error_does_not_reach_the_client() {
    let mock = Mock::start(|_| {
        http(
            "401 No",
            r#"{"error": {"message": "Bad key ab\/cd\u002f12345", "hint": ["ab\/cd/12345"]}}"#,
        )
    });
    let served = Served::start(&mock, "", &[("OPENAI_API_KEY", "ab/cd/12345")]);
    let answer = served.send(CHAT, JSON, &asking(json!({})));
    assert!(answer.body.contains("Bad key [key]") && !answer.body.contains("12345"));
}

#[test]
fn with_a_judge_on_another_scale_the_plain_vote_answers_unless_there_is_a_limit() {
    let mock = Mock::start(|request| match request.body["reply"].as_str() {
        Some(reply) => http(
            "200 OK",
            json!({"score": if reply == "no" { 100 } else { 30 }}),
        ),
        None => says(if request.number == 0 { "no" } else { "yes" }),
    });
    let plain = (200, [json!("yes"), json!("majority")]);
    // This model has a limit of its own, so it fails closed.
    let abstaining = (422, [Value::Null, Value::Null]);
    for (learned, expected) in [("strategy-1", plain), ("model-2-abstaining", abstaining)] {
        let flags = format!(
            "--strategy tests/stored/{learned}.json --generator small --generator large --scorer judge={}",
            mock.url
        );
        let answer = Served::start(&mock, &flags, &[]).chat(json!({}));
        let clr = answer.json()["clr"].take();
        let vote = ["answer", "decided_by"].map(|field| clr[field].clone());
        assert_eq!((answer.status, vote), expected);
        assert!(clr["confidence"].is_null());
        assert!(
            clr["notes"].to_string().contains("the signal `judge` is"),
            "{clr}"
        );
    }
}

#[test]
fn a_log_holds_the_rules_that_each_request_asked_for() {
    let calls = std::sync::atomic::AtomicUsize::new(0);
    let mock = Mock::start(move |_| {
        let nth = calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) % 5;
        says(
            &match nth {
                0..3 => json!({"id": nth, "team": "billing"}),
                _ => json!({"id": 9, "team": "technical"}),
            }
            .to_string(),
        )
    });
    let served = Served::start(&mock, "--k 5 --no-adaptive --log @/log", &[]);
    let live = [json!({"ignore_field": ["id"]}), json!({})]
        .map(|rules| served.chat(json!({"clr": rules})).json()["clr"].take());
    assert_eq!([&live[0]["votes"], &live[1]["votes"]], [3, 1]);
    let voted = clr_in(&served.folder, "vote @/log --json").ends(0, "");
    for field in ["answer", "votes"] {
        assert_eq!(voted.field(field), json!([live[0][field], live[1][field]]));
    }
}

#[test]
fn a_request_can_turn_off_a_rule_that_the_strategy_holds() {
    let folder = tempdir().unwrap();
    let tune = "tune data/graded.jsonl --exact --cost 4 --price verdicts=99 --out @/s.json";
    clr_in(&folder, tune).ends(0, "");
    let mock = Mock::start(|_| says(r"\boxed{7}"));
    let flags = format!("--strategy {}/s.json --log @/log", folder.path().display());
    let served = Served::start(&mock, &flags, &[]);
    for rules in [json!({}), json!({"exact": false})] {
        served.chat(json!({"clr": rules}));
    }
    let log = std::fs::read_to_string(served.folder.path().join("log")).unwrap();
    let is_exact = |line: &str| line.contains(r#""clr_exact":true"#);
    assert_eq!(log.lines().map(is_exact).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn at_temperature_0_a_strategy_still_gives_its_confidence_and_abstains() {
    let folder = tempdir().unwrap();
    clr_in(
        &folder,
        "tune data/graded.jsonl --cost 4 --price verdicts=99 --out @/s.json",
    )
    .ends(0, "");
    let mock = Mock::start(|_| says(r"\boxed{7}"));
    let flags = format!("--strategy {}/s.json", folder.path().display());
    let served = Served::start(&mock, &flags, &[]);
    for (least, answer) in [(0.0, json!("7")), (1.0, Value::Null)] {
        let vote = served
            .chat(json!({"temperature": 0, "clr": {"min_confidence": least}}))
            .json()["clr"]
            .take();
        assert_eq!(
            [&vote["answer"], &vote["calls"], &vote["stopped_by"]],
            [&answer, &json!(1), &json!("temperature")]
        );
        assert!(
            vote["confidence"]
                .as_f64()
                .is_some_and(|confidence| confidence > 0.0)
        );
    }
}

#[test]
fn a_header_sets_options_and_headers_give_the_vote() {
    let mock = Mock::start(|_| says("yes"));
    let served = Served::start(&mock, "", &[]);
    let with = |options: &str, fields| {
        served.send(
            CHAT,
            &format!("{JSON}\r\nX-Clr: {options}"),
            &asking(fields),
        )
    };
    for stream in [false, true] {
        let answer = with(r#"{"k": 2, "vote": "always"}"#, json!({"stream": stream}));
        assert_eq!(
            ["x-clr-votes", "x-clr-samples"].map(|name| answer.header(name)),
            [Some("2"); 2]
        );
    }
    assert_eq!(
        with(r#"{"k": 2}"#, json!({"clr": {"k": 3, "adaptive": false}})).header("x-clr-samples"),
        Some("3")
    );
    assert_eq!(
        [
            with("k=2", json!({})).status,
            with(r#"{"k": 9}"#, json!({})).status
        ],
        [400; 2]
    );
    assert!(
        mock.requests()
            .iter()
            .all(|request| !request.head.contains("x-clr"))
    );
}

#[test]
fn replies_with_one_id_all_count_and_a_random_seed_stays_random() {
    let mock = Mock::start(|_| {
        http(
            "200 OK",
            json!({"id": "one", "choices": [{"message": {"content": "yes"}}]}),
        )
    });
    let reply = Served::start(&mock, "", &[])
        .chat(json!({"seed": -1}))
        .json();
    assert!(
        reply["clr"]["votes"] == 2 && reply["clr"]["notes"] == json!([]),
        "{reply}"
    );
    assert!(
        mock.requests()
            .iter()
            .all(|request| request.body["seed"] == -1
                && request.head.contains("cache-control: no-cache"))
    );
}

#[test]
fn a_filtered_choice_and_citations_are_passed_on() {
    let mock = Mock::start(|_| {
        http(
            "200 OK",
            json!({"citations": ["a"], "choices": [{"finish_reason": "content_filter"}]}),
        )
    });
    let served = Served::start(&mock, "--vote always", &[]);
    assert_eq!(
        served.chat(json!({})).json()["choices"][0]["finish_reason"],
        "content_filter"
    );
    assert_eq!(
        served.chat(json!({"stream": true})).events()[0]["citations"],
        json!(["a"])
    );
}

#[test]
fn a_strategy_says_when_it_replaces_the_model() {
    let mock = Mock::start(|request| match request.body["reply"].is_string() {
        true => http("200 OK", json!({"score": 9})),
        false => says("42"),
    });
    let flags = format!(
        "--strategy tests/stored/strategy-1.json --scorer judge={}",
        mock.url
    );
    let reply = Served::start(&mock, &flags, &[]).chat(json!({})).json();
    assert!(reply["clr"]["notes"].to_string().contains("toy"), "{reply}");
}
