//! When enough samples agree to stop drawing more.

use std::{cmp::Reverse, collections::BTreeMap};

use clr_answers::{Body, Field, Parts, Sort};
use clr_vote::{DEFAULT_STOP_CONFIDENCE, EarlyStop, Lead, samples_to_a_safe_lead};

use super::fields::{FieldTally, field_tallies};
use crate::ballot::Ballot;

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

/// How many samples could side against the largest cluster. Answers with parts can all do so together.
pub fn strongest_rival(ballots: &[Ballot]) -> usize {
    let [first, second] = lead(ballots);
    let with_parts = ballots.iter().filter(|ballot| ballot.parts.is_some());
    second.max(with_parts.count().saturating_sub(first))
}

/// How the lead among those `drawn` stands by `rule`, with so many `out` and so many more `left`.
///
/// Where answers have parts, it is enough that the lead is safe in what they do and in each field
/// that can agree. Replies without an answer are a rival, since most replies may yet end as they did.
pub fn judge_lead(drawn: &[Ballot], rule: &EarlyStop, out: usize, left: usize) -> Lead {
    let is_unanswered = |ballot: &&Ballot| ballot.cluster.is_none() && !ballot.failed;
    let unanswered = drawn.iter().filter(is_unanswered).count();
    let judge =
        |[first, second]: [usize; 2]| rule.judge([first, second.max(unanswered)], out, left);
    let whole = judge([lead(drawn)[0], strongest_rival(drawn)]);
    let by_parts = || leads_of_parts(drawn)?.into_iter().map(judge).min();
    match whole {
        Lead::Safe => whole,
        _ => whole.max(by_parts().unwrap_or(whole)),
    }
}

/// How many of the samples that are `left` are needed after those `drawn`, even if all agree with
/// the leader. 0 means stop.
pub fn samples_wanted(drawn: &[Ballot], left: usize) -> usize {
    let wanted = |lead| samples_to_a_safe_lead(lead, left, DEFAULT_STOP_CONFIDENCE);
    let by_parts = leads_of_parts(drawn).and_then(|leads| leads.into_iter().map(wanted).max());
    wanted(lead(drawn)).min(by_parts.unwrap_or(left))
}

fn tallies(group: &[&Parts], fields_of: fn(&Parts) -> &[Field]) -> Vec<FieldTally> {
    field_tallies(group.iter().map(|parts| fields_of(parts)).enumerate())
}

/// Among so many `answers`, of which those that lack the field are a side too.
fn lead_in(tally: &FieldTally, answers: usize) -> [usize; 2] {
    let sizes = tally.sides.iter().map(|(_, members)| members.len());
    two_largest(sizes.clone().chain([answers - sizes.sum::<usize>()]))
}

/// The lead on each question that the vote would ask. `None` if only whole answers can agree, as with
/// programs and sentences.
fn leads_of_parts(drawn: &[Ballot]) -> Option<Vec<[usize; 2]>> {
    let mut group: Vec<&Parts> = drawn
        .iter()
        .filter_map(|ballot| ballot.parts.as_deref())
        .collect();
    let mut leads = Vec::new();
    for body in [Body::Calls, Body::Refusal, Body::Json] {
        let (yes, no): (Vec<_>, Vec<_>) = group.into_iter().partition(|parts| parts.body == body);
        leads.push(two_largest([yes.len(), no.len()].into_iter()));
        group = if yes.len() > no.len() { yes } else { no };
    }
    let mut fields = tallies(&group, |parts| &parts.fields);
    fields.retain(|tally| !tally.is_free_text());
    let is_mostly_filled = |tally: &FieldTally| {
        2 * tally
            .sides
            .iter()
            .map(|(_, members)| members.len())
            .sum::<usize>()
            > group.len()
    };
    // The name of a tool is a decision of itself, and so is declining.
    let can_agree = matches!(group.first()?.body, Body::Calls | Body::Refusal)
        || fields.iter().any(is_mostly_filled);
    fields.extend(tallies(&group, |parts| &parts.tools));
    leads.extend(fields.iter().map(|tally| lead_in(tally, group.len())));
    can_agree.then_some(leads)
}

/// Whether replies differ in the words in bold type or after "the answer is", so that more samples may
/// tell which are the answer. Words that all have are only a habit, and so are words that none of
/// several repeats.
pub fn guesses_compete(drawn: &[Ballot]) -> bool {
    /// Two replies cannot both differ and repeat a guess.
    const TOO_FEW_TO_TELL: usize = 2;
    let parts = drawn.iter().filter_map(|ballot| ballot.parts.as_deref());
    let guesses = parts
        .flat_map(|parts| &parts.fields)
        .filter(|field| field.sort == Sort::Guess);
    let [first, second] = two_largest(counts(guesses.map(|field| field.value)).into_values());
    second > 0 && (first > 1 || drawn.len() <= TOO_FEW_TO_TELL)
}
