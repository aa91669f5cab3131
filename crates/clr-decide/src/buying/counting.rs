//! The plan that learns nothing: draw samples, perhaps until the lead is safe, and then verify.

use std::{cmp::Reverse, collections::HashMap};

use clr_answers::{AnswerKind, Rule};
use clr_record::{Sample, Signal};
use clr_vote::{ClrConfig, Result};

use super::{
    basket::{Basket, Stock},
    plan::{Counting, Verify},
    procedure::Procedure,
    run::StoppedBy,
};
use crate::{
    lazy::{samples_drawn, samples_wanted},
    method::Method,
    pool::{Ballot, Pool},
};

/// The last wave takes all that can still matter, so verifying lazily takes at most this many
/// times as long as verifying everything.
const MOST_WAVES: usize = 3;

/// A whole reply of more words is a sentence, and no label.
const LONGEST_LABEL: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Progress {
    /// Why sampling ended, once it has.
    sampled: Option<StoppedBy>,
    waves: usize,
}

/// The sizes of the two largest clusters.
fn lead(pool: &Pool) -> (usize, usize) {
    let mut sizes = HashMap::new();
    for cluster in pool.samples().iter().filter_map(|ballot| ballot.cluster) {
        *sizes.entry(cluster).or_insert(0) += 1;
    }
    let mut sizes: Vec<usize> = sizes.into_values().chain([0, 0]).collect();
    sizes.sort_unstable_by_key(|&size| Reverse(size));
    (sizes[0], sizes[1])
}

/// Whether a reply is of a sort that two samples would hardly share even if both were right.
fn is_free_form(sample: &Sample) -> bool {
    let is_by = |rule: Rule| sample.remark == Some(rule.into());
    match &sample.answer {
        None => true,
        Some(answer) if is_by(Rule::WholeReply) => {
            answer.split_whitespace().count() > LONGEST_LABEL
        }
        Some(_) => {
            is_by(Rule::Bold) || is_by(Rule::Fence) || is_by(Rule::Phrase) && !is_short(sample)
        }
    }
}

fn is_short(sample: &Sample) -> bool {
    sample
        .answer
        .iter()
        .all(|answer| answer.split_whitespace().count() <= LONGEST_LABEL)
}

impl Progress {
    /// Orders what is needed now, and says why it has ended if it has.
    pub(super) fn advance(
        &mut self,
        plan: &Counting,
        procedure: &Procedure,
        basket: &mut Basket,
    ) -> Result<Option<StoppedBy>> {
        if procedure.strategy().is_none() && !procedure.scorers.is_empty() {
            for place in 0..basket.ordered() {
                procedure
                    .scorers
                    .iter()
                    .for_each(|name| basket.order_signal(place, name));
            }
        }
        if self.sampled.is_none() {
            self.sampled = sample(plan, procedure, basket)?;
        }
        let Some(stopped_by) = self.sampled else {
            return Ok(None);
        };
        let verify = if stopped_by == StoppedBy::Incomparable {
            Verify::None
        } else {
            plan.verify
        };
        match verify {
            _ if basket.awaits_verdicts() => {}
            Verify::All => {
                (0..basket.ordered()).for_each(|place| basket.order_signal(place, Signal::VERDICTS))
            }
            Verify::Lazily => self.verify_a_wave(procedure, basket)?,
            Verify::None => {}
        }
        Ok((!basket.awaits_signals()).then_some(stopped_by))
    }

    fn verify_a_wave(&mut self, procedure: &Procedure, basket: &mut Basket) -> Result<()> {
        let Some(Stock { places, pool }) = basket.stock(&procedure.answers)? else {
            return Ok(());
        };
        let is_open = |index: usize| basket.lacks(places[index], Signal::VERDICTS);
        let wave = next_wave(&pool, &procedure.config(), self.waves, is_open)?;
        self.waves += 1;
        for index in wave {
            basket.order_signal(places[index], Signal::VERDICTS);
        }
        Ok(())
    }
}

fn sample(
    plan: &Counting,
    procedure: &Procedure,
    basket: &mut Basket,
) -> Result<Option<StoppedBy>> {
    if basket.awaited(false) > 0 {
        return Ok(None);
    }
    let left = plan.generators.len() - basket.ordered();
    let late = basket.awaited(true);
    let stock = basket.stock(&procedure.answers)?;
    let ballots = stock.as_ref().map_or(&[][..], |stock| stock.pool.samples());
    let (first, second) = stock.as_ref().map_or((0, 0), |stock| lead(&stock.pool));

    let replies = || {
        basket
            .arrived()
            .map(|(_, sample)| sample)
            .filter(|sample| !sample.failed)
    };
    let free_form = replies().filter(|sample| is_free_form(sample)).count();
    let can_weigh =
        plan.verify != Verify::None || !procedure.signals.is_empty() || procedure.learned.is_some();
    let cannot_compare =
        first <= usize::from(!can_weigh) && free_form > 1 && 2 * free_form > replies().count();
    if procedure.answers.kind == AnswerKind::Auto && cannot_compare {
        return Ok(Some(StoppedBy::Incomparable));
    }

    // One more than can be had, to tell a safe lead from the end of the samples.
    let needed = if plan.stops_early {
        samples_wanted(ballots, ballots.len() + left + 1)?
    } else {
        left + 1
    };
    if needed == 0 || plan.stops_early && late > 0 && first > second + late + left {
        return Ok(Some(StoppedBy::Agreement));
    }
    for generator in &plan.generators[basket.ordered()..][..needed.min(left)] {
        basket.order_sample(generator.clone());
    }
    Ok((left == 0 && late == 0).then_some(StoppedBy::Limit))
}

/// The samples to verify after so many `waves`, of those that are open. None means that the winner
/// is certain.
fn next_wave(
    pool: &Pool,
    config: &ClrConfig,
    waves: usize,
    is_open: impl Fn(usize) -> bool,
) -> Result<Vec<usize>> {
    let mut vote = pool.lazy_vote(config)?;
    for (index, ballot) in pool
        .samples()
        .iter()
        .enumerate()
        .filter(|(_, ballot)| ballot.cluster.is_some())
    {
        match &ballot.verdicts {
            Some(verdicts) => vote.report(index, verdicts)?,
            None if !is_open(index) => vote.skip(index)?,
            None => {}
        }
    }
    if vote.is_decided() {
        return Ok(Vec::new());
    }
    let mut wave = vote.clone().next_to_verify(usize::MAX);
    let bounds = vote.finish()?;
    let to_beat = bounds
        .all_clusters
        .iter()
        .map(|cluster| cluster.total_reliability)
        .fold(0.0, f64::max);
    let margin = f64::from(config.tiebreak_eps);
    let mut contenders: Vec<_> = bounds
        .all_clusters
        .iter()
        .filter(|cluster| bounds.upper_bound(cluster) + margin >= to_beat)
        .collect();
    contenders.sort_by(|a, b| bounds.upper_bound(b).total_cmp(&bounds.upper_bound(a)));

    // No winner is certain from fewer verdicts than the runner-up has members, and one.
    let (_, runner_up) = lead(pool);
    let size = if waves + 1 < MOST_WAVES {
        (runner_up + 1) << waves
    } else {
        usize::MAX
    };
    let members = contenders
        .iter()
        .flat_map(|cluster| cluster.member_indices())
        .copied();
    let others: Vec<usize> = members
        .filter(|&index| is_open(index) && !wave.contains(&index))
        .collect();
    wave.extend(others.into_iter().take(size.saturating_sub(wave.len())));
    Ok(wave)
}

/// What a [`Counting`] plan does on some samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counted {
    pub choice: Option<usize>,
    pub drawn: usize,
    pub verified: usize,
}

/// With the samples of `whole` drawn in `order`. It reads no answer again, so that tuning can try
/// many orders.
pub fn replay_counting(
    whole: &Pool,
    order: &[usize],
    stops_early: bool,
    verify: Verify,
    config: &ClrConfig,
) -> Result<Counted> {
    let bare = |&sample: &usize| {
        Ballot::new(
            whole.samples()[sample].cluster,
            whole.samples()[sample].length,
        )
    };
    let mut ballots: Vec<Ballot> = order.iter().map(bare).collect();
    if stops_early {
        ballots.truncate(samples_drawn(&ballots)?);
    }
    let drawn = ballots.len();
    if ballots
        .iter()
        .all(|ballot| ballot.cluster == ballots[0].cluster)
    {
        let choice = ballots
            .first()
            .and_then(|ballot| ballot.cluster)
            .map(|_| order[0]);
        return Ok(Counted {
            choice,
            drawn,
            verified: 0,
        });
    }
    let mut pool = Pool::new(ballots)?;
    let mut asked = vec![false; drawn];
    for waves in (0..).take_while(|_| verify != Verify::None) {
        let wave = next_wave(&pool, config, waves, |index| !asked[index])?;
        if wave.is_empty() {
            break;
        }
        for index in wave {
            asked[index] = true;
            pool.lend_verdicts(index, whole, order[index]);
        }
    }
    let choice = Method::Clr
        .winner(&pool, config)?
        .map(|winner| order[winner.index]);
    Ok(Counted {
        choice,
        drawn,
        verified: pool.verified(),
    })
}
