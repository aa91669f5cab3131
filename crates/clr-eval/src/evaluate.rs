//! Every method on the same samples.

use std::{borrow::Cow, collections::BTreeMap};

use clr_decide::{Prices, frontier};
use clr_methods::{
    Confidence, CrossValidated, Method, OnProgress, Pool, Questions, SignalChoice, generator_names,
    in_parallel, signal_names,
};
use clr_record::Signal;
use clr_vote::{ClrConfig, EarlyStop, Error, ErrorKind, Result};

use crate::{
    advice::advise,
    curve::{self, mean_pass_at},
    report::Evaluation,
    rows::{Entry, Row, Rows, Way, contest::Contest},
    statistics::Calibration,
    study::{
        confidence,
        groups::{self, AtM, Group},
        sources::{GeneratorReport, SignalReport},
    },
};

/// Where there is a frontier, it takes the rest of the time.
const FITTING_SHARE: f64 = 0.3;

/// What a user asks of an evaluation. Start from `default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Study {
    /// Fixes the intervals, the subsets and the orders.
    pub seed: u64,
    /// The name of the row that every other is compared with. Without one, it is the majority vote.
    pub baseline: Option<String>,
    /// The field of a problem by which to group the results.
    pub by: Option<String>,
    /// Exponents at which to run CLR too.
    pub sweep_m: Vec<usize>,
    /// What samples and signals cost.
    pub prices: Prices,
    /// Whether to work out the frontier of accuracy against cost.
    pub frontier: bool,
    /// The rule for stopping early.
    pub early_stop: EarlyStop,
}

/// What is known of some problems beyond their pools. Start from `default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Context {
    /// Each problem's value of the field in [`Study::by`].
    pub groups: Vec<String>,
    /// Signals that are measured, but that nothing is fitted to and no advice goes by. See
    /// [`leaked_signals`](crate::leaked_signals).
    pub leaked: Vec<String>,
    /// The signals that were chosen. Those with a scale have made the verdicts.
    pub chosen: Vec<SignalChoice>,
    /// Ways that take more than a pool, and so were tried already.
    pub entries: Vec<Entry>,
}

/// The signals that the verdicts of `pools` were made from: those `chosen` with a scale, or else the verdicts
/// themselves. There are none if nothing was verified.
pub fn verifiers<'a>(chosen: &'a [SignalChoice], pools: &[Pool]) -> Vec<&'a str> {
    let scaled = chosen.iter().filter(|own| own.is_scaled());
    match scaled.map(SignalChoice::name).collect::<Vec<_>>() {
        _ if pools.iter().all(|pool| pool.verified() == 0) => Vec::new(),
        none if none.is_empty() => vec![Signal::VERDICTS],
        names => names,
    }
}

/// Compares all methods on graded `pools`. `seed` fixes the intervals and the subsets.
///
/// The crate's front page has an example.
pub fn evaluate(pools: &[Pool], config: &ClrConfig, seed: u64) -> Result<Evaluation> {
    let study = Study {
        seed,
        ..Study::default()
    };
    evaluate_study(pools, Context::default(), config, &study, &drop)
}

/// [`evaluate`], with all that `study` asks for.
pub fn evaluate_study(
    pools: &[Pool],
    context: Context,
    config: &ClrConfig,
    study: &Study,
    on_progress: OnProgress<'_>,
) -> Result<Evaluation> {
    if pools.is_empty() {
        return Err(Error::new(
            ErrorKind::EmptyPool,
            "there are no graded problems",
        ));
    }
    if context.groups.len() > pools.len()
        || !context
            .entries
            .iter()
            .all(|own| own.attempts.len() == pools.len())
    {
        return Err(Error::new(
            ErrorKind::Input,
            "the context is of other problems",
        ));
    }
    let Study { seed, prices, .. } = study;
    let groups = groups::places(&context.groups)?;
    let (signals, generators) = (signal_names(pools)?, generator_names(pools));
    prices.check_names(&Vec::from_iter(
        generators.iter().flatten().chain(&signals).copied(),
    ))?;
    let contest = Contest {
        pools,
        config,
        prices,
        early_stop: &study.early_stop,
        chosen: &context.chosen,
        verifiers: &verifiers(&context.chosen, pools),
    };
    let trusted = &*without_signals(pools, &context.leaked);

    let mut entries = methods(&contest, trusted, &|share| {
        on_progress(share * FITTING_SHARE)
    })?;
    entries.extend(context.entries);
    if contest.has_verdicts() {
        entries.push(contest.stopping_early()?);
        for &m in &study.sweep_m {
            entries.push(contest.clr_at(m)?);
        }
    }
    entries.push(contest.one_sample()?);
    let signals = add_signals(&contest, &signals, &mut entries)?;
    let generators = add_generators(&contest, &generators, &mut entries)?;
    let rows = Rows::new(entries, study.baseline.as_deref(), pools, *seed)?;

    let questions = Questions::of(pools);
    let predictions = rows
        .get(Method::Fitted)
        .map(|row| predictions(row, &questions));
    let by_k = curve::by_k(pools, trusted, &rows, config, *seed)?;
    let total = |count: fn(&Pool) -> usize| pools.iter().map(count).sum::<usize>() as f64;
    let group = |(&value, places): (&&str, &Vec<usize>)| {
        (value.into(), Group::of(places, pools, &rows, *seed))
    };
    let on_tuning = |share: f64| on_progress(FITTING_SHARE + share * (1.0 - FITTING_SHARE));
    Ok(Evaluation {
        problems: pools.len(),
        questions: questions.count(),
        pass_at_1: mean_pass_at(pools, 1),
        oracle: mean_pass_at(pools, usize::MAX),
        verified: total(Pool::verified) / total(Pool::answered).max(1.0),
        seed: *seed,
        prices: prices.clone(),
        merged_fields: rows.get(Way::MergedFields).map(|row| row.accuracy),
        deepconf_by: rows
            .get(Method::Deepconf10)
            .and_then(|_| pools.iter().map(Confidence::of).min()),
        equal_calls: curve::equal_calls(&by_k),
        by_k,
        calibration: predictions.as_deref().map(Calibration::of),
        coverage: confidence::coverage(&predictions.unwrap_or_default(), questions.count()),
        signals,
        generators,
        frontier: match study.frontier {
            true => frontier(
                trusted,
                config,
                &prices.without(&context.leaked),
                *seed,
                &on_tuning,
            )?,
            false => Vec::new(),
        },
        served: None,
        by: groups.iter().map(group).collect(),
        sweep_m: rows.iter().filter_map(AtM::of).collect(),
        advice: advise(&rows, &context.leaked, &questions),
        leaked: context.leaked,
        rows,
    })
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

/// Those that can run, with the majority vote first. Models are fitted to the `trusted` pools.
fn methods(
    contest: &Contest<'_>,
    trusted: &[Pool],
    on_progress: OnProgress<'_>,
) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for method in Method::all() {
        let models = match method {
            Method::Fitted => {
                CrossValidated::with_labels(trusted, contest.config, on_progress).ok()
            }
            Method::Unlabelled => CrossValidated::without_labels(trusted, contest.config).ok(),
            _ => None,
        };
        entries.extend(match models {
            Some(models) => Some(contest.held_out(method, &models, trusted)?),
            None => contest.method(method)?,
        });
    }
    Ok(entries)
}

fn add_signals(
    contest: &Contest<'_>,
    names: &[&str],
    entries: &mut Vec<Entry>,
) -> Result<BTreeMap<String, SignalReport>> {
    let try_one = |place: usize| {
        let own = contest.signal(names[place])?;
        Ok((SignalReport::of(names[place], contest.pools, &own), own))
    };
    let mut reports = BTreeMap::new();
    for (&name, tried) in names
        .iter()
        .zip(in_parallel::<Result<_>>(names.len(), try_one))
    {
        let (report, own) = tried?;
        reports.insert(name.into(), report);
        entries.extend(own);
    }
    Ok(reports)
}

fn add_generators(
    contest: &Contest<'_>,
    names: &[Option<&str>],
    entries: &mut Vec<Entry>,
) -> Result<BTreeMap<String, GeneratorReport>> {
    let mut reports = BTreeMap::new();
    for &name in names.iter().flatten() {
        let own = contest.generator(name)?;
        reports.insert(name.into(), GeneratorReport::of(name, contest.pools, &own));
        // No row repeats another, as those of a sole generator would, or the majority of single samples.
        let [one, majority] = own;
        if names.len() > 1 {
            entries.push(one);
            entries.extend(Some(majority).filter(|own| own.mean(|attempt| attempt.samples) > 1.0));
        }
    }
    Ok(reports)
}

/// For each question that a model answered, its confidence and whether it was right.
fn predictions(row: &Row, questions: &Questions) -> Vec<(f64, bool)> {
    let attempts = questions
        .firsts()
        .filter_map(|first| row.entry.attempts[first]);
    attempts
        .filter_map(|own| Some((own.confidence?, own.right == 1.0)))
        .collect()
}
