//! What an operator sees: the log of votes, the metrics and standard error.
#![cfg(unix)]

use std::fs;

use super::*;
use crate::{mock::*, solve::KEY};

#[test]
fn the_log_follows_its_name_and_outlives_a_torn_line() {
    let mock = Mock::start(|request| says(if request.number == 0 { "no" } else { "yes" }));
    let served = Served::start(&mock, "--log @/log", &[]);
    let log = served.folder.path().join("log");
    let last_line = || {
        fs::read_to_string(&log)
            .unwrap()
            .lines()
            .last()
            .unwrap()
            .parse::<Value>()
            .unwrap()
    };
    fs::remove_file(&log).unwrap();
    served.signal("HUP");
    let reply = served.chat(json!({})).json();
    let line = last_line();
    assert!(
        line["id"] == reply["clr"]["log_id"] && line["time"].is_string(),
        "{line}"
    );
    assert_eq!(
        line["trajectories"][line["served"].as_str().unwrap().parse::<usize>().unwrap()]["answer"],
        "yes"
    );

    fs::write(&log, r#"{"id": "torn"#).unwrap();
    assert_eq!(
        served.chat(json!({})).json()["clr"]["log_id"],
        last_line()["id"]
    );
}

#[test]
fn metrics_and_standard_error_say_what_happened_and_hold_no_prompt_or_key() {
    let mock = Mock::start(|request| match request.body["fail"] == true {
        true => http("500 Oops", json!({"error": {"message": request.prompt()}})),
        false => says("yes"),
    });
    let mut served = Served::start(
        &mock,
        "--log @/log",
        &[("CLR_SERVE_ACCESS_LOG", "1"), ("OPENAI_API_KEY", KEY)],
    );
    let log = served.folder.path().join("log");
    fs::remove_file(&log)
        .and_then(|()| fs::create_dir(&log))
        .unwrap();
    assert!(served.chat(json!({})).json()["clr"].get("log_id").is_none());
    served.chat(json!({"fail": true, "clr": {"k": 1}}));
    served.send("GET /v1/Which", JSON, "");

    let metrics = served.send("GET /metrics", JSON, "").body;
    for line in [
        r#"clr_requests_total{route="/chat/completions",status="200"} 1"#,
        r#"clr_requests_total{route="other",status="404"} 1"#,
        r#"clr_request_duration_seconds_count{route="/chat/completions"} 2"#,
        r#"clr_tokens_total{kind="prompt"} 20"#,
        r#"stopped_by="agreement"} 1"#,
        "clr_upstream_calls_total 3",
        "clr_log_failures_total 1",
    ] {
        assert!(metrics.contains(line), "{line} in {metrics}");
    }
    let errors = served.stop();
    for words in [
        "could not be logged",
        "upstream failed status=500",
        "status=404",
    ] {
        assert!(errors.contains(words), "{words} in {errors}");
    }
    assert!(
        [metrics, errors]
            .iter()
            .all(|text| !text.contains(KEY) && !text.contains("Which"))
    );
}

#[test]
fn a_shadow_that_is_under_way_at_sigterm_is_still_logged() {
    let mock = Mock::start(|request| {
        std::thread::sleep(std::time::Duration::from_millis(
            300 * request.number as u64,
        ));
        says("yes")
    });
    let mut served = Served::start(&mock, "--shadow 1 --log @/log", &[]);
    assert_eq!(served.chat(json!({})).status, 200);
    served.stop();
    assert_eq!(served.log("log")[0]["usage"]["calls"], 2);
}
