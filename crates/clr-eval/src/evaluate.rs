//! Every method on the same samples.

use std::collections::BTreeMap;

use clr_decide::{FittedChoice, Method, Pool, features::mean};
use clr_vote::{ClrConfig, Cluster, DecidedBy, Error, ErrorKind, Result, VoteResult};

use crate::{
    advice::advise,
    curve::{self, mean_pass_at},
    fitted::{FittedModel, completed},
    report::{Evaluation, MethodReport},
    statistics::{Calibration, paired_interval, share},
};

/// The fitted vote on a problem comes from the other four fifths.
const FOLDS: usize = 5;

/// Whether length or order picked among clusters that were as strong.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    None,
    /// All of them are wrong, or all right.
    Harmless,
    Decisive,
}

impl Tie {
    fn of(vote: &VoteResult<u32>, pool: &Pool, config: &ClrConfig) -> Self {
        let winner = vote.winner;
        let margin = f64::from(config.tiebreak_eps) * winner.total_reliability.min(1.0);
        let is_as_strong = |cluster: &&Cluster<u32>| match winner.decided_by {
            DecidedBy::Reliability => false,
            DecidedBy::Majority => cluster.member_indices().len() == winner.members,
            _ => cluster.total_reliability >= winner.total_reliability - margin,
        };
        let is_right = |index: usize| pool.samples()[index].correct;
        let mut rivals = vote
            .all_clusters
            .iter()
            .skip(1)
            .filter(is_as_strong)
            .peekable();
        if rivals.peek().is_none() {
            return Self::None;
        }
        if rivals.any(|rival| is_right(rival.representative_idx) != is_right(winner.index)) {
            Self::Decisive
        } else {
            Self::Harmless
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
    fn of(method: Method, pool: &Pool, config: &ClrConfig) -> Result<Self> {
        let vote = method.vote(pool, &pool.own_config(config))?;
        let samples = vote.as_ref().map_or(pool.samples().len(), |vote| {
            vote.per_trajectory_reliability.len()
        });
        let spent = Self {
            choice: None,
            is_right: false,
            tie: vote
                .as_ref()
                .filter(|_| method.is_fixed())
                .map_or(Tie::None, |vote| Tie::of(vote, pool, config)),
            samples,
            verifications: vote.as_ref().map_or(0, |vote| vote.verified()),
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
    if pools.is_empty() {
        return Err(Error::new(
            ErrorKind::EmptyPool,
            "there are no graded problems",
        ));
    }
    let total = |count: fn(&Pool) -> usize| pools.iter().map(count).sum::<usize>() as f64;
    let verified = total(Pool::verified) / total(Pool::answered).max(1.0);
    let has_verdicts = verified > 0.0;
    let pools = &*completed(pools);

    let mut runs = BTreeMap::new();
    for method in Method::all().filter(|&method| method != Method::Fitted) {
        let of_method: Result<Vec<Run>> = pools
            .iter()
            .map(|pool| Run::of(method, pool, config))
            .collect();
        runs.insert(method, of_method?);
    }
    let mut calibration = None;
    if let Some(choices) = cross_validate(pools, config) {
        let mut fitted = Vec::new();
        let mut predictions = Vec::new();
        for ((choice, pool), full) in choices.iter().zip(pools).zip(&runs[&Method::Clr]) {
            let run = Run {
                tie: Tie::None,
                ..*full
            }
            .choosing(choice.as_ref().map(FittedChoice::index), pool);
            predictions.extend(
                choice
                    .as_ref()
                    .map(|choice| (choice.confidence, run.is_right)),
            );
            fitted.push(run);
        }
        runs.insert(Method::Fitted, fitted);
        calibration = Some(Calibration::of(&predictions));
    }

    let majority = &runs[&Method::Majority];
    let methods: BTreeMap<_, _> = runs
        .iter()
        .map(|(&method, runs)| (method, report(runs, majority, seed)))
        .collect();
    let by_k = curve::by_k(pools, config, seed)?;
    Ok(Evaluation {
        problems: pools.len(),
        pass_at_1: mean_pass_at(pools, 1),
        oracle: mean_pass_at(pools, usize::MAX),
        verified,
        advice: advise(&methods, pools.len(), has_verdicts),
        equal_calls: if has_verdicts {
            curve::equal_calls(&by_k)
        } else {
            Vec::new()
        },
        methods,
        by_k,
        calibration,
    })
}

fn report(runs: &[Run], majority: &[Run], seed: u64) -> MethodReport {
    let grades = |runs: &[Run]| runs.iter().map(|run| run.is_right).collect::<Vec<_>>();
    let wins = |a: &[Run], b: &[Run]| {
        a.iter()
            .zip(b)
            .filter(|(a, b)| a.is_right && !b.is_right)
            .count()
    };
    MethodReport {
        accuracy: share(&grades(runs)),
        vs_majority: paired_interval(&grades(runs), &grades(majority), seed),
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

/// Each problem's choice by a model that never saw it. `None` if a fold has too little to learn
/// from.
fn cross_validate(pools: &[Pool], config: &ClrConfig) -> Option<Vec<Option<FittedChoice>>> {
    let mut models = Vec::new();
    for fold in 0..FOLDS {
        let others = pools
            .iter()
            .enumerate()
            .filter(|(place, _)| place % FOLDS != fold);
        let others: Vec<&Pool> = others.map(|(_, pool)| pool).collect();
        models.push(FittedModel::fit_on(&others, config).ok()?);
    }
    let choose = |(place, pool): (usize, &Pool)| models[place % FOLDS].vote(pool).ok();
    pools.iter().enumerate().map(choose).collect()
}
