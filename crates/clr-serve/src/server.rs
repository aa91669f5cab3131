//! The listening socket, the routes, and what they share.

use std::{fmt, io, net::SocketAddr, path::PathBuf, sync::Arc};

use axum::{
    Router,
    http::{Method, StatusCode, Uri},
    middleware,
    routing::{get, post},
    serve::ListenerExt,
};
use clr_llm::Engine;
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::Semaphore,
};

use crate::{chat, completion::json_response, guard, log::Log, models, refusal::Refusal};

/// Connections that may wait to be accepted, when many clients start at once.
const BACKLOG: u32 = 4096;

/// Who may call a server, and its limits. Start from `default()` and set fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The key that clients must send. Any address but loopback needs one.
    pub api_key: Option<String>,
    /// A problems file to which every vote is appended.
    pub log: Option<PathBuf>,
    /// A larger request gets a 413 (16 MiB).
    pub max_body_bytes: usize,
    /// While so many requests are being answered, the next gets a 429 (1,024).
    pub max_in_flight: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            api_key: None,
            log: None,
            max_body_bytes: 16 << 20,
            max_in_flight: 1024,
        }
    }
}

/// Does not show the key.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("log", &self.log)
            .finish_non_exhaustive()
    }
}

/// Why a server could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Anyone who could reach this address could spend the upstream's credit.
    #[error("{0} is not a loopback address, so the server needs a key of its own")]
    NeedsKey(SocketAddr),
    /// The socket failed.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, #[source] io::Error),
    /// The log cannot be written, or is a file of another kind.
    #[error("{}: {}", .0.display(), .1)]
    Log(PathBuf, #[source] io::Error),
}

pub(crate) struct Shared {
    pub(crate) engine: Engine,
    pub(crate) options: Options,
    pub(crate) log: Option<Log>,
    /// One for each request in flight.
    pub(crate) seats: Arc<Semaphore>,
}

/// A server that is listening. The crate's front page has an example.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("address", &self.address)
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

async fn no_route(method: Method, uri: Uri) -> Refusal {
    let message = format!(
        "there is no route {method} {}; use POST /v1/chat/completions",
        uri.path()
    );
    Refusal::new(StatusCode::NOT_FOUND, "not_found", message)
}

impl Server {
    /// Listens on `address`, within a tokio runtime. Wherever the engine's settings name no model,
    /// a request's own is used. Without any key, the client's is passed to the sampler's server.
    pub fn bind(address: SocketAddr, engine: Engine, mut options: Options) -> Result<Self, Error> {
        options.api_key = options
            .api_key
            .map(|key| key.trim().to_string())
            .filter(|key| !key.is_empty());
        if !address.ip().is_loopback() && options.api_key.is_none() {
            return Err(Error::NeedsKey(address));
        }
        let (listener, address) = listen(address).map_err(|cause| Error::Listen(address, cause))?;
        let open =
            |path: &PathBuf| Log::open(path).map_err(|cause| Error::Log(path.clone(), cause));
        let shared = Shared {
            log: options.log.as_ref().map(open).transpose()?,
            seats: Semaphore::new(options.max_in_flight.min(Semaphore::MAX_PERMITS)).into(),
            engine,
            options,
        };
        Ok(Self {
            listener,
            address,
            shared: shared.into(),
        })
    }

    /// Where it listens, with the port that the system chose if that was 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers requests until `shutdown` completes, and then finishes those that it has.
    pub async fn run(
        self,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
        let routes = Router::new()
            .route("/v1/chat/completions", post(chat::answer))
            .route("/v1/models", get(models::all))
            .route("/v1/models/{*id}", get(models::one))
            .route_layer(middleware::from_fn_with_state(
                self.shared.clone(),
                guard::admit,
            ))
            .route(
                "/health",
                get(async || json_response(&serde_json::json!({"status": "ok"}))),
            )
            .fallback(no_route)
            .method_not_allowed_fallback(no_route)
            .with_state(self.shared);
        // Without this, a chunk could wait 40 ms for the last one's acknowledgement.
        let listener = self
            .listener
            .tap_io(|stream| drop(stream.set_nodelay(true)));
        let served = axum::serve(listener, routes)
            .with_graceful_shutdown(shutdown)
            .await;
        served.map_err(|cause| Error::Listen(self.address, cause))
    }
}
