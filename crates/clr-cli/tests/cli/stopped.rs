//! Votes in which replies were blocked, cut off or lost. All replies are invented.

use serde_json::{Value, json};

use crate::{clr, mock::*, parts::*, serve::Served};

fn cut_off(content: &str) -> String {
    completion(json!({"content": content}), "length")
}

fn finish_reason(reply: &Value) -> &Value {
    &reply["choices"][0]["finish_reason"]
}

fn has_note(reply: &Value, words: &str) -> bool {
    reply["clr"]["notes"].to_string().contains(words)
}

#[test]
fn a_majority_that_is_blocked_is_served_as_blocked() {
    let blocked = completion(json!({"content": null}), "content_filter");
    for (count, ending) in [(1, "content_filter"), (3, "content_filter"), (5, "stop")] {
        let mut replies = vec![blocked.clone(); 8];
        (0..count).for_each(|nth| replies[nth * 3 % 8] = says("Here is how."));
        let reply = served(replies);
        assert_eq!(finish_reason(&reply), ending);
        assert_eq!(
            has_note(&reply, "were blocked"),
            ending != "stop",
            "{reply}"
        );
    }
    let mock = Mock::start(|request| {
        let is_blocked = request.number % 8 > 0;
        http(
            "200 OK",
            match request.head.contains("/messages") {
                true => {
                    json!({"role": "assistant", "content": [{"type": "text", "text": "Here"}], "stop_reason": if is_blocked { "refusal" } else { "end_turn" }})
                }
                false => {
                    json!({"output": [{"type": "message", "content": [{"text": "Here"}]}], "incomplete_details": is_blocked.then(|| json!({"reason": "content_filter"}))})
                }
            },
        )
    });
    let served = Served::start(&mock, "--no-adaptive", &[]);
    let request = json!({"model": "toy", "messages": [{"role": "user", "content": "How?"}]});
    assert_eq!(
        served.post("/v1/messages", &request).json()["stop_reason"],
        "refusal"
    );
    assert!(served.post("/v1/responses", &request).json()["incomplete_details"].is_object());

    let samples = json!([{"text": "Here is how."}, {"finish_reason": "refusal"}, {"finish_reason": "SAFETY"}]);
    assert!(
        clr("vote -", json!({"trajectories": samples}).to_string())
            .out
            .contains("(blocked)")
    );
}

#[test]
fn where_most_json_is_cut_off_the_client_sees_that() {
    let cut_call = completion(
        json!({"tool_calls": [{"function": {"name": "f", "arguments": "{\"items\": [1, 2"}}]}),
        "length",
    );
    for (cut, lazy) in [
        (cut_off(r#"{"items": [1, 2, "#), says(r#"{"items": [1]}"#)),
        (cut_off("```json\n[{\"answer\": 1}, {\"ans"), says("[]")),
        (cut_call, calls("f", r#"{"items": [1]}"#)),
    ] {
        let reply = served([&lazy, &cut, &cut, &cut].map(String::clone));
        assert!(
            finish_reason(&reply) == "length" && has_note(&reply, "cut off inside"),
            "{reply}"
        );
        let reply = served([&cut, &lazy, &lazy, &lazy].map(String::clone));
        assert!(
            finish_reason(&reply) != "length" && reply["clr"]["notes"] == json!([]),
            "{reply}"
        );
    }
}

#[test]
fn a_marked_answer_beats_cut_off_reasoning_with_a_note() {
    let mut replies = vec![cut_off("Let me think about the rows"); 7];
    replies.push(says(r"\boxed{42}"));
    let reply = served(replies);
    assert!(
        reply["clr"]["answer"] == "42" && has_note(&reply, "7 of 8 samples were cut off"),
        "{reply}"
    );
}

#[test]
fn one_voice_does_not_end_the_vote() {
    let essay = "Rivers shape the land through which they run. ".repeat(9);
    for lost in [cut_off("Let me think about it"), http("500 Oops", "{}")] {
        for voice in [essay.as_str(), "no"] {
            let reply = served_by_default(
                [
                    texts([voice]),
                    vec![lost.clone(); 3],
                    texts(["yes", "yes", "yes", "yes"]),
                ]
                .concat(),
            );
            assert_eq!(content(&reply), "yes");
        }
    }
}

#[test]
fn labels_that_run_into_the_token_limit_are_voted_on() {
    assert_eq!(
        content(&served(["no", "yes", "yes", "yes"].map(cut_off))),
        "yes"
    );
}
