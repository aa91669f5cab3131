//! The tuner against independent references: the replay, and brute force. All data is invented.

use clr_record::{Problem, Sample};
use fastrand::Rng;

use super::{
    sides::Training,
    simulator::{Example, Simulator, State},
    stopping::Path,
    trials::{Score, Trial},
    *,
};
use crate::{
    Preparation, Prepared, Procedure, Strategy, Verify,
    buying::plan::{Buy, FixedPlan, Plan, Plans},
};

/// Generators run out, requests fail, signals are missing, and equal answers differ in grade.
fn problem(rng: &mut Rng) -> Problem {
    let ease = rng.f64();
    let mut samples = Vec::new();
    for (generator, skill, cost) in [("small", 0.7, 1.0), ("large", 1.0, 2.0)] {
        for _ in 0..if rng.u8(..15) == 0 { 2 } else { 6 } {
            let is_right = rng.f64() < ease * skill;
            let mut sample = Sample::default();
            if rng.u8(..25) == 0 {
                sample.ending = clr_record::Ending::Failed;
            }
            let answer = if is_right { 0 } else { rng.u8(1..4) };
            sample.answer = (!sample.has_failed()).then(|| answer.to_string());
            sample.correct = Some(is_right && !sample.has_failed() && rng.u8(..10) > 0);
            sample.length = rng.usize(10..200);
            sample.generator = Some(generator.into());
            sample.cost = Some(cost);
            if rng.u8(..30) > 0 {
                let mut score = || 0.35 * f64::from(is_right) + 0.65 * rng.f64();
                sample.signals.set("judge", score());
                sample.verdicts = Some(vec![score() as f32, score() as f32]);
            }
            samples.push(sample);
        }
    }
    Problem::new(samples)
}

fn prepare(problem: Problem) -> Prepared {
    let rules = Default::default();
    let mut preparation = Preparation::new(&rules);
    preparation.grade = true;
    preparation.prepare(problem).unwrap()
}

/// The grade and the cost of replaying `strategy` on the samples of `problem` in a trial's order.
fn replayed(strategy: &Strategy, problem: &Problem, trial: &Trial) -> (f64, f64) {
    let in_order = trial.queues.iter().flatten().map(|(place, _)| place);
    let prepared = prepare(Problem::new(
        in_order
            .map(|&place| problem.samples[place].clone())
            .collect(),
    ));
    let outcome = Procedure::following(strategy.clone())
        .replay(&prepared)
        .unwrap();
    let is_right = outcome
        .index
        .is_some_and(|index| prepared.pool.samples()[index].correct);
    (is_right.into(), outcome.cost.unwrap())
}

#[test]
fn the_tuner_scores_each_order_as_the_replay_does() {
    let mut rng = Rng::with_seed(1);
    let problems: Vec<Problem> = (0..80).map(|_| problem(&mut rng)).collect();
    let pools: Vec<Pool> = problems
        .iter()
        .map(|problem| prepare(problem.clone()).pool)
        .collect();
    let mut prices = Prices::default();
    prices.set("judge", 0.25).unwrap();
    prices.set("verdicts", 0.5).unwrap();
    let trials = Trials::new(&pools, Target::Grades, &prices, 160, 0).unwrap();
    let config = ClrConfig::default()
        .with_m(1)
        .with_verdict_mode(clr_vote::VerdictMode::Binary);
    let training = Training::of(FOLDS, &trials.questions);
    let learner = Learner::new(&trials, training, &config, 12.0, &|| ()).unwrap();
    let check = |plan: &Plan,
                 model: &clr_methods::FittedModel,
                 tuned: &mut dyn FnMut(&Pool, &Trial) -> Score| {
        let strategy =
            Strategy::new(Plans::One(plan.clone()), prices.clone(), model.clone()).unwrap();
        for (place, problem) in problems.iter().enumerate() {
            for trial in trials.of_problem(place) {
                let score = tuned(&pools[place], trial);
                let replay = replayed(&strategy, problem, trial);
                assert_eq!(
                    (score.accuracy, score.cost),
                    replay,
                    "problem {place}, {plan:?}"
                );
            }
        }
    };

    let mut buys_scores = false;
    for budget in [2.5, 5.0, 12.0] {
        let policy = learner.policy(&trials, budget);
        let ladder = policy.ladder(&trials);
        buys_scores |= ladder.steps.iter().any(|step| step.buy == Buy::Scores);
        let plan = Plan::Ladder(ladder);
        let mut judge = policy.voter.judge();
        let mut simulator = Simulator::new(&trials, &policy.voter.priced);
        check(&plan, policy.model(), &mut |pool, trial| {
            let example = Example::new(pool, &judge);
            simulator
                .try_ladder(&plan, policy.model(), &mut judge, &example, trial)
                .unwrap()
        });
    }
    assert!(buys_scores);

    let mut simulator = Simulator::new(&trials, &["verdicts"]);
    for (stops_early, verify) in [
        (false, Verify::Lazily),
        (true, Verify::Lazily),
        (true, Verify::None),
    ] {
        let generators = ["small", "large"]
            .repeat(5)
            .into_iter()
            .map(|name| Some(name.into()))
            .collect();
        let plan = Plan::Fixed(FixedPlan {
            generators,
            drawing: stops_early.into(),
            verify,
        });
        check(&plan, learner.plain_model(), &mut |pool, trial| {
            let mut counting = clr_methods::Picker::counting(pool, &config);
            simulator
                .try_fixed(&plan, pool, trial, &config, &mut counting)
                .unwrap()
        });
    }
}

#[test]
fn backward_induction_stops_where_brute_force_does() {
    const STEPS: usize = 4;
    const TRIALS_OF_A_KIND: usize = 10;
    // The doubts tell three kinds of problem apart, so a rule may stop each at its own step.
    const KINDS: [[f32; 3]; 3] = [[1.0, 1.0, 1.0], [0.0, 1.0, 1.0], [1.0, 0.0, 0.0]];
    let mut rng = Rng::with_seed(2);
    for _ in 0..200 {
        let right: [[usize; STEPS]; 3] =
            [(); 3].map(|()| [(); STEPS].map(|()| rng.usize(..=TRIALS_OF_A_KIND)));
        let state = |step: usize, trial: usize| {
            let kind = trial / TRIALS_OF_A_KIND;
            let [confidence, mass, share] = KINDS[kind];
            State {
                confidence,
                mass,
                share,
                cost: step as f32,
                is_right: trial % TRIALS_OF_A_KIND < right[kind][step],
                has_answer: true,
                was_idle: false,
            }
        };
        let trials = 0..KINDS.len() * TRIALS_OF_A_KIND;
        let column = |step| trials.clone().map(|trial| state(step, trial)).collect();
        let path = Path::new((0..STEPS).map(column).collect());
        let price = [0.0, 0.03, 0.15][rng.usize(..3)];
        let net = |end: &dyn Fn(usize) -> usize| {
            let states = trials.clone().map(|trial| state(end(trial), trial));
            clr_methods::numbers::mean(
                states.map(|state| f64::from(state.is_right) - price * f64::from(state.cost)),
            )
        };
        // Each digit of a policy is the step at which one kind stops.
        let end_under = |policy: usize, trial: usize| {
            policy / STEPS.pow((trial / TRIALS_OF_A_KIND) as u32) % STEPS
        };
        let policies = 0..STEPS.pow(KINDS.len() as u32);
        let best = policies
            .map(|policy| net(&|trial| end_under(policy, trial)))
            .fold(f64::MIN, f64::max);
        let ends = path.at_price(price).ends;
        // The ridge may tip a near tie.
        assert!(
            net(&|trial| ends[trial]) > best - 0.02,
            "{right:?} at {price}"
        );
    }
}
