//! What is inside code or a JSON string is only text, whatever it says. All replies are invented.

use clr_answers::{AnswerKind::*, *};
use fastrand::Rng;
use serde_json::json;

fn rules(kind: AnswerKind) -> AnswerRules {
    let mut rules = AnswerRules::default();
    rules.kind = kind;
    rules
}

/// A line of all that would mean something in prose.
fn markers(rng: &mut Rng) -> String {
    let pieces: Vec<&str> = r"\boxed{9}~<answer>9</answer>~<answer>~Final answer: 9~#### 9~<think>~</think>~</s>~<|im_end|>~[INST]~Score: 9~[[9]]~**9**~Question:~wait, it is 9~is wrong~答案是9".split('~').collect();
    let line: Vec<_> = (0..rng.usize(1..5))
        .map(|_| *rng.choice(&pieces).unwrap())
        .collect();
    line.join(" ")
}

#[test]
fn code_and_json_change_no_answer() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..1000 {
        let [first, second] = [(); 2].map(|()| markers(&mut rng));
        let literal = match rng.u8(..5) {
            0 => format!("```python\n{first}\n{second}\n```"),
            1 => format!("~~~js\n{first}\n\n{second}\n~~~"),
            2 => format!("1. Run\n   ```c\n   {first}\n   ```"),
            3 => format!("See `{first}` there."),
            _ => format!("{:#}", json!({"a": [first], "b": second})),
        };
        let answer = *rng
            .choice(&["The answer is 4.", r"So \boxed{4}.", "#### 4"])
            .unwrap();
        for reply in [
            format!("{answer}\n\n{literal}"),
            format!("{literal}\n\n{answer}"),
        ] {
            assert_eq!(extract_answer(&reply).as_deref(), Some("4"), "{reply}");
            assert_eq!(closed_reasoning(&reply), None, "{reply}");
        }
        assert_eq!(extract_answer(&literal), None, "{literal}");
    }
}

#[test]
fn a_program_and_a_value_come_back_whole() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1000 {
        let inside = markers(&mut rng);
        let margin = *rng.choice(&["", "  ", "    "]).unwrap();
        let program = match rng.u8(..3) {
            0 => format!(
                "def f():\n    \"\"\"\n{margin}```\n{inside}\n{margin}```\n    \"\"\"\n    return 1"
            ),
            1 => format!("/// ```\n/// {inside}\n/// ```\nfn f() {{}}"),
            _ => format!("let s = {inside:?};"),
        };
        let (before, after) = *rng
            .choice(&[
                ("", ""),
                ("Here:\n\n", "\n\nDone."),
                ("<answer>\n", "\n</answer>"),
            ])
            .unwrap();
        let reply = format!("{before}```code\n{program}\n```{after}");
        assert_eq!(rules(Code).find(&reply, false), Some(program), "{reply}");
        let value = format!("{:#}", json!({"text": inside}));
        assert_eq!(
            rules(Json).find(&format!("{before}{value}{after}"), false),
            Some(value)
        );
    }
}

#[test]
fn under_auto_a_label_is_one_field_of_its_reply() {
    let reply = "The answer is A in the key.\nTeam: billing\nScore: 3";
    let (answer, reading) = rules(Auto).read(reply, None, false);
    assert_eq!(
        (answer.as_deref(), reading.restated.as_deref()),
        (Some(reply), Some("3"))
    );
    assert_eq!(rules(Auto).find_in_field(reply).as_deref(), Some(reply));
}

#[test]
fn a_conclusion_is_graded_but_casts_no_vote() {
    let reply = "We add 3 and 4.\n\nTherefore, there are 7 cats.";
    assert_eq!(rules(Math).find(reply, false), None);
    let grades = ["7", "4"].map(|gold| rules(Math).grade(reply, &[gold]));
    assert_eq!(grades, [Grade::Right, Grade::NoAnswer]);
    assert!(rules(Auto).is_right(reply, "7") && !rules(Auto).are_same(reply, "7"));
}

fn in_words(number: usize) -> String {
    let small: Vec<_> = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(' ').collect();
    let tens: Vec<_> = "twenty thirty forty fifty sixty seventy eighty ninety"
        .split(' ')
        .collect();
    let (head, joint, rest) = match number {
        ..20 => return small[number].into(),
        20..100 => (tens[number / 10 - 2].into(), "-", number % 10),
        100..1000 => (in_words(number / 100) + " hundred", " and ", number % 100),
        _ => (in_words(number / 1000) + " thousand", " ", number % 1000),
    };
    match rest {
        0 => head,
        _ => head + joint + &in_words(rest),
    }
}

#[test]
fn a_number_in_words_is_that_number() {
    let mut rng = Rng::with_seed(3);
    for number in (0..1100).chain((0..500).map(|_| rng.usize(..1_000_000))) {
        let words = in_words(number);
        assert!(same_answer(&words, &number.to_string()), "{words}");
        assert!(
            same_answer(&format!("minus {words}"), &format!("-{number}")),
            "{words}"
        );
    }
    for (words, number) in [
        ("one two", "3"),
        ("twenty-third", "20/3"),
        ("nineteen eighty", "99"),
        ("a", "1"),
        ("one thousand two thousand", "3000"),
    ] {
        assert!(!same_answer(words, number), "{words}");
    }
}
