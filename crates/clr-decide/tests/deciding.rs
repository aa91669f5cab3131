//! Each way to an outcome, on invented problems.

use clr_decide::*;
use clr_record::{Problem, Reply, Sample};
use clr_vote::ClrConfig;
use fastrand::Rng;

fn sample(answer: &str, claims: usize) -> Sample {
    let mut sample = Sample::from_reply(Reply::new("some working"), Some(answer.into()));
    sample.transcript.as_mut().unwrap().claims = vec!["a claim".into(); claims];
    sample
}

/// The decision, and how many samples were verified for it.
fn solve(procedure: &Procedure, rng: &mut Rng) -> (Decision, usize) {
    let mut run = procedure.start();
    let mut open = Vec::new();
    let mut asked = 0;
    loop {
        open.extend(run.purchases().unwrap());
        if run.is_done() {
            return (run.finish().unwrap(), asked);
        }
        let purchase = open.swap_remove(rng.usize(..open.len()));
        let delivery = match purchase.item() {
            _ if rng.usize(..20) == 0 && procedure.verify != Verify::All => Delivery::Failed,
            Item::Sample(_) => {
                Delivery::Sample(sample(["0.5", "1/2", "2", ""][rng.usize(..4)], 2).into())
            }
            _ => {
                asked += 1;
                Delivery::Verdicts(vec![Some(rng.bool().into()); 2], Vec::new())
            }
        };
        run.deliver(purchase, delivery).unwrap();
    }
}

#[test]
fn a_procedure_ends_as_a_vote_on_its_own_record_does() {
    let mut rng = Rng::with_seed(2);
    for case in 0..120 {
        let mut procedure = Procedure::new(12);
        procedure.rules.m = Some(2);
        procedure.rules.binary = rng.bool();
        procedure.verify = [Verify::Lazily, Verify::All, Verify::None][case % 3];
        procedure.drawing = [Drawing::All, Drawing::Doubling(Default::default())][rng.usize(..2)];
        procedure.rules.exact = rng.bool();
        let (decision, asked) = solve(&procedure, &mut rng);

        let line = serde_json::to_string(&decision.problem).unwrap();
        let problem = Problem::parse(&line).unwrap();
        let prepared = Preparation::new(&Rules::default())
            .prepare(problem)
            .unwrap();
        let decider = Decider::by_method(Method::Clr, prepared.rules().config());
        let mut voted = decider.decide(&prepared).unwrap();
        voted.stopped_by = decision.outcome.stopped_by;
        assert_eq!(voted, decision.outcome);
        match procedure.verify {
            Verify::All => assert_eq!(prepared.pool.verified(), prepared.pool.answered()),
            Verify::None => assert_eq!(asked + prepared.pool.verified(), 0),
            _ => {}
        }
    }
}

#[test]
fn a_claim_without_a_verdict_is_marked_and_does_not_count() {
    let mut unsure = sample("7", 2);
    unsure.set_verdicts([Some(1.0), None]);
    let prepared = Preparation::new(&Rules::default())
        .prepare(Problem::new(vec![unsure]))
        .unwrap();
    let decider = Decider::by_method(Method::Clr, ClrConfig::default()).with_audit(true);
    let audit = decider.decide(&prepared).unwrap().audit.unwrap();
    assert_eq!(audit.trajectories[0].unchecked, [1]);
    assert_eq!(audit.trajectories[0].reliability, Some(1.0));
    assert!(
        audit
            .text
            .ends_with("trajectory 0 got no verdict on: claims [1]")
    );
}

#[test]
fn a_grade_is_the_samples_own_or_else_by_the_gold_answer() {
    let rules = Rules::default();
    let mut preparation = Preparation::new(&rules);
    preparation.grade = true;
    let mut problem = Problem::new(vec![sample("1/2", 0), sample("0.5", 0), sample("", 0)]);
    problem.samples[1].correct = Some(false);
    assert!(!preparation.prepare(problem.clone()).unwrap().graded);
    problem.gold = Some("0.5".into());
    let pool = preparation.prepare(problem).unwrap().pool;
    assert_eq!(
        pool.samples()
            .iter()
            .map(|ballot| ballot.correct)
            .collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[test]
fn waves_name_the_full_votes_winner_in_at_most_three_rounds() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..300 {
        let samples: Vec<(&str, f32)> = (0..rng.usize(1..20))
            .map(|_| {
                (
                    ["1", "2", "3"][rng.usize(..3)],
                    [0.0, 0.6, 1.0][rng.usize(..3)],
                )
            })
            .collect();
        let solve = |verify| {
            let mut procedure = Procedure::new(samples.len());
            procedure.verify = verify;
            let mut run = procedure.start();
            let mut rounds = 0;
            while !run.is_done() {
                for purchase in run.purchases().unwrap() {
                    let (answer, verdict) = samples[purchase.sample()];
                    let delivery = match purchase.item() {
                        Item::Sample(_) => Delivery::Sample(sample(answer, 0).into()),
                        _ => Delivery::Signal(f64::from(verdict).into()),
                    };
                    run.deliver(purchase, delivery).unwrap();
                }
                rounds += 1;
            }
            (run.finish().unwrap().outcome, rounds)
        };
        let (lazy, rounds) = solve(Verify::Lazily);
        let (full, _) = solve(Verify::All);
        // One round draws the samples, and one finds that nothing is left.
        assert!(rounds <= 3 + 2, "{samples:?}");
        assert_eq!(lazy.answer, full.answer, "{samples:?}");
    }
}
