//! What `/metrics` counts.
//!
//! Every label is the name of a route or comes from a fixed set, and neither holds a client's words.

use std::sync::atomic::AtomicU64;

use axum::{
    http::header,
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
    registry::{Metric, Registry},
};

use crate::routes::Route;

type Labels = Vec<(&'static str, String)>;

/// The name of a `route`, unless it is the default one, and then the `others`.
fn labels<const N: usize>(route: &str, others: [(&'static str, String); N]) -> Labels {
    let name = (route != Route::DEFAULT).then(|| ("route", route.into()));
    name.into_iter().chain(others).collect()
}

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram, fn() -> Histogram>,
    in_flight: Gauge,
    memory: Gauge,
    calls: Family<Labels, Counter>,
    retries: Family<Labels, Counter>,
    tokens: Family<Labels, Counter>,
    cost: Family<Labels, Counter<f64, AtomicU64>>,
    votes: Family<Labels, Counter>,
    changed: Family<Labels, Counter>,
    shadows: Family<Labels, Counter>,
    relayed: Family<Labels, Counter>,
    pub(crate) log_failures: Counter,
}

fn registered<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("clr");
        macro_rules! metric {
            ($name:literal, $help:literal) => {
                registered(&mut registry, $name, $help, Default::default())
            };
        }
        // From 5 ms to 11 minutes.
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.005, 2.0, 18));
        Self {
            requests: metric!("requests", "Requests, by route and status"),
            seconds: registered(
                &mut registry,
                "request_duration_seconds",
                "Time until a reply had been sent",
                Family::new_with_constructor(histogram),
            ),
            in_flight: metric!("requests_in_flight", "Requests being answered"),
            memory: metric!("memory_bytes", "How much of the memory budget is taken"),
            calls: metric!("upstream_calls", "Calls sent upstream, retries included"),
            retries: metric!("upstream_retries", "Calls that were tried again"),
            tokens: metric!("tokens", "Tokens of all calls for votes"),
            cost: metric!("cost", "What those calls cost, where a price is known"),
            votes: metric!("votes", "Votes, by how they ended"),
            changed: metric!("changed", "Votes whose answer is not the first sample's"),
            shadows: metric!("shadows", "Shadows, by how they ended"),
            relayed: metric!("relayed", "Requests sent once, by the reason"),
            log_failures: metric!("log_failures", "Votes that could not be logged"),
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
            // A series with no label is written without braces.
            text.replace("{} ", " "),
        )
            .into_response()
    }

    /// Has the totals of a new `route` start at 0, so that a rate can be taken from the first count.
    pub(crate) fn begin(&self, route: &str) {
        let labels = labels(route, []);
        for counter in [&self.calls, &self.retries, &self.changed] {
            counter.get_or_create(&labels).inc_by(0);
        }
        self.cost.get_or_create(&labels).inc_by(0.0);
    }

    pub(crate) fn begin_request(&self) {
        self.in_flight.inc();
    }

    pub(crate) fn count_request(&self, route: &str, path: &'static str, status: u16, seconds: f64) {
        self.in_flight.dec();
        // The default route has no name in its URL, so its requests go by their path alone.
        let label = if route == Route::DEFAULT {
            "route"
        } else {
            "path"
        };
        let mut labels = labels(route, [(label, path.into())]);
        self.seconds.get_or_create(&labels).observe(seconds);
        labels.push(("status", status.to_string()));
        self.requests.get_or_create(&labels).inc();
    }

    pub(crate) fn count_spending(&self, route: &str, budget: &Budget) {
        let (usage, own) = (budget.usage(), labels(route, []));
        self.calls.get_or_create(&own).inc_by(usage.calls);
        (self.retries.get_or_create(&own)).inc_by(budget.bill().retries);
        (self.cost.get_or_create(&own)).inc_by(usage.cost.unwrap_or(0.0));
        for (kind, count) in [
            ("prompt", usage.prompt_tokens),
            ("completion", usage.completion_tokens),
        ] {
            let labels = labels(route, [("kind", kind.into())]);
            self.tokens.get_or_create(&labels).inc_by(count);
        }
    }

    pub(crate) fn count_vote(&self, route: &str, outcome: &Outcome) {
        let decided_by = outcome.decided_by.map(|by| by.to_string());
        let stopped_by = outcome.stopped_by.map(|by| by.to_string());
        let ending = [("decided_by", decided_by), ("stopped_by", stopped_by)]
            .map(|(name, value)| (name, value.unwrap_or("none".into())));
        self.votes.get_or_create(&labels(route, ending)).inc();
        (self.changed.get_or_create(&labels(route, []))).inc_by(outcome.changed.into());
    }

    pub(crate) fn count_shadow(&self, route: &str, end: &'static str) {
        let labels = labels(route, [("ended", end.into())]);
        self.shadows.get_or_create(&labels).inc();
    }

    pub(crate) fn count_relay(&self, route: &str, reason: &'static str) {
        self.calls.get_or_create(&labels(route, [])).inc();
        let labels = labels(route, [("reason", reason.into())]);
        self.relayed.get_or_create(&labels).inc();
    }
}
