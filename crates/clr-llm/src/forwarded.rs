//! What a client of the server sent beside its body.

use reqwest::header::HeaderMap;

/// Where OpenAI, Anthropic and Azure take a key.
pub const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "api-key"];

/// The parts of a client's request that are passed on. Start from `default()` and set fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Forwarded {
    /// A key among them is sent only to an endpoint that has none of its own.
    pub headers: HeaderMap,
    /// Its parameters are added to those of the base URL.
    pub query: Option<String>,
    /// The `NAME` of Azure's `/deployments/NAME`, unless the base URL names one.
    pub deployment: Option<String>,
}

/// Shows nothing, since it may hold a key.
impl std::fmt::Debug for Forwarded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Forwarded").finish_non_exhaustive()
    }
}

impl Forwarded {
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        KEY_HEADERS
            .iter()
            .filter_map(|name| self.headers.get(*name)?.to_str().ok())
    }
}
