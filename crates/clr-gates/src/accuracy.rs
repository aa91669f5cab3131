//! G1: the vote is right more often than a majority, than exponent 1, and than shuffled verdicts. It
//! is also set beside best-of-N.

use clr_vote::{
    Batch, ClaimCount, ClaimExtractor, ClaimVerifier, ClrScratch, Equivalence, LikenessRule,
    Result, Tally, Verdict, clr_vote, clr_vote_flat,
};

use crate::{
    limits::Limits,
    report::{Check, Finding, Gate},
    statistics::paired_interval,
    subject::{GradedPool, Subject, require_some, unless_abstaining},
};

/// Whether each way to vote was right, on each pool. A pool with no answer is wrong for all, and one
/// that is all ruled out for all but the majority.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Counting members.
    pub majority: Vec<bool>,
    /// Weighing by the mean verdict.
    pub exponent_one: Vec<bool>,
    /// The subject's own vote.
    pub clr: Vec<bool>,
    /// Taking the most reliable trajectory, whatever the others say.
    pub best_of_n: Vec<bool>,
}

impl Comparison {
    fn push(&mut self, [majority, exponent_one, clr, best_of_n]: [bool; 4]) {
        self.majority.push(majority);
        self.exponent_one.push(exponent_one);
        self.clr.push(clr);
        self.best_of_n.push(best_of_n);
    }

    /// Adds how the vote stands against best-of-N. That never fails the gate, which judges the verifier:
    /// a good one can make the vote needless.
    fn beside_best_of_n(&self, mut finding: Finding) -> Finding {
        let [low, high] = paired_interval(&self.clr, &self.best_of_n, 0).map(|end| 100.0 * end);
        let figure = format!("{low:+.1} to {high:+.1} points over best-of-N");
        let advice = if high < 0.0 {
            ", so prefer that, with `Equivalence::distinct`"
        } else {
            ""
        };
        finding.measured += &format!(", {figure}{advice}");
        finding.with_figure(figure, "shown only")
    }

    /// `shuffled` is whether CLR was right with the same verdicts dealt out at random. Where the
    /// majority is usually wrong, even that gains on it, so beating the majority is not enough.
    fn finding(&self, shuffled: &[bool], limits: &Limits) -> Finding {
        let points_over =
            |other: &[bool]| paired_interval(&self.clr, other, 0).map(|end| 100.0 * end);
        let [low, high] = points_over(&self.majority);
        let [linear_low, linear_high] = points_over(&self.exponent_one);
        let [shuffled_low, shuffled_high] = points_over(shuffled);
        let least = format!("at least {}", limits.points_over_majority);
        let beats_shuffled = shuffled_low > 0.0 && shuffled_low >= limits.points_over_majority;
        Finding::new(
            low >= limits.points_over_majority
                && linear_low > limits.points_over_exponent_one
                && beats_shuffled,
            format!(
                "{low:+.1} to {high:+.1} points over majority, {linear_low:+.1} to {linear_high:+.1} over exponent 1, \
                 {shuffled_low:+.1} to {shuffled_high:+.1} over shuffled verdicts"
            ),
        )
        .with_figure(format!("{low:+.1} to {high:+.1} points over majority"), &least)
        .with_figure(format!("{shuffled_low:+.1} to {shuffled_high:+.1} points over shuffled verdicts"), &least)
        .with_figure(
            format!("{linear_low:+.1} to {linear_high:+.1} points over exponent 1"),
            format!("above {}", limits.points_over_exponent_one),
        )
    }
}

/// The verdicts of each trajectory, in their places; `None` where it was left out or not verified.
type Rows<'a> = Vec<Option<&'a [Verdict]>>;

fn shuffled<'a>(rows: &Rows<'a>, rng: &mut fastrand::Rng) -> Rows<'a> {
    let mut present: Vec<_> = rows.iter().flatten().copied().collect();
    rng.shuffle(&mut present);
    rows.iter()
        .map(|row| row.and_then(|_| present.pop()))
        .collect()
}

impl<T: Clone, E, V, R: LikenessRule<T>> Subject<'_, T, E, V, R> {
    /// G1: the vote is right more often than a majority, than exponent 1, and than shuffled verdicts. It
    /// also says how the vote stands against best-of-N.
    pub fn accuracy<P>(&mut self, pools: &[GradedPool<T, P>]) -> Result<Gate>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let [own, shuffled, shuffled_again] = self.comparisons(pools)?;
        let control = shuffled.finding(&shuffled_again.clr, &self.limits);
        let own = own.beside_best_of_n(own.finding(&shuffled.clr, &self.limits));
        Ok(Gate::new(
            "G1",
            "accuracy",
            Check::new(own, control.of("shuffled verdicts")),
        ))
    }

    /// What G1 rests on, pool by pool.
    pub fn compare<P>(&mut self, pools: &[GradedPool<T, P>]) -> Result<Comparison>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let [own, ..] = self.comparisons(pools)?;
        Ok(own)
    }

    /// With the verdicts as they are, and twice with them shuffled within each pool. Each claim is
    /// verified once.
    fn comparisons<P>(&mut self, pools: &[GradedPool<T, P>]) -> Result<[Comparison; 3]>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        require_some(pools, "graded pools")?;
        let mut all = <[Comparison; 3]>::default();
        let rng = &mut fastrand::Rng::with_seed(0);
        let scratch = &mut ClrScratch::new(0, 0);
        for pool in pools {
            let vote = clr_vote(
                &pool.trajectories,
                self.extractor,
                self.verifier,
                // This vote only lists the verdicts, which are needed even if all are ruled out.
                &self.config.with_required_claims([]),
                self.likeness,
                scratch,
            );
            let Some(vote) = unless_abstaining(vote)? else {
                all.iter_mut()
                    .for_each(|comparison| comparison.push([false; 4]));
                continue;
            };
            let placed: Vec<_> = (0..pool.trajectories.len())
                .map(|index| vote.verdicts_by_place(index))
                .collect();
            let rows: Rows<'_> = placed
                .iter()
                .map(|row| (!row.is_empty()).then_some(&row[..]))
                .collect();
            let mut votes = vec![false; rows.len()];
            (vote
                .all_clusters
                .iter()
                .flat_map(|cluster| cluster.member_indices()))
            .for_each(|&member| votes[member] = true);
            let dealt = [rows.clone(), shuffled(&rows, rng), shuffled(&rows, rng)];
            for (comparison, rows) in all.iter_mut().zip(&dealt) {
                comparison.push(self.right_with(pool, rows, &votes, scratch)?);
            }
        }
        Ok(all)
    }

    /// `votes` says of each trajectory whether it has an answer.
    fn right_with<P>(
        &self,
        pool: &GradedPool<T, P>,
        rows: &Rows<'_>,
        votes: &[bool],
        scratch: &mut ClrScratch,
    ) -> Result<[bool; 4]> {
        let outcomes: Vec<T> = pool
            .trajectories
            .iter()
            .map(|own| own.outcome.clone())
            .collect();
        let lengths: Vec<usize> = pool
            .trajectories
            .iter()
            .map(|own| own.tokens_or_steps)
            .collect();
        let mut verdicts = Vec::new();
        let mut ends = Vec::new();
        for row in rows {
            verdicts.extend_from_slice(row.unwrap_or_default());
            ends.push(verdicts.len());
        }
        let counted = Batch::new(&outcomes, &lengths);
        let weighed = counted.with_ragged_verdicts(&verdicts, &ends);
        let config = self.config.with_claim_count(ClaimCount::MeanOfPresent);
        let is_right = |tally: Result<Tally<'_>>| -> Result<bool> {
            Ok(unless_abstaining(tally)?.is_some_and(|tally| pool.correct[tally.winner.index]))
        };
        let alone = Batch::new(votes, &lengths).with_ragged_verdicts(&verdicts, &ends);
        let distinct = Equivalence::distinct().leaving_out(&|votes: &bool| !votes);
        Ok([
            is_right(clr_vote_flat(
                counted,
                &config.with_required_claims([]),
                self.likeness,
                scratch,
            ))?,
            is_right(clr_vote_flat(
                weighed,
                &config.with_exponent(1),
                self.likeness,
                scratch,
            ))?,
            is_right(clr_vote_flat(weighed, &config, self.likeness, scratch))?,
            is_right(clr_vote_flat(alone, &config, &distinct, scratch))?,
        ])
    }
}
