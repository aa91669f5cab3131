//! What strategies that were tuned without labels get right, by the labels that they never saw.

use anyhow::Result;
use clr_decide::{Prepared, Procedure, tune_unlabelled};
use clr_eval::{Goal, Prices, Strategy, tune};
use clr_methods::numbers::mean;
use clr_vote::ClrConfig;

use super::{percent, pools_of};

pub(super) const HEAD: &str = "\
### Strategies without labels\n\n\
A strategy is tuned on every other problem and replayed on the rest, both ways round, with the samples in file order. \
Accuracy is by the real grades, in per cent at mean cost. Agreement is what `clr tune --unlabelled` reported. Prices are \
as above.\n\n\
| Pool | Budget | Tuned with labels | Without | Its agreement with the full vote |\n|---|---|---|---|---|\n";

const BUDGETS: [(&str, f64); 7] = [
    ("gsm8k-qwen", 3.0),
    ("math500-qwen", 4.0),
    ("math500-qwen", 5.0),
    ("gpqa-unscored", 5.0),
    ("cruxeval-4models", 5.0),
    ("mmlupro-8models", 5.0),
    ("trivia-llama13b", 6.0),
];

/// The grade and the cost on each of `problems`.
fn replayed(strategy: Strategy, problems: &[Prepared]) -> Result<Vec<[f64; 2]>> {
    let procedure = Procedure::following(strategy);
    let replay = |prepared: &Prepared| {
        let outcome = procedure.replay(prepared)?;
        Ok([
            prepared.is_right(&outcome).into(),
            outcome.cost.unwrap_or_default(),
        ])
    };
    problems.iter().map(replay).collect()
}

fn row(problems: &[Prepared], prices: &Prices, budget: f64) -> Result<String> {
    let halves =
        [0, 1].map(|first| Vec::from_iter(problems.iter().skip(first).step_by(2).cloned()));
    let (config, goal) = (ClrConfig::default(), Goal::Cost(budget));
    let (mut with, mut without, mut agreements) = (Vec::new(), Vec::new(), Vec::new());
    for [seen, unseen] in [[&halves[0], &halves[1]], [&halves[1], &halves[0]]] {
        let pools = pools_of(seen);
        with.extend(replayed(
            tune(&pools, &config, prices, goal, 0, &drop)?.strategy,
            unseen,
        )?);
        let tuning = tune_unlabelled(pools, &config, prices, goal, 0, &drop)?;
        agreements.push(tuning.held_out.figures.accuracy);
        without.extend(replayed(tuning.strategy, unseen)?);
    }
    let [with, without] = [with, without].map(|scores| {
        let [accuracy, cost] = [0, 1].map(|figure| mean(scores.iter().map(|own| own[figure])));
        format!("{} at {cost:.1}", percent(accuracy))
    });
    Ok(format!(
        "{budget} | {with} | {without} | {}",
        percent(mean(agreements))
    ))
}

/// The lines of the table for the pool called `name`.
pub(super) fn rows(name: &str, problems: &[Prepared], prices: &Prices) -> Result<String> {
    let budgets = BUDGETS.iter().filter(|(pool, _)| *pool == name);
    budgets
        .map(|&(_, budget)| {
            Ok(format!(
                "| `{name}` | {} |\n",
                row(problems, prices, budget)?
            ))
        })
        .collect()
}
