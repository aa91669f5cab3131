//! Who may call a server, and its limits.

use std::{fmt, time::Duration};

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
        (handles.saturating_sub(MOST_TURNED_AWAY + OTHERS) / 2).max(1)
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

/// So many connections past the limit are open at once, each for one quick answer.
pub(crate) const MOST_TURNED_AWAY: usize = 48;
