//! What clients need of a stream that had to wait.

use super::*;

#[test]
fn a_waiting_response_sends_events_and_keeps_the_id_that_its_client_needs() {
    let mock = Mock::start(|request| {
        sleep(Duration::from_millis(5500));
        match request.body["fails"] == true {
            true => http("503 Busy", json!({"error": {"message": "busy"}})),
            false => yes(request),
        }
    });
    let (client, _server) = serve_route(
        &mock,
        |_, _| (),
        |route| route.vote = clr_serve::When::Always,
    );
    let sdk = format!("{JSON}\r\nx-stainless-lang: python");
    let [unstored, stored, of_an_sdk, failed] = [
        (JSON, false, false),
        (JSON, true, false),
        (&sdk, true, false),
        (JSON, false, true),
    ]
    .map(|(headers, store, fails)| {
        let request = json!({"input": "?", "stream": true, "store": store, "fails": fails});
        client.open("POST /v1/responses", headers, &request.to_string())
    })
    .map(|stream| Answer::read(stream).events());
    let ids = |events: &[Value]| {
        Vec::from_iter(
            events
                .iter()
                .filter_map(|own| own["response"].get("id").cloned()),
        )
    };
    for events in [&unstored, &stored, &of_an_sdk, &failed] {
        assert_eq!(events[0]["type"], "response.created");
        assert!(
            events
                .iter()
                .zip(0..)
                .all(|(own, place)| own["sequence_number"] == place)
        );
    }
    assert!(
        ids(&unstored)
            .iter()
            .all(|id| *id == ids(&unstored)[0] && id != "resp_1")
    );
    assert_eq!(ids(&stored)[1..], ["resp_1"; 3]);
    assert_eq!(ids(&of_an_sdk), ["resp_1"; 3]);
    let last = failed.last().unwrap();
    assert_eq!(
        [&last["type"], &last["response"]["error"]["message"]],
        ["response.failed", "busy"]
    );
    soon(|| {
        metric(
            &client,
            r#"clr_requests_total{route="/responses",status="503"}"#,
        ) == 1
    });
}

#[test]
fn a_compaction_comes_as_a_delta() {
    let block = json!({"type": "compaction", "content": "So far.", "encrypted_content": "opaque"});
    let mock = Mock::start(move |_| {
        http(
            "200 OK",
            json!({"content": [block, {"type": "text", "text": "yes"}]}),
        )
    });
    let (client, _server) = serve(&mock);
    let request = asking(json!({"stream": true, "tools": [{"name": "f"}]}));
    assert_eq!(
        client.send("POST /v1/messages", JSON, &request).events()[2]["delta"],
        json!({"type": "compaction_delta", "content": "So far.", "encrypted_content": "opaque"})
    );
}

#[test]
fn a_stream_that_has_begun_ends_in_an_error_if_its_vote_abstains() {
    let mock = Mock::start(|request| {
        sleep(Duration::from_millis(5500));
        yes(request).replace("yes", &format!("{:03}", request.number))
    });
    let (client, _server) = serve_with(&mock, |settings, _| {
        (settings.k, settings.min_share) = (2, 0.6);
    });
    let open = |path| {
        client.open(
            &format!("POST /v1/{path}"),
            JSON,
            &asking(json!({"stream": true})),
        )
    };
    for stream in ["chat/completions", "responses", "messages"].map(open) {
        let answer = Answer::read(stream);
        let events = answer.events();
        let error = events
            .iter()
            .find(|event| event["type"] == "error")
            .unwrap();
        assert!(
            answer.status == 200
                && error["error"]["code"] == "abstained"
                && error["clr"]["calls"] == 2
        );
        assert!(
            !answer.body.contains("\"00") && !answer.body.contains("[DONE]"),
            "{}",
            answer.body
        );
    }
}
