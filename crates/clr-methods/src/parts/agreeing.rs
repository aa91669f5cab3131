//! When enough samples agree to stop drawing more.

use std::{cmp::Reverse, collections::BTreeMap};

use clr_answers::{Body, Field, Parts, Sort};
use clr_vote::{DEFAULT_STOP_CONFIDENCE, samples_to_a_safe_lead};

use crate::pool::Ballot;

fn counts<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, usize> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_insert(0) += 1);
    counts
}

fn two_largest(sizes: impl Iterator<Item = usize>) -> [usize; 2] {
    let mut sizes: Vec<usize> = sizes.chain([0, 0]).collect();
    sizes.sort_unstable_by_key(|&size| Reverse(size));
    [sizes[0], sizes[1]]
}

/// The sizes of the two largest clusters.
pub fn lead(ballots: &[Ballot]) -> [usize; 2] {
    two_largest(counts(ballots.iter().filter_map(|ballot| ballot.cluster)).into_values())
}

/// How many of the samples that are `left` are needed after those `drawn`, even if all agree with
/// the leader. 0 means stop.
///
/// Where answers have parts, it is enough that the lead is safe in what they do and in each field
/// that can agree.
pub fn samples_wanted(drawn: &[Ballot], left: usize) -> usize {
    let wanted = |lead| samples_to_a_safe_lead(lead, left, DEFAULT_STOP_CONFIDENCE);
    let by_parts = leads_of_parts(drawn).and_then(|leads| leads.into_iter().map(wanted).max());
    wanted(lead(drawn)).min(by_parts.unwrap_or(left))
}

/// `None` if only whole answers can agree, as with programs and sentences.
fn leads_of_parts(drawn: &[Ballot]) -> Option<Vec<[usize; 2]>> {
    let all = || drawn.iter().filter_map(|ballot| ballot.parts.as_deref());
    let acts = counts(all().map(|parts| parts.act));
    let (&leading, _) = acts.iter().max_by_key(|&(_, size)| size)?;
    let group: Vec<&Parts> = all().filter(|parts| parts.act == leading).collect();
    let is_mostly =
        |body: Body| 2 * group.iter().filter(|parts| parts.body == body).count() > group.len();

    let mut by_path: BTreeMap<u32, Vec<Field>> = BTreeMap::new();
    for field in group.iter().flat_map(|parts| &parts.fields) {
        by_path.entry(field.path).or_default().push(*field);
    }
    let mut leads: Vec<[usize; 2]> = by_path
        .values()
        .filter_map(|fields| lead_of_field(fields, group.len()))
        .collect();
    // The name of a tool is a decision of itself, and so is declining.
    let can_agree = is_mostly(Body::Calls)
        || is_mostly(Body::Refusal)
        || is_mostly(Body::Fields) && !leads.is_empty();
    leads.push(two_largest(acts.into_values()));
    can_agree.then_some(leads)
}

/// `None` if it is free text: mostly sentences, or strings of which no two are the same.
fn lead_of_field(fields: &[Field], answers: usize) -> Option<[usize; 2]> {
    let values = counts(fields.iter().map(|field| field.value));
    let sentences = fields
        .iter()
        .filter(|field| field.sort == Sort::Sentence)
        .count();
    let never_repeats =
        values.len() == answers && fields.iter().all(|field| field.sort != Sort::Value);
    let is_free_text = 2 * sentences >= fields.len() || answers > 2 && never_repeats;
    (!is_free_text).then(|| {
        two_largest(
            values
                .into_values()
                .chain([answers.saturating_sub(fields.len())]),
        )
    })
}
