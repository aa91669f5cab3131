//! How many samples a vote takes.

use super::*;

/// The request's field `says` has a letter for each sample. A capital comes late, and `-` never.
fn scripted() -> Mock {
    Mock::start(|request| {
        let letter = request.body["says"].as_str().unwrap().as_bytes()[seed(request)] as char;
        match letter {
            '-' => return never(),
            'A'..='Z' => sleep(Duration::from_millis(1800)),
            _ => {}
        }
        says(if letter.eq_ignore_ascii_case(&'y') {
            "yes"
        } else {
            "no"
        })
    })
}

#[test]
fn the_pool_doubles_until_the_lead_is_safe() {
    let (client, _server) = serve(&scripted());
    for (says, options, calls) in [
        ("yynnnnnn", json!({}), 2),
        ("nyyynnnn", json!({}), 4),
        ("nynyyyyy", json!({}), 8),
        ("yyyynnnn", json!({"stop_at": 0.95}), 4),
        ("yyynnnnn", json!({"first": 3}), 3),
        ("yynnnnnn", json!({"first": 1}), 2),
        ("nyyyn", json!({"k": 5, "stop_at": 0.99, "first": 4}), 4),
    ] {
        let reply = client
            .chat(json!({"seed": 0, "says": says, "clr": options}))
            .json();
        assert_eq!(
            (content(&reply), &reply["clr"]["calls"]),
            (&json!("yes"), &json!(calls)),
            "{says}"
        );
    }
}

#[test]
fn a_slow_sample_counts_and_a_stalled_one_holds_nothing_up() {
    let (client, _server) = serve(&scripted());
    for (says, options) in [("nYYYnnnn", json!({})), ("nnnYYYYY", json!({"first": 8}))] {
        let reply = client
            .chat(json!({"seed": 0, "says": says, "clr": options}))
            .json();
        assert_eq!(content(&reply), "yes", "{says}");
        assert_eq!(reply["clr"]["samples"], reply["clr"]["calls"]);
    }
    let vote = &client.chat(json!({"seed": 0, "says": "y-yyyyyy"})).json()["clr"];
    assert_eq!(
        (&vote["answer"], &vote["stopped_by"]),
        (&json!("yes"), &json!("agreement"))
    );
    assert!(vote["notes"].to_string().contains("had not come"), "{vote}");
}

#[test]
fn two_replies_that_cannot_be_used_do_not_end_the_vote() {
    let mock = Mock::start(|request| says(if seed(request) < 2 { "Not sure." } else { "{}" }));
    let (client, _server) = serve(&mock);
    let reply = client
        .chat(json!({"seed": 0, "response_format": {"type": "json_object"}}))
        .json();
    assert_eq!(content(&reply), "{}");
}

#[test]
fn cached_tokens_count_towards_caps_and_metrics() {
    let usage = json!({"input_tokens": 3, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 97, "output_tokens": 1});
    let mock = Mock::start(move |request| {
        http(
            "200 OK",
            json!({"content": [{"type": "text", "text": request.number.to_string()}], "usage": usage}),
        )
    });
    let (client, _server) = serve_with(&mock, |settings, _| {
        settings.limits.max_question_tokens = Some(1500)
    });
    let reply = client
        .send("POST /v1/messages", JSON, &asking(json!({})))
        .json();
    assert_eq!(reply["clr"]["stopped_by"], "cap");
    assert_eq!(metric(&client, r#"clr_tokens_total{kind="prompt"}"#), 2000);
}

#[test]
fn nothing_is_checked_without_the_question() {
    let mock =
        Mock::start(|request| http("200 OK", response("resp_1", &request.number.to_string())));
    let (client, _server) = serve(&mock);
    let request = json!({"input": "And then?", "previous_response_id": "resp_0", "clr": {"verify": "claims"}});
    let vote = &client.post("/v1/responses", &request).json()["clr"];
    assert!(
        vote["notes"].to_string().contains("no reply was checked"),
        "{vote}"
    );
    assert_eq!(posts(&mock), 8);
}
