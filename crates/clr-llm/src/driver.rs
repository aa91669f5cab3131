//! Solves one conversation: buys what its run in `clr-decide` asks for, until that is done or time
//! or money runs out.
//!
//! A conversation passes through three states.
//!
//! 1. **Buying.** Each turn sends what the run orders, and waits for a reply, an overdue sample or
//!    the deadline. What has come is delivered to the run, which may then order more.
//! 2. **Halted**, after a cap, an interrupt or a fatal error. Nothing more is ordered. Requests on
//!    their way are awaited, since they are paid for.
//! 3. **Concluding.** A caller who waits gets a decision on whatever came. A halted job gives none
//!    unless it is to vote at its cap, because a later run can finish the problem from the journal.
//!
//! A resumed job starts with the round that an earlier run had reached, and withdraws the requests
//! that it decided without. So it comes to the same answer.

mod shadow;
mod stages;
mod timing;
mod troubles;

use std::{borrow::Cow, sync::Arc};

use clr_decide::{Delivery, Drawing, Item, Procedure, Purchase, Run, StoppedBy, Verify};
use clr_record::{Conversation, Reply};
use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::time::Instant;

use crate::{
    asker::Asker,
    bill::Stop,
    budget::Budget,
    calls::{Calls, Samples, Setback},
    failure::Failure,
    format::Format,
    prompts::Prompts,
    servers::Servers,
    settings::Settings,
    side_effects::has_side_effects,
    solution::Solution,
    store::{EarlyEnd, Kept, Stage},
};
use stages::{Supplied, Supplier};
use timing::until;
use troubles::Troubles;

/// Why a conversation has no outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unsolved {
    /// Its budget stopped buying.
    #[error("{0}")]
    Stopped(Stop),
    /// Every request that it needed was refused, or ran out of retries.
    #[error(transparent)]
    Failed(Failure),
    /// No reply came before the deadline.
    #[error("no reply came before the deadline")]
    Deadline,
    /// What was bought cannot be voted on.
    #[error(transparent)]
    Vote(#[from] clr_vote::Error),
}

/// Cuts `procedure` down where more samples would do harm or be the same, and says why.
fn limit(
    procedure: &mut Procedure,
    settings: &Settings,
    request: &Conversation,
) -> Option<StoppedBy> {
    if has_side_effects(request) {
        (procedure.k, procedure.learned, procedure.min_confidence) = (1, None, 0.0);
        procedure.generators.truncate(1);
        return Some(StoppedBy::SideEffects);
    }
    let temperature = request
        .field("temperature")
        .or(settings.sampling.temperature);
    if !procedure.caller_waits || temperature != Some(0.0) {
        return None;
    }
    (procedure.k, procedure.is_deterministic) = (1, true);
    let strategy = procedure.strategy();
    let generators = strategy.map_or(procedure.generators.len(), |own| own.generators().len());
    (generators < 2).then_some(StoppedBy::Temperature)
}

/// Has a job's `procedure` draw as the run did that filled its store.
fn resume(procedure: &mut Procedure, asker: Asker<'_>) {
    let (
        Asker::Job {
            store,
            draws_sparingly,
            ..
        },
        Drawing::Doubling(rule),
    ) = (asker, procedure.drawing)
    else {
        return;
    };
    let reached = rule.pool_after(store.last_sample().unwrap_or(0), procedure.most_samples());
    procedure.drawing = match draws_sparingly {
        true => Drawing::Sparingly,
        false => Drawing::Doubling(rule.with_first_round(reached)),
    };
}

pub(crate) async fn solve(
    settings: &Settings,
    servers: &Arc<Servers>,
    conversation: &Conversation,
    budget: &Budget,
    asker: Asker<'_>,
) -> Result<Solution, Unsolved> {
    let mut procedure = settings.procedure_for(conversation, asker.waits());
    let limited_by = limit(&mut procedure, settings, conversation);
    resume(&mut procedure, asker);
    let (run, prompts) = match asker {
        // A job's lots must fall as they did before it was resumed.
        Asker::Job { prompts, .. } => (
            procedure.start_on(&conversation.as_text()),
            Cow::Borrowed(prompts),
        ),
        Asker::Caller | Asker::Client | Asker::Shadow { .. } => {
            (procedure.start(), Cow::Owned(Prompts::new(settings)))
        }
    };
    let calls = Calls {
        settings,
        servers,
        conversation,
        budget,
        asker,
        samples: match limited_by {
            Some(StoppedBy::SideEffects) => Samples::OneTry,
            Some(_) => Samples::One,
            None => Samples::Several,
        },
        account: Default::default(),
    };
    let supplier = Supplier {
        format: Format::of(conversation),
        calls,
        prompts,
        procedure,
    };
    let mut buying = Buying {
        supplier: &supplier,
        run,
        troubles: Troubles::default(),
        earlier_end: supplier.earlier_end(),
        has_withdrawn: false,
    };
    let (cut_short_by, abandoned) = buying.buy().await?;
    buying.conclude(cut_short_by.or(limited_by), abandoned)
}

struct Buying<'a, 'b> {
    supplier: &'b Supplier<'a>,
    run: Run,
    troubles: Troubles,
    /// An earlier run decided without some requests, so this one does not send them either.
    earlier_end: Option<EarlyEnd>,
    has_withdrawn: bool,
}

impl Buying<'_, '_> {
    /// Says what ended the run before its plan did, and whether requests were still on their way.
    async fn buy(&mut self) -> Result<(Option<StoppedBy>, bool), Unsolved> {
        let supplier = self.supplier;
        let Calls {
            settings, asker, ..
        } = supplier.calls;
        let limits = &settings.limits;
        let allowed = limits.deadline.or(asker.waits().then_some(limits.timeout));
        let deadline = allowed.and_then(|allowed| Instant::now().checked_add(allowed));
        let mut in_flight = FuturesUnordered::new();
        loop {
            for purchase in self.purchases()? {
                let sample = self.run.sample(purchase.sample()).cloned();
                in_flight.push(async move { (supplier.supply(&purchase, sample).await, purchase) });
            }
            if self.run.is_done() || in_flight.is_empty() {
                let earlier = self.earlier_end.filter(|_| self.has_withdrawn);
                return Ok((earlier.map(|end| end.stopped_by), !in_flight.is_empty()));
            }
            let first = tokio::select! {
                biased;
                first = in_flight.next() => first,
                () = until(deadline) => return Ok((Some(StoppedBy::Deadline), true)),
                late = supplier.next_late(&self.run) => {
                    self.run.mark_late(late);
                    continue;
                }
            };
            let also_ready = std::iter::from_fn(|| in_flight.next().now_or_never().flatten());
            for (supplied, purchase) in first.into_iter().chain(also_ready) {
                self.take(purchase, supplied)?;
            }
        }
    }

    /// Those of the run's purchases that are to be made now.
    fn purchases(&mut self) -> Result<Vec<Purchase>, Unsolved> {
        let troubles = &self.troubles;
        let generators = self.supplier.calls.settings.generators.len().max(1);
        // Until a sample has come, more of the same request would fail as these did.
        let failed = troubles.failures.len() + troubles.rejections.len();
        if troubles.halt.is_some() || troubles.replies == 0 && failed >= generators {
            return Ok(Vec::new());
        }
        let mut to_make = Vec::new();
        loop {
            let mut has_withdrawn = false;
            for purchase in self.run.purchases()? {
                if self.was_done_without(&purchase) {
                    self.run.withdraw(purchase);
                    has_withdrawn = true;
                } else {
                    to_make.push(purchase);
                }
            }
            if !has_withdrawn {
                return Ok(to_make);
            }
            self.has_withdrawn = true;
        }
    }

    fn was_done_without(&self, purchase: &Purchase) -> bool {
        let is_sample = matches!(purchase.item(), Item::Sample(_));
        let applies = |end: EarlyEnd| is_sample || end.stopped_by == StoppedBy::Deadline;
        self.earlier_end.is_some_and(applies) && !self.supplier.has_stored(purchase)
    }

    fn take(&mut self, purchase: Purchase, supplied: Supplied) -> Result<(), Unsolved> {
        let index = purchase.sample();
        let troubles = &mut self.troubles;
        let delivery = match supplied {
            Supplied::Sample(sample, refusal) => {
                troubles.replies += usize::from(!sample.has_failed());
                troubles.samples.add(!sample.has_failed());
                troubles.refusals.extend(refusal);
                self.run.deliver(purchase, Delivery::Sample(sample))?;
                return self.recall_verdicts(index);
            }
            Supplied::Verdicts(verdicts, claims) => {
                troubles.count_check(&verdicts, &claims);
                Delivery::Verdicts(verdicts, claims)
            }
            Supplied::Score(score) => {
                troubles.scores.add(true);
                Delivery::Score(score)
            }
            Supplied::Unchecked(failure, claims) => {
                troubles.checks.add(false);
                troubles.failures.push(failure);
                Delivery::Verdicts(vec![None; claims.len().max(1)], claims)
            }
            Supplied::WithoutTheQuestion => {
                troubles.lacks_the_question = true;
                Delivery::Failed
            }
            Supplied::Nothing(Setback::Failed(failure)) => {
                troubles.count_failure(&purchase, failure);
                Delivery::Failed
            }
            Supplied::Nothing(halt) => {
                troubles.halt.get_or_insert(halt);
                return Ok(());
            }
        };
        Ok(self.run.deliver(purchase, delivery)?)
    }

    /// Verdicts that an earlier run paid for count, whether or not this one would ask for them.
    fn recall_verdicts(&mut self, index: usize) -> Result<(), Unsolved> {
        let recalled = self
            .run
            .sample(index)
            .and_then(|sample| self.supplier.recall(index, sample));
        if let Some((verdicts, claims)) = recalled
            && let Some(purchase) = self.run.recall_verdicts(index)
        {
            self.troubles.count_check(&verdicts, &claims);
            self.run
                .deliver(purchase, Delivery::Verdicts(verdicts, claims))?;
        }
        Ok(())
    }

    fn conclude(
        self,
        cut_short_by: Option<StoppedBy>,
        abandoned: bool,
    ) -> Result<Solution, Unsolved> {
        let Self {
            supplier,
            mut run,
            mut troubles,
            ..
        } = self;
        let calls = &supplier.calls;
        let limits = &calls.settings.limits;
        let caller_waits = calls.asker.waits();
        let mut stopped_by = cut_short_by;
        match troubles.halt.take() {
            None => {}
            Some(Setback::Stopped(Stop::Fatal(_)))
                if caller_waits && calls.account().fatal.is_some() =>
            {
                troubles.failures.extend(calls.account().fatal.take());
                stopped_by = Some(StoppedBy::Failures);
            }
            Some(Setback::Stopped(stop))
                if stop != Stop::Cap
                    || troubles.replies == 0
                    || !(caller_waits || limits.votes_at_cap) =>
            {
                return Err(Unsolved::Stopped(stop));
            }
            Some(_) => stopped_by = Some(StoppedBy::Cap),
        }
        if troubles.replies == 0 {
            let failure = troubles
                .failures
                .pop()
                .or(troubles.rejections.pop().map(|(_, failure)| failure));
            return Err(match (failure, stopped_by) {
                (Some(failure), _) => Unsolved::Failed(failure),
                (None, Some(StoppedBy::Deadline)) => Unsolved::Deadline,
                (None, _) => Unsolved::Stopped(Stop::Cap),
            });
        }
        for (index, failure) in troubles.rejections {
            let mut reply = Reply::failed();
            reply.refusal = Some(failure.to_string());
            troubles.refusals.push(failure.to_string());
            calls.keep(|| Kept::Reply {
                stage: Stage::Sample,
                index,
                reply,
            });
        }
        if let Some(why) = stopped_by {
            run.stop(why);
        }
        let mut decision = run.finish()?;
        decision.problem.question = Some(calls.conversation.as_text());
        if let (true, Some(stopped_by)) = (abandoned, decision.outcome.stopped_by) {
            calls.keep(|| Kept::End {
                end: EarlyEnd {
                    stopped_by,
                    deadline: supplier.deadline_in_millis(),
                },
            });
        }
        let mut account = calls.account();
        let completion = match calls.asker {
            Asker::Shadow { .. } if account.has_used_the_served => None,
            Asker::Shadow { reply, .. } => {
                supplier.put_first(reply, &mut decision)?;
                account.calls += 1;
                None
            }
            _ => account.take_winner(decision.ordered_as[decision.shown]),
        };
        Ok(Solution {
            completion,
            most_calls: most_calls(&supplier.procedure),
            lacks_the_question: troubles.lacks_the_question,
            api: calls.conversation.api(),
            usage: account.usage.take(),
            calls: account.calls,
            refusals: troubles.refusals,
            failures: troubles.failures,
            samples: troubles.samples,
            checks: troubles.checks,
            scores: troubles.scores,
            decision,
        })
    }
}

/// How many calls `procedure` makes if it saves none, with one for the check of each sample.
fn most_calls(procedure: &Procedure) -> u64 {
    let signals = match procedure.strategy() {
        Some(strategy) => strategy.signals().len(),
        None => procedure.scorers.len() + usize::from(procedure.verify != Verify::None),
    };
    (procedure.most_samples() * (1 + signals)) as u64
}
