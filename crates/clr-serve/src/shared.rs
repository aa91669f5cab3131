//! What all requests of a server share.

use std::{
    net::SocketAddr,
    sync::{Arc, PoisonError, RwLock},
};

use axum::http::Uri;
use clr_llm::{Endpoint, Engine, Memory, is_loopback};
use tokio::sync::{Notify, Semaphore};
use tokio_util::task::TaskTracker;

use crate::{
    error::Error, heavy::Threads, metrics::Metrics, options::Options, routes::Routes, table::Table,
};

pub(crate) struct Shared {
    pub(crate) address: SocketAddr,
    table: RwLock<Arc<Table>>,
    pub(crate) options: Options,
    /// That of the requests whose clients wait.
    pub(crate) memory: Memory,
    pub(crate) shadows: Shadows,
    pub(crate) metrics: Metrics,
    pub(crate) threads: Threads,
    /// One for each request in flight.
    pub(crate) seats: Arc<Semaphore>,
}

impl Shared {
    /// With no routes yet.
    pub(crate) fn new(address: SocketAddr, mut options: Options) -> Self {
        options.max_in_flight = options.max_in_flight.min(Semaphore::MAX_PERMITS);
        Self {
            address,
            table: RwLock::default(),
            seats: Semaphore::new(options.max_in_flight).into(),
            memory: Memory::new(options.max_memory_bytes),
            shadows: Shadows::new(options.max_memory_bytes),
            metrics: Metrics::default(),
            threads: Threads::default(),
            options,
        }
    }

    pub(crate) fn table(&self) -> Arc<Table> {
        let table = self.table.read();
        table.unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// How many requests are in flight.
    pub(crate) fn clients(&self) -> usize {
        self.options.max_in_flight - self.seats.available_permits()
    }

    pub(crate) fn bytes_taken(&self) -> usize {
        self.memory.taken() + self.shadows.memory.taken()
    }

    pub(crate) fn load(&self, routes: Routes) -> Result<(), Error> {
        let settings = routes.by_name.values().map(|own| own.engine.settings());
        let is_own = |endpoint: &Endpoint| leads_to(&endpoint.base_url, self.address);
        if settings.flat_map(|own| own.endpoints()).any(is_own) {
            return Err(Error::OwnUpstream(self.address));
        }
        let table = self.table().replaced_by(routes, &self.metrics)?;
        *self.table.write().unwrap_or_else(PoisonError::into_inner) = table.into();
        Ok(())
    }
}

fn leads_to(url: &str, own: SocketAddr) -> bool {
    let Ok(url) = url.parse::<Uri>() else {
        return false;
    };
    let host = url.host().unwrap_or_default();
    let is_own_host = match host.trim_matches(['[', ']']).parse::<std::net::IpAddr>() {
        Ok(address) => {
            address == own.ip()
                || address.is_unspecified()
                || address.is_loopback() && own.ip().is_unspecified()
        }
        Err(_) => is_loopback(host) && (own.ip().is_loopback() || own.ip().is_unspecified()),
    };
    is_own_host && url.port_u16().unwrap_or(80) == own.port()
}

/// What all shadows share.
pub(crate) struct Shadows {
    pub(crate) memory: Memory,
    pub(crate) running: TaskTracker,
    pub(crate) crowding: Notify,
}

impl Shadows {
    /// They may take half of a budget of so many bytes.
    pub(crate) fn new(most_bytes: usize) -> Self {
        Self {
            memory: Memory::new(most_bytes / 2),
            running: TaskTracker::new(),
            crowding: Notify::new(),
        }
    }
}

impl Shared {
    /// Whether clients need what the shadows on `engine` hold. So many requests in flight have all but `ended`.
    pub(crate) fn is_crowded(&self, engine: &Engine, ended: usize) -> bool {
        let clients = self.clients().saturating_sub(ended);
        self.bytes_taken() > self.options.max_memory_bytes / 4 * 3
            || clients + self.shadows.running.len() > self.options.max_in_flight
            || clients > 0 && engine.is_busy()
    }

    /// Wakes the shadows, if a request to `engine` that has just come needs their room.
    pub(crate) fn make_way(&self, engine: &Engine) {
        if self.is_crowded(engine, 0) {
            self.shadows.crowding.notify_waiters();
        }
    }
}
