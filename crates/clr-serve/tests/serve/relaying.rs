//! What works directly works through the server.

use clr_serve::When;

use super::*;

#[test]
fn a_request_that_a_vote_cannot_help_goes_once_as_it_came() {
    let tools = json!([{"type": "function", "function": {"name": "f"}}]);
    let mock = Mock::start(yes);
    for (when, fields, reason) in [
        (When::Auto, json!({"stream": true}), Some("plain_stream")),
        (
            When::Auto,
            json!({"stream": true, "tools": [], "response_format": {"type": "text"}}),
            Some("plain_stream"),
        ),
        (When::Auto, json!({"stream": true, "tools": tools}), None),
        (
            When::Auto,
            json!({"stream": true, "response_format": {"type": "json_object"}}),
            None,
        ),
        (
            When::Auto,
            json!({"stream": true, "clr": {"choices": ["yes", "no"]}}),
            None,
        ),
        (
            When::Auto,
            json!({"temperature": 1.2, "seed": 7}),
            Some("temperature"),
        ),
        (When::Auto, json!({"temperature": 1}), None),
        (When::Auto, json!({"n": 3}), Some("several_replies")),
        (When::Auto, json!({"clr": {"k": 1}}), Some("one_sample")),
        (
            When::Always,
            json!({"stream": true, "temperature": 1.2}),
            None,
        ),
        (When::Always, json!({"n": 3}), Some("several_replies")),
        (When::Never, json!({}), Some("never")),
        (When::Never, json!({"clr": {"vote": "always"}}), None),
    ] {
        let (client, _server) = serve_route(&mock, |_, _| (), |route| route.vote = when);
        let before = posts(&mock);
        let answer = client.send(
            CHAT,
            &format!("{JSON}\r\nidempotency-key: once"),
            &asking(fields.clone()),
        );
        assert_eq!(answer.header("x-clr-relayed"), reason, "{fields}");
        let sent = &mock.requests()[before..];
        assert_eq!(sent[0].head.contains("idempotency-key"), reason.is_some());
        if reason.is_some() {
            let mut asked: Value = asking(fields).parse().unwrap();
            asked.as_object_mut().unwrap().remove("clr");
            assert_eq!((sent.len(), &sent[0].body), (1, &asked));
            assert!(says("yes").ends_with(&answer.body));
        }
    }
}

#[test]
fn side_effects_are_found_wherever_they_are_declared_and_a_clients_tools_are_none() {
    let mock = Mock::start(yes);
    let (client, _server) = serve(&mock);
    let (mcp, own) = (
        json!({"type": "mcp"}),
        json!({"type": "function", "name": "f"}),
    );
    let addition = |tool: &str| {
        let block = json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": {"type": tool}}});
        json!({"messages": [{"role": "system", "content": [block]}]})
    };
    let typed = |kinds: &str| json!({"tools": Vec::from_iter(kinds.split(' ').map(|kind| json!({"type": kind})))});
    for (path, fields, acts) in [
        ("responses", json!({"tools": [null, mcp]}), true),
        (
            "responses",
            json!({"input": [{"type": "additional_tools", "tools": [mcp]}]}),
            true,
        ),
        (
            "responses",
            json!({"input": [{"type": "tool_search_output", "tools": [own, mcp]}]}),
            true,
        ),
        (
            "responses",
            json!({"input": [{"type": "compaction_trigger"}]}),
            true,
        ),
        (
            "responses",
            json!({"prompt_cache_options": {"prewarm": true}}),
            true,
        ),
        (
            "responses",
            json!({"tools": [{"type": "namespace", "tools": [mcp]}]}),
            true,
        ),
        (
            "responses",
            json!({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}),
            true,
        ),
        ("responses", typed("tool_search"), true),
        ("responses", typed("not_invented_yet"), true),
        ("messages", addition("web_search_20260318"), true),
        ("messages", json!({"max_tokens": 0}), true),
        (
            "messages",
            json!({"compaction": {"type": "summarize"}}),
            true,
        ),
        (
            "responses",
            typed("apply_patch local_shell shell computer computer_use_preview custom"),
            false,
        ),
        (
            "responses",
            json!({"tools": [{"type": "namespace", "tools": [own]}, {"type": "tool_search", "execution": "client"}]}),
            false,
        ),
        (
            "responses",
            json!({"input": [{"type": "additional_tools", "tools": [own]}], "background": false}),
            false,
        ),
        ("messages", addition("bash_20250124"), false),
        (
            "messages",
            typed("browser_toolset_20260801 wait_20261101 memory_20250818"),
            false,
        ),
        (
            "messages",
            json!({"messages": [{"role": "assistant", "content": [{"type": "tool_use", "input": {"tools": [mcp]}}]}]}),
            false,
        ),
    ] {
        let before = posts(&mock);
        let answer = client.send(&format!("POST /v1/{path}"), JSON, &asking(fields.clone()));
        assert_eq!(
            (answer.header("x-clr-relayed"), posts(&mock) - before),
            if acts {
                (Some("side_effects"), 1)
            } else {
                (None, 2)
            },
            "{fields}"
        );
    }
}

#[test]
fn until_a_sample_has_come_an_error_passes_as_it_is_after_one_round() {
    const ERROR: &str = r#"{"object": "error",  "message": "busy", "code": 7}"#;
    let mock = Mock::start(|request| http(request.body["status"].as_str().unwrap(), ERROR));
    let (client, _server) = serve(&mock);
    for (status, stream) in [
        ("503 Busy", true),
        ("429 Slow\r\nretry-after: 1", false),
        ("400 Bad", false),
        ("500 Oops\r\nx-should-retry: false", true),
    ] {
        let before = posts(&mock);
        let answer =
            client.chat(json!({"status": status, "stream": stream, "clr": {"vote": "always"}}));
        assert_eq!(
            (&*answer.status.to_string(), &*answer.body),
            (&status[..3], ERROR)
        );
        for name in ["retry-after", "x-should-retry"] {
            assert_eq!(
                answer.header(name).is_some(),
                status.contains(name),
                "{status}"
            );
        }
        assert_eq!(posts(&mock) - before, 2);
    }
}

#[test]
fn if_our_form_of_a_request_is_refused_or_cannot_be_read_it_goes_as_it_came() {
    const STREAM: &str = "data: {\"choices\": [{\"delta\": {\"role\": \"assistant\", \"content\": \"8\"}}]}\n\ndata: [DONE]\n\n";
    let mock = Mock::start(|request| match request.body["whole"].as_str().unwrap() {
        way if request.body["stream"] == true || way == "streamed" => {
            http("200 OK\r\ncontent-type: text/event-stream", STREAM)
        }
        "garbled" => http("200 OK", STREAM),
        way => {
            sleep(Duration::from_millis(if way == "late" { 5500 } else { 0 }));
            http("400 Bad", json!({"detail": "Stream must be set to true"}))
        }
    });
    let (client, _server) = serve_route(&mock, |_, _| (), |route| route.vote = When::Always);
    for (whole, stream) in [
        ("refused", true),
        ("garbled", true),
        ("streamed", true),
        ("streamed", false),
    ] {
        let answer = client.chat(json!({"whole": whole, "stream": stream}));
        assert_eq!(
            (&*answer.body, answer.header("x-clr-relayed")),
            (STREAM, Some("fallback")),
            "{whole}"
        );
    }
    let late = client
        .chat(json!({"whole": "late", "stream": true}))
        .events();
    let deltas = Vec::from_iter(late.iter().map(|event| &event["choices"][0]["delta"]));
    assert_eq!(
        json!(deltas),
        json!([{"role": "assistant"}, {"content": "8"}, null])
    );
}

#[test]
fn a_relay_may_flow_for_any_time_and_one_that_breaks_is_counted() {
    let mock = Mock::start(|request| {
        request.send_early("HTTP/1.1 200 OK\r\ncontent-length: 12\r\n\r\n");
        for _ in 0..request.body["pieces"].as_u64().unwrap() {
            sleep(Duration::from_millis(200));
            request.send_early("x");
        }
        String::new()
    });
    let (client, _server) = serve_with(&mock, |settings, _| {
        settings.limits.timeout = Duration::from_secs(2)
    });
    for pieces in [12, 2] {
        assert_eq!(
            client
                .chat(json!({"stream": true, "pieces": pieces}))
                .body
                .len(),
            pieces
        );
    }
    for status in [200, 502] {
        let name = format!(r#"clr_requests_total{{route="/chat/completions",status="{status}"}}"#);
        soon(|| metric(&client, &name) == 1);
    }
}

#[test]
fn stored_responses_aliases_and_deployments_are_reached() {
    let mock = Mock::start(yes);
    let (client, _server) = serve(&mock);
    let azure = "POST /v1/deployments/my-4.1/chat/completions?api-version=1";
    for (route, sent) in [
        ("DELETE /v1/responses/resp_1", None),
        ("POST /v1/responses/resp_1/cancel", None),
        ("GET /v1/models/org/an-alias:latest", None),
        (
            "POST /openai/deployments/my-4.1/chat/completions?api-version=1",
            Some(azure),
        ),
        ("POST /v1/deployments/small/embeddings", None),
    ] {
        let answer = client.send(route, JSON, &asking(json!({"model": null})));
        assert_eq!(answer.status, 200, "{route}");
        assert!(
            mock.requests()
                .pop()
                .unwrap()
                .head
                .starts_with(sent.unwrap_or(route)),
            "{route}"
        );
    }
    let before = mock.requests().len();
    for route in [
        "GET /v1/models/../files",
        "GET /v1/models/%2e%2e%2Ffiles",
        "POST /v1/deployments/../embeddings",
        "GET /v1/deployments/a/files",
    ] {
        assert_eq!(client.send(route, JSON, "").status, 404, "{route}");
    }
    assert!(
        mock.requests()[before..]
            .iter()
            .all(|own| own.head.starts_with("GET /v1/models "))
    );

    let (client, _server) = serve_with(&mock, |settings, _| {
        settings.sampler.model = "my-4.1".into()
    });
    client.send(
        "POST /openai/deployments/dear/chat/completions?api-version=1",
        JSON,
        &asking(json!({})),
    );
    assert!(mock.requests().pop().unwrap().head.starts_with(azure));
}
