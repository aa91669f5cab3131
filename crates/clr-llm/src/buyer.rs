//! Buys replies within the limits: concurrency, caps and retries. Each is journalled before it is used.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{
    Bill, Error, Settings, Stop,
    client::{Client, FailureKind},
    journal::{Entry, Journal, Reply, Stage},
    locked, prompts,
};

/// A longer Retry-After fails the problem instead of hanging the run.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Why there is no reply.
pub(crate) enum Halt {
    /// The run has stopped buying.
    Stopped,
    /// The server will never take this request.
    Rejected(String),
    /// The retries ran out.
    Failed(String),
}

pub(crate) struct Buyer {
    pub(crate) settings: Settings,
    pub(crate) journal: Mutex<Journal>,
    pub(crate) bill: Mutex<Bill>,
    pub(crate) slots: Semaphore,
    /// No new request starts after this.
    pub(crate) stopped: CancellationToken,
    /// Requests in flight are dropped after this.
    pub(crate) abandoned: CancellationToken,
    /// The latest reason for a retry that nobody has been told of.
    pub(crate) retry_reason: Mutex<Option<String>>,
    clients: [Client; 2],
    sent: AtomicU64,
    tokens_before: u64,
}

impl Buyer {
    pub(crate) fn clients(settings: &Settings) -> Result<[Client; 2], Error> {
        Ok([
            Client::new(&settings.sampler, settings.limits.timeout)?,
            Client::new(&settings.verifier, settings.limits.timeout)?,
        ])
    }

    pub(crate) fn new(
        settings: Settings,
        clients: [Client; 2],
        journal: Journal,
        bill: Bill,
    ) -> Self {
        Self {
            slots: Semaphore::new(settings.limits.concurrency),
            settings,
            clients,
            journal: journal.into(),
            tokens_before: bill.tokens(),
            bill: bill.into(),
            stopped: CancellationToken::new(),
            abandoned: CancellationToken::new(),
            retry_reason: Mutex::default(),
            sent: AtomicU64::new(0),
        }
    }

    pub(crate) fn stop(&self, why: Stop) -> Halt {
        let mut bill = locked(&self.bill);
        // A fault that comes to light after the cap matters more than the cap.
        if matches!(bill.stopped, None | Some(Stop::Cap)) {
            bill.stopped = Some(why);
        }
        self.stopped.cancel();
        Halt::Stopped
    }

    fn may_send(&self) -> Result<(), Halt> {
        let limits = &self.settings.limits;
        let tokens = locked(&self.bill).tokens() - self.tokens_before;
        if self.stopped.is_cancelled() {
            return Err(Halt::Stopped);
        }
        let sent = self.sent.fetch_add(1, Ordering::Relaxed);
        let is_capped = limits.max_calls.is_some_and(|most| sent >= most)
            || limits.max_total_tokens.is_some_and(|most| tokens >= most);
        if is_capped {
            Err(self.stop(Stop::Cap))
        } else {
            Ok(())
        }
    }

    pub(crate) async fn buy(
        &self,
        (problem, text): (usize, &str),
        stage: Stage,
        index: usize,
        claims: &[String],
    ) -> Result<Reply, Halt> {
        // The slot is kept through back-off, so that a struggling server gets less traffic.
        let _slot = self.slots.acquire().await.map_err(|_| Halt::Stopped)?;
        let body = prompts::request(&self.settings, stage, index, text, claims);
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(500))
            .with_jitter();
        let mut delays = backoff.with_max_times(self.settings.limits.retries).build();
        loop {
            self.may_send()?;
            let failure = match self
                .abandoned
                .run_until_cancelled(self.clients[stage as usize].send(&body))
                .await
            {
                None => return Err(Halt::Stopped),
                Some(Ok(reply)) => {
                    return self.keep(Entry {
                        problem,
                        stage,
                        index,
                        reply,
                    });
                }
                Some(Err(failure)) => failure,
            };
            let delay = match (failure.kind, delays.next()) {
                (FailureKind::Fatal, _) | (FailureKind::Unreachable, None) => {
                    return Err(self.stop(Stop::Fatal(failure.message)));
                }
                (FailureKind::Rejected, _) => return Err(Halt::Rejected(failure.message)),
                (FailureKind::Passing(Some(asked)), Some(_)) if asked <= LONGEST_WAIT => asked,
                (FailureKind::Passing(None) | FailureKind::Unreachable, Some(delay)) => delay,
                (FailureKind::Passing(_), _) => return Err(Halt::Failed(failure.message)),
            };
            locked(&self.bill).retries += 1;
            *locked(&self.retry_reason) = Some(failure.message);
            self.stopped
                .run_until_cancelled(tokio::time::sleep(delay))
                .await;
        }
    }

    fn keep(&self, entry: Entry) -> Result<Reply, Halt> {
        locked(&self.bill).add(entry.stage, &entry.reply);
        let mut journal = locked(&self.journal);
        if let Err(cause) = journal.append(&entry) {
            self.stop(Stop::Fatal(
                Error::in_file(&journal.path)(cause).to_string(),
            ));
        }
        Ok(entry.reply)
    }
}
