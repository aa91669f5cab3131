//! Why a server could not start or go on.

use std::{io, net::SocketAddr, path::PathBuf};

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
