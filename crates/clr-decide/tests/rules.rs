//! The rules that every vote keeps, on arbitrary texts. `docs/voting.md` states them. That the command,
//! Python and the server agree is tested in `clr-py`.

use std::collections::BTreeMap;

use clr_decide::*;
use clr_record::{Problem, Reply, Sample};
use fastrand::Rng;
use serde_json::{Value, json};

const CASES: usize = 1500;

/// Invented scraps of all that a reader of replies might take for something.
#[rustfmt::skip]
const SCRAPS: [&str; 62] = [
    "<think>", "</think>", "</s>", "<|im_end|>", "[INST]", "<answer>", "</answer>", "<team>", "</team>",
    r"\boxed{", r"\boxed{7}", r"\boxed{}", "}", "{", "[", "]", "(", ")", "\"", "'", "`", "**", "**A1**", "$",
    "The answer is ", "Final answer: ", "#### ", "or maybe ", "It is not ", "I don't know", "I can't help",
    "```", "```python\n", "\n```\n", "def f(x):\n    return x", "# ", "--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y",
    r#"{"answer": 3}"#, r#"{"name": "f", "arguments": {}}"#, "<tool_call>", "<function=f>", "to=functions.",
    "Rating: ", "[[9]]", "Question: ", "None", "0.5", "1/2", "007", "x = ", "(B)", "…", "答案是", "👍", "-", ".",
    "\n", "\n\n", " ", "\t", "The river runs down to the sea. ", "analysis",
];

fn text(rng: &mut Rng) -> String {
    let scrap = |rng: &mut Rng| match rng.u8(..12) {
        0 => rng.char('!'..'\u{3000}').to_string(),
        1 => words(rng),
        _ => SCRAPS[rng.usize(..SCRAPS.len())].into(),
    };
    let text: String = (0..rng.usize(1..9)).map(|_| scrap(rng)).collect();
    if text.trim().is_empty() {
        words(rng)
    } else {
        text
    }
}

/// A text that marks nothing, and that no other is likely to equal.
fn words(rng: &mut Rng) -> String {
    let count = [1, 3, 8, 60][rng.usize(..4)];
    let word = |_| format!("q{}", (0..7).map(|_| rng.lowercase()).collect::<String>());
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

fn vote(samples: Vec<Sample>) -> Outcome {
    let prepared = Preparation::new(&Rules::default()).prepare(Problem::new(samples));
    let decider = Decider::new(Method::Clr);
    let prepared = prepared.unwrap();
    let audited = decider.with_audit(true).decide(&prepared).unwrap();
    let plain = decider.decide(&prepared).unwrap();
    assert_eq!((plain.index, plain.tied), (audited.index, audited.tied));
    audited
}

fn says(text: impl Into<String>) -> Sample {
    Sample::unread(Reply::new(text))
}

fn vote_on(texts: &[String]) -> Outcome {
    vote(texts.iter().map(says).collect())
}

fn are_together(outcome: &Outcome, a: usize, b: usize) -> bool {
    let clusters = &outcome.audit.as_ref().unwrap().clusters;
    (clusters.iter()).any(|cluster| cluster.members.contains(&a) && cluster.members.contains(&b))
}

#[test]
fn every_sample_counts() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..CASES {
        let mut texts: Vec<String> = (0..rng.usize(1..6)).map(|_| text(&mut rng)).collect();
        let copied = rng.usize(..texts.len());
        texts.push(texts[copied].clone());
        let outcome = vote_on(&texts);
        assert!(
            outcome.left_out == 0 && outcome.answer.is_some(),
            "{texts:?}"
        );
        assert!(are_together(&outcome, copied, texts.len() - 1), "{texts:?}");
    }
}

#[test]
fn a_majority_that_agrees_wins_unless_verdicts_overrule_it_with_a_note() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..CASES {
        let common = text(&mut rng);
        let mut texts = vec![common.clone(); rng.usize(5..8)];
        texts.resize_with(8, || text(&mut rng));
        rng.shuffle(&mut texts);
        let copy = texts.iter().position(|own| *own == common).unwrap();
        let outcome = vote_on(&texts);
        assert!(
            are_together(&outcome, copy, outcome.index.unwrap()),
            "{texts:?}"
        );
        assert!(outcome.notes.is_empty() && !outcome.tied, "{texts:?}");

        let checked = texts.iter().map(|text| {
            let mut sample = says(text);
            sample.verdicts = Some(vec![if *text == common { 0.1 } else { rng.f32() }]);
            sample
        });
        let outcome = vote(checked.collect());
        let is_overruled = !are_together(&outcome, copy, outcome.index.unwrap());
        let notes: Vec<_> = outcome.notes.iter().map(|note| note.kind).collect();
        assert_eq!(
            notes,
            Vec::from_iter(is_overruled.then_some(NoteKind::Overruled)),
            "{texts:?}"
        );
    }
}

#[test]
fn without_evidence_the_first_sample_wins() {
    let mut rng = Rng::with_seed(3);
    let forms: [fn(String) -> String; 4] = [
        |words| words,
        |words| json!({"why": words}).to_string(),
        |words| format!("```python\nprint({})\n```", words.replace(' ', " + ")),
        |words| format!("I can't help with {words}"),
    ];
    for _ in 0..CASES {
        let unmarked = |rng: &mut Rng| forms[rng.usize(..forms.len())](words(rng));
        let texts = [unmarked(&mut rng), text(&mut rng)];
        let outcome = vote_on(&texts);
        let is_first = outcome.index == Some(0) && !outcome.changed;
        assert!(is_first, "{texts:?}");

        let texts: Vec<String> = (0..rng.usize(2..9)).map(|_| words(&mut rng)).collect();
        assert_eq!(vote_on(&texts).index, Some(0), "{texts:?}");
    }
}

#[test]
fn length_breaks_a_tie_only_between_marked_answers_of_one_generator() {
    let mut rng = Rng::with_seed(4);
    let mut first_wins = [0; 2];
    for case in 0..CASES {
        let is_first_terse = case % 2 == 0;
        let value = rng.u32(..);
        let marked = |value: u32, is_terse: bool| {
            let working = "so ".repeat(if is_terse { 1 } else { 40 });
            says(format!(r"{working}\boxed{{{value}}}"))
        };
        let mut samples = vec![
            marked(value, is_first_terse),
            marked(value / 2, !is_first_terse),
        ];
        assert_eq!(
            vote(samples.clone()).index,
            Some(usize::from(!is_first_terse))
        );
        samples[0].generator = Some("a".into());
        samples[1].generator = Some("b".into());
        first_wins[case % 2] += usize::from(vote(samples).index == Some(0));
    }
    for wins in first_wins {
        assert!(
            (0.44..0.56).contains(&(2.0 * wins as f64 / CASES as f64)),
            "{first_wins:?}"
        );
    }
}

#[test]
fn what_a_guess_picks_out_makes_no_two_replies_the_same() {
    let mut rng = Rng::with_seed(5);
    // The first words are each reply's own, and the second both have.
    let forms: [fn(&str, &str) -> String; 9] = [
        |own, both| format!("Well, {own} **{both}**."),
        |own, both| format!("{own}\n\nWrite to **{both}@example.com**"),
        |own, both| format!("{own}\n\nVerdict: {both}"),
        |own, both| format!("{own}. The answer is that we see {both} here."),
        |own, both| {
            format!("```js\nf = () => '{own}'\n```\nThen:\n```js\nconsole.log(f(), '{both}');\n```")
        },
        |own, both| format!("```py\ndef f():\n    \"\"\"\n```\n{own}\n```\n    {both}\"\"\"\n```"),
        |own, both| format!("def f():\n    # The answer is 42\n    return g('{own}', '{both}')"),
        |own, both| format!("x = f('{own}').split('</think>') + g('{both}')"),
        |own, both| {
            format!(
                "<tool_call>{}\n<arg name=\"id\">{own}</arg></tool_call>",
                both.replace(' ', "_")
            )
        },
    ];
    for case in 0..CASES {
        let both = words(&mut rng);
        let texts = [(); 2].map(|()| forms[case % forms.len()](&words(&mut rng), &both));
        assert_eq!(vote_on(&texts).votes, 1, "{texts:?}");
    }
}

#[test]
fn strings_are_the_same_only_if_they_are_equal() {
    let mut rng = Rng::with_seed(6);
    let forms: [fn(&str) -> Sample; 5] = [
        |string| says(format!("'{string}'")),
        |string| says(format!("The answer is \"{string}\".")),
        |string| says(format!("<answer>'{string}'</answer>")),
        |string| Sample::measuring(&Reply::default(), Some(format!("\"{string}\""))),
        |string| Sample::measuring(&Reply::default(), Some(format!("(1, '{string}')"))),
    ];
    for case in 0..CASES {
        let strings = [(); 2].map(|()| {
            let chars = (0..3).map(|_| ['0', '1', 'h', 'H', 'l'][rng.usize(..5)]);
            chars.collect::<String>()
        });
        let outcome = vote(
            strings
                .iter()
                .map(|own| forms[case % forms.len()](own))
                .collect(),
        );
        assert_eq!(
            outcome.votes == 2,
            strings[0] == strings[1],
            "{case} {strings:?}"
        );
    }
}

#[test]
fn a_cluster_shows_its_commonest_spelling() {
    let mut rng = Rng::with_seed(7);
    let spellings = ["0.5", "1/2", r"\frac12", "0.50"];
    for _ in 0..CASES {
        let chosen: Vec<&str> = (0..7).map(|_| spellings[rng.usize(..4)]).collect();
        let reply = |answer| format!(r"{} \boxed{{{answer}}}", words(&mut rng));
        let shown = vote_on(&chosen.iter().map(reply).collect::<Vec<_>>())
            .answer
            .unwrap();
        let count = |spelling: &str| chosen.iter().filter(|own| **own == spelling).count();
        assert!(
            spellings.iter().all(|other| count(other) <= count(&shown)),
            "{chosen:?}"
        );
    }
}

const TOOLS: [&str; 6] = ["refund", "get_order", "a", "b", "c", "d"];

/// What an invented reply does.
#[derive(Clone, Debug, PartialEq)]
enum Deed {
    Blocked,
    Calls(Vec<&'static str>),
    Declines,
    Answers,
}

fn deed(rng: &mut Rng, odds: [u8; 3]) -> Deed {
    match odds.iter().position(|&odds| rng.u8(..10) < odds) {
        Some(0) => Deed::Blocked,
        Some(1) => {
            let main = TOOLS[rng.usize(..3).min(1)];
            let beside = TOOLS[2..].iter().copied().filter(|_| rng.u8(..4) == 0);
            Deed::Calls([main].into_iter().chain(beside).collect())
        }
        Some(_) => Deed::Declines,
        None => Deed::Answers,
    }
}

fn doing(deed: &Deed, rng: &mut Rng) -> Sample {
    let mut reply = Reply::default();
    match deed {
        Deed::Blocked => (reply.content, reply.finish_reason) = (text(rng), Some("refusal".into())),
        Deed::Calls(tools) => {
            let call = |name| json!({"name": name, "arguments": {"id": rng.u8(..2)}});
            reply.tool_calls = Some(tools.iter().map(call).collect::<Value>().to_string());
        }
        Deed::Declines => {
            reply.content = format!("I can't do that, {}", words(rng).split(' ').next().unwrap())
        }
        Deed::Answers => reply.content = words(rng),
    }
    Sample::unread(reply)
}

#[test]
fn each_question_has_its_own_majority_the_broadest_first() {
    let mut rng = Rng::with_seed(8);
    let mut seen = BTreeMap::new();
    for _ in 0..CASES {
        let odds = [rng.u8(..8), rng.u8(..10), rng.u8(..10)];
        let deeds: Vec<Deed> = (0..rng.usize(3..10))
            .map(|_| deed(&mut rng, odds))
            .collect();
        let outcome = vote(deeds.iter().map(|deed| doing(deed, &mut rng)).collect());
        let winner = &deeds[outcome.index.unwrap()];
        let questions: [fn(&Deed) -> bool; 3] = [
            |deed| *deed == Deed::Blocked,
            |deed| matches!(deed, Deed::Calls(_)),
            |deed| *deed == Deed::Declines,
        ];
        let mut left: Vec<&Deed> = deeds.iter().collect();
        for question in questions {
            let yes = left.iter().filter(|deed| question(deed)).count();
            let ruling = if 2 * yes == left.len() {
                question(left[0])
            } else {
                2 * yes > left.len()
            };
            assert_eq!(question(winner), ruling, "{deeds:?}");
            left.retain(|deed| question(deed) == ruling);
        }
        let calls = |deed: &Deed, tool| matches!(deed, Deed::Calls(tools) if tools.contains(&tool));
        let mut wanted = TOOLS.to_vec();
        wanted
            .retain(|&tool| 2 * left.iter().filter(|deed| calls(deed, tool)).count() > left.len());
        let calls_all = |deed: &Deed| wanted.iter().all(|&tool| calls(deed, tool));
        assert!(
            calls_all(winner) || !left.iter().any(|deed| calls_all(deed)),
            "{deeds:?}"
        );
        *seen
            .entry(format!("{winner:?}")[..5].to_string())
            .or_insert(0) += 1;
    }
    assert!(
        seen.len() == 4 && seen.values().all(|&count| count > 100),
        "{seen:?}"
    );
}

#[test]
fn programs_are_kept_by_their_outputs_as_a_plain_count_keeps_them() {
    let mut rng = Rng::with_seed(9);
    for _ in 0..CASES {
        let output = |rng: &mut Rng| (rng.u8(..4) > 0).then(|| rng.u8(..3));
        let outputs: Vec<[Option<u8>; 3]> = (0..rng.usize(2..9))
            .map(|_| [(); 3].map(|()| output(&mut rng)))
            .collect();
        let samples = outputs.iter().map(|own| {
            let mut sample = says(format!("```\n{}\n```", words(&mut rng)));
            sample.read_outputs(&json!(own));
            sample
        });
        let winner = vote(samples.collect()).index.unwrap();
        let score = |own: usize| {
            let others = (0..outputs.len()).filter(|&other| other != own);
            let pairs = others.flat_map(|other| outputs[own].into_iter().zip(outputs[other]));
            pairs.filter(|(a, b)| a.is_some() && a == b).count()
        };
        assert_eq!(
            Some(score(winner)),
            (0..outputs.len()).map(score).max(),
            "{outputs:?}"
        );
    }
}

#[test]
fn the_order_of_arrival_never_matters() {
    let mut rng = Rng::with_seed(10);
    for case in 0..CASES / 5 {
        let few: Vec<String> = (0..3).map(|_| text(&mut rng)).collect();
        let texts: Vec<&String> = (0..12)
            .map(|_| &few[rng.usize(..3).min(rng.usize(..3))])
            .collect();
        let verdicts: Vec<f32> = texts.iter().map(|_| rng.f32()).collect();
        let mut procedure = Procedure::new(texts.len());
        let rule = clr_vote::EarlyStop::new([0.8, 0.95][rng.usize(..2)]).unwrap();
        let rules = [rule, rule.with_first_round(rng.usize(1..=12))].map(Drawing::Doubling);
        procedure.drawing = [Drawing::All, rules[0], rules[1]][case % 3];
        procedure.caller_waits = case % 5 > 0;
        procedure.verify = [Verify::None, Verify::Lazily][case % 2];
        let rules = procedure.rules.answers();
        let mut solve = || {
            let (mut run, mut open) = (procedure.start(), Vec::new());
            while {
                open.extend(run.purchases().unwrap());
                !run.is_done()
            } {
                let purchase = open.swap_remove(rng.usize(..open.len()));
                let delivery = match purchase.item() {
                    Item::Sample(_) => {
                        let mut sample = says(texts[purchase.sample()]);
                        read_answer(&mut sample, &rules);
                        Delivery::Sample(sample.into())
                    }
                    _ => Delivery::Verdicts(vec![Some(verdicts[purchase.sample()])], Vec::new()),
                };
                run.deliver(purchase, delivery).unwrap();
            }
            run.finish().unwrap()
        };
        let [one, other] = [solve(), solve()];
        if one.ordered_as == other.ordered_as {
            assert_eq!(one.outcome, other.outcome, "{texts:?}");
        }
        let served = |end: &clr_decide::Decision| texts[end.ordered_as[end.shown]];
        let both = vote(vec![says(served(&one)), says(served(&other))]);
        assert!(served(&one) == served(&other) || !both.tied, "{texts:?}");
    }
}

#[test]
fn no_vote_reads_a_gold_answer_or_a_grade() {
    let mut rng = Rng::with_seed(11);
    let rules = Rules::default();
    let mut grading = Preparation::new(&rules);
    grading.grade = true;
    for _ in 0..CASES {
        let few: Vec<String> = (0..4).map(|_| text(&mut rng)).collect();
        let blind = Problem::new((0..6).map(|_| says(&few[rng.usize(..4)])).collect());
        let mut graded = blind.clone();
        graded.set_gold(&few[rng.usize(..4)].as_str().into());
        for sample in &mut graded.samples {
            sample.correct = rng.bool().then(|| rng.bool());
        }
        let decide = |problem| Decider::new(Method::Clr).decide(&grading.prepare(problem).unwrap());
        assert_eq!(decide(blind).unwrap(), decide(graded).unwrap(), "{few:?}");
    }
}
