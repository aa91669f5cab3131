//! Sends one request until it is answered, its retries run out, or a cap or the budget stops it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Calls, Permit, Samples, Setback};
use crate::{
    asker::Asker,
    bill::Stop,
    endpoint::Endpoint,
    failure::{Failure, FailureKind},
    request::Request,
    retry::{LONGEST_WAIT, Retries},
    store::Stage,
    transport::Bought,
};

/// The wait for a file handle to come free.
const HANDLE_WAIT: Duration = Duration::from_millis(100);

impl<'a> Calls<'a> {
    pub(super) async fn send<'r>(
        &self,
        stage: Stage,
        endpoint: &Endpoint,
        permit: &mut Permit<'a>,
        request: impl Fn() -> Request<'r> + Sync,
    ) -> Result<Bought, Setback> {
        let transport = self.servers.chat(&endpoint.base_url);
        let samples = match stage {
            Stage::Sample => self.samples,
            Stage::Claims | Stage::Verify => Samples::Several,
        };
        let (request, allowance) = (&request, self.budget.allowance.as_deref());
        let attempt = |number| async move {
            let number = (samples == Samples::Several).then_some(number);
            transport
                .complete(&request(), endpoint, number, allowance)
                .await
        };
        self.persist(samples != Samples::OneTry, permit, attempt)
            .await
    }

    /// Counts a call, and gives its number.
    fn admit(&self) -> Result<u64, Setback> {
        let mut account = self.account();
        if account.is_at_a_cap(&self.settings.limits) {
            return Err(Setback::Capped);
        }
        self.budget.admit().map_err(Setback::Stopped)?;
        account.calls += 1;
        Ok(account.calls)
    }

    /// `attempt` takes the number of its call.
    pub(super) async fn persist<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        is_repeatable: bool,
        permit: &mut Permit<'a>,
        attempt: impl Fn(u64) -> F,
    ) -> Result<T, Setback> {
        let Self { budget, asker, .. } = *self;
        let mut retries = Retries::new(self.settings.limits.retries, asker.waits(), is_repeatable);
        let start = Instant::now();
        loop {
            if permit.is_none() {
                let acquiring = self.servers.permits.acquire();
                *permit = budget
                    .stopped
                    .run_until_cancelled(acquiring)
                    .await
                    .and_then(Result::ok);
            }
            // Boxed, so that the many calls that wait for a permit stay small.
            let attempt = Box::pin(attempt(self.admit()?));
            let wait = match budget.abandoned.run_until_cancelled(attempt).await {
                Some(Ok(bought)) => return Ok(bought),
                Some(Err(failure))
                    if failure.is_for_lack_of_a_handle() && start.elapsed() < LONGEST_WAIT =>
                {
                    budget.refund();
                    self.account().calls -= 1;
                    HANDLE_WAIT
                }
                Some(Err(failure)) => self.wait_after(failure, &mut retries)?,
                // The budget has stopped, and says why on the next round.
                None => continue,
            };
            // A job keeps its permit through back-off, so that a struggling server gets less traffic.
            // Among callers, one's wait must not hold up the others.
            permit.take_if(|_| asker.waits());
            budget.stopped.run_until_cancelled(sleep(wait)).await;
        }
    }

    fn wait_after(&self, failure: Failure, retries: &mut Retries) -> Result<Duration, Setback> {
        // What is left of the provider's limit is for clients.
        if matches!(self.asker, Asker::Shadow { .. }) && failure.is_a_rate_limit() {
            return Err(self.halt(failure));
        }
        let wait = retries.wait_after(&failure);
        let Some(wait) = wait.filter(|_| self.may_retry(&failure)) else {
            return Err(match failure.kind() {
                FailureKind::Fatal => self.halt(failure),
                // A job would go through all its questions in vain.
                FailureKind::Unreachable if !self.asker.waits() => self.halt(failure),
                _ => Setback::Failed(failure),
            });
        };
        let mut ledger = self.budget.ledger();
        ledger.bill.retries += 1;
        ledger.retry_reason = Some(failure.to_string());
        Ok(wait)
    }

    fn may_retry(&self, failure: &Failure) -> bool {
        let mut account = self.account();
        match self.asker {
            // Its own retries would multiply ours, and it knows best how long to go on.
            Asker::Client if account.completions.is_empty() => false,
            // A rate limit hits all samples at once, so they share their retries.
            Asker::Client | Asker::Caller if failure.is_a_rate_limit() => {
                account.rate_limit_retries += 1;
                account.rate_limit_retries <= self.settings.limits.retries
            }
            _ => true,
        }
    }

    pub(super) fn halt(&self, failure: Failure) -> Setback {
        let stop = self.budget.stop(Stop::Fatal(failure.to_string()));
        self.account().fatal.get_or_insert(failure);
        Setback::Stopped(stop)
    }
}
