//! A model on a server, and how to get in.

use std::{fmt, sync::Arc};

use crate::forwarded::Forwarded;

/// A model on a server.
#[derive(Clone)]
#[non_exhaustive]
pub struct Endpoint {
    /// What comes before `/chat/completions`, such as `http://127.0.0.1:8000/v1`.
    pub base_url: String,
    /// The model's name there.
    pub model: String,
    /// Sent as a bearer token, and blanked in whatever error the server gives.
    pub api_key: Option<String>,
    /// Names and values to send with every request. Those named like a credential are blanked as
    /// keys are.
    pub headers: Vec<(String, String)>,
    /// What a client of ours sent, to be passed on.
    pub forwarded: Option<Arc<Forwarded>>,
}

impl Endpoint {
    /// An endpoint without a key.
    pub fn new(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            model: model.into(),
            api_key: None,
            headers: Vec::new(),
            forwarded: None,
        }
    }
}

/// Shows neither the key nor the URL, which may hold one.
impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}

/// Whether `host` is `localhost` or a loopback address, as a URL writes it.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|own| own.is_loopback())
}
