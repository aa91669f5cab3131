//! The default vote beside one sample, above all on answers that seldom match.

use std::path::Path;

use anyhow::Result;
use clr_decide::{Decider, Method, Preparation, Prepared, Rules};
use clr_eval::evaluate;
use clr_vote::ClrConfig;

use super::{accuracy_of, files_in, load, percent, pools_of};

/// The folder of pools whose answers seldom match.
const FREE: &str = "free";
const GROUP: usize = 8;

const GROUPS_HEAD: &str = "### The default vote against one sample\n\n\
Each problem's samples are cut, in file order, into whole groups of 8, or taken whole if they are fewer. Each group is voted on with \
default settings and no signals. \"Equal answers only\" is the same vote without the steps on parts, so that the shortest wins a tie. \
A merged answer that no sample gave is graded by the gold answer. `humaneval-code` is from github.com/terryyz/ice-score (4e45c6d, MIT), \
`entities-json` and `intents-json` from github.com/stephenleo/llm-structured-output-benchmarks (8090959, Apache-2.0), and \
`tau-airline` from github.com/sierra-research/tau-bench (59a200c, MIT).\n\n\
| Pool | Votes | One sample | The vote | Equal answers only | With `--merge-fields` |\n|---|---|---|---|---|---|\n";

const FITTED_HEAD: &str = "\n### Agreement as a signal\n\n\
On all samples of each problem. The fitted vote reads each answer's agreement beside the pool's signals and generators, and is \
cross-validated by problem. The best signal is chosen in hindsight, and picks the sample that it rates highest.\n\n\
| Pool | Problems | One sample | Agreement alone | Best signal alone | Fitted |\n|---|---|---|---|---|---|\n";

/// Preparing has taken the signals out of the samples of `problems`.
fn groups(problems: &[Prepared], rules: &Rules) -> Result<Vec<Prepared>> {
    let mut groups = Vec::new();
    for Prepared { problem, .. } in problems {
        for samples in problem
            .samples
            .chunks_exact(GROUP.min(problem.samples.len()))
        {
            let mut group = problem.clone();
            group.samples = samples.to_vec();
            let mut preparation = Preparation::new(rules);
            preparation.grade = true;
            groups.push(preparation.prepare(group)?);
        }
    }
    Ok(groups)
}

fn accuracy(groups: &[Prepared]) -> Result<String> {
    let decider = Decider::by_method(Method::Clr, ClrConfig::default());
    let mut right = 0;
    for group in groups {
        right += usize::from(group.is_right(&decider.decide(group)?));
    }
    Ok(percent(right as f64 / groups.len() as f64))
}

fn groups_row(problems: &[Prepared], has_parts: bool) -> Result<String> {
    let mut rules = Rules::default();
    let mut voted = groups(problems, &rules)?;
    let share_right = |group: &Prepared| {
        let ballots = group.pool.samples();
        ballots.iter().filter(|ballot| ballot.correct).count() as f64 / ballots.len() as f64
    };
    let one_sample = voted.iter().map(share_right).sum::<f64>() / voted.len() as f64;
    let mut cells = vec![
        voted.len().to_string(),
        percent(one_sample),
        accuracy(&voted)?,
    ];
    if has_parts {
        for group in &mut voted {
            let mut ballots = group.pool.samples().to_vec();
            ballots.iter_mut().for_each(|ballot| ballot.parts = None);
            group.pool = clr_decide::Pool::new(ballots)?;
        }
        cells.push(accuracy(&voted)?);
        rules.merge_fields = true;
        if problems.iter().all(|own| own.problem.gold.is_some()) {
            cells.push(accuracy(&groups(problems, &rules)?)?);
        }
    }
    cells.resize(5, "-".into());
    Ok(cells.join(" | "))
}

fn fitted_row(problems: &[Prepared]) -> Result<String> {
    let evaluation = evaluate(&pools_of(problems), &ClrConfig::default(), 0)?;
    let of = |method| accuracy_of(&evaluation, method);
    let best = evaluation
        .signals
        .iter()
        .max_by(|a, b| a.1.best_of_n.total_cmp(&b.1.best_of_n));
    let cells = [
        evaluation.problems.to_string(),
        percent(evaluation.pass_at_1),
        of(Method::Majority),
        best.map_or("-".into(), |(name, signal)| {
            format!("{} ({name})", percent(signal.best_of_n))
        }),
        of(Method::Fitted),
    ];
    Ok(cells.join(" | "))
}

/// They are empty if `data` has no pools whose answers seldom match.
pub(super) fn tables(data: &Path) -> Result<String> {
    if !data.join(FREE).is_dir() {
        return Ok(String::new());
    }
    let [mut by_group, mut fitted] = [GROUPS_HEAD, FITTED_HEAD].map(String::from);
    for folder in [FREE, "votes", "signals", "self"] {
        let files = data
            .join(folder)
            .is_dir()
            .then(|| files_in(&data.join(folder)));
        for path in files.transpose()?.unwrap_or_default() {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let problems = load(&path, &name, false)?;
            by_group += &format!(
                "| `{name}` | {} |\n",
                groups_row(&problems, folder == FREE)?
            );
            if folder == FREE {
                fitted += &format!("| `{name}` | {} |\n", fitted_row(&problems)?);
            }
        }
    }
    Ok(by_group + &fitted)
}
