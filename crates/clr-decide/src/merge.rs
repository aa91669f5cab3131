//! `--merge-fields`: a JSON answer that is built from each field's winner.

use clr_answers::{Act, merge_fields};
use clr_methods::PartsVote;
use clr_vote::{DecidedBy, VoteResult};

use crate::{
    outcome::{Outcome, PickedBy},
    prepare::Prepared,
};

/// `outcome` with the merged answer of its `vote`. It stays as it is unless JSON has won.
pub(crate) fn merged(outcome: Outcome, prepared: &Prepared, vote: &VoteResult<u32>) -> Outcome {
    let Some(answer) = merged_answer(prepared, vote) else {
        return outcome;
    };
    let rules = prepared.rules().answers();
    let says_it = |index: usize| {
        prepared
            .answer(index)
            .is_some_and(|own| rules.are_same(own, &answer))
    };
    match vote
        .all_clusters
        .iter()
        .position(|cluster| says_it(cluster.representative_idx))
    {
        Some(0) => outcome,
        Some(place) => Outcome {
            verified: outcome.verified,
            unverified: outcome.unverified,
            ..Outcome::of_vote(
                prepared,
                Some(&vote.clone().with_winner(place, DecidedBy::Parts)),
            )
        },
        None => Outcome {
            answer: Some(answer),
            index: None,
            closest: outcome.index,
            score: 0.0,
            share: 0.0,
            max_share: 0.0,
            votes: 0,
            tied: false,
            decided_by: Some(PickedBy::Vote(DecidedBy::Parts)),
            ..outcome
        },
    }
}

fn merged_answer(prepared: &Prepared, vote: &VoteResult<u32>) -> Option<String> {
    let ballots = prepared.pool.samples();
    let act = ballots[vote.winner.index].parts.as_ref()?.act;
    (prepared.part_names.as_ref()?.acts[act as usize] == Act::GivesJson).then_some(())?;
    let weights = PartsVote::of(vote, |index| &ballots[index]).ok()?.weights;
    let answers: Vec<&str> = vote
        .all_clusters
        .iter()
        .map(|cluster| {
            prepared
                .answer(cluster.representative_idx)
                .unwrap_or_default()
        })
        .collect();
    merge_fields(&answers, |sides| {
        let support = |side: usize| {
            sides[side]
                .iter()
                .map(|&answer| weights[answer])
                .sum::<f64>()
        };
        // The winner is the first answer, so a tie goes its way.
        let by_merit = |&a: &usize, &b: &usize| {
            support(b)
                .total_cmp(&support(a))
                .then(sides[a].cmp(&sides[b]))
        };
        (0..sides.len()).min_by(by_merit).unwrap_or(0)
    })
}
