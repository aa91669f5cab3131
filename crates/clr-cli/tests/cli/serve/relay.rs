//! What is sent once, and what passes between a client and the upstream.

use std::sync::{Arc, Barrier};

use super::*;
use crate::{clr_in, mock::*, solve::KEY};

#[test]
fn a_side_effect_is_never_repeated() {
    let mock = Mock::start(|_| http("503 Busy", json!({"error": {"message": "later"}})));
    let served = Served::start(&mock, "--retries 2", &[]);
    let tool = |kind| json!({"tools": [{"type": "function", "name": "f"}, {"type": kind}]});
    let cases = [
        ("responses", json!({"conversation": "conv_1"})),
        ("responses", json!({"background": true})),
        ("responses", json!({"prompt": {"id": "pmpt_1"}})),
        ("responses", tool("mcp")),
        ("responses", tool("of_next_year")),
        ("messages", tool("web_search_20250305")),
        ("messages", json!({"mcp_servers": [{"name": "a"}]})),
        ("messages", json!({"container": "c"})),
        ("chat/completions", json!({"web_search_options": {}})),
    ];
    for (earlier, (path, fields)) in cases.into_iter().enumerate() {
        let request = asking(fields).parse().unwrap();
        let answer = served.post(&format!("/v1/{path}"), &request);
        assert_eq!(
            (answer.status, answer.header("x-clr-relayed")),
            (503, Some("side_effects")),
            "{request}"
        );
        let sent = &mock.requests()[earlier..];
        assert!(sent.len() == 1 && sent[0].body == request);
    }
}

#[test]
fn inference_is_relayed_and_the_account_stays_closed() {
    let mock = Mock::start(|_| http("200 OK", "as it was"));
    let served = Served::start(&mock, "", &[]);
    let form = "host: localhost\r\ncontent-type: multipart/form-data; boundary=b";
    for (route, headers) in [
        ("POST /v1/embeddings", JSON),
        ("POST /v1/moderations", JSON),
        ("POST /v1/audio/speech", JSON),
        ("POST /v1/audio/transcriptions", form),
        ("POST /v1/messages/count_tokens", JSON),
        ("GET /v1/responses/resp_1", JSON),
    ] {
        assert_eq!(served.send(route, headers, "").body, "as it was");
        let sent = mock.requests().pop().unwrap().head;
        assert!(
            sent.starts_with(route) && sent.contains(headers.lines().last().unwrap()),
            "{sent}"
        );
    }
    for route in [
        "GET /v1/files",
        "POST /v1/batches",
        "DELETE /v1/files/file_1",
        "GET /v1/responses/..",
        "GET /v1/responses/%2e%2e%2ffiles",
        "GET /v1/responses/../files",
        "POST /v1/embeddings/../files",
    ] {
        assert_eq!(served.send(route, JSON, "").status, 404, "{route}");
    }
    assert_eq!(mock.requests().len(), 6);
}

#[test]
fn a_stream_that_needs_no_vote_comes_as_it_is_written() {
    let has_read = Arc::new(Barrier::new(2));
    let mock = Mock::start({
        let has_read = has_read.clone();
        move |request| {
            request.send_early(
                "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: first\n\n",
            );
            has_read.wait();
            "data: last\n\n".into()
        }
    });
    let served = Served::start(&mock, "", &[]);
    for fields in [
        json!({"stream": true, "clr": {"k": 1}}),
        json!({"stream": true, "temperature": 0}),
    ] {
        let mut lines = BufReader::new(served.open(CHAT, JSON, &asking(fields))).lines();
        assert!(lines.any(|line| line.unwrap() == "data: first"));
        has_read.wait();
        assert!(lines.any(|line| line.unwrap() == "data: last"));
    }
    assert!(
        mock.requests()
            .iter()
            .all(|sent| sent.body["stream"] == true && sent.body["clr"].is_null())
    );
}

#[test]
fn headers_and_the_query_go_up_and_ids_and_rate_limits_come_back() {
    let mock = Mock::start(|_| {
        says("yes").replacen(
            "\r\n",
            "\r\nx-request-id: r1\r\nx-ratelimit-remaining-tokens: 7\r\nset-cookie: a=b\r\n",
            1,
        )
    });
    let served = Served::start(
        &mock,
        "",
        &[("CLR_SERVE_HEADER", "X-Team: one\nX-Site: two")],
    );
    let passed = [
        "openai-organization: o",
        "openai-project: p",
        "traceparent: t",
        "anthropic-beta: b",
    ];
    let headers = format!("{JSON}\r\ncookie: c=d\r\n{}", passed.join("\r\n"));
    for route in [CHAT, "POST /v1/embeddings"] {
        let answer = served.send(
            &format!("{route}?api-version=1"),
            &headers,
            &asking(json!({})),
        );
        let returned = ["x-request-id", "x-ratelimit-remaining-tokens", "set-cookie"]
            .map(|name| answer.header(name));
        assert_eq!(returned, [Some("r1"), Some("7"), None]);
    }
    for sent in mock.requests() {
        let mut expected = passed
            .iter()
            .chain(&["?api-version=1 ", "x-team: one", "x-site: two"]);
        assert!(
            expected.all(|text| sent.head.contains(text)) && !sent.head.contains("cookie"),
            "{}",
            sent.head
        );
    }
}

#[test]
fn a_relayed_error_holds_no_key() {
    let mock = Mock::start(|_| {
        http(
            "401 No",
            json!({"error": {"message": format!("{KEY} is wrong")}}),
        )
    });
    let answer =
        Served::start(&mock, "", &[("OPENAI_API_KEY", KEY)]).post("/v1/embeddings", &json!({}));
    assert!(answer.status == 401 && answer.body.contains("is wrong") && !answer.body.contains(KEY));
}

#[test]
fn the_server_refuses_to_be_its_own_upstream() {
    let free = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let arguments = format!("serve --base-url http://localhost:{free}/v1 --port {free}");
    clr_in(&tempdir().unwrap(), &arguments).ends(1, "this server itself");
}
