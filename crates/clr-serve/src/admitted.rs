//! A request that is to be voted on, and the accounts that every vote leaves in the metrics and the log.

use std::{io, sync::Arc};

use axum::http::request::Parts;
use clr_llm::{Allowance, Budget, Conversation, Engine, Secrets, Solution};

use crate::{
    apis::new_id,
    headers::client_key,
    log::{Heading, Line},
    refusal::trace_failure,
    shared::Shared,
    table::OpenRoute,
};

pub(crate) struct Admitted {
    pub(crate) shared: Arc<Shared>,
    pub(crate) route: Arc<OpenRoute>,
    /// With the request's own settings.
    pub(crate) engine: Engine,
    pub(crate) conversation: Conversation,
    pub(crate) budget: Budget,
    /// Of its line, if there is a log. An upstream's own ids may repeat.
    pub(crate) log_id: Option<String>,
    client_key: Option<String>,
}

/// What was spent counts even if the client has left.
impl Drop for Admitted {
    fn drop(&mut self) {
        (self.shared.metrics).count_spending(&self.route.name, &self.budget);
    }
}

impl Admitted {
    pub(crate) fn new(
        (shared, route): (&Arc<Shared>, &Arc<OpenRoute>),
        request: &Parts,
        engine: Engine,
        conversation: Conversation,
        allowance: Arc<Allowance>,
    ) -> Self {
        Self {
            shared: shared.clone(),
            route: route.clone(),
            budget: Budget::new(&engine.settings().limits).within(allowance),
            log_id: route.log.as_ref().map(|_| new_id("vote_")),
            client_key: client_key(&request.headers).map(String::from),
            engine,
            conversation,
        }
    }

    /// Any prompt may quote a key, of this route or of another.
    fn secrets(&self) -> Secrets {
        let mut secrets = self.shared.table().secrets.clone();
        secrets.add_all_of(self.engine.settings());
        let keys = [&self.client_key, &self.shared.options.api_key];
        keys.into_iter().flatten().for_each(|key| secrets.add(key));
        secrets
    }

    /// Counts a finished vote and logs it. The client got the reply `reply_id`.
    pub(crate) async fn record(
        &self,
        solution: Solution,
        reply_id: Option<&str>,
        is_shadow: bool,
    ) -> io::Result<()> {
        let (route, outcome) = (&self.route.name, &solution.decision.outcome);
        solution.failures.last().into_iter().for_each(trace_failure);
        self.shared.metrics.count_vote(route, outcome);
        // Where nothing has a price of its own, a strategy has one for everything.
        if self.budget.usage().cost.is_none() {
            self.budget.add_cost(outcome.cost);
        }
        let (Some(log), Some(id)) = (&self.route.log, &self.log_id) else {
            return Ok(());
        };
        let mut usage = self.budget.usage();
        usage.calls = solution.calls;
        let heading = Heading {
            id,
            route,
            conversation: &self.conversation,
            reply_id,
            is_shadow,
        };
        let line = Line::new(&heading, solution, usage).text()?;
        log.append(self.secrets().blanked_in_record(line)).await
    }
}
