//! Scores a model or a strategy from a file, by deciding each problem just as `clr vote` would.

use clr_decide::{Familiarity, Learned, Prepared, Prices, Rules};
use clr_eval::{Attempt, Entry, Way};
use clr_methods::in_parallel;
use clr_record::Error;

use crate::{
    judge::Judge,
    preparer::failure,
    summary::{OnWarning, Warning},
};

/// What `judge` does on `problems`, which were read under `rules`. `None` unless it has learned something.
/// It fails where `clr vote` would: on problems that are unlike those that it learned from.
pub(crate) fn entry(
    judge: &Judge,
    rules: &Rules,
    problems: &[Prepared],
    prices: &Prices,
    on_warning: OnWarning<'_>,
) -> Result<Option<Entry>, Error> {
    let Some(learned) = &judge.learned else {
        return Ok(None);
    };
    let way = match learned {
        Learned::Strategy(_) => Way::Strategy,
        _ => Way::Model,
    };
    let mut judge = judge.clone();
    // Only the audit trail says which signals a strategy bought.
    judge.audit = way == Way::Strategy;
    let (decide, signals) = (judge.begin(rules).map_err(failure)?, learned.signals());
    let try_one = |place: usize| {
        let outcome = decide(&problems[place])?;
        let attempt = Attempt::of_outcome(&problems[place], &outcome, &signals, prices);
        Ok::<_, Error>((attempt, outcome.observation))
    };
    let mut entry = Entry::new(way, &signals, Vec::new());
    let mut familiarity = Familiarity::of(learned.model());
    for tried in in_parallel(problems.len(), try_one) {
        let (attempt, observation) = tried?;
        observation.iter().for_each(|seen| familiarity.add(seen));
        entry.attempts.push(Some(attempt));
    }
    familiarity.check().map_err(failure)?;
    familiarity
        .warnings()
        .into_iter()
        .map(Warning::new)
        .for_each(on_warning);
    if entry.way == Way::Model {
        entry.models = vec![learned.model().clone(); problems.len()];
    }
    Ok(Some(entry))
}
