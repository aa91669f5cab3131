//! The listening socket, the server's options, and what its requests share.

use std::{
    fmt, io,
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, PoisonError, RwLock},
    time::Duration,
};

use axum::http::Uri;
use clr_llm::{Endpoint, Memory};
use futures_util::future::join_all;
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::Semaphore,
    time::{Instant, timeout},
};

use crate::{
    connections,
    guard::names_loopback,
    heavy::Threads,
    log::Log,
    metrics::Metrics,
    routes::{Routes, Table},
    shadow::Shadows,
};

/// Connections that may wait to be accepted, when many clients start at once.
const BACKLOG: u32 = 4096;

/// At the end, how long the replies that lost may take to be deleted upstream.
const TIDYING: Duration = Duration::from_secs(2);

/// Who may call a server, and its limits. Start from `default()` and set fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The key that clients must send. Any address but loopback needs one.
    pub api_key: Option<String>,
    /// A larger request gets a 413 (16 MiB).
    pub max_body_bytes: usize,
    /// While so many requests are being answered, the next gets a 429 (1,024).
    pub max_in_flight: usize,
    /// While so many are open, a request on a new one gets a 429 (8,192). See
    /// [`share_of_handles`](Self::share_of_handles).
    pub max_connections: usize,
    /// The budget for requests and replies (1 GiB). Past it a request gets a 429, or a 413 if it could
    /// never fit.
    pub max_memory_bytes: usize,
    /// A connection is closed if its next request's headers take longer, or if its client reads nothing
    /// for so long (30 s).
    pub idle_timeout: Duration,
    /// A body that takes longer gets a 408 (60 s).
    pub body_timeout: Duration,
    /// How long requests and shadows may go on after a shutdown has begun (25 s).
    pub shutdown_timeout: Duration,
}

impl Options {
    /// With so many file `handles`, how many connections clients may have, and how many calls may be in
    /// flight upstream. Neither can then starve the other.
    pub fn share_of_handles(handles: usize) -> usize {
        /// For the log, name lookups and the runtime.
        const OTHERS: usize = 32;
        (handles.saturating_sub(connections::MOST_TURNED_AWAY + OTHERS) / 2).max(1)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            api_key: None,
            max_body_bytes: 16 << 20,
            max_in_flight: 1024,
            max_connections: 8192,
            max_memory_bytes: 1 << 30,
            idle_timeout: Duration::from_secs(30),
            body_timeout: Duration::from_secs(60),
            shutdown_timeout: Duration::from_secs(25),
        }
    }
}

/// Does not show the key.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").finish_non_exhaustive()
    }
}

/// Why a server could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Anyone who could reach this address could spend the upstream's credit.
    #[error("{0} is not a loopback address, so the server needs a key of its own")]
    NeedsKey(SocketAddr),
    /// Each request would be sent to this server again, without end.
    #[error("the upstream is this server itself, at {0}; name the model server as the base URL")]
    OwnUpstream(SocketAddr),
    /// No base URL could pick this route.
    #[error(
        "{0:?} cannot name a route: a name has up to 64 letters, digits, `-` and `_`, and is not v1 or openai"
    )]
    RouteName(String),
    /// The socket failed.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, #[source] io::Error),
    /// The log cannot be written, or is a file of another kind.
    #[error("{}: {}", .0.display(), .1)]
    Log(PathBuf, #[source] io::Error),
}

pub(crate) struct Shared {
    address: SocketAddr,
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

    fn load(&self, routes: Routes) -> Result<(), Error> {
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

/// Changes the routes of a server that is running.
#[derive(Clone)]
pub struct Reloader(Arc<Shared>);

impl Reloader {
    /// Puts `routes` in force for the requests that come from now on. Those in flight end as they began. After
    /// an error, the old routes stay.
    pub fn load(&self, routes: impl Into<Routes>) -> Result<(), Error> {
        self.0.load(routes.into())
    }
}

impl fmt::Debug for Reloader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reloader").finish_non_exhaustive()
    }
}

/// A server that is listening. The crate's front page has an example.
pub struct Server {
    listener: TcpListener,
    shared: Arc<Shared>,
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("address", &self.address())
            .finish_non_exhaustive()
    }
}

fn listen(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    // On Windows this would let another program take the port over.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    let address = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, address))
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
        Err(_) => names_loopback(host) && (own.ip().is_loopback() || own.ip().is_unspecified()),
    };
    is_own_host && url.port_u16().unwrap_or(80) == own.port()
}

impl Server {
    /// Listens on `address`, within a tokio runtime.
    pub fn bind(
        address: SocketAddr,
        routes: impl Into<Routes>,
        mut options: Options,
    ) -> Result<Self, Error> {
        options.api_key = options
            .api_key
            .map(|key| key.trim().to_string())
            .filter(|key| !key.is_empty());
        if !address.ip().is_loopback() && options.api_key.is_none() {
            return Err(Error::NeedsKey(address));
        }
        let (listener, address) = listen(address).map_err(|cause| Error::Listen(address, cause))?;
        options.max_in_flight = options.max_in_flight.min(Semaphore::MAX_PERMITS);
        let shared = Shared {
            address,
            table: RwLock::default(),
            seats: Semaphore::new(options.max_in_flight).into(),
            memory: Memory::new(options.max_memory_bytes),
            shadows: Shadows::new(options.max_memory_bytes),
            metrics: Metrics::default(),
            threads: Threads::default(),
            options,
        };
        shared.load(routes.into())?;
        Ok(Self {
            listener,
            shared: shared.into(),
        })
    }

    /// The means to change its routes while it runs.
    pub fn reloader(&self) -> Reloader {
        Reloader(self.shared.clone())
    }

    /// Where it listens, with the port that the system chose if that was 0.
    pub fn address(&self) -> SocketAddr {
        self.shared.address
    }

    /// Answers requests until `shutdown` completes, and then finishes those that it has, within
    /// the time that is allowed for it.
    pub async fn run(
        self,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
        let Self { listener, shared } = self;
        let mut began = Instant::now();
        let shutdown = async {
            shutdown.await;
            began = Instant::now();
        };
        connections::serve(listener, shared.clone(), shutdown).await;
        let shadows = &shared.shadows.running;
        shadows.close();
        let left = (shared.options.shutdown_timeout).saturating_sub(began.elapsed());
        let _ = timeout(left, shadows.wait()).await;
        let table = shared.table();
        let routes = || table.by_name.values();
        join_all(routes().filter_map(|route| route.log.as_deref().map(Log::close))).await;
        let tidying = join_all(routes().map(|route| route.engine.tidied()));
        let _ = timeout(TIDYING, tidying).await;
        Ok(())
    }
}
