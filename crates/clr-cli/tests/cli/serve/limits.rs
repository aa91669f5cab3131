//! The server under load, and with clients and upstreams that stall.

use super::*;
use crate::mock::*;

#[test]
fn a_rate_limit_is_not_piled_on_and_is_left_to_the_client() {
    let mock = Mock::start(|request| {
        http(
            &format!("429 Slow\r\nretry-after: {}", request.body["wait"]),
            json!({"error": {"message": "slow down"}}),
        )
    });
    let served = Served::start(&mock, "--retries 2", &[]);
    let long = served.chat(json!({"wait": 12}));
    assert_eq!(
        (
            long.status,
            long.header("retry-after"),
            long.header("x-should-retry")
        ),
        (429, Some("12"), None)
    );
    let before = mock.requests().len();
    assert_eq!(served.chat(json!({"wait": 0})).status, 429);
    assert!(
        before <= 2 && mock.requests().len() - before <= 2,
        "{before} of {}",
        mock.requests().len()
    );
}

#[test]
fn one_client_s_back_off_holds_up_no_other() {
    let mock = Mock::start(|request| match request.body["limited"] == true {
        true => http("429 Slow\r\nretry-after: 5", "slow down"),
        false => says("yes"),
    });
    let served = Served::start(&mock, "--retries 1 --concurrency 1 --k 1", &[]);
    let _waiting = served.open(CHAT, JSON, &asking(json!({"limited": true})));
    mock.wait_for(1);
    assert_eq!(served.chat(json!({})).status, 200);
    assert!(mock.requests()[1].body["limited"].is_null());
}

#[test]
fn past_the_memory_budget_the_answer_is_a_429_until_there_is_room() {
    let mock = Mock::start(|request| match request.body["case"].as_str() {
        Some("hang") => never(),
        Some("long") => says(&"word ".repeat(1 << 20)),
        _ => says("yes"),
    });
    let served = Served::start(&mock, "--max-memory-bytes 4000000", &[]);
    let large = |case| json!({"case": case, "padding": "x".repeat(1_000_000)});
    let holding = served.open(CHAT, JSON, &asking(large("hang")));
    mock.wait_for(2);
    assert_eq!(
        [served.chat(large("")).status, served.chat(json!({})).status],
        [429, 200]
    );
    let long = served.chat(json!({"case": "long"}));
    assert_eq!(
        (long.status, long.header("x-clr-relayed")),
        (200, Some("fallback"))
    );
    drop(holding);
    assert!((0..1000).any(|_| served.chat(large("")).status == 200));
}

#[test]
fn whatever_stalls_is_timed_out() {
    let mock = Mock::start(|_| never());
    let served = Served::start(
        &mock,
        "--idle-timeout 0.5 --body-timeout 0.2 --timeout 1 --retries 2",
        &[],
    );
    let half_sent = |text: &str| {
        let mut stream = TcpStream::connect(&served.client.0).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    };
    for text in ["", "POST /v1/chat"] {
        assert_eq!(half_sent(text).read(&mut [0]).unwrap(), 0);
    }
    let body = half_sent(&format!(
        "{CHAT} HTTP/1.1\r\n{JSON}\r\ncontent-length: 9\r\n\r\n{{"
    ));
    assert_eq!(Answer::read(body).status, 408);
    assert_eq!(served.chat(json!({})).status, 504);
    assert_eq!(served.post("/v1/embeddings", &json!({})).status, 504);
}

#[cfg(unix)]
#[test]
fn a_shutdown_waits_for_no_half_sent_request_and_not_for_ever() {
    let mock = Mock::start(|_| never());
    let mut served = Served::start(
        &mock,
        "--idle-timeout 9999",
        &[("CLR_SERVE_SHUTDOWN_TIMEOUT", "0.2")],
    );
    let mut half_sent = TcpStream::connect(&served.client.0).unwrap();
    half_sent.write_all(b"POST /v1").unwrap();
    let _hanging = served.open(CHAT, JSON, &asking(json!({})));
    mock.wait_for(2);
    served.stop();
}

#[cfg(unix)]
#[test]
fn with_few_file_handles_everyone_gets_an_answer() {
    let mock = Mock::start(|_| says("yes"));
    let mut shell = std::process::Command::new("sh");
    let line = r#"ulimit -n 128 && exec "$0" serve --port 0 --base-url "$1""#;
    shell
        .args(["-c", line, env!("CARGO_BIN_EXE_clr"), &mock.url])
        .stderr(std::process::Stdio::piped());
    let served = Served::once_listening(shell.spawn().unwrap(), tempdir().unwrap());
    let idle: Vec<_> = (0..128)
        .map(|_| TcpStream::connect(&served.client.0).unwrap())
        .collect();
    assert_eq!(
        [
            served.send("GET /health", JSON, "").status,
            served.chat(json!({})).status
        ],
        [200, 429]
    );
    drop(idle);
    let clients: Vec<_> = (0..128)
        .map(|_| served.open(CHAT, JSON, &asking(json!({}))))
        .collect();
    let statuses: Vec<_> = clients
        .into_iter()
        .map(|client| Answer::read(client).status)
        .collect();
    assert!(
        statuses.contains(&200) && statuses.iter().all(|status| [200, 429].contains(status)),
        "{statuses:?}"
    );
}
