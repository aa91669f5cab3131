//! Finds the signals that are the grade in another form, such as a reward that was computed from
//! the gold answer. New problems have no such signal, so any gain from it is false.

use clr_methods::{Pool, signal_names};
use clr_vote::Result;

use crate::{statistics::correlation, study::sources::score};

/// With fewer right or fewer wrong answers, a good verifier could match the grades by luck.
const FEWEST_OF_EACH_GRADE: usize = 10;

/// A grade has two values, and a bonus for the format may double that.
const MOST_LEVELS: usize = 4;

/// Two graders differ on at most about this share of all samples, and of the rarer grade.
const SLIPS: f64 = 0.02;
const SLIPS_OF_A_GRADE: f64 = 0.2;

/// A reward with a small penalty for length has many values, and follows the grade this closely.
const CORRELATION: f64 = 0.998;

/// Whether one of a few levels parts the right from the wrong, either way round.
fn is_parted_by_a_level(scores: &[(f64, f64)], right: usize) -> bool {
    let levels: Vec<_> = scores
        .chunk_by(|a, b| a.0 == b.0)
        .take(MOST_LEVELS + 1)
        .collect();
    let counts = [right, scores.len() - right];
    let are_few = |slips: [usize; 2]| {
        let is_small =
            |(&slips, &of): (&usize, &usize)| slips as f64 <= SLIPS_OF_A_GRADE * of as f64;
        (slips[0] + slips[1]) as f64 <= SLIPS * scores.len() as f64
            && slips.iter().zip(&counts).all(is_small)
    };
    let mut below = [0, 0];
    levels.len() <= MOST_LEVELS
        && levels.iter().any(|level| {
            level
                .iter()
                .for_each(|&(_, grade)| below[usize::from(grade == 0.0)] += 1);
            are_few([below[0], counts[1] - below[1]]) || are_few([counts[0] - below[0], below[1]])
        })
}

fn is_the_grade(pools: &[&Pool], signal: &str) -> bool {
    let ballots = pools.iter().flat_map(|pool| pool.samples());
    let mut scores: Vec<(f64, f64)> = ballots
        .filter_map(|ballot| Some((score(ballot, signal)?, ballot.correct.into())))
        .collect();
    let right = scores.iter().filter(|(_, grade)| *grade == 1.0).count();
    if right.min(scores.len() - right) < FEWEST_OF_EACH_GRADE {
        return false;
    }
    scores.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    is_parted_by_a_level(&scores, right)
        || correlation(&scores).is_some_and(|r| r.abs() >= CORRELATION)
}

/// The names of the signals in graded `pools` that equal the grade, on whatever scale.
pub fn leaked_signals<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Result<Vec<String>> {
    let pools: Vec<&Pool> = pools.into_iter().collect();
    let names = signal_names(pools.iter().copied())?.into_iter();
    Ok(names
        .filter(|name| is_the_grade(&pools, name))
        .map(String::from)
        .collect())
}
