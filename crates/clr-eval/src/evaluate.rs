//! Every method on the same samples.

use std::{borrow::Cow, collections::BTreeMap};

use clr_decide::{FittedChoice, Method, Pool, Prices, numbers::mean};
use clr_vote::{ClrConfig, Cluster, DecidedBy, Error, ErrorKind, Result, VoteResult};

use crate::{
    advice::advise,
    curve::{self, mean_pass_at},
    fitted::CrossValidated,
    folds::{FOLDS, OnProgress, Progress},
    learn::{self, labelled::STEPS},
    report::{Evaluation, MethodReport},
    statistics::{Calibration, paired_interval, share},
    study::{confidence, groups, sources},
    tune::frontier,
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

/// `groups` holds each problem's value of the field in `study.by`.
pub fn evaluate_study(
    as_read: &[Pool],
    groups: &[String],
    config: &ClrConfig,
    study: &Study,
    on_progress: OnProgress<'_>,
) -> Result<Evaluation> {
    /// Where there is a frontier, it takes the rest of the time.
    const FITTING_SHARE: f64 = 0.3;
    if as_read.is_empty() {
        return Err(Error::new(
            ErrorKind::EmptyPool,
            "there are no graded problems",
        ));
    }
    let seed = study.seed;
    let groups = groups::places(groups)?;
    let total = |count: fn(&Pool) -> usize| as_read.iter().map(count).sum::<usize>() as f64;
    let verified = total(Pool::verified) / total(Pool::answered).max(1.0);
    let pools = &*completed(as_read, verified);

    let mut runs = BTreeMap::new();
    for method in Method::all().filter(|method| method.is_fixed() || method.saves_calls()) {
        let of_method: Result<Vec<Run>> = pools
            .iter()
            .map(|pool| Run::of(method, pool, config))
            .collect();
        runs.insert(method, of_method?);
    }
    let mut by_k = curve::by_k(pools, config, seed)?;

    let on_fitting = |share: f64| on_progress(share * FITTING_SHARE);
    let progress = Progress::new(FOLDS * STEPS, &on_fitting);
    let mut confidences = Vec::new();
    let mut predictions = Vec::new();
    if let Ok(models) = CrossValidated::new(as_read, |pools| {
        learn::with_labels(pools, config, &|| progress.step())
    }) {
        let choices = models.choices(as_read)?;
        let fitted = runs_of(&choices, as_read, &runs[&Method::Majority]);
        confidences.extend(
            choices
                .iter()
                .map(|choice| Some(choice.as_ref()?.confidence)),
        );
        predictions.extend(
            confidences
                .iter()
                .zip(&fitted)
                .filter_map(|(confidence, run)| Some(((*confidence)?, run.is_right))),
        );
        runs.insert(Method::Fitted, fitted);
        let sizes: Vec<usize> = by_k.iter().map(|at| at.k).collect();
        for (at, fitted) in by_k
            .iter_mut()
            .zip(confidence::at_sizes(&models, as_read, &sizes, seed))
        {
            at.fitted = Some(fitted);
        }
    }
    if let Ok(models) = CrossValidated::new(as_read, |pools| learn::without_labels(pools, config)) {
        let unlabelled = runs_of(&models.choices(as_read)?, as_read, &runs[&Method::Majority]);
        runs.insert(Method::Unlabelled, unlabelled);
    }

    let majority = &runs[&Method::Majority];
    let methods: BTreeMap<_, _> = runs
        .iter()
        .map(|(&method, runs)| (method, report(runs, majority, seed)))
        .collect();
    let signals = sources::signals(as_read)?;
    let at_m = |&m: &usize| groups::at_m(m, pools, config, &methods[&Method::Majority], seed);
    let on_tuning = |share: f64| on_progress(FITTING_SHARE + share * (1.0 - FITTING_SHARE));
    Ok(Evaluation {
        problems: pools.len(),
        pass_at_1: mean_pass_at(pools, 1),
        oracle: mean_pass_at(pools, usize::MAX),
        verified,
        advice: advise(&methods, pools.len(), verified > 0.0 || !signals.is_empty()),
        equal_calls: if verified > 0.0 {
            curve::equal_calls(&by_k)
        } else {
            Vec::new()
        },
        calibration: (!confidences.is_empty()).then(|| Calibration::of(&predictions)),
        coverage: confidence::coverage(&predictions, pools.len()),
        generators: sources::generators(as_read),
        by: groups
            .iter()
            .map(|(&value, places)| (value.into(), groups::group(places, pools, &methods, seed)))
            .collect(),
        sweep_m: study.sweep_m.iter().map(at_m).collect::<Result<_>>()?,
        frontier: match &study.prices {
            Some(prices) => frontier(as_read, config, prices, seed, &on_tuning)?,
            None => Vec::new(),
        },
        signals,
        confidences,
        methods,
        by_k,
    })
}

/// `pools`, with the gaps filled if some but not all answers were `verified`.
fn completed(pools: &[Pool], verified: f64) -> Cow<'_, [Pool]> {
    if verified == 0.0 || verified == 1.0 {
        pools.into()
    } else {
        pools.iter().map(Pool::with_gaps_filled).collect()
    }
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
