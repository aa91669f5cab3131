//! Each way to an outcome, on invented problems.

use clr_decide::*;
use clr_record::{Problem, Reply, Sample, Schema, Verdict};
use clr_vote::ClrConfig;
use fastrand::Rng;

fn random_pool(rng: &mut Rng) -> Pool {
    let mut ballots = Vec::new();
    for _ in 0..rng.usize(1..80) {
        let cluster = (rng.u8(..10) > 0).then(|| rng.u32(..4));
        let verdicts: Vec<f32> = (0..rng.usize(1..6)).map(|_| rng.f32()).collect();
        ballots.push(Ballot::new(cluster, rng.usize(..50)).with_verdicts(verdicts));
    }
    Pool::new(ballots).unwrap()
}

/// Each cluster's score under a fixed method, from its name alone and in `f64`.
fn reference_scores(name: &str, pool: &Pool) -> [f64; 4] {
    let mut scores = [0.0f64; 4];
    for ballot in pool.samples() {
        let Some(cluster) = ballot.cluster else {
            continue;
        };
        let row: Vec<f64> = ballot
            .verdicts
            .iter()
            .flatten()
            .map(|&v| v.into())
            .collect();
        let power_of_mean = |sum: f64| (sum / row.len() as f64).powi(5);
        let score = match name.rsplit('-').next().unwrap() {
            "majority" => 1.0,
            "clr" => power_of_mean(row.iter().sum()),
            "binary" => power_of_mean(row.iter().filter(|&&v| v > 0.5).count() as f64),
            "min" => row.iter().copied().fold(1.0, f64::min),
            "last" => row[row.len() - 1],
            "product" => row.iter().product(),
            other => panic!("{other} has no reference"),
        };
        let total = &mut scores[cluster as usize];
        *total = if name.starts_with("best") {
            total.max(score)
        } else {
            *total + score
        };
    }
    scores
}

#[test]
fn every_fixed_method_follows_its_name_with_or_without_an_audit() {
    let mut rng = Rng::with_seed(1);
    let config = ClrConfig::default();
    for _ in 0..200 {
        let pool = random_pool(&mut rng);
        for method in Method::all().take_while(|&method| method < Method::MajorityOfBests) {
            let winner = method.winner(&pool, &config).unwrap();
            assert_eq!(
                winner,
                method.vote(&pool, &config).unwrap().map(|vote| vote.winner)
            );
            let Some(winner) = winner else { continue };
            let scores = reference_scores(&method.to_string(), &pool);
            let chosen = scores[pool.samples()[winner.index].cluster.unwrap() as usize];
            assert!(
                scores.iter().all(|&score| score <= chosen * 1.002),
                "{method}"
            );
        }
    }
}

#[test]
fn methods_parse_from_their_names_and_sort_as_listed() {
    let methods: Vec<Method> = Method::all().collect();
    assert!(methods.is_sorted());
    for method in methods {
        assert_eq!(
            method.to_string().to_uppercase().parse::<Method>().unwrap(),
            method
        );
    }
    assert_eq!(format!("{:>5}", Method::Clr), "  clr");
}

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
                Delivery::Verdicts(vec![Verdict::Measured(rng.bool().into()); 2], Vec::new())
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
        procedure.m = 2;
        procedure.verify = [Verify::Lazily, Verify::All, Verify::None][case % 3];
        procedure.stops_early = rng.bool();
        procedure.answers.exact = rng.bool();
        let (decision, asked) = solve(&procedure, &mut rng);

        let line = serde_json::to_string(&decision.problem).unwrap();
        let problem = Schema::new(&|_, _| None).parse(&line).unwrap();
        let prepared = Preparation::new(&procedure.answers)
            .prepare(problem)
            .unwrap();
        let decider = Decider::by_method(Method::Clr, Weighting::default().config_for(&prepared));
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
fn an_audit_marks_what_was_assumed() {
    let mut unsure = sample("7", 2);
    unsure.set_verdicts([Verdict::Measured(1.0), Verdict::Assumed]);
    let prepared = Preparation::new(&AnswerRules::default())
        .prepare(Problem::new(vec![unsure]))
        .unwrap();
    let decider = Decider::by_method(Method::Clr, ClrConfig::default()).with_audit(true);
    let audit = decider.decide(&prepared).unwrap().audit.unwrap();
    assert_eq!(audit.trajectories[0].assumed, [1]);
    assert!(
        audit
            .text
            .ends_with("trajectory 0 assumed, not measured: claims [1]")
    );
}

#[test]
fn a_grade_is_the_samples_own_or_else_by_the_gold_answer() {
    let rules = AnswerRules::default();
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
        assert!(
            lazy.answer == full.answer || full.score == 0.0,
            "{samples:?}"
        );
    }
}

#[test]
fn the_baselines_weigh_as_their_papers_say() {
    let scores = [0.9, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8];
    let ballot = |(place, &score): (usize, &f32)| {
        Ballot::new(Some(place.min(1) as u32), 1).with_verdicts(vec![score])
    };
    let pool = Pool::new(scores.iter().enumerate().map(ballot).collect()).unwrap();
    let totals = |method: Method| {
        let vote = method.vote(&pool, &ClrConfig::default()).unwrap().unwrap();
        [0, 1].map(|cluster| {
            vote.all_clusters
                .iter()
                .find(|own| own.outcome == cluster)
                .unwrap()
                .total_reliability
        })
    };
    let below_the_best = (8.0f64 / 9.0).powi(3);
    for (method, expected) in [
        (
            Method::MajorityOfBests,
            [1.0 - below_the_best, below_the_best],
        ),
        (Method::Deepconf10, [0.9, 0.0]),
        (Method::Deepconf90, [0.9, 3.6]),
    ] {
        assert!(
            totals(method)
                .iter()
                .zip(expected)
                .all(|(got, expected)| (got - expected).abs() < 1e-6),
            "{method}"
        );
    }
}
