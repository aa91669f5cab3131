//! The vote on parts against a plain reference, lazily, and under a model. All answers are invented.

use std::collections::BTreeSet;

use clr_decide::*;
use clr_record::{Problem, Sample};
use clr_vote::ClrConfig;
use fastrand::Rng;
use serde_json::json;

fn prepared(answers: &[String], verdicts: &[f32]) -> Prepared {
    let sample = |(at, answer): (usize, &String)| {
        let mut sample = Sample::default();
        sample.answer = Some(answer.clone());
        sample.length = answer.len();
        sample.verdicts = verdicts.get(at).map(|&verdict| vec![verdict]);
        sample
    };
    let mut rules = Rules::default();
    rules.kind = Some(AnswerKind::Auto);
    let problem = Problem::new(answers.iter().enumerate().map(sample).collect());
    Preparation::new(&rules).prepare(problem).unwrap()
}

fn config() -> ClrConfig {
    ClrConfig::default().with_m(1)
}

fn vote(prepared: &Prepared, method: Method) -> Outcome {
    Decider::by_method(method, config())
        .decide(prepared)
        .unwrap()
}

fn sentence(rng: &mut Rng) -> String {
    let word = |_| {
        [
            "silt", "river", "sea", "rain", "bank", "reed", "boat", "mud", "eel",
        ][rng.usize(..9)]
    };
    (0..7).map(word).collect::<Vec<_>>().join(" ")
}

fn object(rng: &mut Rng) -> String {
    json!({"a": rng.u8(..3), "b": rng.u8(..4) / 3, "c": rng.u8(..4) / 3}).to_string()
}

#[test]
fn the_winner_has_the_greatest_sum_of_weighted_overlaps() {
    let mut rng = Rng::with_seed(1);
    for count in (0..200).map(|case| 3 + case % 9).chain([400]) {
        let answers: Vec<String> = (0..count).map(|_| sentence(&mut rng)).collect();
        let verdicts: Vec<f32> = (0..count).map(|_| 0.6 + 0.4 * rng.f32()).collect();
        let words: Vec<BTreeSet<&str>> = answers
            .iter()
            .map(|answer| answer.split(' ').collect())
            .collect();
        let overlap = |a: usize, b: usize| {
            2.0 * (&words[a] & &words[b]).len() as f64 / (words[a].len() + words[b].len()) as f64
        };
        let support = |own| {
            (0..count)
                .map(|other| overlap(own, other) * f64::from(verdicts[other]))
                .sum::<f64>()
        };
        let outcome = vote(&prepared(&answers, &verdicts), Method::Clr);
        let winner = outcome.index.unwrap();
        assert!(
            (0..count).all(|other| support(other) <= support(winner) * 1.001),
            "{answers:?}"
        );
        let agreement = ((0..count).map(|other| overlap(winner, other)).sum::<f64>() - 1.0)
            / (count - 1) as f64;
        assert!((outcome.agreement.unwrap() - agreement).abs() < 1e-3);
    }
}

#[test]
fn a_lazy_vote_ends_with_the_full_votes_answer() {
    let mut rng = Rng::with_seed(2);
    let (mut asked, mut all) = (0, 0);
    for case in 0..600 {
        let draw = [sentence, object][case % 2];
        let common = draw(&mut rng);
        let answers: Vec<String> = (0..rng.usize(2..10))
            .map(|_| {
                if rng.bool() {
                    common.clone()
                } else {
                    draw(&mut rng)
                }
            })
            .collect();
        let verdicts: Vec<f32> = answers
            .iter()
            .map(|_| [0.0, 1.0, rng.f32()][rng.usize(..3)])
            .collect();
        let mut lazy = LazyDecision::new(prepared(&answers, &[]), &config()).unwrap();
        while let Some(sample) = lazy.next_to_verify(1).pop() {
            lazy.report(sample, &[verdicts[sample]]).unwrap();
            asked += 1;
        }
        all += answers.len();
        assert!(lazy.is_decided());
        let full = vote(&prepared(&answers, &verdicts), Method::Clr);
        assert_eq!(
            lazy.outcome().unwrap().answer,
            full.answer,
            "{answers:?} {verdicts:?}"
        );
    }
    assert!(10 * asked < 9 * all, "{asked} of {all}");
}

#[test]
fn a_failed_check_does_not_hold_up_a_lazy_vote() {
    let answers = [1, 2, 3].map(|id| json!({"id": id}).to_string());
    let mut lazy = LazyDecision::new(prepared(&answers, &[]), &config()).unwrap();
    for (sample, verdicts) in [&[0.2][..], &[], &[0.9]].into_iter().enumerate() {
        lazy.report(sample, verdicts).unwrap();
    }
    assert!(lazy.is_decided() && lazy.report(1, &[1.0]).is_err());
    assert_eq!(lazy.outcome().unwrap().index, Some(2));
}

#[test]
fn a_model_with_nothing_to_learn_picks_as_the_vote_does() {
    let mut rng = Rng::with_seed(3);
    let mut problems = Vec::new();
    for _ in 0..80 {
        let answers: Vec<String> = (0..5).map(|_| object(&mut rng)).collect();
        let mut problem = prepared(&answers, &[]);
        let right = problem.pool.samples()[rng.usize(..5)].cluster;
        let mut ballots = problem.pool.samples().to_vec();
        ballots
            .iter_mut()
            .for_each(|ballot| ballot.correct = ballot.cluster == right);
        problem.pool = Pool::new(ballots).unwrap();
        problems.push(problem);
    }
    let pools: Vec<Pool> = problems
        .iter()
        .map(|problem| problem.pool.clone())
        .collect();
    let model = FittedModel::fit(&pools, &config()).unwrap();
    for problem in &problems {
        let fitted = Decider::by_model(&model, 0.0).decide(problem).unwrap();
        assert_eq!(fitted.answer, vote(problem, Method::Majority).answer);
    }
}

#[test]
fn required_claims_are_refused_and_not_ignored() {
    let strict = config().with_required_claims([0]);
    for method in [Method::Clr, Method::Majority] {
        assert!(Decider::by_method(method, config()).validate().is_ok());
        let error = Decider::by_method(method, strict).validate().unwrap_err();
        assert!(error.to_string().contains("can require claims"), "{error}");
    }
}
