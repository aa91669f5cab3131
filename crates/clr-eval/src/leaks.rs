//! Finds the signals that are the grade in another form, such as a reward that was computed from
//! the gold answer. New problems have no such signal, so any gain from it is false.
//!
//! A signal is taken for the grade if going by it is all but never wrong, either way round: in picking the best
//! sample of each problem, or in parting the right samples from the wrong ones by one bar.

use clr_methods::{Pool, numbers::mean, signal_names};
use clr_vote::Result;

use crate::statistics::graded_scores;

/// With fewer right or fewer wrong answers, a good verifier could match the grades by luck.
const FEWEST_OF_EACH_GRADE: usize = 10;
/// The same, for the number of problems that a random pick would lose.
const FEWEST_TO_LOSE: f64 = 20.0;

/// Two graders differ on at most about this share of all samples, and of the rarer grade.
const SLIPS: f64 = 0.02;
const SLIPS_OF_A_GRADE: f64 = 0.2;

/// Each answer's score and grade.
type Scores = Vec<(f64, bool)>;

/// Whether best-of-N is as good as the oracle. That holds whatever else a reward adds for each problem.
fn picks_like_the_oracle(problems: &[Scores], sign: f64) -> bool {
    let wrong_from = |scores: &Scores, least: f64| {
        let picked = scores.iter().filter(|(score, _)| sign * score >= least);
        mean(picked.map(|&(_, is_right)| f64::from(!is_right)))
    };
    let (mut lost_by_chance, mut lost) = (0.0, 0.0);
    for scores in problems
        .iter()
        .filter(|own| own.iter().any(|&(_, is_right)| is_right))
    {
        let highest = scores
            .iter()
            .map(|(score, _)| sign * score)
            .fold(f64::MIN, f64::max);
        lost_by_chance += wrong_from(scores, f64::MIN);
        lost += wrong_from(scores, highest);
    }
    lost_by_chance >= FEWEST_TO_LOSE && lost <= SLIPS * lost_by_chance
}

/// Whether one bar parts the right from the wrong. That holds for another grader too, whose slips lose a few picks.
fn is_parted_by_a_bar(problems: &[Scores]) -> bool {
    let mut scores = problems.concat();
    scores.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let right = scores.iter().filter(|&&(_, is_right)| is_right).count();
    let counts = [right, scores.len() - right];
    let are_few = |slips: [usize; 2]| {
        let is_small =
            |(&slips, &of): (&usize, &usize)| slips as f64 <= SLIPS_OF_A_GRADE * of as f64;
        (slips[0] + slips[1]) as f64 <= SLIPS * scores.len() as f64
            && slips.iter().zip(&counts).all(is_small)
    };
    let mut below = [0, 0];
    counts.iter().all(|&count| count >= FEWEST_OF_EACH_GRADE)
        && scores.chunk_by(|a, b| a.0 == b.0).any(|level| {
            level
                .iter()
                .for_each(|&(_, is_right)| below[usize::from(!is_right)] += 1);
            are_few([below[0], counts[1] - below[1]]) || are_few([counts[0] - below[0], below[1]])
        })
}

/// The names of the signals in graded `pools` that equal the grade, on whatever scale.
pub fn leaked_signals<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Result<Vec<String>> {
    let pools: Vec<&Pool> = pools.into_iter().collect();
    let is_the_grade = |signal: &&str| {
        let problems: Vec<Scores> = pools
            .iter()
            .map(|pool| graded_scores(pool, signal))
            .collect();
        [1.0, -1.0]
            .into_iter()
            .any(|sign| picks_like_the_oracle(&problems, sign))
            || is_parted_by_a_bar(&problems)
    };
    let names = signal_names(pools.iter().copied())?.into_iter();
    Ok(names.filter(is_the_grade).map(String::from).collect())
}
