//! Says in one sentence what an evaluation means for the user.

use std::collections::BTreeMap;

use clr_decide::Method;

use crate::report::MethodReport;

/// A gain of fewer points is not worth grading more problems for.
const NOTABLE_GAIN: f64 = 1.0;

/// Recommends a method only when its interval against majority is wholly above zero.
pub(crate) fn advise(
    methods: &BTreeMap<Method, MethodReport>,
    problems: usize,
    has_signals: bool,
) -> String {
    let majority = &methods[&Method::Majority];
    let gain = |report: &MethodReport| 100.0 * (report.accuracy - majority.accuracy);
    let candidates = || methods.iter().filter(|(method, _)| !method.saves_calls());
    // Of equally good ones, the first listed is the simplest.
    let proven = candidates().filter(|(_, report)| report.vs_majority[0] > 0.0);
    let best_proven = proven.min_by(|(_, a), (_, b)| b.accuracy.total_cmp(&a.accuracy));
    if let Some((method, report)) = best_proven {
        let [low, high] = report.vs_majority.map(|bound| 100.0 * bound);
        let gain = gain(report);
        return format!(
            "Use {method}: it beats majority vote by {gain:.1} points here \
             (95% interval {low:.1} to {high:.1})."
        );
    }
    if !has_signals {
        let adaptive = &methods[&Method::ClrAdaptive];
        let drawn = 100.0 * adaptive.samples / majority.samples;
        let gain = gain(adaptive);
        return format!(
            "There are no verdicts, so use majority vote; \
             stopping early takes {drawn:.0}% of the samples for {gain:+.1} points."
        );
    }
    let best_gain = candidates()
        .map(|(_, report)| gain(report))
        .fold(0.0, f64::max);
    if best_gain >= NOTABLE_GAIN {
        return format!(
            "Your verifier may add up to {best_gain:.1} points, but {problems} problems are too few \
             to tell, so grade more before you pay for it."
        );
    }
    format!(
        "On these {problems} problems your verifier adds nothing that can be told from chance, \
         so use majority vote and save the calls."
    )
}
