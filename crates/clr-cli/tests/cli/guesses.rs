//! Replies that a guess once took out of the vote, or merged. All of them are invented.

use serde_json::{Value, json};

use crate::{clr, clr_in, mock::*, parts::*, serve::Served};

fn vote(field: &str, samples: &[&str]) -> Value {
    clr("vote - --json", problem(field, samples.to_vec()))
        .lines()
        .remove(0)
}

#[test]
fn a_whole_reply_counts_whatever_it_is() {
    for (lone, common) in [
        ("Jaws", "The Old Man and the Sea"),
        ("    return sum(v)\n", "    return sum(v) / len(v)\n"),
        (
            r"\boxed{1}",
            "It is 5, or maybe 6. The answer is 5, or maybe 6.",
        ),
        (r"\boxed{1}", r"So \boxed{"),
    ] {
        let rows = [lone, common, common, common]
            .map(|text| json!({"id": 1, "response": text}).to_string());
        let line = &clr("vote - --json", rows.join("\n")).lines()[0];
        assert!(
            line["index"] == 1 && line["share"] == 0.75 && line["changed"] == true,
            "{line}"
        );
    }
}

#[test]
fn a_delimiter_in_a_string_or_in_code_is_text() {
    let forms: [fn(&str, usize) -> String; 4] = [
        |tag, nth| {
            format!("```python\ndef begins(s{nth}):\n    return s{nth}.startswith(\"{tag}\")\n```")
        },
        |tag, nth| format!("```html\n<p id={nth}>Old {tag} price</p>\n```\nDone."),
        |tag, nth| json!({"tag": tag, "why": reason(nth)}).to_string(),
        |tag, nth| format!("Strip the `{tag}` tag from reply number {nth} first."),
    ];
    for form in forms {
        for tag in ["<think>", "</think>", "</s>"] {
            let reply = served(texts(
                (0..8).map(|nth| form(if nth == 0 { "<" } else { tag }, nth)),
            ));
            let answer = reply["clr"]["answer"].as_str().unwrap();
            assert!(
                answer.contains(tag) && reply["clr"]["votes"] == 1,
                "{reply}"
            );
            assert!(content(&reply).starts_with(answer), "{reply}");
        }
    }
}

#[test]
fn patches_are_code() {
    let patch = |file: &str, line: &str| {
        format!("--- a/{file}\n+++ b/{file}\n@@ -1,2 +1,2 @@\n ```\n-x = 1\n+{line}\n")
    };
    let patches = [
        patch("b.py", "pass"),
        patch("a.py", "x = max(a, 2)"),
        patch("a.py", "x = max(a, b)"),
        patch("a.py", "x = max(c, b)"),
    ];
    for field in ["text", "answer"] {
        let line = vote(field, &patches.each_ref().map(String::as_str));
        assert!(line["index"] == 2 && line["tied"] == false, "{line}");
    }
}

#[test]
fn a_stop_sequence_leaves_the_answer() {
    let line = vote(
        "text",
        &["<answer>4", "Well. <answer>5", "Hm, so <answer> 5.0"],
    );
    assert!(line["answer"] == "5" && line["votes"] == 2, "{line}");
    for (stop_reason, winner) in [
        ("END OF ANSWER", "5"),
        ("Question", "5"),
        ("</s>", "5"),
        ("max_tokens", "4"),
    ] {
        let rows = format!(
            "id,response,stop_reason\n1,Answer: 4,\n1,Answer: 5,{stop_reason}\n1,Answer: 5,{stop_reason}"
        );
        assert_eq!(
            clr("vote - --json", rows).field("answer"),
            json!([winner]),
            "{stop_reason}"
        );
    }
}

#[test]
fn bold_type_groups_replies_and_makes_none_equal() {
    let line = vote(
        "text",
        &[
            "Yes, **A1** is refundable.",
            "No, order **A1** cannot be refunded any more.",
            "No, order **A1** cannot be refunded now.",
            "No, sorry, order **A1** cannot be refunded.",
        ],
    );
    assert!(
        line["votes"] == 1 && line["answer"].as_str().unwrap().starts_with("No"),
        "{line}"
    );

    let working = |value: u8, words: &str| format!("{}So we get **{value}**.", words.repeat(12));
    let wrong = |nth: usize| working(41, &format!("We add the rows up {nth} times. "));
    let ways = [
        "Six rows hold seven. ",
        "Double twenty-one, yes. ",
        "Count every pair twice. ",
        "Sum it column by column. ",
        "Take half of 84 apples. ",
    ];
    let mut replies = ways.map(|words| working(42, words)).to_vec();
    [0, 2, 5]
        .into_iter()
        .for_each(|place| replies.insert(place, wrong(place)));
    assert!(content(&served(texts(&replies))).ends_with("**42**."));
    let graded = json!({"gold": 42, "trajectories": [{"text": replies[1]}]});
    assert_eq!(
        clr("eval - --json", graded.to_string()).field("pass_at_1"),
        json!([1.0])
    );
}

#[test]
fn all_of_a_replys_code_is_compared() {
    let forms: [fn(&str, &str) -> String; 2] = [
        |name, words| {
            format!(
                "{words}\n```js\nconst f = (a) => {name}(a)\n```\nUse it so:\n```js\nconsole.log(f([1, 2, 3]), 'is the result');\n```"
            )
        },
        |name, words| {
            format!(
                "{words}\n```python\ndef top(v):\n    \"\"\"Example:\n    ```\n    top([1])\n    ```\n    \"\"\"\n    return {name}(v)\n```"
            )
        },
    ];
    for form in forms {
        let line = vote(
            "text",
            &[
                &form("min", "Sure."),
                &form("max", "Here it is."),
                &form("max", "Try this."),
            ],
        );
        assert!(line["index"] == 1 && line["votes"] == 2, "{line}");
    }
}

#[test]
fn a_quoted_string_is_no_maths() {
    for [lone, common] in [
        [r#""01001""#, r#""1001""#],
        [r#""l=h""#, r#""h=l""#],
        ["'abc'", "'ABC'"],
        ["'1'", "1"],
        ["{1: 'a'}", "{1: 'A'}"],
    ] {
        for field in ["text", "answer"] {
            let line = vote(field, &[lone, common, common]);
            assert!(line["answer"] == common && line["votes"] == 2, "{line}");
        }
    }
    assert_eq!(
        vote(
            "text",
            &["The answer is \"Paris\".", "Answer: Paris", "paris"]
        )["votes"],
        3
    );
}

#[test]
fn gold_changes_no_vote_in_a_table() {
    for (column, winner) in [("answer", "None"), ("predicted_answer", "5")] {
        for gold in ["None", "5", ""] {
            let rows = ["None", "None", "5"].map(|answer| format!("1,{answer},{gold}\n"));
            let table = format!("id,{column},gold\n{}", rows.concat());
            assert_eq!(clr("vote - --json", table).field("answer"), json!([winner]));
        }
    }
}

#[test]
fn a_lines_own_rules_govern_the_reading_of_its_replies() {
    let samples = r#""trajectories": [{"text": "So: {\"n\": 1}"}, {"text": "Well, {\"n\": 2}"}, {"text": "It is {\"n\": 2.0}"}]"#;
    for line in [
        format!(r#"{{"clr_answer": "json", {samples}}}"#),
        format!(r#"{{{samples}, "clr_answer": "json"}}"#),
    ] {
        let line = &clr("vote - --json", line).lines()[0];
        assert!(
            line["answer"] == r#"{"n": 2}"# && line["votes"] == 2,
            "{line}"
        );
    }
}

#[test]
fn a_log_is_read_again_for_another_kind_of_answer() {
    let ways: [fn(usize) -> String; 2] = [
        |nth| says(&json!({"team": "billing", "why": reason(nth)}).to_string()),
        |nth| {
            calls(
                "route",
                &json!({"team": "billing", "why": reason(nth)}).to_string(),
            )
        },
    ];
    for way in ways {
        let mock = Mock::start(move |request| way(request.number));
        let served = Served::start(&mock, "--log @/log", &[]);
        let id = served.chat(json!({})).json()["clr"]["log_id"].clone();
        std::fs::write(
            served.folder.path().join("gold"),
            json!({"id": id, "gold": "billing"}).to_string(),
        )
        .unwrap();
        for flag in ["--choices billing,technical", "--field team"] {
            let run = clr_in(
                &served.folder,
                &format!("eval @/log --json --gold @/gold {flag}"),
            );
            assert_eq!(run.field("pass_at_1"), json!([1.0]), "{flag}");
        }
    }
}
