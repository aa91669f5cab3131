//! Agreement as a signal, on answers that seldom match.

use std::path::Path;

use anyhow::Result;
use clr_decide::{Method, Prepared};
use clr_eval::evaluate;
use clr_vote::ClrConfig;

use super::{accuracy_of, files_in, load, percent, pools_of};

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

/// It is empty if there is no such `folder`.
pub(super) fn table(folder: &Path) -> Result<String> {
    if !folder.is_dir() {
        return Ok(String::new());
    }
    let mut table = String::from(HEAD);
    for path in files_in(folder)? {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        table += &format!("| `{name}` | {} |\n", row(&load(&path, &name, false)?)?);
    }
    Ok(table)
}
