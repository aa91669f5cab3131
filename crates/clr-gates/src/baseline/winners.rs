//! Holds the winners of each vote against those that were stored.

use clr_vote::Result;

use super::{
    file::{ACCEPT, Stored},
    votes::Votes,
};
use crate::report::{Check, Finding};

const MOST_CHANGES_SHOWN: usize = 3;

/// A check for each of `all`. The first has the control, and the figure of them all.
pub(super) fn checks(all: &mut [Votes<'_>], stored: &mut Stored<'_>) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for votes in all.iter_mut() {
        let key = format!("{}, winners", votes.name);
        let now = votes.winners()?;
        stored.offer(key.clone(), now.join(" "));
        let mut check = Check::alone(match stored.get(&key) {
            Some(before) => same_winners(&votes.name, before, &now),
            None => {
                let path = stored.path.display();
                let fault =
                    format!("{path} has no `{key}`; run once with {ACCEPT}=1 to store them");
                Finding::new(false, fault)
            }
        });
        if checks.is_empty() {
            check.controls.push(control(&votes.name, now));
        }
        checks.push(check);
    }
    let changed = checks.iter().filter(|check| !check.subject.holds).count();
    let figure = format!("{changed} of {} ways to vote have other winners", all.len());
    if let Some(first) = checks.first_mut() {
        first.subject.figures.push([figure, "none".into()]);
    }
    Ok(checks)
}

/// It has words of its own, so that a search of a log for a failure does not find it.
fn control(name: &str, mut winners: Vec<String>) -> Finding {
    let before = winners.join(" ");
    winners[0] = "another".into();
    let holds = same_winners(name, &before, &winners).holds;
    Finding::new(holds, "a list of winners with one replaced")
}

fn same_winners(name: &str, before: &str, now: &[String]) -> Finding {
    let before: Vec<&str> = before.split_whitespace().collect();
    let pools = now.len();
    if before.len() != pools {
        let stored = before.len();
        let fault = format!("{name} has {pools} pools, and the baseline has {stored}");
        return Finding::new(false, fault);
    }
    let changed: Vec<usize> = (0..pools)
        .filter(|&pool| before[pool] != now[pool])
        .collect();
    if changed.is_empty() {
        return Finding::new(
            true,
            format!("{name} has the baseline's winner in all {pools} pools"),
        );
    }
    let change = |&pool: &usize| {
        format!(
            "pool {pool} from trajectory {} to {}",
            before[pool], now[pool]
        )
    };
    let first: Vec<String> = changed
        .iter()
        .take(MOST_CHANGES_SHOWN)
        .map(change)
        .collect();
    Finding::new(
        false,
        format!(
            "{name} has a CHANGED WINNER in {} of {pools} pools: {}",
            changed.len(),
            first.join(", ")
        ),
    )
}
