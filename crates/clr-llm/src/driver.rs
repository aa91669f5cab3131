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
//! A resumed job holds back the requests that an earlier run decided without, so that it comes to
//! the same answer.

mod stages;
mod timing;

use std::borrow::Cow;

use clr_decide::{Delivery, Item, Purchase, Run, StoppedBy};
use clr_record::{Conversation, Reply};
use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::time::Instant;

use crate::{
    bill::Stop,
    budget::Budget,
    engine::{Engine, Unsolved},
    failure::Failure,
    format::Format,
    prompts::Prompts,
    retry::{Calls, Setback},
    solution::{Solution, Tries},
    store::{EarlyEnd, Kept, Stage, Store},
};
use stages::{Supplied, Supplier};
use timing::until;

/// Where a conversation is solved.
#[derive(Clone, Copy)]
pub(crate) enum Asker<'a> {
    /// A job of many questions, which another run can finish.
    Job {
        store: &'a dyn Store,
        prompts: &'a Prompts,
    },
    /// Someone who waits for whatever answer there is.
    Caller,
}

pub(crate) struct Driver<'a> {
    supplier: Supplier<'a>,
    run: Run,
    /// Why the plan was changed before it began.
    limited_by: Option<StoppedBy>,
}

/// What has gone wrong so far.
#[derive(Default)]
struct Troubles {
    /// After this, nothing more is ordered, and what is on its way still reaches the store.
    halt: Option<Setback>,
    failures: Vec<Failure>,
    /// The samples that the server refused, with its reasons.
    rejections: Vec<(usize, Failure)>,
    refusals: Vec<String>,
    replies: usize,
    samples: Tries,
    checks: Tries,
    scores: Tries,
}

impl Troubles {
    fn count_failure(&mut self, purchase: &Purchase, failure: Failure) {
        let Item::Sample(_) = purchase.item() else {
            self.scores.add(false);
            return self.failures.push(failure);
        };
        self.samples.add(false);
        if failure.is_refusal() {
            self.rejections.push((purchase.sample(), failure));
        } else {
            self.failures.push(failure);
        }
    }

    /// A sample without claims has nothing to check, and so no check of it can fail.
    fn count_check(&mut self, verdicts: &[Option<f32>], claims: &[String]) {
        if !claims.is_empty() {
            self.checks.add(verdicts.iter().any(Option::is_some));
        }
    }
}

impl<'a> Driver<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        conversation: &'a Conversation,
        budget: &'a Budget,
        asker: Asker<'a>,
    ) -> Self {
        let settings = &engine.settings;
        let (store, prompts) = match asker {
            Asker::Job { store, prompts } => (Some(store), Cow::Borrowed(prompts)),
            Asker::Caller => (None, Cow::Owned(Prompts::new(settings))),
        };
        let calls = Calls {
            engine,
            conversation,
            budget,
            store,
            account: Default::default(),
        };
        let mut procedure = settings.procedure_for(conversation);
        procedure.always_answers = calls.are_for_a_caller();
        let temperature = conversation
            .field::<f64>("temperature")
            .or(settings.temperature);
        procedure.is_deterministic = calls.are_for_a_caller() && temperature == Some(0.0);
        let generators = procedure
            .strategy()
            .map_or(procedure.generators.len(), |strategy| {
                strategy.generators().len()
            });
        if procedure.is_deterministic {
            procedure.k = 1;
        }
        Self {
            // A job's lots must fall as they did before it was resumed.
            run: match store {
                Some(_) => procedure.start_on(&conversation.as_text()),
                None => procedure.start(),
            },
            limited_by: (procedure.is_deterministic && generators < 2)
                .then_some(StoppedBy::Temperature),
            supplier: Supplier {
                format: Format::of(conversation),
                calls,
                prompts,
                procedure,
            },
        }
    }

    pub(crate) async fn solve(self) -> Result<Solution, Unsolved> {
        let Self {
            supplier,
            run,
            limited_by,
        } = self;
        let mut buying = Buying {
            supplier: &supplier,
            run,
            troubles: Troubles::default(),
            earlier_end: supplier.earlier_end(),
            held_back: 0,
        };
        let (cut_short_by, abandoned) = buying.buy().await?;
        buying.conclude(cut_short_by.or(limited_by), abandoned)
    }
}

struct Buying<'a> {
    supplier: &'a Supplier<'a>,
    run: Run,
    troubles: Troubles,
    /// An earlier run decided without some requests, so this one does not send them either.
    earlier_end: Option<EarlyEnd>,
    held_back: usize,
}

impl Buying<'_> {
    /// Says what ended the run before its plan did, and whether requests were still on their way.
    async fn buy(&mut self) -> Result<(Option<StoppedBy>, bool), Unsolved> {
        let supplier = self.supplier;
        let deadline = supplier
            .calls
            .engine
            .settings
            .limits
            .deadline
            .and_then(|allowed| Instant::now().checked_add(allowed));
        let mut in_flight = FuturesUnordered::new();
        loop {
            let held_back = self.held_back;
            for purchase in self.purchases(in_flight.is_empty())? {
                let sample = self.run.sample(purchase.sample()).cloned();
                in_flight.push(async move { (supplier.supply(&purchase, sample).await, purchase) });
            }
            if self.run.is_done() || in_flight.is_empty() && held_back == self.held_back {
                let earlier = self
                    .earlier_end
                    .map(|end| end.stopped_by)
                    .filter(|_| self.held_back > 0);
                return Ok((earlier, !in_flight.is_empty()));
            }
            if in_flight.is_empty() {
                continue;
            }
            let first = tokio::select! {
                biased;
                first = in_flight.next() => first,
                () = until(deadline) => return Ok((Some(StoppedBy::Deadline), true)),
                late = supplier.next_late() => {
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
    fn purchases(&mut self, is_idle: bool) -> Result<Vec<Purchase>, Unsolved> {
        let Troubles {
            halt,
            failures,
            rejections,
            replies,
            ..
        } = &self.troubles;
        let has_one_generator = self.supplier.calls.engine.settings.generators.len() < 2;
        // More of the same request would fail as all of these did.
        let is_hopeless =
            is_idle && *replies == 0 && failures.len() + rejections.len() > 0 && has_one_generator;
        if halt.is_some() || is_hopeless {
            return Ok(Vec::new());
        }
        let mut purchases = self.run.purchases()?;
        if let Some(end) = self.earlier_end {
            let is_held_back = |purchase: &Purchase| {
                let is_sample = matches!(purchase.item(), Item::Sample(_));
                (is_sample || end.stopped_by == StoppedBy::Deadline)
                    && !self.supplier.has_stored(purchase)
            };
            for purchase in purchases.extract_if(.., |purchase| is_held_back(purchase)) {
                self.run.mark_late(purchase.sample());
                self.held_back += 1;
            }
        }
        Ok(purchases)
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
        let limits = &calls.engine.settings.limits;
        let caller_waits = calls.are_for_a_caller();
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
                (Some(mut failure), _) => {
                    failure.was_retried = calls.budget.ledger().bill.retries > 0;
                    Unsolved::Failed(failure)
                }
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
        Ok(Solution {
            completion: account
                .completions
                .remove(&decision.ordered_as[decision.shown])
                .unwrap_or_default(),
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
