//! Each kind of answer, and grading. All replies are invented.

use clr_answers::{AnswerKind::*, *};
use fastrand::Rng;
use serde_json::{Value, json};

fn rules(kind: AnswerKind) -> AnswerRules {
    let mut rules = AnswerRules::default();
    rules.kind = kind;
    rules
}

/// A letter for each reply's cluster, and `-` for no answer.
fn clusters(rules: &AnswerRules, replies: &[&str]) -> String {
    let answers: Vec<_> = replies
        .iter()
        .map(|reply| rules.find(reply, false))
        .collect();
    let mut numbers = rules
        .cluster(answers.iter().flatten().map(String::as_str))
        .into_iter();
    let mut letter = || char::from(b'a' + numbers.next().unwrap() as u8);
    answers
        .iter()
        .map(|answer| answer.as_ref().map_or('-', |_| letter()))
        .collect()
}

#[test]
fn choices() {
    let replies = [
        "B",
        "(b)",
        "The answer is B. Gravity",
        "C) Friction\nIt slows things.",
        "The answer is 42",
        "A dog barks",
    ];
    assert_eq!(clusters(&rules(Choice), &replies), "aaab--");
    let mut listed = AnswerRules::default();
    listed.choices = ["spam", "ham"].map(String::from).into();
    assert_eq!(
        clusters(
            &listed,
            &[
                "Spam.",
                "This is spam",
                "Answer: ham",
                "It is not spam",
                "spam or ham",
                "eggs"
            ]
        ),
        "aab---"
    );
}

#[test]
fn texts() {
    let replies = [
        "The Beatles.",
        "Answer: beatles",
        "Vitamin A",
        "vitamin",
        "C#",
        "C",
        "A minor",
        "minor",
        "St. Paul",
        "St. Louis",
    ];
    assert_eq!(clusters(&rules(Text), &replies), "aabcdefghi");
    assert_eq!(
        clusters(
            &rules(Text),
            &["caf\u{e9}", "cafe\u{301}", &"words ".repeat(50)]
        ),
        "aa-"
    );
}

#[test]
fn json_values() {
    let replies = [
        r#"{"n": 1, "id": 7}"#,
        "Here [1]:\n```json\n{\"id\": 8, \"n\": 1.0}\n```",
        r#"It's {"n": 10e-1} as in [2]."#,
        r#"{"n": 123456789012345678901234567890}"#,
        r#"{"n": 123456789012345678901234567891}"#,
        r#"{"n": "1"}"#,
        r#"{"cut": [{"n": 1}, {"n"#,
    ];
    let mut rules = rules(Json);
    rules.ignored_fields = vec!["id".into()];
    assert_eq!(clusters(&rules, &replies), "aaabcd-");
    for past_limits in [
        "[".repeat(65) + &"]".repeat(65),
        format!("[{}1]", "1,".repeat(1 << 19)),
    ] {
        assert_eq!(
            rules.read(&past_limits, None, false).1.basis,
            Basis::Lacking(NoAnswer::PastLimits)
        );
    }
}

fn random_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 3 } else { 5 }) {
        0 => json!(rng.i8(-2..2)),
        1 => json!(f64::from(rng.i8(..4)) + 0.5),
        2 => json!(rng.choice(["1", "a\"", "A", "]"])),
        3 => (0..rng.u8(..3))
            .map(|_| random_value(rng, depth - 1))
            .collect(),
        _ => (0..rng.u8(..3))
            .map(|_| (rng.u8(..2).to_string(), random_value(rng, depth - 1)))
            .collect(),
    }
}

#[test]
fn json_is_the_same_exactly_when_serde_says_so() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let [a, b] = [(); 2].map(|()| random_value(&mut rng, 2));
        assert_eq!(
            rules(Json).are_same(&a.to_string(), &format!("{b:#}")),
            a == b,
            "{a} {b}"
        );
    }
}

#[test]
fn tool_calls() {
    let replies = [
        r#"[{"id": "1", "function": {"name": "f", "arguments": "{\"x\": 1}"}}, {"name": "g", "arguments": {}}]"#,
        r#"<tool_call>{"name": "g"}</tool_call><tool_call>{"name": "f", "parameters": {"x": 1.0}}</tool_call>"#,
        r#"{"name": "f", "arguments": {"x": 1}}"#,
        r#"{"name": "f", "arguments": {"x": 2}}"#,
        r#"{"name": "Ada", "age": 3}"#,
    ];
    assert_eq!(clusters(&rules(ToolCall), &replies), "aabc-");
    assert_eq!(
        rules(Math).read("", Some(replies[0]), false).1.basis,
        Basis::Lacking(NoAnswer::OnlyToolCalls)
    );
}

#[test]
fn code_and_auto() {
    let replies = [
        "```\nx\n```\nBetter:\n```py\nif a:  \r\n  b\r\n```",
        "```\nif a:\n  b\n\n```",
        "```\nif a:\nb\n```",
        "```\nif a:",
        "none",
    ];
    assert_eq!(clusters(&rules(Code), &replies), "aab--");
    let replies = [
        r"\boxed{1/2}",
        "0.5",
        r#"{"a": 1}"#,
        "```json\n{\"a\":1.0}\n```",
        "The Nile.",
        "nile",
        "```\nreturn X\n```",
        "```\nreturn x\n```",
    ];
    assert_eq!(clusters(&rules(Auto), &replies), "aabbccde");
}

#[test]
fn a_grid_keeps_its_rows() {
    assert!(!same_answer("1 0\n0 1", "1 0 0 1") && !same_answer("1 -2\n-3 -4", "-8"));
    assert!(same_answer("1 0\n0 1", "1  0 \r\n0  1"));
}

#[test]
fn only_a_sample_with_no_sign_of_having_finished_its_reasoning_is_tentative() {
    let tentative = |text| rules(Math).read(text, None, true).1.flaw == Some(NoAnswer::Tentative);
    assert!(tentative(r"Maybe \boxed{1}, but"));
    assert!(!tentative(r"hm</think>\boxed{1}, since") && !tentative(r"\boxed{1}<eos> more"));
}

#[test]
fn grades() {
    let mut rules = AnswerRules::default();
    for (completion, gold, grade) in [
        (r"\boxed{18}", "Nine twice.\n#### 18", Grade::Right),
        ("18", "18", Grade::Right),
        ("19", "18", Grade::Wrong),
        ("Hard to say, maybe 18", "18", Grade::NoAnswer),
        (r"\boxed{\int_0^1 x}", "1/2", Grade::CouldNotCompare),
        (r"\boxed{3}", "", Grade::CouldNotCompare),
        (r"\boxed{3.14}", r"\pi", Grade::Wrong),
    ] {
        assert_eq!(rules.grade(completion, &[gold]), grade, "{completion}");
    }
    rules.tolerance = Some(1e-3);
    let close = [
        ("3.14", r"\pi"),
        ("1.414 cm", r"\sqrt2"),
        ("3.1", r"\pi"),
        ("2 cm", "2.0001 km"),
    ];
    assert_eq!(
        close.map(|(answer, gold)| rules.is_right(answer, gold)),
        [true, true, false, false]
    );
}

#[test]
fn no_kind_panics_on_soup() {
    let pieces: Vec<&str> = r#"1 A ( ) [ ] { } " ' : , . \ ``` ** \boxed{ <answer> </answer> "answer": answer: #### 答案是 万 ✅ é <eos> </think> and Question: "name" ≈ = ` ~~~ * _ > Score: [[ ]] ''' Ａ <sql> </sql> SELECT"#.split(' ').chain([" ", "\n"]).collect();
    let mut rng = Rng::with_seed(2);
    for _ in 0..5000 {
        let text: String = (0..rng.usize(..12))
            .map(|_| pieces[rng.usize(..pieces.len())])
            .collect();
        for kind in [Math, Choice, Text, Json, ToolCall, Code, Auto] {
            let answer = rules(kind).find(&text, false).unwrap_or(text.clone());
            assert!(rules(kind).are_same(&answer, &answer), "{text}");
        }
    }
}

#[test]
fn a_reply_that_is_only_a_value_is_its_own_answer() {
    let rules = clr_answers::AnswerRules::default();
    for bare in [
        "42",
        "-0.5",
        r"\frac{1}{2}",
        "x + 1",
        "(1, 2)",
        "5 cm",
        "Yes",
        "New York",
    ] {
        assert_eq!(
            rules.find(&format!(" {bare}\n"), false).as_deref(),
            Some(bare)
        );
        assert_eq!(rules.find(bare, true), None, "{bare} may be cut short");
    }
    for prose in [
        "I don't know.",
        "Not sure",
        "I think 5",
        "Let x = 2",
        "...",
        "1 + 1\n2 + 2",
        "我不知道这个问题",
    ] {
        assert_eq!(rules.find(prose, false), None, "{prose}");
    }
}
