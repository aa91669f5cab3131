//! `clr serve`, over HTTP on loopback, in front of a scripted upstream.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Child,
    sync::mpsc,
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{clr_in, command, mock::*, solve::KEY};

const CHAT: &str = "POST /v1/chat/completions";
const JSON: &str = "host: localhost\r\ncontent-type: application/json";

struct Served {
    child: Child,
    address: String,
    folder: TempDir,
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl Answer {
    fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        // A server that refuses a request unread may reset the connection after its answer.
        let _ = stream.read_to_string(&mut text);
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self {
            status: head[9..12].parse().unwrap(),
            head: head.into(),
            body: body.into(),
        }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    fn events(&self) -> Vec<Value> {
        let data = self
            .body
            .lines()
            .filter_map(|line| line.strip_prefix("data: "));
        data.map(|data| serde_json::from_str(data).unwrap_or(data.into()))
            .collect()
    }
}

fn asking(fields: Value) -> String {
    let mut body = json!({"model": "toy", "messages": [{"role": "user", "content": "Which?"}]});
    body.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    body.to_string()
}

impl Served {
    fn start(mock: &Mock, flags: &str, variables: &[(&str, &str)]) -> Self {
        let folder = tempdir().unwrap();
        let arguments = format!("serve --base-url {} --port 0 --retries 0 {flags}", mock.url);
        let mut child = command(arguments.trim(), folder.path())
            .envs(variables.iter().copied())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line
            .split('/')
            .nth(2)
            .unwrap_or_else(|| panic!("{line}"))
            .into();
        Self {
            child,
            address,
            folder,
        }
    }

    fn open(&self, route: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!(
            "{route} HTTP/1.1\r\nconnection: close\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn send(&self, route: &str, headers: &str, body: &str) -> Answer {
        Answer::read(self.open(route, headers, body))
    }

    fn chat(&self, fields: Value) -> Answer {
        self.send(CHAT, JSON, &asking(fields))
    }
}

#[test]
fn the_winner_comes_whole_with_every_call_in_its_usage_and_its_log_votes_the_same() {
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
            &reply["usage"]["total_tokens"]
        ],
        [6, 7, 7, 105]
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
    let served = Served::start(&mock, "", &[]);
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
            && last["clr"]["votes"] == 4
            && last["id"] == opening["id"]
    );
    assert!(
        usage["choices"] == json!([]) && usage["usage"]["prompt_tokens"] == 40 && done == "[DONE]"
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
            ("joke", seed) => says(&format!("A horse walks into bar {seed} and leaves.")),
            ("failing", 0 | 2) => http("500 Oops", "down"),
            _ => says("positive"),
        }
    });
    let served = Served::start(&mock, "", &[]);
    for (fields, why, calls, note) in [
        (
            json!({"case": "essay", "seed": 0}),
            "incomparable",
            4,
            "cannot be compared",
        ),
        (
            json!({"case": "joke", "seed": 0}),
            "incomparable",
            4,
            "cannot be compared",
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
            6,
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
        assert!(answer.head.contains("x-should-retry: false"));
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
        ("POST /v1/responses", JSON, &*fine, 404),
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
        (CHAT, JSON, &asking(json!({"n": 2})), 400),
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
    mock.wait_for(4);
    assert_eq!(served.chat(json!({})).status, 429);
    drop(leaving);
    (0..4).for_each(|_| drops.recv_timeout(Duration::from_secs(30)).unwrap());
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
    mock.wait_for(4);
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", served.child.id())])
        .status()
        .unwrap();
    BufReader::new(served.child.stderr.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    drop(closed);
    assert_eq!(Answer::read(waiting).status, 200);
    assert!(served.child.wait().unwrap().success());
}
