//! The method on one problem: sample, verify, vote.

use clr_answers::cluster_answers;
use clr_vote::{
    AdaptiveVote, ClaimCount, ClrConfig, DEFAULT_STOP_CONFIDENCE, Equivalence, LazyVote, Winner,
};
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};

use crate::{
    Stop,
    buyer::{Buyer, Halt},
    journal::{Replies, Reply, Stage},
    parse::{self, Solution},
};

/// Stands in for a verdict that could not be had. It neither trusts nor refutes: such a sample weighs less than one
/// whose claims mostly hold and more than one whose claims mostly fail, and if all are like it the majority wins.
pub(crate) const UNKNOWN: f32 = 0.5;

pub(crate) struct Trajectory {
    pub(crate) reply: Reply,
    pub(crate) solution: Solution,
    /// `None` if it was not verified.
    pub(crate) verdicts: Option<Vec<f32>>,
}

pub(crate) struct Finished {
    pub(crate) trajectories: Vec<Trajectory>,
    pub(crate) winner: Option<Winner>,
}

impl From<clr_vote::Error> for Halt {
    fn from(error: clr_vote::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

fn by_cluster() -> Equivalence<'static, Option<u32>> {
    Equivalence::hashed().leaving_out(&Option::is_none)
}

/// Each trajectory's cluster and length.
fn ballots(trajectories: &[Trajectory]) -> (Vec<Option<u32>>, Vec<usize>) {
    let mut clusters = cluster_answers(
        trajectories
            .iter()
            .filter_map(|own| own.solution.answer.as_deref()),
    )
    .into_iter();
    trajectories
        .iter()
        .map(|own| {
            (
                own.solution.answer.as_ref().and_then(|_| clusters.next()),
                own.reply.length() as usize,
            )
        })
        .unzip()
}

pub(crate) async fn solve(buyer: &Buyer, problem: (usize, &str)) -> Result<Finished, Halt> {
    let known = crate::locked(&buyer.journal).replies(problem.0);
    let mut known = known
        .map_err(|cause| buyer.stop(Stop::Fatal(format!("the journal cannot be read: {cause}"))))?;
    let mut trajectories = sample(buyer, problem, &mut known).await?;
    let winner = verify(buyer, problem, &mut trajectories, known).await?;
    Ok(Finished {
        trajectories,
        winner,
    })
}

fn samples_wanted(buyer: &Buyer, drawn: &[Trajectory]) -> clr_vote::Result<usize> {
    if !buyer.settings.adaptive {
        return Ok(buyer.settings.k - drawn.len());
    }
    // Built anew, because a later answer with a unit can change the clusters of earlier ones.
    let mut vote = AdaptiveVote::new(buyer.settings.k, DEFAULT_STOP_CONFIDENCE)?;
    let (clusters, lengths) = ballots(drawn);
    clusters
        .into_iter()
        .zip(lengths)
        .for_each(|(cluster, length)| vote.add_sample(cluster, length));
    Ok(vote.samples_wanted(&by_cluster()))
}

async fn sample(
    buyer: &Buyer,
    problem: (usize, &str),
    known: &mut Replies,
) -> Result<Vec<Trajectory>, Halt> {
    let mut trajectories = Vec::new();
    let mut rejections = 0;
    while let wanted @ 1.. = samples_wanted(buyer, &trajectories)? {
        let end = trajectories.len() + wanted;
        let fetch = |index| {
            let known = known.remove(&(Stage::Sample, index));
            async move {
                if let Some(reply) = known {
                    Ok(reply)
                } else {
                    buyer.buy(problem, Stage::Sample, index, &[]).await
                }
            }
        };
        // All are awaited even if one fails, so that those in flight reach the journal.
        for reply in join_all((trajectories.len()..end).map(fetch)).await {
            let reply = match reply {
                // One refused sample is left out. If all are refused, the problem fails with the server's reason.
                Err(Halt::Rejected(_)) if rejections + 1 < end => {
                    rejections += 1;
                    Reply {
                        finish_reason: Some("error".into()),
                        ..Reply::default()
                    }
                }
                other => other?,
            };
            trajectories.push(Trajectory {
                solution: parse::solution(&reply, buyer.settings.m),
                reply,
                verdicts: None,
            });
        }
    }
    Ok(trajectories)
}

async fn verify(
    buyer: &Buyer,
    problem: (usize, &str),
    trajectories: &mut [Trajectory],
    mut known: Replies,
) -> Result<Option<Winner>, Halt> {
    let config = ClrConfig::default()
        .with_m(buyer.settings.m)
        .with_claim_count(ClaimCount::MeanOfPresent);
    let (clusters, lengths) = ballots(trajectories);
    let mut vote = LazyVote::new(&clusters, &lengths, &config, &by_cluster())?;
    let judged = |reply: &Reply, claims: usize| {
        parse::verdicts(reply, claims)
            .iter()
            .map(|holds| holds.map_or(UNKNOWN, f32::from))
            .collect()
    };
    let mut to_ask = Vec::new();
    for (index, own) in trajectories
        .iter_mut()
        .enumerate()
        .filter(|(_, own)| own.solution.answer.is_some())
    {
        own.verdicts = match own.solution.claims.len() {
            0 => Some(vec![UNKNOWN]),
            claims => known
                .remove(&(Stage::Verify, index))
                .map(|reply| judged(&reply, claims)),
        };
        match &own.verdicts {
            Some(verdicts) => vote.report(index, verdicts)?,
            None => to_ask.extend(buyer.settings.verify_all.then_some(index)),
        }
    }
    let mut in_flight = FuturesUnordered::new();
    let mut halted = None;
    loop {
        if !buyer.settings.verify_all && halted.is_none() {
            to_ask = vote.next_to_verify(usize::MAX);
        }
        for index in to_ask.drain(..) {
            let claims = trajectories[index].solution.claims.clone();
            in_flight.push(async move {
                (
                    index,
                    buyer.buy(problem, Stage::Verify, index, &claims).await,
                )
            });
        }
        let Some((index, reply)) = in_flight.next().await else {
            break;
        };
        let own = &mut trajectories[index];
        match reply {
            Ok(reply) => own.verdicts = Some(judged(&reply, own.solution.claims.len())),
            // A verifier that turns down everything is a fault to report, and no reason to count heads.
            Err(Halt::Rejected(message)) if message.to_lowercase().contains("context") => {
                own.verdicts = Some(vec![UNKNOWN; own.solution.claims.len()])
            }
            Err(halt) => halted = Some(halt),
        }
        own.verdicts
            .as_ref()
            .map(|verdicts| vote.report(index, verdicts))
            .transpose()?;
    }
    halted.map_or_else(|| Ok(vote.finish().ok().map(|result| result.winner)), Err)
}
