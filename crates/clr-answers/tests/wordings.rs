//! Wordings that must earn credit, and those that must not. They are invented and model-labelled.

use clr_answers::*;
use serde_json::Value;

fn holds(case: &Value) -> bool {
    let mut rules = AnswerRules::default();
    rules.kind = case["answer_kind"]
        .as_str()
        .unwrap_or("math")
        .parse()
        .unwrap();
    rules.choices = serde_json::from_value(case["choices"].clone()).unwrap_or_default();
    let found = |name: &str| rules.find(case[name].as_str().unwrap(), false);
    match &case["gold"] {
        Value::Null if case["same"].is_boolean() => {
            case["same"] == rules.are_same(&found("a").unwrap(), &found("b").unwrap())
        }
        Value::Null => case["answer"].as_str() == found("text").as_deref(),
        gold => {
            let gold = gold.as_str().map_or(gold.to_string(), String::from);
            case["right"] == (rules.grade(case["text"].as_str().unwrap(), &[gold]) == Grade::Right)
        }
    }
}

#[test]
fn each_wording_is_graded_as_it_is_labelled() {
    let cases = include_str!("wordings.jsonl");
    let wrong: Vec<_> = cases
        .lines()
        .filter(|line| !holds(&serde_json::from_str(line).unwrap()))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_answer_that_is_said_twice_is_no_hedge() {
    let rules = clr_answers::AnswerRules::default();
    for (reply, gold) in [
        ("The nearest answer is 40 km.\n\nThe answer is (C).", "C"),
        (
            "So the answer is $7 \\cdot 2 = 14$. The answer is (B).",
            "B",
        ),
        (
            "Hence the answer is:\n\\[\n\\text{The answer is (D)}\n\\]",
            "D",
        ),
        (
            "Hence the answer is: \\[ \\text{The answer is 12.} \\]",
            "12",
        ),
    ] {
        assert_eq!(
            rules.grade(reply, &[gold]),
            clr_answers::Grade::Right,
            "{reply}"
        );
    }
    for hedge in [
        "The answer is (A). The answer is (B).",
        "The answer is 4. The answer is 5.",
    ] {
        assert_eq!(clr_answers::extract_answer(hedge), None);
    }
}
