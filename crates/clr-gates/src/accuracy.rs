//! G1: the vote is right more often than a majority, than exponent 1, and than shuffled verdicts.

use clr_vote::{
    Batch, ClaimCount, ClaimExtractor, ClaimVerifier, ClrConfig, ClrScratch, Result, Verdict,
    clr_vote, clr_vote_flat,
};

use crate::{
    limits::Limits,
    report::{Check, Finding, Gate},
    statistics::paired_interval,
    subject::{GradedPool, Subject, require_some, unless_abstaining},
};

/// Whether each way to vote was right, on each pool. A pool with no answer is wrong for all.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Counting members.
    pub majority: Vec<bool>,
    /// Weighing by the mean verdict.
    pub exponent_one: Vec<bool>,
    /// The subject's own vote.
    pub clr: Vec<bool>,
}

impl Comparison {
    fn push(&mut self, [majority, exponent_one, clr]: [bool; 3]) {
        self.majority.push(majority);
        self.exponent_one.push(exponent_one);
        self.clr.push(clr);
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

/// The verdicts of each trajectory; `None` where it was left out or not verified.
type Rows<'a> = Vec<Option<&'a [Verdict]>>;

fn shuffled<'a>(rows: &Rows<'a>, rng: &mut fastrand::Rng) -> Rows<'a> {
    let mut present: Vec<_> = rows.iter().flatten().copied().collect();
    rng.shuffle(&mut present);
    rows.iter()
        .map(|row| row.and_then(|_| present.pop()))
        .collect()
}

impl<T: Clone, E, V> Subject<'_, T, E, V> {
    /// G1: the vote is right more often than a majority, than exponent 1, and than shuffled verdicts.
    pub fn accuracy<P>(&mut self, pools: &[GradedPool<T, P>]) -> Result<Gate>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let [own, shuffled, shuffled_again] = self.comparisons(pools)?;
        let control = shuffled.finding(&shuffled_again.clr, &self.limits);
        let own = own.finding(&shuffled.clr, &self.limits);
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
                &self.config,
                self.outcome_eq,
                scratch,
            );
            let Some(vote) = unless_abstaining(vote)? else {
                all.iter_mut()
                    .for_each(|comparison| comparison.push([false; 3]));
                continue;
            };
            let rows: Rows<'_> = vote.per_trajectory_verdicts().collect();
            let dealt = [rows.clone(), shuffled(&rows, rng), shuffled(&rows, rng)];
            for (comparison, rows) in all.iter_mut().zip(&dealt) {
                comparison.push(self.right_with(pool, rows, scratch)?);
            }
        }
        Ok(all)
    }

    fn right_with<P>(
        &self,
        pool: &GradedPool<T, P>,
        rows: &Rows<'_>,
        scratch: &mut ClrScratch,
    ) -> Result<[bool; 3]> {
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
        let mut is_right = |batch, config: ClrConfig| {
            clr_vote_flat(batch, &config, self.outcome_eq, scratch)
                .map(|tally| pool.correct[tally.winner.index])
        };
        Ok([
            is_right(counted, config)?,
            is_right(weighed, config.with_m(1))?,
            is_right(weighed, config)?,
        ])
    }
}
