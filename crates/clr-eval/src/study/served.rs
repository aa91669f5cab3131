//! What voting did to the requests in a server's log.

use std::collections::HashMap;

use clr_decide::{Decider, Prepared, Prices};
use clr_methods::{Method, numbers::mean, signal_names};
use clr_vote::Result;
use serde::Serialize;

use crate::rows::Attempt;

/// The requests of a log, or of one group in it. A shadow counts as what its vote would have served. Shares run
/// from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Served {
    /// How many were voted on.
    pub requests: usize,
    /// How many of those were shadows.
    pub shadows: usize,
    /// The calls for all of them.
    pub calls: u64,
    /// The tokens of those calls, prompts included.
    pub tokens: u64,
    /// What they cost.
    pub cost: f64,
    /// The share whose answer is not the first sample's.
    pub changed: f64,
    /// The share on which the vote abstained.
    pub abstained: f64,
    /// How right they were, if any has a gold answer.
    #[serde(flatten)]
    pub graded: Option<ServedAccuracy>,
}

/// Of the requests that have a gold answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ServedAccuracy {
    /// How many there are.
    pub graded: usize,
    /// That of what was served. An abstention counts as wrong.
    pub accuracy: f64,
    /// That of the first sample, which is what a client gets with no vote.
    pub first_accuracy: f64,
    /// A paired 95% bootstrap interval for the one less the other.
    pub vs_first: [f64; 2],
}

/// One line of a log.
pub(super) struct Request {
    is_shadow: bool,
    calls: u64,
    tokens: u64,
    cost: f64,
    changed: bool,
    abstained: bool,
    question: Option<u64>,
    /// Whether what was served is right, and whether the first sample is.
    grades: Option<[bool; 2]>,
}

impl Request {
    pub(super) fn of(prepared: &Prepared, prices: &Prices) -> Result<Option<Self>> {
        let Prepared { problem, pool, .. } = prepared;
        let Some(logged) = problem.logged() else {
            return Ok(None);
        };
        let first = pool.samples().iter().find(|ballot| !ballot.failed);
        let winner = logged.winner.map(|place| &pool.samples()[place]);
        let mut changed = (logged.winner).is_some_and(|place| pool.differs_from_the_first(place));
        let mut is_right = winner.is_some_and(|ballot| ballot.correct);
        // No sample holds an answer that was merged, so it is built again.
        if winner.is_some() && prepared.rules().merge_fields {
            let outcome = Decider::new(Method::Clr).decide(prepared)?;
            if outcome.closest.is_some() {
                (changed, is_right) = (true, prepared.is_right(&outcome));
            }
        }
        let drawn = Attempt::drawing(pool.samples(), prices);
        let bought = drawn.reading_all(&signal_names([pool])?, pool, prices);
        let usage = problem.usage.as_deref().copied().unwrap_or_default();
        // An older line has no bill, and its samples must stand for one.
        let or_else = |billed: u64, counted: f64| if billed > 0 { billed } else { counted as u64 };
        let tokens = usage.prompt_tokens.saturating_add(usage.completion_tokens);
        let billed = usage.cost.filter(|_| *prices == Prices::default());
        Ok(Some(Self {
            is_shadow: logged.is_shadow,
            calls: or_else(usage.calls, bought.samples + bought.verifications),
            tokens: or_else(tokens, bought.tokens),
            cost: billed.unwrap_or(bought.cost),
            changed,
            abstained: winner.is_none(),
            question: problem.question_digest(),
            grades: (prepared.graded).then(|| [is_right, first.is_some_and(|own| own.correct)]),
        }))
    }
}

impl ServedAccuracy {
    fn of(requests: &[&Request], seed: u64) -> Option<Self> {
        let graded = || (requests.iter()).filter_map(|own| Some((own.question, own.grades?)));
        graded().next()?;
        // A question that is asked again and again is one piece of evidence.
        let (mut places, mut questions) = (HashMap::new(), Vec::<(f64, f64)>::new());
        for (question, [served, first]) in graded() {
            let new = questions.len();
            let place = question.map_or(new, |own| *places.entry(own).or_insert(new));
            questions.resize(new.max(place + 1), (0.0, 0.0));
            questions[place].0 += f64::from(served) - f64::from(first);
            questions[place].1 += 1.0;
        }
        // Lines are logged as their votes end, and that order must not steer the bootstrap.
        questions.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Some(Self {
            graded: graded().count(),
            accuracy: mean(graded().map(|(_, [served, _])| served.into())),
            first_accuracy: mean(graded().map(|(_, [_, first])| first.into())),
            vs_first: clr_gates::grouped_interval(&questions, seed),
        })
    }
}

impl Served {
    pub(super) fn of<'a>(
        lines: impl Iterator<Item = &'a Option<Request>>,
        seed: u64,
    ) -> Option<Self> {
        let requests: Vec<&Request> = lines.flatten().collect();
        let total = |count: fn(&Request) -> u64| {
            let counts = requests.iter().map(|&own| count(own));
            counts.fold(0, u64::saturating_add)
        };
        (!requests.is_empty()).then(|| Self {
            requests: requests.len(),
            shadows: requests.iter().filter(|own| own.is_shadow).count(),
            calls: total(|own| own.calls),
            tokens: total(|own| own.tokens),
            cost: requests.iter().map(|own| own.cost).sum(),
            changed: mean(requests.iter().map(|own| own.changed.into())),
            abstained: mean(requests.iter().map(|own| own.abstained.into())),
            graded: ServedAccuracy::of(&requests, seed),
        })
    }
}

#[test]
fn the_order_of_a_log_does_not_move_its_interval() {
    let request = |nth: u64| Request {
        is_shadow: true,
        calls: 8,
        tokens: 0,
        cost: 8.0,
        changed: false,
        abstained: false,
        question: Some(nth % 150),
        grades: Some([!nth.is_multiple_of(17), !nth.is_multiple_of(6)]),
    };
    let requests: Vec<Request> = (0..200).map(request).collect();
    let mut lines: Vec<&Request> = requests.iter().collect();
    let in_order = ServedAccuracy::of(&lines, 0).unwrap();
    for _ in 0..10 {
        lines.rotate_left(7);
        assert_eq!(ServedAccuracy::of(&lines, 0).unwrap(), in_order);
    }
}
