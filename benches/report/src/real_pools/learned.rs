//! What fitting and tuning make of the real pools.

use anyhow::{Context, Result};
use clr_eval::{Approach, Evaluation, Figures, Goal, Method, Pool, Prices, Tuning, tune};
use clr_vote::ClrConfig;

use super::{accuracy_of, percent, points};

pub(super) const SOURCES: &str = "\
The pools with several signals or generators: `gsm8k-5scorers` is from StrictPRMBench too, and \
`gpqa-6models` from BoInf. `rewardmath-22scorers` (github.com/kimsh0507/RewardMATH_official, \
cde06ab, MIT) is constructed, with one right and nine wrong solutions a problem, so it tests the \
combining of verifiers and not voting. The others are from github.com/crux-eval/crux-eval.github.io \
(bbca815, MIT), github.com/TIGER-AI-Lab/MMLU-Pro (f418b11, Apache-2.0) and github.com/zlin7/UQ-NLG \
(ecaea91, MIT), with their own grades.\n";

pub(super) const FITTED_HEAD: &str = "\
### Every signal and generator\n\n\
In per cent, cross-validated by question. The best single source is one generator's majority, or \
best-of-N by one signal's mean, chosen in hindsight. ECE is at one sample, four, and all.\n\n\
| Pool | Majority | Best single source | Without labels | Fitted | Fitted less majority | Its ECE |\n\
|---|---|---|---|---|---|---|\n";

pub(super) const TUNED_HEAD: &str = "\
### Strategies\n\n\
From `clr tune`: held-out accuracy in per cent at mean cost, over random orders. A sample and a \
signal each cost 1, except in `mmlupro-8models`, whose prices are invented: 10 for \
`gemini-1.5-pro-002`, 8 for `jamba-1.5-large`, 5 for `Qwen1.5-110B`, 3 for \
`Meta-Llama-3_1-70B-Instruct` and 1 for the rest.\n\n\
| Pool | Budget | Learned | Its 95% interval | Fixed K | Early stop | Best generator | Split | Written |\n\
|---|---|---|---|---|---|---|---|---|\n";

const BUDGETS: [(&str, &[f64]); 7] = [
    ("math500-qwen", &[5.0, 13.0]),
    ("gsm8k-qwen", &[4.0]),
    ("gsm8k-5scorers", &[4.0]),
    ("mmlupro-8models", &[5.0]),
    ("cruxeval-4models", &[5.0]),
    ("gpqa-6models", &[5.0]),
    ("trivia-llama13b", &[6.0]),
];

const INVENTED_PRICES: [(&str, f64); 4] = [
    ("gemini-1.5-pro-002", 10.0),
    ("jamba-1.5-large", 8.0),
    ("Qwen1.5-110B", 5.0),
    ("Meta-Llama-3_1-70B-Instruct", 3.0),
];

pub(super) fn fitted_row(evaluation: &Evaluation) -> Option<String> {
    let fitted = evaluation.method(Method::Fitted)?;
    let signals = evaluation
        .signals
        .iter()
        .map(|(name, signal)| (name, signal.best_of_n));
    let generators = evaluation
        .generators
        .iter()
        .map(|(name, generator)| (name, generator.majority));
    let best = signals.chain(generators).max_by(|a, b| a.1.total_cmp(&b.1));
    let at_k = |k| Some(evaluation.by_k.iter().find(|at| at.k == k)?.fitted?.ece);
    let errors = [
        at_k(1),
        at_k(4),
        evaluation
            .calibration
            .as_ref()
            .map(|calibration| calibration.ece),
    ];
    let cells = [
        percent(evaluation.method(Method::Majority)?.accuracy),
        best.map_or("-".into(), |(name, accuracy)| {
            format!("{} ({name})", percent(accuracy))
        }),
        accuracy_of(evaluation, Method::Unlabelled),
        percent(fitted.accuracy),
        points(fitted.vs_majority),
        errors
            .map(|ece| ece.map_or("-".into(), |ece| format!("{ece:.3}")))
            .join(", "),
    ];
    Some(cells.join(" | "))
}

pub(super) fn invented_prices(evaluation: &Evaluation) -> Result<Prices> {
    let mut prices = Prices::default();
    for (generator, price) in INVENTED_PRICES {
        if evaluation.generators.contains_key(generator) {
            prices.set(generator, price)?;
        }
    }
    Ok(prices)
}

pub(super) fn tunings(name: &str, pools: &[Pool], evaluation: &Evaluation) -> Result<Vec<Tuning>> {
    let prices = invented_prices(evaluation)?;
    let is_tuned = |(pool, _): &&(&str, &[f64])| *pool == name && evaluation.calibration.is_some();
    let budgets = BUDGETS
        .iter()
        .filter(is_tuned)
        .flat_map(|(_, budgets)| *budgets);
    let at = |&budget: &f64| {
        tune(
            pools,
            &ClrConfig::default(),
            &prices,
            Goal::Cost(budget),
            0,
            &drop,
        )
    };
    budgets
        .map(at)
        .collect::<Result<_, _>>()
        .with_context(|| name.to_string())
}

fn at_cost(figures: &Figures) -> String {
    format!("{} at {:.1}", percent(figures.accuracy), figures.cost)
}

pub(super) fn tuned_row(tuning: &Tuning) -> String {
    let held_out = &tuning.held_out;
    let cell = |approach| {
        let figures: Option<&Figures> = held_out.approaches.get(&approach);
        figures.map_or("-".into(), at_cost)
    };
    let cells = [
        held_out.budget.to_string(),
        cell(Approach::Learned),
        held_out.approaches[&Approach::Learned]
            .accuracy_interval
            .map(percent)
            .join(" to "),
        cell(Approach::FixedK),
        cell(Approach::EarlyStop),
        cell(Approach::BestGenerator),
        cell(Approach::Split),
        match held_out.winner_budget < held_out.budget {
            true => format!(
                "{} for {}: {}",
                held_out.winner,
                held_out.winner_budget,
                at_cost(&held_out.figures)
            ),
            false => held_out.winner.to_string(),
        },
    ];
    cells.join(" | ")
}
