//! The one reading of a plan: from numbers on what has come, what to buy next.
//!
//! It does no buying. A [`Run`](crate::Run) drives it for live problems and replays, and the tuner
//! drives it on recorded ones, so a strategy does what it was measured to do.
//!
//! A ladder takes its steps in order. Before each, a rule on the fitted vote's doubts may end it.
//! A fixed plan has two stages: it draws samples until the lead is safe or none is left, and then
//! verifies in waves until the winner is certain.

use clr_methods::{
    Ballot, Judgement, LazyPool, Pool, Scoring, judge_lead, samples_wanted, strongest_rival,
};
use clr_vote::{ClrConfig, EarlyStop, Lead, Result};

use super::plan::{Buy, Drawing, FixedPlan, GoOn, Ladder, Plan, Verify, doubts};
use crate::outcome::StoppedBy;

/// The last wave takes all that can still matter, so verifying lazily takes at most this many
/// times as long as verifying everything.
const MOST_WAVES: usize = 3;

/// How far a plan has got on one problem.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    /// How many steps of a ladder have been taken.
    steps: usize,
    /// Why a fixed plan stopped drawing samples, once it has.
    pub(super) sampled: Option<StoppedBy>,
    /// How many waves of verification it has ordered since.
    waves: usize,
}

/// How many samples were ordered and have not come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Out {
    pub(super) due: usize,
    pub(super) overdue: usize,
}

impl Out {
    pub(super) fn all(self) -> usize {
        self.due + self.overdue
    }
}

/// What was ordered and has not come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Awaited {
    pub(super) samples: Out,
    /// Any signals, verdicts included.
    pub(super) signals: bool,
    pub(super) verdicts: bool,
}

/// All that a plan can see of one problem.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    /// How many samples were ordered, whether or not they came.
    pub(crate) ordered: usize,
    pub(crate) out: Out,
    /// Whether half of them may turn out to be blocked, cut off or against their format.
    pub(crate) are_flawed: bool,
    /// The samples that came, with the verdicts that were bought for them.
    pub(crate) ballots: &'a [Ballot],
    /// For each of them, whether its priced signals can still be ordered.
    pub(crate) is_open: &'a [bool],
    /// Under a ladder, what its fitted vote makes of them.
    pub(crate) judgement: Option<Judgement>,
    /// The settings of a fixed plan's vote.
    pub(crate) config: &'a ClrConfig,
}

/// What a plan asks of its driver.
#[derive(Debug, PartialEq)]
pub(crate) enum Next<'a> {
    /// Order a sample from each of these generators.
    Samples(Vec<Option<&'a str>>),
    /// Order the priced signals on these of [`View::ballots`], which may be none.
    Scores(Vec<usize>),
    /// Only samples that are out can tell more.
    Wait,
    /// It takes all of those that are due.
    WaitForAll,
    Stop(StoppedBy),
}

impl Plan {
    /// Whether [`next`](Self::next) would go by something that is `awaited`.
    pub(super) fn waits(&self, position: &Position, awaited: Awaited) -> bool {
        let samples = awaited.samples.all() > 0;
        match self {
            Self::Fixed(plan) if position.sampled.is_none() => {
                samples && !matches!(plan.drawing, Drawing::Doubling(_))
            }
            Self::Fixed(_) => awaited.verdicts,
            // What is sure to be needed is ordered without waiting for earlier steps.
            Self::Ladder(ladder) => match ladder.steps.get(position.steps) {
                Some(step) if step.when == GoOn::Always => step.buy == Buy::Scores && samples,
                _ => samples || awaited.signals,
            },
        }
    }

    /// Whether [`next`](Self::next) needs a [`View::judgement`], or orders a model's signals.
    pub(crate) fn asks_the_model(&self, position: &Position) -> bool {
        let Self::Ladder(ladder) = self else {
            return false;
        };
        let step = ladder.steps.get(position.steps);
        step.is_some_and(|step| step.when != GoOn::Always || step.buy == Buy::Scores)
    }

    /// What to do now. It moves `position` past that.
    pub(crate) fn next(&self, position: &mut Position, view: &View<'_>) -> Result<Next<'_>> {
        match self {
            Self::Ladder(ladder) => Ok(ladder.next(position, view)),
            Self::Fixed(plan) => plan.next(position, view),
        }
    }
}

/// Those of `ballots` that `scoring` asks for and that are still open.
pub(crate) fn to_score(
    scoring: Option<Scoring>,
    ballots: &[Ballot],
    is_open: &[bool],
) -> Vec<usize> {
    let mut marks = Vec::new();
    if let Some(scoring) = scoring {
        let clusters = ballots.iter().map(|ballot| Some(ballot.cluster? as usize));
        scoring.mark(clusters, &mut marks);
    }
    (0..marks.len())
        .filter(|&index| marks[index] && is_open[index])
        .collect()
}

impl Ladder {
    fn next(&self, position: &mut Position, view: &View<'_>) -> Next<'_> {
        let Some(step) = self.steps.get(position.steps) else {
            return Next::Stop(StoppedBy::Limit);
        };
        let order = match &step.buy {
            Buy::Samples { generator, count } => Next::Samples(vec![generator.as_deref(); *count]),
            Buy::Scores => Next::Scores(to_score(self.scoring, view.ballots, view.is_open)),
        };
        let is_sure = view.judgement.is_some_and(|judged| {
            !step
                .when
                .holds(&doubts(judged.confidence, judged.mass, judged.share))
        });
        // A step with nothing to buy is no place to stop.
        if is_sure && order != Next::Scores(Vec::new()) {
            return Next::Stop(StoppedBy::Strategy);
        }
        position.steps += 1;
        order
    }
}

impl FixedPlan {
    fn next(&self, position: &mut Position, view: &View<'_>) -> Result<Next<'_>> {
        let why = match position.sampled {
            Some(why) => why,
            None => match self.draw(view) {
                Next::Stop(why) => *position.sampled.insert(why),
                more => return Ok(more),
            },
        };
        let is_open = |index: usize| view.is_open[index];
        let wave = match self.verify {
            _ if why == StoppedBy::Incomparable => Vec::new(),
            Verify::None => Vec::new(),
            Verify::All => (0..view.ballots.len())
                .filter(|&index| is_open(index))
                .collect(),
            Verify::Lazily => next_wave(view.ballots, view.config, position.waves, is_open)?,
        };
        if wave.is_empty() {
            return Ok(Next::Stop(why));
        }
        position.waves += 1;
        Ok(Next::Scores(wave))
    }

    /// The first stage. `Stop` ends that stage alone.
    fn draw(&self, view: &View<'_>) -> Next<'_> {
        let left = &self.generators[view.ordered..];
        let wanted = match &self.drawing {
            Drawing::All => Some(left.len()),
            Drawing::Doubling(rule) => next_round(rule, view, left.len()),
            // One more than can be had, to tell a safe lead from the end of the samples.
            Drawing::Sparingly => {
                Some(samples_wanted(view.ballots, left.len() + 1)).filter(|&n| n > 0)
            }
        };
        match wanted.map(|wanted| &left[..wanted.min(left.len())]) {
            None => Next::Stop(StoppedBy::Agreement),
            Some([]) if view.out.due > 0 && wanted != Some(0) => Next::WaitForAll,
            Some([]) if view.out.all() > 0 => Next::Wait,
            Some([]) => Next::Stop(StoppedBy::Limit),
            Some(round) => Next::Samples(round.iter().map(Option::as_deref).collect()),
        }
    }
}

/// How many samples to order now, which is above 0 if it lacks more than are `left`; `None` once a safe lead has saved any.
fn next_round(rule: &EarlyStop, view: &View<'_>, left: usize) -> Option<usize> {
    let View { ordered, out, .. } = *view;
    let judged_by = |rule: &EarlyStop| judge_lead(view.ballots, rule, out.all(), left);
    let (strict, mut lead) = (EarlyStop::default(), judged_by(rule));
    // A reply that cannot be used is a poor thing to save calls on, and a sound one may yet overrule it.
    if view.are_flawed && judged_by(&strict) != Lead::Safe {
        lead = lead.min(if out.all() > 0 {
            Lead::Open
        } else {
            Lead::Unsafe
        });
    }
    let doubles = match lead {
        Lead::Safe if out.all() + left > 0 => return None,
        // With nothing in, a first round that is too small to end the vote was meant to go alone.
        _ if view.ballots.is_empty() => out.due == 0,
        Lead::Unsafe | Lead::Safe => true,
        // More samples may settle it sooner than a few that have stalled. If most are overdue, they are
        // only slow.
        Lead::Open => out.due == 0 && 2 * out.overdue <= ordered,
    };
    Some(match doubles {
        true => (rule.pool_after(ordered, ordered + left) - ordered).max(1),
        false => 0,
    })
}

/// The samples to verify after so many `waves`, of those that are open. None means that the winner
/// is certain.
fn next_wave(
    ballots: &[Ballot],
    config: &ClrConfig,
    waves: usize,
    is_open: impl Fn(usize) -> bool,
) -> Result<Vec<usize>> {
    let runner_up = strongest_rival(ballots);
    if runner_up == 0 {
        return Ok(Vec::new());
    }
    let pool = Pool::new(ballots.to_vec())?;
    let mut vote = LazyPool::new(&pool, config)?;
    for (index, ballot) in pool
        .samples()
        .iter()
        .enumerate()
        .filter(|(_, ballot)| ballot.cluster.is_some())
    {
        match &ballot.verdicts {
            Some(verdicts) => vote.report(index, verdicts)?,
            None if !is_open(index) => vote.report(index, &[])?,
            None => {}
        }
    }
    // No winner is certain from fewer verdicts than the runner-up has members, and one.
    let size = if waves + 1 < MOST_WAVES {
        (runner_up + 1) << waves
    } else {
        usize::MAX
    };
    Ok(vote.next_wave(size))
}
