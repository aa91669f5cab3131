//! Fields of answers: where they are found, which of them count, and what is said of them. All replies are
//! invented.

use serde_json::{Value, json};

use crate::{clr, parts::*};

const PRAISE: [&str; 5] = [
    "Accurate and quite complete. ",
    "Every figure checks out. ",
    "Good work, nothing to fix. ",
    "All claims are supported. ",
    "Solid; it answers the question. ",
];

#[test]
fn most_judges_win_wherever_each_puts_its_label() {
    let forms = [
        "WORDS\n\nRating: [[N]]",
        "WORDS\n**Final score:** N",
        "WORDS<score>N</score>",
        "WORDSRating: [[N]]",
        "WORDSScore: N/10",
        "WORDS[[N]]",
        "Feedback: WORDS[RESULT] N",
        "WORDSThe final score is N.",
        "Score: N\nWORDS",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    // The three that come first have the same words, and would win on overlap.
    let faults = [("3", "It gets the main figure wrong. "); 3];
    let judged = [&faults[..], &PRAISE.map(|words| ("9", words))].concat();
    let mut pool = |usual: &str| {
        let reply = |(value, words): &(&str, &str)| {
            let is_usual = rng.u8(..4) > 0;
            let form = if is_usual {
                usual
            } else {
                rng.choice(forms).unwrap()
            };
            form.replace('N', value).replace("WORDS", words)
        };
        problem("text", judged.iter().map(reply))
    };
    let pools: Vec<_> = forms.repeat(20).into_iter().map(&mut pool).collect();
    let outcomes = clr("vote - --json", pools.join("\n")).lines();
    assert_eq!(outcomes.len(), pools.len());
    for (outcome, pool) in outcomes.iter().zip(pools) {
        assert!(outcome["answer"].as_str().unwrap().contains('9'), "{pool}");
    }
}

#[test]
fn a_last_line_or_a_tag_is_a_field() {
    type Form = fn(&str, &str) -> String;
    let forms: [(Form, &str); 6] = [
        (
            |value, words| format!("{words}\n\nRating: [[{value}]]"),
            "rating",
        ),
        (
            |value, words| format!("{}\n**Final verdict:** {value}", words.repeat(9)),
            "final verdict",
        ),
        (
            |value, words| format!("{words}\nScore: **{value}**\nSafe: yes"),
            "score",
        ),
        (
            |value, words| format!("<why>\n{words}\n</why>\n<team>\n{value}\n</team>"),
            "team",
        ),
        (
            |value, words| format!("{words} <grade>{value}</grade>"),
            "grade",
        ),
        (
            |value, words| format!("{words} So: {{\"n\": {value}}}"),
            "n",
        ),
    ];
    for (form, name) in forms {
        let mut replies = PRAISE.map(|words| form("9", words)).to_vec();
        [0, 2, 4]
            .into_iter()
            .for_each(|place| replies.insert(place, form("3", &reason(place))));
        let clr = &served(texts(&replies))["clr"];
        assert!(
            clr["fields"][name] == 0.625 && clr["changed"] == true,
            "{clr}"
        );
        let chosen = json!({"clr": {"field": [name]}});
        assert_eq!(served_with("", texts(&replies), chosen)["clr"]["votes"], 5);
    }
}

#[test]
fn a_field_that_always_differs_is_no_free_text() {
    type Way = fn(usize) -> String;
    let ways: [(Way, &str); 2] = [
        (
            |nth| texts([json!({"team": format!("t{nth}"), "urgent": true}).to_string()]).remove(0),
            "team",
        ),
        (
            |nth| calls("refund", &json!({"id": format!("A{nth}")}).to_string()),
            "refund.id",
        ),
    ];
    for (way, name) in ways {
        let clr = &served_by_default((0..8).map(way))["clr"];
        assert!(
            clr["stopped_by"] == "limit" && clr["fields"][name] == 0.125 && clr["tied"] == true,
            "{clr}"
        );
    }
    let billing = |nth| json!({"team": "billing", "why": reason(nth)}).to_string();
    let clr = &served(texts((0..8).map(billing)))["clr"];
    assert!(
        clr["fields"] == json!({"team": 1.0}) && clr["tied"] == false && clr["changed"] == false,
        "{clr}"
    );
}

#[test]
fn what_most_answers_have_is_settled_before_what_they_lack() {
    for lacking in [
        json!({}),
        json!({"0": null, "1": null, "2": null, "3": null, "4": null, "5": null}),
    ] {
        let answer = |team: &str, own: Option<usize>| {
            let mut answer = lacking.clone();
            answer["team"] = team.into();
            own.into_iter()
                .for_each(|own| answer[own.to_string()] = 1.into());
            answer
        };
        let billing = (0..6).map(|own| answer("billing", Some(own)));
        let answers = vec![answer("technical", None); 2]
            .into_iter()
            .chain(billing);
        assert_eq!(
            clr("vote - --json", problem("answer", answers)).field("index"),
            json!([2])
        );
    }
}

#[test]
fn only_the_named_fields_count_in_the_vote_and_in_grading() {
    let answer =
        |team: &str, nth: u8| json!({"team": team, "id": nth, "items": [{"sku": "a", "at": nth}]});
    let samples = [
        answer("technical", 1),
        answer("billing", 2),
        answer("billing", 3),
    ];
    let samples = samples.map(|answer| json!({"text": answer.to_string()}));
    let input = json!({"gold": answer("billing", 9), "trajectories": samples}).to_string();
    let line = &clr("vote - --json --field team --field items.sku", &input).lines()[0];
    assert_eq!(line["votes"], 2);
    assert_eq!(
        line["fields"],
        json!({"team": 2.0 / 3.0, "items": 1.0, "items[0].sku": 1.0})
    );
    for (flags, right) in [
        ("", 0.0),
        (" --field team", 2.0 / 3.0),
        (" --field items --ignore-field items.*.at", 1.0),
    ] {
        assert_eq!(
            clr(&format!("eval - --json{flags}"), &input).field("pass_at_1"),
            json!([right])
        );
    }
    clr("vote - --field Team", &input).ends(0, r#"the field "Team""#);

    let refund = |nth: usize| calls("refund", &json!({"id": 1, "note": nth}).to_string());
    for flags in ["--field id", "--field refund.id"] {
        assert_eq!(
            served_with(flags, (0..8).map(refund).collect(), json!({}))["clr"]["votes"],
            8
        );
    }
}

/// Written out for each object, the key would take 5 GB.
#[test]
fn a_long_key_over_a_long_list_is_kept_once() {
    let answer = |last: u8| {
        let mut items = vec![json!({"a": 0}); 50_000];
        items.push(json!({"a": last}));
        Value::from_iter([("k".repeat(100_000), items)])
    };
    let run = clr(
        "vote - --json --merge-fields",
        problem("answer", [1, 2, 2].map(answer)),
    );
    let fields = run.field("fields")[0].take();
    let least = fields
        .as_object()
        .unwrap()
        .iter()
        .find(|(_, share)| **share != 1.0);
    assert!(least.unwrap().0.ends_with("k…[50000].a") && fields.to_string().len() < 50_000);
}
