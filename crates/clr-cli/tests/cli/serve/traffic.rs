//! A strategy on other traffic than it was tuned on, and votes that abstain. All replies are invented.

use std::fs;

use super::*;
use crate::{clr_in, mock::*};

const PROSE: &str =
    "The billing period starts on the first day of the month, and it ends on the last.";

/// Says the request's `replies` in turn, by its seed.
fn scripted() -> Mock {
    Mock::start(|request| {
        let replies = request.body["replies"].as_array().unwrap();
        match &replies[request.body["seed"].as_u64().unwrap() as usize % replies.len()] {
            Value::String(text) if text == "fail" => http("500 Oops", "{}"),
            Value::String(text) => says(text),
            call if call["name"].is_string() => {
                let function =
                    json!({"name": call["name"], "arguments": call["arguments"].to_string()});
                completion(
                    json!({"tool_calls": [{"function": function}]}),
                    "tool_calls",
                )
            }
            other => says(&other.to_string()),
        }
    })
}

fn ask(served: &Served, replies: Value, options: Value) -> Answer {
    served.chat(json!({"seed": 0, "replies": replies, "clr": options}))
}

/// Runs `learn` on graded problems whose samples `reply` writes for a label, and gives the folder of `s.json`.
fn learned(learn: &str, reply: fn(&str, usize) -> String) -> TempDir {
    let (folder, mut chance) = (tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let line = |id: usize| {
        let doubt = if id.is_multiple_of(4) { 0.5 } else { 0.05 };
        let sample = |place| {
            let is_right = chance.f64() > doubt;
            let text = reply(if is_right { "billing" } else { "technical" }, place);
            json!({"text": text, "correct": is_right})
        };
        json!({"id": id, "trajectories": Vec::from_iter((0..6).map(sample))}).to_string() + "\n"
    };
    fs::write(
        folder.path().join("graded.jsonl"),
        String::from_iter((0..120).map(line)),
    )
    .unwrap();
    clr_in(&folder, &format!("{learn} @/graded.jsonl --out @/s.json")).ends(0, "");
    folder
}

fn as_json(label: &str, id: usize) -> String {
    json!({"team": label, "id": id}).to_string()
}

fn serving(mock: &Mock, folder: &TempDir) -> Served {
    let flags = format!("--strategy {}/s.json --log @/log", folder.path().display());
    Served::start(mock, &flags, &[])
}

#[test]
fn on_other_traffic_the_vote_is_that_of_a_server_with_no_strategy() {
    let mock = scripted();
    let plain = Served::start(&mock, "", &[]);
    let label: fn(&str, usize) -> String = |label, _| label.into();
    let json_ids = json!([{"id": 1}, {"id": 2}, {"id": 2}, {"id": 2}]);
    let others = [
        json!([PROSE]),
        json!([r"\boxed{1}", r"\boxed{2}", r"\boxed{2}", r"\boxed{2}"]),
        json!(["```python\ndef f():\n    return 1\n```"]),
        json!([{"name": "search", "arguments": {"id": 1}}]),
        json_ids,
    ];
    for (learn, reply) in [
        (
            "tune --cost 2.5 --ignore-field id",
            as_json as fn(&str, usize) -> String,
        ),
        (
            "tune --cost 2.5 --unlabelled --field team --answer json",
            as_json,
        ),
        ("fit --ignore-field id", as_json),
        ("tune --cost 1", label),
        ("tune --cost 2.5 --choices billing,technical", label),
    ] {
        let served = serving(&mock, &learned(learn, reply));
        let own = ask(&served, json!([reply("billing", 0)]), json!({})).json()["clr"].take();
        assert!(
            own["notes"] == json!([])
                && own["confidence"].is_null() == learn.contains("unlabelled"),
            "{own}"
        );
        // A named choice is found wherever it stands.
        for replies in &others[usize::from(learn.contains("choices"))..] {
            let [vote, expected] = [&served, &plain]
                .map(|own| ask(own, replies.clone(), json!({})).json()["clr"].take());
            assert!(
                vote["answer"] == expected["answer"] && vote["confidence"].is_null(),
                "{learn}: {vote}"
            );
            assert!(
                vote["notes"][0]
                    .as_str()
                    .unwrap()
                    .contains("the plain vote decided"),
                "{learn}: {vote}"
            );
            let line = served.log("log").pop().unwrap();
            let rules = ["clr_ignore_field", "clr_field", "clr_choices"];
            assert!(line["clr_answer"] == "auto" && rules.iter().all(|rule| line[rule].is_null()));
            let refused = ask(&served, replies.clone(), json!({"min_share": 0.1}));
            assert!(
                refused.status == 422 && refused.body.contains("learned from"),
                "{learn}: {}",
                refused.body
            );
        }
    }
}

#[test]
fn turning_a_strategy_off_undoes_its_rules_and_keeps_the_server_s_own() {
    let (mock, folder) = (
        scripted(),
        learned("tune --cost 2.5 --ignore-field id", as_json),
    );
    let flags = format!(
        "--strategy {}/s.json --log @/log --any-order",
        folder.path().display()
    );
    let served = Served::start(&mock, &flags, &[]);
    let replies = Value::from_iter([1, 2, 2, 2].map(|id| as_json("billing", id)));
    for (options, id) in [(json!({}), 1), (json!({"strategy": false}), 2)] {
        let vote = ask(&served, replies.clone(), options).json()["clr"].take();
        assert_eq!(vote["answer"], as_json("billing", id));
        assert_eq!(served.log("log").pop().unwrap()["clr_any_order"], true);
    }
}

#[test]
fn a_stray_reply_is_no_other_traffic_and_a_file_of_it_is_refused() {
    let (mock, folder) = (scripted(), learned("fit --ignore-field id", as_json));
    let own = as_json("billing", 0);
    let vote = ask(
        &serving(&mock, &folder),
        json!([PROSE, own, own, own]),
        json!({}),
    )
    .json();
    assert!(vote["clr"]["answer"] == own && vote["clr"]["confidence"].is_number());
    let chat = json!({"trajectories": [{"text": PROSE}, {"text": PROSE}]});
    fs::write(folder.path().join("chat.jsonl"), chat.to_string()).unwrap();
    clr_in(&folder, "vote @/chat.jsonl --model @/s.json").ends(
        1,
        "the answers are sentences, and the model learned from JSON",
    );
}

#[test]
fn too_small_a_share_on_the_weakest_field_is_a_422_with_the_likeliest_reply() {
    let mock = scripted();
    let served = Served::start(
        &mock,
        "--k 4 --no-adaptive --min-share 0.75 --log @/log",
        &[],
    );
    let with = |city: &str, why: &str| json!({"team": "billing", "city": city, "why": format!("It is because of the {why} that was named.")});
    let call = |name: &str, query: &str| json!({"name": name, "arguments": {"query": format!("What is the weather like in {query} this week?")}});
    for (replies, status) in [
        (json!(["a", "b", "b", "b"]), 200),
        (json!(["a", "b", "b", "c"]), 422),
        (
            json!([
                with("A", "w"),
                with("A", "x"),
                with("A", "y"),
                with("B", "z")
            ]),
            200,
        ),
        (
            json!([
                with("A", "w"),
                with("A", "w"),
                with("C", "w"),
                with("B", "w")
            ]),
            422,
        ),
        (
            json!([
                call("s", "A"),
                call("s", "B"),
                call("s", "C"),
                call("t", "A")
            ]),
            200,
        ),
        (
            json!([call("s", "A"), call("s", "A"), call("t", "A"), "No."]),
            422,
        ),
        // One voice is no agreement, where the others failed.
        (json!(["a", "fail", "fail", "fail"]), 422),
        (json!([""]), 422),
    ] {
        let answer = ask(&served, replies.clone(), json!({}));
        assert_eq!(answer.status, status, "{replies}: {}", answer.body);
        assert_eq!(
            served.log("log").pop().unwrap()["served"].is_null(),
            status == 422
        );
    }
    // A plain stream is held to the limit too.
    for stream in [false, true] {
        let answer =
            served.chat(json!({"seed": 0, "replies": ["a", "b", "b", "c"], "stream": stream}));
        let body = answer.json();
        assert_eq!(
            (answer.status, answer.header("x-should-retry")),
            (422, Some("false"))
        );
        assert_eq!(
            body["error"]["message"],
            "the vote abstains, since only 50% of the samples agree"
        );
        assert!(
            body["choices"].is_null()
                && body["clr"]["answer"].is_null()
                && body["clr"]["calls"] == 4
        );
        assert_eq!(body["reply"]["choices"][0]["message"]["content"], "b");
    }
}

#[test]
fn too_low_a_confidence_is_a_422_and_a_shadow_only_logs_it() {
    let (mock, folder) = (scripted(), learned("fit --ignore-field id", as_json));
    let served = serving(&mock, &folder);
    let torn = json!([as_json("billing", 0), as_json("technical", 0)]);
    for (replies, status) in [(json!([as_json("billing", 0)]), 200), (torn.clone(), 422)] {
        assert_eq!(
            ask(&served, replies, json!({"min_confidence": 0.8})).status,
            status
        );
    }
    assert_eq!(
        ask(&served, torn, json!({"min_confidence": 0.8, "shadow": 1})).status,
        200
    );
    served.wait_for_lines("log", 3);
    let report = clr_in(&served.folder, "eval @/log --json")
        .ends(0, "")
        .field("served");
    assert_eq!(report[0]["abstained"], 2.0 / 3.0);
}
