//! Agreement as a signal, on answers that seldom match.

use std::path::Path;

use anyhow::Result;
use clr_decide::{Method, Prepared};
use clr_eval::evaluate;
use clr_vote::ClrConfig;

use super::{accuracy_of, load, percent, pools_of, table_of};

const HEAD: &str = "### Agreement as a signal\n\n\
On all samples of each problem. The fitted vote reads each answer's agreement beside the pool's signals and generators, and is \
cross-validated by problem. The best signal is chosen in hindsight, and picks the sample that it rates highest.\n\n\
| Pool | Problems | One sample | Agreement alone | Best signal alone | Fitted |\n|---|---|---|---|---|---|\n";

fn row(problems: &[Prepared]) -> Result<String> {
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

pub(super) fn table(folder: &Path) -> Result<String> {
    table_of(folder, HEAD, |path, name| row(&load(path, name, false)?))
}
