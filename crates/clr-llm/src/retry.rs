//! One conversation's calls: each is found in the store or bought, within the caps, and tried
//! again where that helps.

use std::{
    collections::HashMap,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use clr_record::{Conversation, Reply, Score, Signals};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::{
    bill::Stop,
    budget::Budget,
    engine::Engine,
    failure::{Failure, FailureKind, Remedy},
    request::Request,
    settings::Endpoint,
    solution::add_usage,
    sources::{Scorer, ToScore, Way},
    store::{Kept, Slot, Stage, Store},
    transport::Completion,
};

/// The wait before the first retry. Each later one is twice as long, with jitter.
const FIRST_WAIT: Duration = Duration::from_millis(500);

/// A longer Retry-After fails the request instead of hanging it.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

const LONGEST_WAIT_OF_A_CALLER: Duration = Duration::from_secs(10);

const HANDLE_WAIT: Duration = Duration::from_millis(100);

/// Why a call brought nothing.
#[derive(Debug)]
pub(crate) enum Setback {
    Failed(Failure),
    /// The budget, which others may share, has stopped.
    Stopped(Stop),
    /// This conversation has reached a cap of its own.
    Capped,
}

/// What one conversation has used.
#[derive(Default)]
pub(crate) struct Account {
    pub(crate) calls: u64,
    tokens: u64,
    pub(crate) usage: Value,
    /// By sample, where there is no store.
    pub(crate) completions: HashMap<usize, Completion>,
    /// How often a call was tried again after a rate limit.
    rate_limit_retries: usize,
    /// When each sample that is on its way was first sent.
    pub(crate) sent: HashMap<usize, Instant>,
    /// The longest that a sample has taken.
    pub(crate) slowest: Option<Duration>,
    /// It stopped the budget.
    pub(crate) fatal: Option<Failure>,
}

pub(crate) struct Calls<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) conversation: &'a Conversation,
    pub(crate) budget: &'a Budget,
    pub(crate) store: Option<&'a dyn Store>,
    pub(crate) account: Mutex<Account>,
}

impl Calls<'_> {
    /// Whether a caller waits for the answer. A job has a store instead, and can be resumed.
    pub(crate) fn are_for_a_caller(&self) -> bool {
        self.store.is_none()
    }

    pub(crate) fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn stored(&self, slot: Slot) -> Option<&Reply> {
        self.store?.reply(slot)
    }

    /// `request` is made only once it can be sent, so that waiting ones take no memory.
    pub(crate) async fn reply<'r>(
        &self,
        slot: Slot,
        endpoint: &Endpoint,
        request: impl Fn() -> Request<'r> + Sync,
    ) -> Result<Reply, Setback> {
        let reply = match self.stored(slot) {
            Some(reply) => {
                self.account().calls += 1;
                reply.clone()
            }
            None => self.buy_reply(slot, endpoint, request).await?,
        };
        let tokens = reply
            .length()
            .saturating_add(reply.prompt_tokens.unwrap_or(0));
        let mut account = self.account();
        account.tokens = account.tokens.saturating_add(tokens);
        Ok(reply)
    }

    async fn buy_reply<'r>(
        &self,
        slot: Slot,
        endpoint: &Endpoint,
        request: impl Fn() -> Request<'r> + Sync,
    ) -> Result<Reply, Setback> {
        let transport = self.engine.servers.chat(&endpoint.base_url);
        let is_sample = slot.stage == Stage::Sample;
        let drops_seed = AtomicBool::new(false);
        let attempt = || async {
            if is_sample {
                self.account()
                    .sent
                    .entry(slot.index)
                    .or_insert_with(Instant::now);
            }
            let mut request = request();
            request
                .seed
                .take_if(|_| drops_seed.load(Relaxed) || transport.refuses_seeds(&endpoint.model));
            let sent = transport
                .complete(&request, endpoint, self.budget.allowance.as_deref())
                .await;
            sent.map_err(|failure| {
                let mut failure = failure.blaming(|name| {
                    is_sample
                        && (name == request.api.messages_field()
                            || self.conversation.has_field(name))
                });
                match (failure.remedy, request.seed) {
                    (Remedy::DropSeed, Some(_)) => drops_seed.store(true, Relaxed),
                    (Remedy::DropSeed, None) => failure.remedy = Remedy::None,
                    _ => {}
                }
                failure
            })
        };
        let bought = self.persist(attempt).await;
        let mut account = self.account();
        let sent = is_sample
            .then(|| account.sent.remove(&slot.index))
            .flatten();
        let (reply, completion) = bought?;
        // Only success without the seed shows that it was at fault.
        if drops_seed.load(Relaxed) {
            transport.note_that_seeds_are_refused(&endpoint.model);
        }
        account.slowest = account.slowest.max(sent.map(|sent| sent.elapsed()));
        if self.are_for_a_caller() {
            add_usage(&mut account.usage, &completion.body["usage"]);
            account
                .completions
                .extend(is_sample.then_some((slot.index, completion)));
        }
        self.budget.ledger().bill.add_reply(slot.stage, &reply);
        self.keep(|| Kept::Reply {
            stage: slot.stage,
            index: slot.index,
            reply: reply.clone(),
        });
        Ok(reply)
    }

    pub(crate) async fn score(
        &self,
        scorer: &Scorer,
        index: usize,
        reply: String,
    ) -> Result<Score, Setback> {
        if let Some(score) = self.store.and_then(|store| store.score(scorer, index)) {
            self.account().calls += 1;
            return Ok(score.clone());
        }
        let attempt = || async {
            let given = ToScore {
                messages: self.conversation.messages(),
                reply: reply.clone(),
            };
            let scored = match &scorer.way {
                Way::Url(url) => self.engine.servers.scorer(url).score(&given).await,
                Way::Function(score) => (score.0)(given).await.map_err(Failure::rejected),
            };
            scored.map_err(|failure| failure.of_scorer(&scorer.name))
        };
        let score = self.persist(attempt).await?;
        let mut signals = Signals::default();
        if let Some(signal) = score.signal.clone() {
            signals.set(&scorer.name, signal);
        }
        self.budget.ledger().bill.scores += 1;
        self.keep(|| Kept::Score {
            scorer: scorer.name.clone(),
            at: scorer.fingerprint(),
            index,
            signals,
            outputs: score.outputs.clone(),
        });
        Ok(score)
    }

    /// What cannot be stored is still used, but nothing more is bought.
    pub(crate) fn keep(&self, kept: impl FnOnce() -> Kept) {
        if let Some(Err(error)) = self.store.map(|store| store.keep(kept())) {
            self.budget.stop(Stop::Fatal(error.to_string()));
        }
    }

    fn admit(&self) -> Result<(), Setback> {
        let limits = &self.engine.settings.limits;
        let mut account = self.account();
        if limits
            .max_question_calls
            .is_some_and(|most| account.calls >= most)
            || limits
                .max_question_tokens
                .is_some_and(|most| account.tokens >= most)
        {
            return Err(Setback::Capped);
        }
        self.budget.admit().map_err(Setback::Stopped)?;
        account.calls += 1;
        Ok(())
    }

    async fn persist<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T, Setback> {
        let Self { engine, budget, .. } = *self;
        let mut permit = None;
        let start = Instant::now();
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_WAIT)
            .with_jitter();
        let mut waits = backoff
            .with_max_times(engine.settings.limits.retries)
            .build();
        loop {
            if permit.is_none() {
                permit = budget
                    .stopped
                    .run_until_cancelled(engine.servers.permits.acquire())
                    .await;
            }
            self.admit()?;
            // Boxed, so that the many calls that wait for a permit stay small.
            let wait = match budget
                .abandoned
                .run_until_cancelled(Box::pin(attempt()))
                .await
            {
                Some(Ok(bought)) => return Ok(bought),
                Some(Err(failure)) if failure.remedy == Remedy::DropSeed => continue,
                Some(Err(failure))
                    if failure.remedy == Remedy::WaitForHandle
                        && start.elapsed() < LONGEST_WAIT =>
                {
                    budget.refund();
                    self.account().calls -= 1;
                    HANDLE_WAIT
                }
                Some(Err(failure)) => self.wait_after(failure, waits.next())?,
                // The budget has stopped, and says why on the next round.
                None => continue,
            };
            // A job keeps its permit through back-off, so that a struggling server gets less traffic.
            // Among callers, one's wait must not hold up the others.
            permit.take_if(|_| self.are_for_a_caller());
            budget.stopped.run_until_cancelled(sleep(wait)).await;
        }
    }

    /// How long to wait before trying again. `usual` is `None` once the retries have run out.
    fn wait_after(&self, failure: Failure, usual: Option<Duration>) -> Result<Duration, Setback> {
        let wait = match (failure.kind(), usual) {
            (FailureKind::Passing | FailureKind::Unreachable, Some(usual)) => {
                usual.max(failure.retry_after.unwrap_or_default())
            }
            (FailureKind::Fatal, _) => return Err(self.halt(failure)),
            // A job would go through all its questions in vain.
            (FailureKind::Unreachable, None) if !self.are_for_a_caller() => {
                return Err(self.halt(failure));
            }
            _ => return Err(Setback::Failed(failure)),
        };
        let longest = if self.are_for_a_caller() {
            LONGEST_WAIT_OF_A_CALLER
        } else {
            LONGEST_WAIT
        };
        if failure.retry_after.is_some_and(|asked| asked > longest) {
            return Err(Setback::Failed(failure));
        }
        // A rate limit hits all samples at once, so they share their retries.
        if self.are_for_a_caller() && failure.status() == Some(429) {
            let mut account = self.account();
            if account.rate_limit_retries >= self.engine.settings.limits.retries {
                return Err(Setback::Failed(failure));
            }
            account.rate_limit_retries += 1;
        }
        let mut ledger = self.budget.ledger();
        ledger.bill.retries += 1;
        ledger.retry_reason = Some(failure.to_string());
        Ok(wait)
    }

    fn halt(&self, failure: Failure) -> Setback {
        let stop = self.budget.stop(Stop::Fatal(failure.to_string()));
        self.account().fatal.get_or_insert(failure);
        Setback::Stopped(stop)
    }
}
