//! Counts each request, and leaves its line in the trace.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering::Relaxed},
    },
    time::Instant,
};

use axum::http::StatusCode;

use crate::{routes::Route, shared::Shared, table::OpenRoute};

/// What nginx logs for a client that left before its answer.
const CLIENT_LEFT: u16 = 499;

/// One request. It is counted when it is dropped, however it ended.
pub(crate) struct Visit {
    shared: Arc<Shared>,
    route: Option<Arc<OpenRoute>>,
    path: &'static str,
    start: Instant,
    status: AtomicU16,
}

impl Visit {
    pub(crate) fn begin(
        shared: Arc<Shared>,
        route: Option<Arc<OpenRoute>>,
        path: &'static str,
    ) -> Self {
        shared.metrics.begin_request();
        Self {
            shared,
            route,
            path,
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
        let (metrics, seconds) = (&self.shared.metrics, self.start.elapsed().as_secs_f64());
        let (path, status) = (self.path, self.status.load(Relaxed));
        let route = self.route.as_ref().map_or(Route::DEFAULT, |own| &own.name);
        metrics.count_request(route, path, status, seconds);
        tracing::info!(
            route,
            path,
            status,
            seconds = format_args!("{seconds:.3}"),
            "request"
        );
    }
}
