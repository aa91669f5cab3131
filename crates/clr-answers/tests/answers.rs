//! `cases.jsonl` and the cases here are invented and model-labelled.

use clr_answers::*;
use fastrand::Rng;

#[test]
fn the_labelled_pairs_and_texts() {
    let mut wrong = Vec::new();
    for line in include_str!("cases.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let right = match (
            case["text"].as_str(),
            case["a"].as_str().zip(case["b"].as_str()),
        ) {
            (Some(text), _) => match (extract_answer(text), case["answer"].as_str()) {
                (Some(found), Some(expected)) => same_answer(&found, expected),
                (found, expected) => found.as_deref() == expected,
            },
            (_, Some((a, b))) => {
                case["same"] == same_answer(a, b)
                    && case["same"] == (cluster_answers([a, b]) == [0, 0])
            }
            _ => false,
        };
        wrong.extend((!right).then_some(line));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn check_pairs(table: &str, same: bool) {
    let pairs = table.lines().map(|line| line.split_once("  ~  ").unwrap());
    let wrong: Vec<_> = pairs
        .filter(|&(a, b)| same != (cluster_answers([a, b]) == [0, 0]))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn other_spellings_merge() {
    check_pairs(include_str!("same.txt"), true);
}

#[test]
fn near_misses_stay_apart() {
    check_pairs(include_str!("different.txt"), false);
}

#[test]
fn a_bare_number_joins_only_a_sole_unit_and_grading_ignores_a_one_sided_one() {
    assert_eq!(
        cluster_answers(["6", "6 cm", "6 km", "7", "7 cm"]),
        [0, 1, 2, 3, 3]
    );
    assert_eq!(cluster_answers(["7", "-7", "0", "7"]), [0, 1, 2, 0]);
    assert_eq!(
        [["7", "07"], ["0", "-0"], ["0", "00"]].map(cluster_answers),
        [[0, 0]; 3]
    );
    let graded = |a, gold| Answer::parse(a).matches_gold(&Answer::parse(gold));
    assert!(
        graded("10", r"10\%")
            && graded("6 cm", "6")
            && graded("90", r"90^\circ")
            && graded("0.1", "10%")
    );
    assert!(!graded("6 cm", "6 km") && !graded("10%", "10 cm") && !graded("1000%", "10%"));
}

#[test]
fn what_leaves_a_name_or_an_order_open_joins_only_a_sole_one() {
    assert_eq!(cluster_answers(["3", "x = 3", "x=3.0"]), [0, 0, 0]);
    assert_eq!(cluster_answers(["3", "x = 3", "y = 3"]), [0, 1, 2]);
    assert_eq!(
        cluster_answers(["1, 2", "2 and 1", "x = 2, x = 1"]),
        [0, 0, 0]
    );
    assert_eq!(
        cluster_answers(["1, 2", "2 and 1", "2, 1", r"\{1, 2\}"]),
        [0, 1, 2, 1]
    );
    let mut rules = AnswerRules::default();
    rules.any_order = true;
    assert!(rules.are_same("1, 2", "2, 1") && !rules.are_same("(1, 2)", "(2, 1)"));
}

#[test]
fn extraction_in_the_wild() {
    for (text, expected) in [
        (r"\boxed{5}. So the answer is correct.", Some("5")),
        (r"\boxed{5}. No: the answer is 6", Some("6")),
        (r"\boxed{5} or rather \boxed{\frac{1}{", None),
        ("The answer is $2$ and $3$.", Some("$2$ and $3$")),
        ("The answer is $1,250.", Some("$1,250")),
        ("the answer is (C) Paris", Some("(C)")),
        ("The answer is: \\( 4 \\) for every n.", Some("4")),
        ("<THINKING>answer is 1</THINKING>Answer: 2", Some("2")),
        ("The answer is not 7. I give up.", None),
        ("**Step 1:** add\n**Step 2:** then we", None),
        ("#### Conclusion\nIt is hard to say.", None),
        ("<answer>12", None),
        ("The\u{a0}answer\u{a0}is\u{a0}7.", Some("7")),
    ] {
        assert_eq!(extract_answer(text).as_deref(), expected, "{text}");
    }
    assert_eq!(
        last_number("<think>9</think>from 3 we get -1,250.5.").as_deref(),
        Some("-1,250.5")
    );
    assert_eq!(last_number("so 10-4").as_deref(), Some("4"));
}

#[test]
fn explosive_answers_fall_back_to_text_on_a_small_stack() {
    let nested = [
        ("(", ")"),
        ("{", "}"),
        (r"\sqrt{", "}"),
        (r"\{", r"\}"),
        ("2^", ""),
        ("-", ""),
        (r"\sin ", ""),
        (r"\sqrt ", ""),
    ];
    let mut bombs = vec![
        "9^{9^{9^9}}".to_string(),
        "1000000000!".into(),
        "(x+y+z+w)^{5000}".into(),
        "1e999999999".into(),
    ];
    // Found by fuzzing: a panic in the common divisor of large numbers.
    bombs.push("(x+998*9x/622!)^56962".into());
    bombs.extend(
        nested.iter().flat_map(|(open, close)| {
            [1000, 50_000].map(|n| open.repeat(n) + "1" + &close.repeat(n))
        }),
    );
    let check = move || {
        for bomb in &bombs {
            // Text keeps the "+0" that arithmetic would drop.
            assert!(same_answer(bomb, bomb) && !same_answer(bomb, &format!("{bomb}+0")));
        }
    };
    std::thread::Builder::new()
        .stack_size(512 * 1024)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

/// An expression in LaTeX, and its value at two points.
fn expression(rng: &mut Rng, depth: usize) -> (String, [f64; 2]) {
    if depth == 0 {
        let n = rng.u8(1..9);
        return match rng.u8(..5) {
            0 => ("x".into(), [0.7312, 1.9137]),
            1 => ("y".into(), [2.3719, 0.4177]),
            2 => (format!(r"\sqrt{{{n}}}"), [f64::from(n).sqrt(); 2]),
            _ => (n.to_string(), [n.into(); 2]),
        };
    }
    let depths = [rng.usize(..depth), rng.usize(..depth)];
    let [(a, p), (b, q)] = depths.map(|depth| expression(rng, depth));
    match rng.u8(..5) {
        0 => (format!("({a}+{b})"), [p[0] + q[0], p[1] + q[1]]),
        1 => (format!("({a}-{b})"), [p[0] - q[0], p[1] - q[1]]),
        2 => (format!(r"({a}\cdot {b})"), [p[0] * q[0], p[1] * q[1]]),
        3 => (format!("({a})^2"), [p[0] * p[0], p[1] * p[1]]),
        _ => (format!(r"\frac{{{a}}}{{{b}}}"), [p[0] / q[0], p[1] / q[1]]),
    }
}

#[test]
fn expressions_merge_exactly_when_their_values_agree() {
    let mut rng = Rng::with_seed(3);
    let all = (0..1200)
        .map(|_| expression(&mut rng, 3))
        .filter(|(_, values)| values.iter().all(|v| (1e-6..1e6).contains(&v.abs())));
    let all: Vec<_> = all
        .map(|(text, values)| (Answer::parse(&text), text, values))
        .collect();
    let mut merges = 0;
    for (at, (a, a_text, p)) in all.iter().enumerate() {
        for (b, b_text, q) in &all[..at] {
            let agree = (p[0] / q[0] - 1.0).abs() < 1e-11 && (p[1] / q[1] - 1.0).abs() < 1e-11;
            assert_eq!(a == b, agree, "{a_text}  ~  {b_text}");
            merges += usize::from(agree && a_text != b_text);
        }
    }
    assert!(merges > 100);
}

#[test]
fn token_soup_never_panics() {
    let pieces: Vec<&str> = r"1 0 23 . , x i e ( ) [ ] { } \{ \} ^ _ ! % | = < - + / * \ $ ** \pm \frac \sqrt \text{ \boxed \sin \cup \infty \overline{ \begin{pmatrix} \end{pmatrix} & \\ cm é ² ½ ° <think> </think> <answer> </answer> answer: ####".split(' ').chain([" ", "\n"]).collect();
    let mut rng = Rng::with_seed(4);
    for _ in 0..30_000 {
        let text: String = (0..rng.usize(..9))
            .map(|_| pieces[rng.usize(..pieces.len())])
            .collect();
        assert!(same_answer(&text, &format!(" {text} ")), "{text}");
        let _ = (extract_answer(&text), last_number(&text));
    }
}

#[test]
fn the_zeros_of_a_code_count_in_a_vote_and_in_grading_only_against_another_code() {
    assert_eq!(
        cluster_answers(["0101", "101", "$0101$", "00101"]),
        [0, 1, 0, 2]
    );
    let is_right = |a, gold| Answer::parse(a).matches_gold(&Answer::parse(gold));
    for other in ["0101", "101", "0101_2", "101 dollars"] {
        assert!(
            is_right("0101", other) && is_right(other, "0101"),
            "{other}"
        );
    }
    assert!(!is_right("0101", "00101") && !is_right("0101", "102"));
}
