//! Stands the vote on all of a problem's samples in for its gold answer.

use clr_vote::{ClrConfig, Result};

use crate::{method::Method, model::FittedModel, pool::Pool};

/// Replaces every grade in `pools` by whether the sample agrees with the full vote.
///
/// That is the vote of a model fitted to them without labels, which trusts signals and generators as far as
/// agreement bears them out. Where none can be fitted, it is the plain vote.
pub fn grade_by_the_full_vote(pools: &mut [Pool], config: &ClrConfig) -> Result<()> {
    let fitted = super::without_labels(&Vec::from_iter(&*pools), config);
    let model = fitted.and_then(FittedModel::try_from).ok();
    for pool in pools {
        let winner = match &model {
            Some(model) => model.choose(pool)?.map(|choice| choice.index()),
            None => (Method::Clr.winner(pool, &pool.own_config(config))?).map(|own| own.index),
        };
        pool.grade_by(winner);
    }
    Ok(())
}
