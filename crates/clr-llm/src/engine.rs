//! Solves one conversation: buys what `clr-decide` asks for, within a budget, and tries again where
//! that helps.

use std::{fmt, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use clr_decide::{Decision, Procedure, Sampling, Verifying};
use clr_record::{Conversation, Reply, Verdict};
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use tokio::sync::Semaphore;

use crate::{
    bill::Stop,
    budget::Budget,
    error::Error,
    failure::{Failure, FailureKind},
    parse,
    prompts::Request,
    settings::Settings,
    store::{NoStore, Slot, Stage, Store},
    transport::Transport,
};

/// The wait before the first retry. Each later one is twice as long, with jitter.
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A longer Retry-After fails the conversation instead of hanging it.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Why a conversation has no outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unsolved {
    /// Its budget stopped buying.
    #[error("{0}")]
    Stopped(Stop),
    /// A request that it needed was refused, or its retries ran out.
    #[error(transparent)]
    Failed(Failure),
    /// What was bought cannot be voted on.
    #[error(transparent)]
    Vote(#[from] clr_vote::Error),
}

/// Samples, verifies and votes. Any number of conversations may use one at the same time, and share
/// only its connections and its limit on requests in flight.
///
/// ```no_run
/// use clr_llm::{Budget, Endpoint, Engine, Settings};
/// use clr_record::Conversation;
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let settings = Settings::new(Endpoint::new("http://127.0.0.1:8000/v1", "my-model"), 8);
/// let budget = Budget::new(&settings.limits);
/// let engine = Engine::new(settings)?;
/// let decision = engine.solve(&Conversation::asking("What is 6 times 7?"), &budget).await?;
/// println!("{:?} from {} samples", decision.outcome.answer, budget.bill().sampling.calls);
/// # Ok(()) }
/// ```
pub struct Engine {
    pub(crate) settings: Settings,
    procedure: Procedure,
    sampler: Transport,
    verifier: Transport,
    /// One for each request in flight.
    pub(crate) permits: Semaphore,
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

impl Engine {
    /// Checks the settings. It sends nothing.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        settings.validate()?;
        Ok(Self {
            procedure: settings.procedure(),
            sampler: Transport::new(&settings.sampler, settings.limits.timeout)?,
            verifier: Transport::new(&settings.verifier, settings.limits.timeout)?,
            permits: Semaphore::new(settings.limits.concurrency),
            settings,
        })
    }

    /// Solves `conversation`. Dropping the future drops its requests.
    pub async fn solve(
        &self,
        conversation: &Conversation,
        budget: &Budget,
    ) -> Result<Decision, Unsolved> {
        let decision = self.solve_with(conversation, budget, &NoStore).await?;
        budget
            .ledger()
            .bill
            .add_solved(&decision.problem.samples, self.settings.k);
        Ok(decision)
    }

    pub(crate) async fn solve_with(
        &self,
        conversation: &Conversation,
        budget: &Budget,
        store: &dyn Store,
    ) -> Result<Decision, Unsolved> {
        let buyer = Buyer {
            engine: self,
            conversation,
            budget,
            store,
        };
        let mut sampling = self.procedure.start();
        buyer.sample(&mut sampling).await?;
        let mut verifying = sampling.finish()?;
        buyer.verify(&mut verifying).await?;
        let mut decision = verifying.finish()?;
        decision.problem.question = Some(conversation.question().into());
        Ok(decision)
    }
}

/// The buying for one conversation.
struct Buyer<'a> {
    engine: &'a Engine,
    conversation: &'a Conversation,
    budget: &'a Budget,
    store: &'a dyn Store,
}

impl Buyer<'_> {
    async fn sample(&self, sampling: &mut Sampling<'_>) -> Result<(), Unsolved> {
        let Settings { m, answers, .. } = &self.engine.settings;
        let mut refusals = 0;
        while let wanted @ 1.. = sampling.samples_wanted()? {
            let end = sampling.drawn() + wanted;
            // All are awaited even if one fails, so that those in flight reach the store.
            for reply in join_all((sampling.drawn()..end).map(|index| self.draw(index))).await {
                let reply = match reply {
                    // A refused sample is left out. If all are refused, the server's reason is the
                    // result.
                    Err(Unsolved::Failed(failure))
                        if failure.is_refusal() && refusals + 1 < end =>
                    {
                        refusals += 1;
                        Reply::failed()
                    }
                    other => other?,
                };
                sampling.add(parse::sample(reply, *m, answers));
            }
        }
        Ok(())
    }

    async fn draw(&self, index: usize) -> Result<Reply, Unsolved> {
        let slot = Slot::sample(index);
        match self.store.get(slot) {
            Some(reply) => Ok(reply),
            None => {
                self.buy(slot, || {
                    Request::sample(&self.engine.settings, self.conversation, index)
                })
                .await
            }
        }
    }

    async fn verify(&self, verifying: &mut Verifying<'_>) -> Result<(), Unsolved> {
        for index in verifying.unverified() {
            if let Some(reply) = self.store.get(Slot::verification(index)) {
                verifying.report(
                    index,
                    parse::verdicts(&reply, verifying.claims(index).len()),
                )?;
            }
        }
        let mut in_flight = FuturesUnordered::new();
        // After a fault nothing more is asked, and what is in flight still reaches the store.
        let mut fault = None;
        loop {
            if fault.is_none() {
                for index in verifying.next_to_verify() {
                    let claims = verifying.claims(index).to_vec();
                    in_flight.push(async move { (index, self.check(index, &claims).await) });
                }
            }
            match in_flight.next().await {
                Some((index, Ok(verdicts))) => verifying.report(index, verdicts)?,
                Some((_, Err(unsolved))) => fault = Some(unsolved),
                None => return fault.map_or(Ok(()), Err),
            }
        }
    }

    async fn check(&self, index: usize, claims: &[String]) -> Result<Vec<Verdict>, Unsolved> {
        let request =
            || Request::verification(&self.engine.settings, self.conversation, index, claims);
        match self.buy(Slot::verification(index), request).await {
            Ok(reply) => Ok(parse::verdicts(&reply, claims.len())),
            // Only this refusal is passed over. A verifier that turns down everything is a fault to
            // report.
            Err(Unsolved::Failed(failure)) if failure.kind() == FailureKind::Overflow => {
                Ok(vec![Verdict::Assumed; claims.len()])
            }
            Err(unsolved) => Err(unsolved),
        }
    }

    /// `request` is made only once it can be sent, so that waiting ones take no memory.
    async fn buy<'r>(
        &self,
        slot: Slot,
        request: impl FnOnce() -> Request<'r>,
    ) -> Result<Reply, Unsolved> {
        let Self { engine, budget, .. } = *self;
        // The permit is kept through back-off, so that a struggling server gets less traffic.
        let _permit = budget
            .stopped
            .run_until_cancelled(engine.permits.acquire())
            .await;
        let request = request();
        let transport = match slot.stage {
            Stage::Sample => &engine.sampler,
            Stage::Verify => &engine.verifier,
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_WAIT)
            .with_jitter();
        let mut waits = backoff
            .with_max_times(engine.settings.limits.retries)
            .build();
        loop {
            budget.admit().map_err(Unsolved::Stopped)?;
            match budget
                .abandoned
                .run_until_cancelled(transport.send(&request))
                .await
            {
                Some(Ok(reply)) => return Ok(self.keep(slot, reply)),
                Some(Err(failure)) => {
                    let wait = self.wait_after(failure, waits.next())?;
                    budget
                        .stopped
                        .run_until_cancelled(tokio::time::sleep(wait))
                        .await;
                }
                // The budget has stopped, and says why on the next round.
                None => {}
            }
        }
    }

    /// How long to wait before trying again. `usual` is `None` once the retries have run out.
    fn wait_after(&self, failure: Failure, usual: Option<Duration>) -> Result<Duration, Unsolved> {
        let wait = match (failure.kind(), usual) {
            (FailureKind::Fatal, _) | (FailureKind::Unreachable, None) => {
                return Err(Unsolved::Stopped(
                    self.budget.stop(Stop::Fatal(failure.to_string())),
                ));
            }
            (FailureKind::Passing | FailureKind::Unreachable, Some(usual)) => {
                failure.retry_after.unwrap_or(usual)
            }
            _ => return Err(Unsolved::Failed(failure)),
        };
        if wait > LONGEST_WAIT {
            return Err(Unsolved::Failed(failure));
        }
        let mut ledger = self.budget.ledger();
        ledger.bill.retries += 1;
        ledger.retry_reason = Some(failure.to_string());
        Ok(wait)
    }

    /// A reply that cannot be stored is still used, but nothing more is bought.
    fn keep(&self, slot: Slot, reply: Reply) -> Reply {
        self.budget.ledger().bill.add_reply(slot.stage, &reply);
        if let Err(error) = self.store.keep(slot, &reply) {
            self.budget.stop(Stop::Fatal(error.to_string()));
        }
        reply
    }
}
