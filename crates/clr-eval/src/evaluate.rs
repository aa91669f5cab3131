//! Every method on the same samples.

use std::{borrow::Cow, collections::BTreeMap};

use clr_decide::{Prices, frontier};
use clr_methods::{
    Confidence, CrossValidated, FittedChoice, Method, OnProgress, Pool, Questions, Vote,
    numbers::mean, vote_stopping_early,
};
use clr_vote::{ClrConfig, EarlyStop, Error, ErrorKind, Result};

use crate::{
    advice::advise,
    curve::{self, mean_pass_at},
    report::{Evaluation, MethodReport},
    statistics::{Calibration, paired_by_question, share},
    study::{confidence, groups, sources},
};

/// What an evaluation adds to its table of methods. Start from `default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Study {
    /// Fixes the intervals, the subsets and the orders.
    pub seed: u64,
    /// The field of a problem by which to group the results.
    pub by: Option<String>,
    /// Exponents at which to run CLR too.
    pub sweep_m: Vec<usize>,
    /// With any, even none that are set, the frontier of accuracy against cost is worked out.
    pub prices: Option<Prices>,
    /// Signals that are measured, but that nothing is fitted to and no advice goes by. See
    /// [`leaked_signals`](crate::leaked_signals).
    pub leaked: Vec<String>,
    /// The rule of [`Method::ClrAdaptive`].
    pub early_stop: EarlyStop,
}

/// Whether length or order picked among clusters that were as strong.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    None,
    /// All of them are wrong, or all right.
    Harmless,
    Decisive,
}

impl Tie {
    fn of(vote: &Vote, pool: &Pool) -> Self {
        let is_right = |index: usize| pool.samples()[index].correct;
        let differs = |&rival: &usize| is_right(rival) != is_right(vote.winner.index);
        match vote.tied_with() {
            [] => Self::None,
            rivals if rivals.iter().any(differs) => Self::Decisive,
            _ => Self::Harmless,
        }
    }
}

/// What one method did on one problem.
#[derive(Clone, Copy)]
struct Run {
    choice: Option<usize>,
    is_right: bool,
    tie: Tie,
    samples: usize,
    verifications: usize,
    tokens: f64,
}

impl Run {
    fn of(method: Method, pool: &Pool, config: &ClrConfig, study: &Study) -> Result<Self> {
        let config = &pool.own_config(config);
        let vote = match method {
            Method::ClrAdaptive => vote_stopping_early(pool, config, &study.early_stop)?,
            _ => method.vote(pool, config)?,
        };
        let samples = vote.as_ref().map_or(pool.samples().len(), |vote| {
            vote.per_trajectory_reliability.len()
        });
        let spent = Self {
            choice: None,
            is_right: false,
            tie: vote
                .as_ref()
                .filter(|_| method.is_fixed())
                .map_or(Tie::None, |vote| Tie::of(vote, pool)),
            samples,
            verifications: vote
                .as_ref()
                .map_or(0, |vote| vote.verified().min(pool.verified())),
            tokens: pool.samples()[..samples]
                .iter()
                .map(|sample| sample.length as f64)
                .sum(),
        };
        Ok(spent.choosing(vote.map(|vote| vote.winner.index), pool))
    }

    /// The same calls, with another answer.
    fn choosing(self, choice: Option<usize>, pool: &Pool) -> Self {
        let is_right = choice.is_some_and(|index| pool.samples()[index].correct);
        Self {
            choice,
            is_right,
            ..self
        }
    }
}

/// Compares all methods on graded `pools`. `seed` fixes the intervals and the subsets.
///
/// The crate's front page has an example.
pub fn evaluate(pools: &[Pool], config: &ClrConfig, seed: u64) -> Result<Evaluation> {
    evaluate_study(
        pools,
        &[],
        config,
        &Study {
            seed,
            ..Study::default()
        },
        &drop,
    )
}

/// [`evaluate`], with all that `study` asks for. `groups` holds each problem's value of the field in `study.by`.
pub fn evaluate_study(
    pools: &[Pool],
    groups: &[String],
    config: &ClrConfig,
    study: &Study,
    on_progress: OnProgress<'_>,
) -> Result<Evaluation> {
    /// Where there is a frontier, it takes the rest of the time.
    const FITTING_SHARE: f64 = 0.3;
    if pools.is_empty() {
        return Err(Error::new(
            ErrorKind::EmptyPool,
            "there are no graded problems",
        ));
    }
    let seed = study.seed;
    let groups = groups::places(groups)?;
    let total = |count: fn(&Pool) -> usize| pools.iter().map(count).sum::<usize>() as f64;
    let verified = total(Pool::verified) / total(Pool::answered).max(1.0);

    let mut runs = BTreeMap::new();
    for method in Method::all().filter(|method| method.is_fixed() || method.saves_calls()) {
        let of_method: Result<Vec<Run>> = pools
            .iter()
            .map(|pool| Run::of(method, pool, config, study))
            .collect();
        runs.insert(method, of_method?);
    }
    let mut by_k = curve::by_k(pools, config, seed)?;

    let on_fitting = |share: f64| on_progress(share * FITTING_SHARE);
    let mut confidences = Vec::new();
    let mut predictions = Vec::new();
    let questions = Questions::of(pools);
    let trusted = &*without_signals(pools, &study.leaked);
    if let Ok(models) = CrossValidated::with_labels(trusted, config, &on_fitting) {
        let choices = models.choices(trusted)?;
        let fitted = runs_of(&choices, trusted, &runs[&Method::Majority]);
        confidences.extend(
            choices
                .iter()
                .map(|choice| Some(choice.as_ref()?.confidence)),
        );
        predictions.extend(
            questions
                .firsts()
                .filter_map(|first| Some((confidences[first]?, fitted[first].is_right))),
        );
        runs.insert(Method::Fitted, fitted);
        let sizes: Vec<usize> = by_k.iter().map(|at| at.k).collect();
        for (at, fitted) in by_k
            .iter_mut()
            .zip(confidence::at_sizes(&models, trusted, &sizes, seed))
        {
            at.fitted = Some(fitted);
        }
    }
    if let Ok(models) = CrossValidated::without_labels(trusted, config) {
        let unlabelled = runs_of(&models.choices(trusted)?, trusted, &runs[&Method::Majority]);
        runs.insert(Method::Unlabelled, unlabelled);
    }

    let majority = &runs[&Method::Majority];
    let methods: BTreeMap<_, _> = runs
        .iter()
        .map(|(&method, runs)| (method, report(runs, majority, &questions, seed)))
        .collect();
    let signals = sources::signals(pools)?;
    let at_m = |&m: &usize| groups::at_m(m, pools, config, &methods[&Method::Majority], seed);
    let on_tuning = |share: f64| on_progress(FITTING_SHARE + share * (1.0 - FITTING_SHARE));
    let mut evaluation = Evaluation {
        problems: pools.len(),
        questions: questions.count(),
        leaked: study.leaked.clone(),
        pass_at_1: mean_pass_at(pools, 1),
        oracle: mean_pass_at(pools, usize::MAX),
        verified,
        advice: String::new(),
        merged_fields: None,
        deepconf_by: pools
            .iter()
            .map(Confidence::of)
            .min()
            .unwrap_or(Confidence::Verdicts),
        equal_calls: if verified > 0.0 {
            curve::equal_calls(&by_k)
        } else {
            Vec::new()
        },
        calibration: (!confidences.is_empty()).then(|| Calibration::of(&predictions)),
        coverage: confidence::coverage(&predictions, questions.count()),
        generators: sources::generators(pools),
        by: groups
            .iter()
            .map(|(&value, places)| (value.into(), groups::group(places, pools, &methods, seed)))
            .collect(),
        sweep_m: study.sweep_m.iter().map(at_m).collect::<Result<_>>()?,
        frontier: match &study.prices {
            Some(prices) => frontier(trusted, config, prices, seed, &on_tuning)?,
            None => Vec::new(),
        },
        signals,
        confidences,
        methods,
        by_k,
    };
    evaluation.advice = advise(&evaluation, pools, &questions);
    Ok(evaluation)
}

fn without_signals<'a>(pools: &'a [Pool], names: &[String]) -> Cow<'a, [Pool]> {
    let mut pools = Cow::Borrowed(pools);
    for name in names {
        pools
            .to_mut()
            .iter_mut()
            .for_each(|pool| pool.remove_signal(name));
    }
    pools
}

/// A model draws what majority does, and reads every signal that is not free.
fn runs_of(choices: &[Option<FittedChoice>], pools: &[Pool], majority: &[Run]) -> Vec<Run> {
    let run = |((choice, pool), counting): ((&Option<FittedChoice>, &Pool), &Run)| {
        let signals = pool
            .samples()
            .iter()
            .flat_map(|ballot| ballot.signal_names());
        let verifications = signals
            .filter(|name| !name.starts_with(clr_record::log_probs::PREFIX))
            .count();
        Run {
            tie: Tie::None,
            verifications,
            ..*counting
        }
        .choosing(choice.as_ref().map(FittedChoice::index), pool)
    };
    choices.iter().zip(pools).zip(majority).map(run).collect()
}

fn report(runs: &[Run], majority: &[Run], questions: &Questions, seed: u64) -> MethodReport {
    let grades = |runs: &[Run]| runs.iter().map(|run| run.is_right).collect::<Vec<_>>();
    let wins = |a: &[Run], b: &[Run]| {
        a.iter()
            .zip(b)
            .filter(|(a, b)| a.is_right && !b.is_right)
            .count()
    };
    MethodReport {
        accuracy: share(&grades(runs)),
        vs_majority: paired_by_question(questions, &grades(runs), &grades(majority), seed),
        samples: mean(runs.iter().map(|run| run.samples as f64)),
        verifications: mean(runs.iter().map(|run| run.verifications as f64)),
        tokens: mean(runs.iter().map(|run| run.tokens)),
        rescued: wins(runs, majority),
        spoiled: wins(majority, runs),
        ties: runs.iter().filter(|run| run.tie != Tie::None).count(),
        ties_worth: mean(runs.iter().map(|run| f64::from(run.tie == Tie::Decisive))),
        choices: runs.iter().map(|run| run.choice).collect(),
    }
}
