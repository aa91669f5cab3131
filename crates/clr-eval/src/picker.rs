//! A fixed method's winner alone, without the audit trail, on any subset of a pool.

use clr_vote::{
    Batch, ClaimCount, ClrConfig, ClrScratch, Result, Verdict, VerdictMode, Winner, clr_vote_flat,
};

use crate::{
    Method, Pool,
    pool::{by_cluster, unless_abstaining},
};

pub(crate) struct Picker<'a> {
    method: Method,
    pool: &'a Pool,
    config: ClrConfig,
    scores: Option<Vec<Verdict>>,
    scratch: ClrScratch,
}

impl<'a> Picker<'a> {
    pub(crate) fn new(method: Method, pool: &'a Pool, config: &ClrConfig) -> Self {
        let mut config = config.with_claim_count(ClaimCount::MeanOfPresent);
        if method == Method::ClrBinary {
            config.verdict_mode = VerdictMode::Binary;
        }
        let scores = method.scores(pool, &mut config);
        Self {
            method,
            pool,
            config,
            scores,
            scratch: ClrScratch::new(pool.outcomes.len(), 0),
        }
    }

    /// The winner's index is its place in `subset`.
    pub(crate) fn pick(
        &mut self,
        subset: impl Iterator<Item = usize> + Clone,
    ) -> Result<Option<Winner>> {
        let (outcomes, lengths): (Vec<_>, Vec<_>) = subset
            .clone()
            .map(|index| (self.pool.outcomes[index], self.pool.lengths[index]))
            .unzip();
        let mut verdicts = Vec::with_capacity(outcomes.len() * 8);
        let end_of = |index: usize| {
            verdicts.extend_from_slice(match &self.scores {
                Some(scores) => &scores[index..=index],
                None if self.method == Method::Majority => &[],
                None => self.pool.samples()[index]
                    .verdicts
                    .as_deref()
                    .unwrap_or_default(),
            });
            verdicts.len()
        };
        let ends: Vec<usize> = subset.map(end_of).collect();
        self.method.keep_best(&outcomes, &lengths, &mut verdicts);
        let batch = Batch::new(&outcomes, &lengths).with_ragged_verdicts(&verdicts, &ends);
        unless_abstaining(
            clr_vote_flat(batch, &self.config, &by_cluster(), &mut self.scratch)
                .map(|tally| tally.winner),
        )
    }
}
