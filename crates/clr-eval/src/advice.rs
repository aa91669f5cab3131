use std::collections::BTreeMap;

use crate::{Method, MethodReport};

/// Recommends a method only when its interval against majority is wholly above zero.
pub(crate) fn advise(
    methods: &BTreeMap<Method, MethodReport>,
    problems: usize,
    has_verdicts: bool,
) -> String {
    let majority = &methods[&Method::Majority];
    let candidates = || {
        methods
            .iter()
            .filter(|&(&method, _)| method <= Method::Fitted)
    };
    let gain = |report: &MethodReport| 100.0 * (report.accuracy - majority.accuracy);
    let proven = candidates()
        .filter(|(_, report)| report.vs_majority[0] > 0.0)
        .rev()
        .max_by(|a, b| a.1.accuracy.total_cmp(&b.1.accuracy));
    let best_gain = candidates()
        .map(|(_, report)| gain(report))
        .fold(0.0, f64::max);
    match proven {
        Some((method, report)) => {
            let [low, high] = report.vs_majority.map(|bound| 100.0 * bound);
            format!(
                "Use {method}: it beats majority vote by {:.1} points here (95% interval {low:.1} to {high:.1}).",
                gain(report)
            )
        }
        None if !has_verdicts => {
            let adaptive = &methods[&Method::ClrAdaptive];
            let drawn = 100.0 * adaptive.samples / majority.samples;
            format!(
                "There are no verdicts, so use majority vote; stopping early takes {drawn:.0}% of the samples for {:+.1} points.",
                gain(adaptive)
            )
        }
        None if best_gain >= 1.0 => {
            format!(
                "Your verifier may add up to {best_gain:.1} points, but {problems} problems are too few to tell, so grade more before you pay for it."
            )
        }
        None => format!(
            "On these {problems} problems your verifier adds nothing that can be told from chance, so use majority vote and save the calls."
        ),
    }
}
