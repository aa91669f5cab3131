//! One conversation's calls. Each is found in the store, or else bought within the caps and kept.

mod sending;

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use clr_record::{Conversation, Reply, Score, Signals};
use tokio::{sync::SemaphorePermit, time::Instant};

use crate::{
    account::{Account, add_usage},
    asker::Asker,
    bill::Stop,
    budget::Budget,
    endpoint::Endpoint,
    failure::{Failure, FailureKind},
    losers::StoredUpstream,
    request::Request,
    servers::Servers,
    settings::Settings,
    sources::{Scorer, ToScore, Way},
    store::{Kept, Slot, Stage},
    transport::Bought,
};

/// A place among the requests in flight, once a call has one.
type Permit<'a> = Option<SemaphorePermit<'a>>;

/// Why a call brought nothing.
#[derive(Debug)]
pub(crate) enum Setback {
    Failed(Failure),
    /// The budget, which others may share, has stopped.
    Stopped(Stop),
    /// This conversation has reached a cap of its own.
    Capped,
}

/// How many samples a conversation can have.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Samples {
    /// Each must get a reply of its own, and not a cache's.
    Several,
    /// It goes with the headers that it came with.
    One,
    /// It has side effects, so it is not even tried again.
    OneTry,
}

pub(crate) struct Calls<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) servers: &'a Arc<Servers>,
    pub(crate) conversation: &'a Conversation,
    pub(crate) budget: &'a Budget,
    pub(crate) asker: Asker<'a>,
    pub(crate) samples: Samples,
    pub(crate) account: Mutex<Account>,
}

/// What a job keeps of a reply that it paid for and cannot read, so as not to buy it again.
fn in_place_of(failure: &Failure) -> Option<Reply> {
    let mut reply = Reply::default();
    reply.finish_reason = Some(match failure.kind() {
        FailureKind::Unreadable => "unreadable".into(),
        FailureKind::Oversized => "oversized".into(),
        _ => return None,
    });
    Some(reply)
}

impl<'a> Calls<'a> {
    pub(crate) fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn stored(&self, slot: Slot) -> Option<&Reply> {
        self.asker.store()?.reply(slot)
    }

    /// In a shadow, the client's reply is the first sample, if that is asked of the same model.
    fn served(&self, slot: Slot, endpoint: &Endpoint) -> Option<&Reply> {
        let Asker::Shadow { reply, .. } = self.asker else {
            return None;
        };
        let sampler = &self.settings.sampler;
        let is_it = slot == Slot::of(Stage::Sample, 0)
            && (&endpoint.base_url, &endpoint.model) == (&sampler.base_url, &sampler.model);
        self.account().has_used_the_served |= is_it;
        is_it.then_some(reply)
    }

    /// `request` is made only once it can be sent, so that waiting ones take no memory.
    pub(crate) async fn reply<'r>(
        &self,
        slot: Slot,
        endpoint: &Endpoint,
        request: impl Fn() -> Request<'r> + Sync,
    ) -> Result<Reply, Setback> {
        let reply = match self.stored(slot).or_else(|| self.served(slot, endpoint)) {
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
        let Slot { stage, index } = slot;
        let timed = || {
            if stage == Stage::Sample {
                self.account()
                    .sent
                    .entry(index)
                    .or_insert_with(Instant::now);
            }
            request()
        };
        // It is held through any further request, so that others can go by what that shows.
        let permit = &mut None;
        let bought = self.complete(stage, endpoint, permit, timed).await;
        let sent = (stage == Stage::Sample).then(|| self.account().sent.remove(&index));
        let reply = match bought {
            Ok(bought) => self.enter(slot, endpoint, bought, sent.flatten()),
            Err(Setback::Failed(failure)) if !self.asker.waits() => match in_place_of(&failure) {
                Some(reply) => reply,
                None => return Err(self.blame(failure, stage, endpoint, permit, request).await),
            },
            Err(setback) => return Err(setback),
        };
        self.budget.ledger().bill.add_reply(stage, &reply);
        // A sample's cost may be its generator's price instead.
        self.budget
            .add_cost(reply.cost.filter(|_| stage != Stage::Sample));
        self.keep(|| Kept::Reply {
            stage,
            index,
            reply: reply.clone(),
        });
        Ok(reply)
    }

    /// Enters a reply in the account.
    fn enter(
        &self,
        slot: Slot,
        endpoint: &Endpoint,
        bought: Bought,
        sent: Option<Instant>,
    ) -> Reply {
        let Bought {
            reply,
            body,
            received,
        } = bought;
        let mut account = self.account();
        account.slowest = account.slowest.max(sent.map(|sent| sent.elapsed()));
        if self.asker.waits() {
            add_usage(&mut account.usage, &body["usage"]);
        }
        if self.asker.waits() && slot.stage == Stage::Sample {
            let is_the_client_s =
                matches!(self.asker, Asker::Shadow { id, .. } if body["id"] == id);
            let stored = (!is_the_client_s)
                .then(|| StoredUpstream::of(&body, self.conversation, self.servers, endpoint));
            account
                .completions
                .insert(slot.index, (received, stored.flatten()));
        }
        reply
    }

    /// Some models refuse a seed. No wording tells that, so a refused request goes once more without.
    async fn complete<'r>(
        &self,
        stage: Stage,
        endpoint: &Endpoint,
        permit: &mut Permit<'a>,
        request: impl Fn() -> Request<'r> + Sync,
    ) -> Result<Bought, Setback> {
        let takes_seeds = || self.budget.ledger().habits.of(endpoint).takes_seeds;
        let had_a_seed = AtomicBool::new(false);
        let seeded = || {
            let mut request = request();
            request.seed.take_if(|_| takes_seeds() == Some(false));
            had_a_seed.store(request.seed.is_some(), Relaxed);
            request
        };
        let first = self.send(stage, endpoint, permit, seeded).await;
        // A client's seed is its own affair.
        if matches!(self.asker, Asker::Client | Asker::Shadow { .. }) {
            return first;
        }
        let had_a_seed = had_a_seed.into_inner();
        let may_be_the_seed = had_a_seed
            && takes_seeds() != Some(true)
            && matches!(&first, Err(Setback::Failed(failure)) if failure.may_be_about("seed"));
        let bought = match may_be_the_seed {
            true => {
                self.send(stage, endpoint, permit, || request().without_a_seed())
                    .await
            }
            false => first,
        }?;
        let mut ledger = self.budget.ledger();
        let habit = ledger.habits.of(endpoint);
        habit.note_reply();
        if had_a_seed {
            habit.takes_seeds = Some(!may_be_the_seed);
        }
        Ok(bought)
    }

    /// Whether a job's `failure` lies in its question or in the whole run. If several questions are refused
    /// alike, a question that any model takes tells which.
    async fn blame<'r>(
        &self,
        failure: Failure,
        stage: Stage,
        endpoint: &Endpoint,
        permit: &mut Permit<'a>,
        request: impl Fn() -> Request<'r> + Sync,
    ) -> Setback {
        let casts_doubt = failure.kind() == FailureKind::Rejected
            && !std::mem::replace(&mut self.account().was_refused, true)
            && failure.status().is_some_and(|status| {
                self.budget
                    .ledger()
                    .habits
                    .of(endpoint)
                    .note_refusal(status)
            });
        if casts_doubt {
            let control = || request().into_control(self.conversation);
            match self.complete(stage, endpoint, permit, control).await {
                Err(Setback::Failed(same)) if same.status() == failure.status() => {
                    return self.halt(failure);
                }
                Ok(bought) => self.budget.ledger().bill.add_reply(stage, &bought.reply),
                Err(_) => {}
            }
            self.budget.ledger().habits.of(endpoint).note_false_alarm();
        }
        Setback::Failed(failure)
    }

    pub(crate) async fn score(
        &self,
        scorer: &Scorer,
        index: usize,
        reply: String,
    ) -> Result<Score, Setback> {
        if let Some(score) = self
            .asker
            .store()
            .and_then(|store| store.score(scorer, index))
        {
            self.account().calls += 1;
            return Ok(score.clone());
        }
        let attempt = |_| async {
            let given = ToScore {
                messages: self.conversation.messages(),
                reply: reply.clone(),
            };
            let scored = match &scorer.way {
                Way::Url(url) => self.servers.scorer(url).score(&given).await,
                Way::Function(score) => (score.0)(given)
                    .await
                    .map_err(|cause| Failure::new(FailureKind::Rejected, cause)),
            };
            scored.map_err(|failure| failure.of_scorer(&scorer.name))
        };
        let score = self.persist(true, &mut None, attempt).await?;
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
        if let Some(Err(error)) = self.asker.store().map(|store| store.keep(kept())) {
            self.budget.stop(Stop::Fatal(error.to_string()));
        }
    }
}
