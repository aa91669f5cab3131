//! Ids, and what stays stored upstream.

use std::collections::BTreeSet;

use super::*;

fn deleted(mock: &Mock) -> BTreeSet<String> {
    let id = |own: &Request| {
        Some(
            own.head
                .strip_prefix("DELETE /v1/responses/")?
                .split(' ')
                .next()?
                .into(),
        )
    };
    mock.requests().iter().filter_map(id).collect()
}

#[test]
fn the_losers_are_deleted_upstream_and_the_winner_never() {
    let mock = Mock::start(|request| match request.body["ids"].as_str() {
        Some(ids) => {
            let id = ids.replace('#', &seed(request).to_string());
            http(
                "200 OK",
                response(&id, if seed(request) == 0 { "no" } else { "yes" }),
            )
        }
        None => http("200 OK", "{}"),
    });
    let (client, _server) = serve(&mock);
    for (ids, store) in [
        ("constant", json!(null)),
        ("unstored#", json!(false)),
        ("resp_#", json!(null)),
    ] {
        let reply = client.post(
            "/v1/responses",
            &json!({"input": "?", "seed": 0, "ids": ids, "store": store}),
        );
        assert_eq!(reply.json()["id"], ids.replace('#', "1"));
    }
    soon(|| deleted(&mock).len() >= 3);
    assert_eq!(
        Vec::from_iter(deleted(&mock)),
        ["resp_0", "resp_2", "resp_3"]
    );
}

#[test]
fn each_sample_and_each_line_has_an_id_of_its_own() {
    let id_of = |request: &Request| {
        request
            .head
            .lines()
            .find_map(|line| Some(line.strip_prefix("x-request-id: ")?.to_string()))
    };
    let mock = Mock::start(move |request| {
        let echo = format!("200 OK\r\nx-request-id: {}", id_of(request).unwrap());
        http(
            &echo,
            json!({"id": "chatcmpl-7", "choices": [{"message": {"content": "yes"}}]}),
        )
    });
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let (client, _server) = serve_route(&mock, |_, _| (), |route| route.log = Some(log.clone()));
    let answers = ["a", "b"].map(|id| {
        client.send(
            CHAT,
            &format!("{JSON}\r\nx-request-id: {id}"),
            &asking(json!({})),
        )
    });
    assert_eq!(answers[0].header("x-request-id"), Some("a"));
    assert_eq!(
        BTreeSet::from_iter(mock.requests().iter().map(id_of)).len(),
        4
    );

    let lines = || std::fs::read_to_string(&log).unwrap();
    soon(|| lines().lines().count() == 2);
    for (line, answer) in lines().lines().zip(&answers) {
        let (line, reply) = (line.parse::<Value>().unwrap(), answer.json());
        assert_eq!(
            [&line["id"], &line["reply_id"]],
            [&reply["clr"]["log_id"], &reply["id"]]
        );
    }
    assert_ne!(
        answers[0].header("x-clr-log-id"),
        answers[1].header("x-clr-log-id")
    );
}
