//! What decides where the evidence does not: between answers, and between the samples of one answer.
//!
//! The first sample wins, since that is what the user would have got without a vote. A short way to a
//! marked answer is a slightly better one. But one model is terse and another wordy, and one always
//! comes first, so neither length nor order may decide between generators.

use clr_answers::Standing;
use clr_vote::DecidedBy;
use smallvec::SmallVec;

use crate::ballot::Ballot;

/// A sample, or an answer by its first sample, with that one's place in the vote.
pub(crate) type Placed<'a> = (usize, &'a Ballot);

/// An answer that was given alone has no length, which is not the same as a short one.
fn is_a_marked_reply(ballot: &Ballot) -> bool {
    ballot.standing == Standing::Marked && ballot.length > 0
}

/// Whether the shortest of these wins a tie.
pub(crate) fn goes_by_length<'a>(mut tied: impl Iterator<Item = &'a Ballot>) -> bool {
    tied.next().is_some_and(|first| {
        is_a_marked_reply(first)
            && tied.all(|own| is_a_marked_reply(own) && own.generator == first.generator)
    })
}

/// The same answers draw the same lot on every run and through every front end.
fn lot(tied: &[Placed<'_>]) -> usize {
    let mut hasher = blake3::Hasher::new();
    for (_, ballot) in tied {
        hasher.update(&ballot.spelling.to_le_bytes());
        hasher.update(&(ballot.length as u64).to_le_bytes());
    }
    let [a, b, c, d, ..] = *hasher.finalize().as_bytes();
    u32::from_le_bytes([a, b, c, d]) as usize % tied.len()
}

/// The place of the winner among `tied` answers, of which there is at least one, and what picked it.
pub(crate) fn break_tie(mut tied: Vec<Placed<'_>>) -> (usize, DecidedBy) {
    tied.sort_unstable_by_key(|&(place, _)| place);
    if tied.iter().any(|(_, own)| is_a_marked_reply(own)) {
        tied.retain(|(_, own)| own.standing != Standing::Reasoning);
    }
    let ballots = || tied.iter().map(|&(_, ballot)| ballot);
    if goes_by_length(ballots()) {
        let least = ballots().map(|own| own.length).min();
        let mut shortest = tied.iter().filter(|(_, own)| Some(own.length) == least);
        return match (shortest.next(), shortest.next()) {
            (Some(&(alone, _)), None) => (alone, DecidedBy::Brevity),
            (first, _) => (first.unwrap_or(&tied[0]).0, DecidedBy::Order),
        };
    }
    // Each generator has one lot, for the first of its answers.
    tied.sort_by_key(|&(_, own)| &own.generator);
    tied.dedup_by_key(|&mut (_, own)| &own.generator);
    tied.sort_unstable_by_key(|&(place, _)| place);
    let lot = if tied.len() > 1 { lot(&tied) } else { 0 };
    (tied[lot].0, DecidedBy::Order)
}

/// The place of the one that speaks for a cluster, among those of its `members` that are as reliable as
/// any. It has their commonest spelling.
pub(crate) fn representative<'a>(members: impl Iterator<Item = Placed<'a>>) -> Option<usize> {
    let mut members: SmallVec<[Placed<'_>; 32]> = members.collect();
    let goes_by_length = goes_by_length(members.iter().map(|&(_, ballot)| ballot));
    let rank = |&(place, own): &Placed<'_>| (if goes_by_length { own.length } else { 0 }, place);
    members.sort_unstable_by_key(|(_, own)| own.spelling);
    let spellings = members.chunk_by(|a, b| a.1.spelling == b.1.spelling);
    let best = spellings.map(|same| (std::cmp::Reverse(same.len()), same.iter().map(rank).min()));
    best.min()?.1.map(|(_, place)| place)
}
