//! The default vote beside one sample, above all on answers that seldom match.

use std::{collections::HashMap, path::Path};

use anyhow::Result;
use clr_decide::{Decider, Method, Preparation, Prepared, Rules};
use clr_eval::evaluate;
use clr_methods::{Questions, numbers::mean};
use clr_vote::ClrConfig;

use super::{accuracy_of, files_in, load, percent, points, pools_of};

/// The folder of pools whose answers seldom match.
const FREE: &str = "free";
const GROUP: usize = 8;

const GROUPS_HEAD: &str = "### The default vote against one sample\n\n\
Each problem's samples are cut, in file order, into whole groups of 8, or taken whole if they are fewer. Each group is voted on with \
default settings and no signals. The interval of the gain is over problems, by the normal approximation. \"Equal answers only\" is the same vote without the steps on parts, so that the shortest wins a tie. \
A merged answer that no sample gave is graded by the gold answer. `humaneval-code` is from github.com/terryyz/ice-score (4e45c6d, MIT), \
`entities-json` and `intents-json` from github.com/stephenleo/llm-structured-output-benchmarks (8090959, Apache-2.0), and \
`tau-airline` from github.com/sierra-research/tau-bench (59a200c, MIT).\n\n\
| Pool | Votes | One sample | The vote | Its gain (95%) | Equal answers only | With `--merge-fields` |\n|---|---|---|---|---|---|---|\n";

const HEADLINE_HEAD: &str =
    "| Answers | Pool | One sample | The vote | Gain, at 95% | Does it help? |";
/// The pools that the README shows, and what their answers are.
const HEADLINE_POOLS: [(&str, &str); 8] = [
    ("math500-qwen", "Maths"),
    ("gsm8k-qwen", "Easy maths"),
    ("steps-selfchecked", "Reasoning that nearly ties"),
    ("rewardmath-22scorers", "Maths with no two answers alike"),
    ("humaneval-code", "Code"),
    ("entities-json", "JSON with many fields"),
    ("intents-json", "JSON with one list"),
    ("tau-airline", "An agent's tool calls"),
];

const FITTED_HEAD: &str = "\n### Agreement as a signal\n\n\
On all samples of each problem. The fitted vote reads each answer's agreement beside the pool's signals and generators, and is \
cross-validated by problem. The best signal is chosen in hindsight, and picks the sample that it rates highest.\n\n\
| Pool | Problems | One sample | Agreement alone | Best signal alone | Fitted |\n|---|---|---|---|---|---|\n";

/// Preparing has taken the signals out of the samples of `problems`.
fn groups(problems: &[Prepared], rules: &Rules) -> Result<Vec<Prepared>> {
    let mut groups = Vec::new();
    for (place, Prepared { problem, .. }) in problems.iter().enumerate() {
        for samples in problem
            .samples
            .chunks_exact(GROUP.min(problem.samples.len()))
        {
            let mut group = problem.clone();
            group.samples = samples.to_vec();
            let mut preparation = Preparation::new(rules);
            preparation.grade = true;
            let mut prepared = preparation.prepare(group)?;
            prepared.pool.set_question(place as u64);
            groups.push(prepared);
        }
    }
    Ok(groups)
}

/// For each group, 1 if the default vote is right and else 0.
fn grades(groups: &[Prepared]) -> Result<Vec<f64>> {
    let decider = Decider::new(Method::Clr);
    let grade = |group: &Prepared| Ok(group.is_right(&decider.decide(group)?).into());
    groups.iter().map(grade).collect()
}

fn accuracy(groups: &[Prepared]) -> Result<String> {
    Ok(percent(mean(grades(groups)?)))
}

/// The cells of a pool's row in the report, and of its row in the README.
fn groups_row(problems: &[Prepared], has_parts: bool) -> Result<[String; 2]> {
    let mut rules = Rules::default();
    let mut voted = groups(problems, &rules)?;
    let share_right = |group: &Prepared| {
        mean(
            group
                .pool
                .samples()
                .iter()
                .map(|ballot| ballot.correct.into()),
        )
    };
    let (one, vote) = (
        Vec::from_iter(voted.iter().map(share_right)),
        grades(&voted)?,
    );
    let questions = Questions::of(voted.iter().map(|group| &group.pool));
    let (_, gain) = questions.mean_interval(vote.iter().zip(&one).map(|(vote, one)| vote - one));
    let [one, vote] = [one, vote].map(|grades| percent(mean(grades)));
    let helps = if gain[0] > 0.0 { "yes" } else { "not shown" };
    let headline = format!("{one}% | {vote}% | {} | {helps}", points(gain));
    let mut cells = vec![voted.len().to_string(), one, vote, points(gain)];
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
    cells.resize(6, "-".into());
    Ok([cells.join(" | "), headline])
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

/// The tables of the report, and that of the README. They are empty if `data` has no pools whose answers seldom match.
pub(super) fn tables(data: &Path) -> Result<[String; 2]> {
    if !data.join(FREE).is_dir() {
        return Ok(Default::default());
    }
    let [mut by_group, mut fitted] = [GROUPS_HEAD, FITTED_HEAD].map(String::from);
    let mut headlines = HashMap::new();
    for folder in [FREE, "votes", "signals", "self"] {
        let files = data
            .join(folder)
            .is_dir()
            .then(|| files_in(&data.join(folder)));
        for path in files.transpose()?.unwrap_or_default() {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let problems = load(&path, &name, false)?;
            let [row, headline] = groups_row(&problems, folder == FREE)?;
            by_group += &format!("| `{name}` | {row} |\n");
            headlines.insert(name.to_string(), headline);
            if folder == FREE {
                fitted += &format!("| `{name}` | {} |\n", fitted_row(&problems)?);
            }
        }
    }
    let mut headline = format!("{HEADLINE_HEAD}\n|---|---|---|---|---|---|\n");
    for (name, answers) in HEADLINE_POOLS {
        headline.extend(
            headlines
                .get(name)
                .map(|row| format!("| {answers} | `{name}` | {row} |\n")),
        );
    }
    Ok([by_group + &fitted, headline])
}
