//! The listening socket, from its start to its shutdown.

use std::{fmt, io, net::SocketAddr, sync::Arc, time::Duration};

use futures_util::future::join_all;
use tokio::{
    net::{TcpListener, TcpSocket},
    time::{Instant, timeout},
};

use crate::{
    connections, error::Error, log::Log, options::Options, routes::Routes, shared::Shared,
};

/// Connections that may wait to be accepted, when many clients start at once.
const BACKLOG: u32 = 4096;

/// At the end, how long the replies that lost may take to be deleted upstream.
const TIDYING: Duration = Duration::from_secs(2);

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
        let shared = Shared::new(address, options);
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
