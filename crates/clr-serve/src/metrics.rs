//! What `/metrics` counts, and the line that each request leaves in the trace.
//!
//! Every label comes from a fixed set, and neither holds a client's words.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering::Relaxed},
    },
    time::Instant,
};

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use clr_decide::Outcome;
use clr_llm::Budget;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::server::Shared;

/// What nginx logs for a client that left before its answer.
const CLIENT_LEFT: u16 = 499;

type Labels<const N: usize> = [(&'static str, String); N];

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    in_flight: Gauge,
    memory: Gauge,
    calls: Counter,
    retries: Counter,
    tokens: Family<Labels<1>, Counter>,
    votes: Family<Labels<2>, Counter>,
    relayed: Family<Labels<1>, Counter>,
    pub(crate) log_failures: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("clr");
        macro_rules! registered {
            ($name:literal, $help:literal, $metric:expr) => {{
                let metric = $metric;
                registry.register($name, $help, Clone::clone(&metric));
                metric
            }};
        }
        // From 5 ms to 11 minutes.
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.005, 2.0, 18));
        Self {
            requests: registered!(
                "requests",
                "Requests, by route and status",
                Family::<Labels<2>, Counter>::default()
            ),
            seconds: registered!(
                "request_duration_seconds",
                "Time until a reply had been sent",
                Family::new_with_constructor(histogram)
            ),
            in_flight: registered!(
                "requests_in_flight",
                "Requests being answered",
                Gauge::<i64>::default()
            ),
            memory: registered!(
                "memory_bytes",
                "How much of the memory budget is taken",
                Gauge::<i64>::default()
            ),
            calls: registered!(
                "upstream_calls",
                "Calls sent upstream, retries included",
                Counter::<u64>::default()
            ),
            retries: registered!(
                "upstream_retries",
                "Calls that were tried again",
                Counter::<u64>::default()
            ),
            tokens: registered!(
                "tokens",
                "Tokens of all calls for votes",
                Family::<Labels<1>, Counter>::default()
            ),
            votes: registered!(
                "votes",
                "Votes, by how they ended",
                Family::<Labels<2>, Counter>::default()
            ),
            relayed: registered!(
                "relayed",
                "Requests sent once with no vote, by the reason",
                Family::<Labels<1>, Counter>::default()
            ),
            log_failures: registered!(
                "log_failures",
                "Votes that could not be logged",
                Counter::<u64>::default()
            ),
            registry,
        }
    }
}

impl Metrics {
    pub(crate) fn page(&self, memory_bytes: usize) -> Response {
        self.memory.set(memory_bytes as i64);
        let mut text = String::new();
        let _ = encode(&mut text, &self.registry);
        (
            [(
                header::CONTENT_TYPE,
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
            )],
            text,
        )
            .into_response()
    }

    pub(crate) fn count_spending(&self, budget: &Budget) {
        let bill = budget.bill();
        self.calls.inc_by(budget.calls_sent());
        self.retries.inc_by(bill.retries);
        let stages = [&bill.sampling, &bill.verifying];
        let prompt = stages
            .iter()
            .map(|stage| stage.prompt_tokens)
            .fold(0, u64::saturating_add);
        let completion = stages
            .iter()
            .map(|stage| stage.completion_tokens)
            .fold(0, u64::saturating_add);
        for (kind, count) in [("prompt", prompt), ("completion", completion)] {
            self.tokens
                .get_or_create(&[("kind", kind.into())])
                .inc_by(count);
        }
    }

    pub(crate) fn count_vote(&self, outcome: &Outcome) {
        let labels = [
            (
                "decided_by",
                outcome
                    .decided_by
                    .map_or("none".into(), |by| by.to_string()),
            ),
            (
                "stopped_by",
                outcome
                    .stopped_by
                    .map_or("none".into(), |by| by.to_string()),
            ),
        ];
        self.votes.get_or_create(&labels).inc();
    }

    pub(crate) fn count_relay(&self, reason: &'static str) {
        self.calls.inc();
        self.relayed
            .get_or_create(&[("reason", reason.into())])
            .inc();
    }
}

/// One request. It is counted when it is dropped, however it ended.
pub(crate) struct Visit {
    shared: Arc<Shared>,
    route: &'static str,
    start: Instant,
    status: AtomicU16,
}

impl Visit {
    pub(crate) fn begin(shared: Arc<Shared>, route: &'static str) -> Self {
        shared.metrics.in_flight.inc();
        Self {
            shared,
            route,
            start: Instant::now(),
            status: CLIENT_LEFT.into(),
        }
    }

    /// A fault after a 200 has been sent takes its place. The first fault stands.
    pub(crate) fn note(&self, status: StatusCode) {
        let is_open = |noted| (noted == CLIENT_LEFT || noted < 400).then_some(status.as_u16());
        let _ = self.status.fetch_update(Relaxed, Relaxed, is_open);
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let Self { route, .. } = *self;
        let (metrics, seconds) = (&self.shared.metrics, self.start.elapsed().as_secs_f64());
        let status = self.status.load(Relaxed);
        metrics.in_flight.dec();
        metrics
            .requests
            .get_or_create(&[("route", route.into()), ("status", status.to_string())])
            .inc();
        metrics
            .seconds
            .get_or_create(&[("route", route.into())])
            .observe(seconds);
        tracing::info!(
            route,
            status,
            seconds = format_args!("{seconds:.3}"),
            "request"
        );
    }
}
