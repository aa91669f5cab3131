//! The commands as a Rust caller runs them, on invented problems.

use clr_decide::{Decider, Learned, Rules};
use clr_eval::{Study, Supervision};
use clr_pipeline::{Dataset, Measured, Preparer, Summary};
use clr_record::Problem;
use serde_json::json;

/// Every problem was solved with `exact`, and each with an exponent of its own.
fn problem(place: usize) -> Problem {
    let answers = ["0.5", "1/2", "7", "7", "0.50", "2/4"]
        .map(|answer| json!({"answer": answer, "tokens": place}));
    let line = json!({"id": place, "clr_exact": true, "clr_m": 1 + place % 2, "gold": "7", "trajectories": answers});
    Problem::parse(&line.to_string()).unwrap()
}

fn dataset(grade: bool) -> Dataset {
    let mut preparer = Preparer::default();
    preparer.grade = grade;
    let problems = (0..30).map(|place| preparer.prepare(problem(place)).unwrap());
    Dataset::new(problems.collect(), &preparer).unwrap()
}

#[test]
fn a_model_takes_on_the_rules_that_its_problems_share() {
    let model = dataset(true)
        .fit(Supervision::Grades, &mut drop, &drop)
        .unwrap();
    assert!(Rules::of_model(&model).unwrap().exact);

    let mut preparer = Preparer::default();
    preparer.adapt_to(&Learned::Model(model.clone())).unwrap();
    let mut without_rules = problem(0);
    without_rules.rules.clear();
    let outcome = Decider::by_model(&model, 0.0)
        .decide(&preparer.prepare(without_rules).unwrap())
        .unwrap();
    assert_eq!((outcome.answer.as_deref(), outcome.votes), (Some("7"), 2));
}

#[test]
fn without_grades_agreement_is_measured_unless_grades_are_needed() {
    let evaluate = |grade, needs_grades| {
        dataset(grade).evaluate(
            &Study::default(),
            &Default::default(),
            needs_grades,
            &mut drop,
            &drop,
        )
    };
    assert!(matches!(evaluate(false, false), Ok(Measured::Agreement(_))));
    assert!(matches!(evaluate(true, false), Ok(Measured::Accuracy(_))));
    assert!(
        evaluate(false, true)
            .unwrap_err()
            .to_string()
            .contains("no problem is graded")
    );
}

#[test]
fn summaries_merge_to_the_same_in_either_order() {
    let chosen = ["judge".parse().unwrap()];
    let mut preparer = Preparer::default();
    preparer.rules.ignored_fields = vec!["why".into(), "when".into()];
    let [plain, judged] = [
        json!([{"answer": {"a": 1, "why": "x"}}, {"text": "", "finish_reason": "length"}]),
        json!([{"answer": {"a": 1}, "signals": {"judge": 0.5}}]),
    ]
    .map(|samples| {
        let line = json!({"trajectories": samples}).to_string();
        let problem = Problem::parse(&line).unwrap();
        Summary::of(&preparer.prepare(problem).unwrap(), &chosen)
    });
    assert!(plain.check_signals().is_err());
    for parts in [[&plain, &judged], [&judged, &plain]] {
        let mut all = Summary::watching(&chosen);
        parts.into_iter().for_each(|part| all.merge(part.clone()));
        assert!(all.check_signals().is_ok());
        assert_eq!(
            all.to_string(),
            "2 problems, 3 samples, 1 left out with no answer (1 cut off, 0 failed requests)"
        );
        let [warning] = &all.reading_warnings()[..] else {
            panic!("only one field is in no answer");
        };
        assert!(warning.to_string().contains("\"when\""));
    }
}
