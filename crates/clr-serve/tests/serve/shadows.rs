//! Shadows: the client gets the upstream's own reply, and the vote comes afterwards.

use std::sync::{Mutex, mpsc};

use tempfile::NamedTempFile;

use super::*;

fn shadowing(
    mock: &Mock,
    share: f64,
    change: impl FnOnce(&mut Settings, &mut Options),
) -> (Client, Runtime, NamedTempFile) {
    let log = NamedTempFile::new().unwrap();
    let (client, server) = serve_route(mock, change, |route| {
        route.vote = clr_serve::When::Always;
        route.shadow = Some(share);
        route.log = Some(log.path().into());
    });
    (client, server, log)
}

fn lines(log: &NamedTempFile, count: usize) -> Vec<Value> {
    let read = || std::fs::read_to_string(log.path()).unwrap();
    soon(|| read().matches('\n').count() == count);
    read().lines().map(|line| line.parse().unwrap()).collect()
}

fn ended(client: &Client, how: &str) -> u64 {
    metric(client, &format!(r#"clr_shadows_total{{ended="{how}"}}"#))
}

fn is_a_shadow_s(request: &Request) -> bool {
    request.head.contains("no-cache")
}

fn as_events(events: &Value) -> String {
    let events = events.as_array().unwrap().iter();
    events
        .map(|event| format!("data: {event}\r\n\r\n"))
        .collect()
}

#[test]
fn the_client_has_its_reply_before_the_vote_begins() {
    const FIRST: &str =
        "{ \"id\": \"first\",\n \"choices\": [{\"message\": {\"content\": \"no\"}}] }";
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let mock = Mock::start(move |request| {
        if !is_a_shadow_s(request) {
            return http("200 OK\r\nx-request-id: abc", FIRST);
        }
        let _ = held.lock().unwrap().recv();
        says("yes")
    });
    let (client, _server, log) = shadowing(&mock, 1.0, |_, _| ());
    let answer = client.chat(json!({"seed": 5}));
    assert_eq!(
        (&*answer.body, answer.header("x-request-id")),
        (FIRST, Some("abc"))
    );
    assert_eq!(
        mock.requests()[0].body,
        asking(json!({"seed": 5})).parse::<Value>().unwrap()
    );
    drop(release);
    let line = lines(&log, 1).remove(0);
    let fields =
        ["id", "reply_id", "served", "winner", "changed", "shadow"].map(|name| &line[name]);
    assert_eq!(
        json!(fields),
        json!([answer.header("x-clr-log-id"), "first", "0", 1, true, true])
    );
    assert_eq!(line["trajectories"][0]["answer"], "no");
    assert_eq!([&line["usage"]["calls"], &json!(posts(&mock))], [4, 4]);
    soon(|| metric(&client, "clr_memory_bytes") == 0);
}

#[test]
fn a_stream_of_any_api_is_the_same_sample_as_its_whole_reply() {
    let chunk = |delta: Value| json!({"choices": [{"delta": delta}]});
    let call = |function: Value| chunk(json!({"tool_calls": [{"index": 0, "function": function}]}));
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    let block =
        |kind: &str, name: &str, value: Value| json!({"type": kind, "index": 1, name: value});
    let start = |own: Value| block("content_block_start", "content_block", own);
    let delta = |own: Value| block("content_block_delta", "delta", own);
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}});
    let whole_call =
        json!({"tool_calls": [{"function": {"name": "f", "arguments": r#"{"a": "é"}"#}}]});
    for (path, events, whole) in [
        (
            "/v1/chat/completions",
            json!([
                chunk(json!({"role": "assistant"})),
                chunk(json!({"content": "y"})),
                chunk(json!({"content": "és"})),
                end
            ]),
            json!({"choices": [{"message": {"content": "yés"}}]}),
        ),
        (
            "/v1/chat/completions",
            json!([
                call(json!({"name": "f", "arguments": ""})),
                call(json!({"name": "", "arguments": r#"{"a": "#})),
                call(json!({"arguments": r#""é"}"#})),
                end
            ]),
            json!({"choices": [{"message": whole_call}]}),
        ),
        (
            "/v1/responses",
            json!([{"type": "response.created", "response": {}}, {"type": "response.completed", "response": response("own", "yes")}]),
            response("other", "yes"),
        ),
        (
            "/v1/messages",
            json!([
                start(json!({"type": "text", "text": ""})),
                delta(json!({"text": "y"})),
                delta(json!({"text": "es"})),
                stop
            ]),
            json!({"content": [{"type": "text", "text": "yes"}]}),
        ),
        (
            "/v1/messages",
            json!([
                start(json!({"type": "tool_use", "name": "f", "input": {}})),
                delta(json!({"partial_json": r#"{"a":"#})),
                delta(json!({"partial_json": "1}"})),
                stop
            ]),
            json!({"content": [{"type": "tool_use", "name": "f", "input": {"a": 1}}]}),
        ),
    ] {
        let stream = as_events(&events);
        let sent = stream.clone();
        let mock = Mock::start(move |request| match request.body["stream"] == true {
            true => http("200 OK\r\ncontent-type: text/event-stream", &sent),
            false => http("200 OK", &whole),
        });
        let (client, _server, log) = shadowing(&mock, 1.0, |_, _| ());
        let request = asking(json!({"stream": true}));
        assert_eq!(
            client.send(&format!("POST {path}"), JSON, &request).body,
            stream
        );
        let line = lines(&log, 1).remove(0);
        assert!(
            line["changed"] == false && line["usage"]["calls"] == 2,
            "{line}"
        );
        if path == "/v1/responses" {
            // The shadow's own replies are of no use to anyone, and the client's stays.
            mock.wait_for(3);
            assert!(
                mock.requests()[2]
                    .head
                    .starts_with("DELETE /v1/responses/other")
            );
        }
    }
}

#[test]
fn an_error_or_half_a_reply_passes_as_it_is_and_starts_no_vote() {
    let half = as_events(&json!([{"choices": [{"delta": {"content": "y"}}]}]));
    let mock = Mock::start(|request| {
        http(
            request.body["status"].as_str().unwrap(),
            request.body["says"].as_str().unwrap(),
        )
    });
    let (client, _server, _log) = shadowing(&mock, 1.0, |_, _| ());
    let replies = [
        (429, "{}"),
        (200, &*half),
        (200, "<html>"),
        (200, r#"{"error": {}}"#),
    ];
    for (status, says) in replies {
        let answer = client.chat(json!({"status": format!("{status} Said"), "says": says}));
        assert_eq!((answer.status, &*answer.body), (status, says));
    }
    soon(|| ended(&client, "failed") == 4);
    assert_eq!(posts(&mock), 4);
}

#[test]
fn only_the_share_is_voted_on() {
    for (share, expected) in [(0.0, 0..=0), (0.25, 15..=90)] {
        let mock = Mock::start(yes);
        let (client, _server, log) = shadowing(&mock, share, |_, _| ());
        let answers: Vec<_> = (0..200).map(|_| client.chat(json!({}))).collect();
        assert!(
            answers
                .iter()
                .all(|own| own.header("x-clr-relayed") == Some("shadow"))
        );
        let shadows = answers
            .iter()
            .filter_map(|own| own.header("x-clr-log-id"))
            .count();
        assert!(expected.contains(&shadows), "{shadows}");
        lines(&log, shadows);
        assert_eq!(posts(&mock), 200 + shadows);
    }
}

#[test]
fn a_shadow_gives_way_to_clients_whatever_is_scarce() {
    let scarcities: [fn(&mut Settings, &mut Options); 3] = [
        |settings, _| settings.limits.concurrency = 1,
        |_, options| options.max_in_flight = 1,
        |_, options| options.max_memory_bytes = 1 << 20,
    ];
    for scarcity in scarcities {
        let mock = Mock::start(|request| match is_a_shadow_s(request) {
            true => never(),
            false => {
                sleep(Duration::from_millis(100));
                says("yes")
            }
        });
        let (client, _server, _log) = shadowing(&mock, 1.0, scarcity);
        let sized = |bytes: usize| json!({"user": "x".repeat(bytes)});
        assert_eq!(client.chat(sized(100_000)).status, 200);
        mock.wait_for(2);
        // It would not fit beside the shadow.
        assert_eq!(client.chat(sized(330_000)).status, 200);
        soon(|| ended(&client, "shed") >= 1);
    }
}

#[test]
fn a_reply_that_is_too_large_to_copy_still_reaches_its_client() {
    let text = "word ".repeat(200_000);
    let sent = text.clone();
    let mock = Mock::start(move |_| says(&sent));
    let (client, _server, _log) =
        shadowing(&mock, 1.0, |_, options| options.max_memory_bytes = 1 << 20);
    assert_eq!(*content(&client.chat(json!({})).json()), text);
    soon(|| ended(&client, "shed") == 1 && metric(&client, "clr_memory_bytes") == 0);
    assert_eq!(posts(&mock), 1);
}

#[test]
fn a_shadow_of_other_models_leaves_the_client_its_own() {
    let mock = Mock::start(|request| says(request.body["model"].as_str().unwrap()));
    let (client, _server, log) = shadowing(&mock, 1.0, |settings, _| {
        let small = clr_llm::Generator::new("small", Endpoint::new(&mock.url, "small"));
        settings.generators = vec![small];
    });
    assert_eq!(content(&client.chat(json!({})).json()), "toy");
    let line = lines(&log, 1).remove(0);
    let answers = line["trajectories"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| &own["answer"]);
    assert_eq!(Vec::from_iter(answers), ["toy", "small", "small"]);
    assert!(line["winner"] == 1 && line["changed"] == true && line["usage"]["calls"] == 3);
}

#[test]
fn a_shadow_that_meets_a_rate_limit_makes_no_further_call() {
    let mock = Mock::start(|request| match is_a_shadow_s(request) {
        true => http("429 Slow down\r\nretry-after: 0", "{}"),
        false => says("yes"),
    });
    let (client, _server, log) = shadowing(&mock, 1.0, |_, _| ());
    assert_eq!(client.chat(json!({})).status, 200);
    soon(|| ended(&client, "shed") == 1);
    assert!(posts(&mock) == 2 && lines(&log, 0).is_empty());
}
