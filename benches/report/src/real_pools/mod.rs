//! Figures on real sample pools. They are reported and never gated.

mod agreement;
mod curiosity;
mod default_vote;
mod early_stop;
mod learned;
mod self_verified;
mod unlabelled;

use std::{
    fs,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clr_benches::points;
use clr_decide::Procedure;
use clr_eval::{Calibration, Evaluation, Method, Pool, Row, evaluate};
use clr_pipeline::{Prepared, Preparer, read_cost_table, verification_cost_table};
use clr_vote::ClrConfig;

const SOURCES: &str = "Reported, not gated. **These verdicts are step scores from reward models**, not the paper's self-verified claims, of \
which no public record was found. The `math500` and `gsm8k` pools come from StrictPRMBench (github.com/staged-benchmark-2026/StrictPRMBench, \
2ad65ed, CC-BY-4.0), with the benchmarks' own gold answers; `gsm8k-embedded` makes claim vectors from three scorers. The `unscored` pools \
have no verdicts and come from github.com/jkomiyama/BoInf-code-publish (fbcb097, MIT). Grades are math-verify's, which in `math500-text` \
count boxed answers only. None of the data is in this repository. Intervals are 95% bootstraps over problems.\n";

const HEADS: [&str; 4] = [
    "### Accuracy (G1)\n\nIn per cent. The best fixed method is chosen in hindsight.\n\n\
     | Pool | Problems x K | pass@1 | Oracle | Majority | CLR | CLR less majority | Best fixed |\n|---|---|---|---|---|---|---|---|\n",
    "### Calls\n\nCalls are the samples and the checks for one problem. Verifying everything takes 2K. `clr solve` verifies lazily in at \
     most three rounds. Adaptive also stops drawing early, which is approximate. The last two columns spend the same number of calls.\n\n\
     | Pool | Lazy: verified | Winners changed | Calls in three rounds | Adaptive: accuracy | Adaptive: calls | CLR at K/2 | Majority at K |\n\
     |---|---|---|---|---|---|---|---|\n",
    "### Calibration of the verdicts (G2)\n\nEach verdict is scored against the grade of its whole trajectory, since steps have no labels.\n\n\
     | Pool | ECE | Brier skill |\n|---|---|---|\n",
    "### Learning when to verify\n\nFrom `clr cost table` and `clr cost fit --rule f_top_gap`, as problems verified / wrong answers. Lazy \
     verification always gives CLR's answers, and its calls are counted in whole problems' worth of samples.\n\n\
     | Pool | Never | Always | Gap rule | Learned | Its gate | Lazy |\n|---|---|---|---|---|---|---|\n",
];

/// A pool's directions are in `NAME-directions.json`, where `NAME` starts its own name.
fn load(path: &Path, name: &str, is_exact: bool) -> Result<Vec<Prepared>> {
    let directions = path.with_file_name(format!(
        "{}-directions.json",
        name.split('-').next().unwrap_or(name)
    ));
    let mut preparer = Preparer::default();
    let mut problems = Vec::new();
    preparer.grade = true;
    preparer.rules.exact = is_exact;
    preparer.directions = directions
        .exists()
        .then(|| clr_io::read_json(&directions))
        .transpose()?;
    preparer.read(&[path], drop, |problem| {
        problems.push(problem);
        ControlFlow::Continue(())
    });
    Ok(problems
        .into_iter()
        .filter(|problem| !problem.as_ref().is_ok_and(|own| !own.graded))
        .collect::<Result<_, _>>()?)
}

fn pools_of(problems: &[Prepared]) -> Vec<Pool> {
    problems
        .iter()
        .map(|problem| problem.pool.clone())
        .collect()
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths
        .filter(|path| path.extension() == Some("jsonl".as_ref()))
        .collect();
    files.sort();
    Ok(files)
}

/// A table with the cells that `row` gives for each pool of `folder`, by its path and name. It is empty if there
/// is no such folder.
fn table_of(
    folder: &Path,
    head: &str,
    row: impl Fn(&Path, &str) -> Result<String>,
) -> Result<String> {
    if !folder.is_dir() {
        return Ok(String::new());
    }
    let mut table = String::from(head);
    for path in files_in(folder)? {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        table += &format!("| `{name}` | {} |\n", row(&path, &name)?);
    }
    Ok(table)
}

pub(crate) fn report(folder: &Path) -> Result<String> {
    let mut files = files_in(folder)?;
    for part in ["votes", "signals"]
        .map(|name| folder.join(name))
        .iter()
        .filter(|part| part.is_dir())
    {
        files.retain(|file| file.parent() != Some(folder));
        files.extend(files_in(part)?);
    }
    ensure!(
        !files.is_empty(),
        "there are no .jsonl pools in {}",
        folder.display()
    );
    let [accuracy, calls, calibration, cost] = HEADS;
    let mut tables = [
        accuracy,
        calls,
        calibration,
        cost,
        curiosity::HEAD,
        learned::FITTED_HEAD,
    ]
    .map(String::from);
    let mut tuned = String::from(learned::TUNED_HEAD);
    let mut without_labels = String::from(unlabelled::HEAD);
    for path in files {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        eprintln!("real pool {name}");
        let problems = load(&path, &name, false)?;
        let pools = pools_of(&problems);
        let evaluation = evaluate(&pools, &ClrConfig::default(), 0)
            .with_context(|| path.display().to_string())?;
        let scored = evaluation.verified > 0.0;
        let cost = scored.then(|| {
            cost_row(&problems, &evaluation)
                .unwrap_or_else(|error| format!("not fitted: {error} | | | | |"))
        });
        let has_only_verdicts = evaluation.generators.is_empty()
            && evaluation.signals.keys().all(|name| name == "verdicts");
        let rows = [
            has_only_verdicts.then(|| accuracy_row(&evaluation)),
            has_only_verdicts
                .then(|| calls_row(&evaluation, &problems))
                .transpose()?,
            scored.then(|| calibration_row(&pools)),
            cost,
            curiosity::row(&pools)?,
            learned::fitted_row(&evaluation),
        ];
        let tunings = learned::tunings(&name, &pools, &evaluation)?;
        tuned.extend(
            tunings
                .iter()
                .map(|tuning| format!("| `{name}` | {} |\n", learned::tuned_row(tuning))),
        );
        if evaluation.calibration.is_some() {
            without_labels +=
                &unlabelled::rows(&name, &problems, &learned::invented_prices(&evaluation)?)?;
        }
        for (table, row) in tables.iter_mut().zip(rows) {
            table.extend(row.map(|row| format!("| `{name}` | {row} |\n")));
        }
    }
    let parts = [
        SOURCES,
        learned::SOURCES,
        &self_verified::table(&folder.join("self"))?,
        &tables.join("\n"),
        &tuned,
        &without_labels,
        &default_vote::table(folder)?,
        &early_stop::table(&folder.join("votes"))?,
        &agreement::table(&folder.join("free"))?,
    ];
    Ok(parts.join("\n"))
}

fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

/// A cell, which has a dash if the method was not tried.
fn accuracy_of(evaluation: &Evaluation, method: Method) -> String {
    evaluation
        .method(method)
        .map_or("-".into(), |report| percent(report.accuracy))
}

/// Without verdicts, a method that goes by them comes to the majority vote.
fn row_of(evaluation: &Evaluation, method: Method) -> &Row {
    evaluation
        .method(method)
        .unwrap_or(evaluation.rows.majority())
}

fn accuracy_row(evaluation: &Evaluation) -> String {
    let of = |method| accuracy_of(evaluation, method);
    let fixed: Vec<Method> = Method::all()
        .filter(|&own| own.is_fixed() && evaluation.method(own).is_some())
        .collect();
    let accuracy = |&method: &Method| row_of(evaluation, method).accuracy;
    let best = fixed
        .into_iter()
        .rev()
        .max_by(|a, b| accuracy(a).total_cmp(&accuracy(b)))
        .unwrap_or(Method::Majority);
    let clr = row_of(evaluation, Method::Clr);
    let size = format!("{} x {:.0}", evaluation.problems, clr.samples);
    let cells = [
        size,
        percent(evaluation.pass_at_1),
        percent(evaluation.oracle),
        of(Method::Majority),
        of(Method::Clr),
        evaluation
            .method(Method::Clr)
            .map_or("-".into(), |own| points(own.vs_majority)),
    ];
    format!("{} | {} ({best})", cells.join(" | "), of(best))
}

/// The mean calls of replaying `clr solve`'s default plan on each problem.
fn calls_in_rounds(problems: &[Prepared]) -> Result<f64> {
    let mut calls = 0;
    for prepared in problems {
        let mut procedure = Procedure::new(prepared.pool.samples().len());
        procedure.audit = true;
        let samples = procedure
            .replay(prepared)?
            .audit
            .unwrap_or_default()
            .trajectories;
        let verified = samples.iter().filter(|own| own.reliability.is_some());
        calls += samples.len() + verified.count();
    }
    Ok(calls as f64 / problems.len() as f64)
}

fn calls_row(evaluation: &Evaluation, problems: &[Prepared]) -> Result<String> {
    let [full, lazy, adaptive] = [Method::Clr, Method::ClrLazy, Method::ClrAdaptive]
        .map(|method| row_of(evaluation, method));
    let cluster = |place: usize, row: &Row| {
        row.choice(place)
            .map(|index| problems[place].pool.samples()[index].cluster)
    };
    let changed = (0..problems.len())
        .filter(|&place| cluster(place, full) != cluster(place, lazy))
        .count();
    let equal = evaluation.equal_calls.last().map_or("- | -".into(), |at| {
        format!("{} | {}", percent(at.clr), percent(at.majority))
    });
    Ok(format!(
        "{}% | {changed} | {:.1} | {} | {:.1} | {equal}",
        percent(lazy.verifications / full.samples),
        calls_in_rounds(problems)?,
        percent(adaptive.accuracy),
        adaptive.samples + adaptive.verifications
    ))
}

fn calibration_row(pools: &[Pool]) -> String {
    const ROUNDS: usize = 200;
    let measure = |pools: &mut dyn Iterator<Item = &Pool>| {
        let samples = pools.flat_map(Pool::samples);
        let pairs = samples.flat_map(|sample| {
            sample
                .verdicts
                .iter()
                .flatten()
                .map(|&verdict| (verdict.into(), sample.correct))
        });
        let calibration = Calibration::of(&pairs.collect::<Vec<_>>());
        [calibration.ece, calibration.brier_skill]
    };
    let mut rng = fastrand::Rng::with_seed(0);
    let mut rounds: Vec<_> = (0..ROUNDS)
        .map(|_| measure(&mut (0..pools.len()).map(|_| &pools[rng.usize(..pools.len())])))
        .collect();
    let point = measure(&mut pools.iter());
    let cells = [0, 1].map(|at| {
        rounds.sort_by(|a, b| a[at].total_cmp(&b[at]));
        format!(
            "{:.3} ({:.3} to {:.3})",
            point[at],
            rounds[ROUNDS / 40][at],
            rounds[ROUNDS - 1 - ROUNDS / 40][at]
        )
    });
    cells.join(" | ")
}

fn cost_row(problems: &[Prepared], evaluation: &Evaluation) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("cost-table.csv");
    fs::write(
        &path,
        verification_cost_table(problems, &ClrConfig::default())?,
    )?;
    let study = clr_cost::fit(
        &read_cost_table(&path)?,
        "f_top_gap",
        &clr_cost::Plan::default(),
    )?;
    let cell = |name: &str| {
        study
            .policies
            .iter()
            .find(|own| own.policy == name)
            .map(|own| format!("{} / {}", own.calls, own.cost))
    };
    let lazy = row_of(evaluation, Method::ClrLazy);
    let count = problems.len() as f64;
    let cells = ["never", "always", "rule", "selected"]
        .map(|name| cell(name).unwrap_or_default())
        .join(" | ");
    let gate = format!("{:?}", study.gate).to_lowercase();
    Ok(format!(
        "{cells} | {gate} | {:.0} / {:.0}",
        count * lazy.verifications / lazy.samples,
        count * (1.0 - lazy.accuracy)
    ))
}
