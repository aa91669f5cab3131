//! The headers and the query of a request to a model server: a client's, the user's, and the key.

use reqwest::{
    Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};

use crate::{error::Error, secrets::Secrets, settings::Endpoint};

/// Where OpenAI, Anthropic and Azure take a key.
pub const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "api-key"];

/// Anthropic refuses a request without one, and its clients send this.
const ANTHROPIC_VERSION: (&str, &str) = ("anthropic-version", "2023-06-01");

/// Equal requests must each get a reply of their own. Gateways have their own words for that.
const NO_CACHE: [(&str, &str); 3] = [
    ("cache-control", "no-cache, no-store"),
    ("cf-aig-skip-cache", "true"),
    ("helicone-cache-enabled", "false"),
];
/// With one of these a server gives its first reply again.
const IDEMPOTENCY: [&str; 2] = ["idempotency-key", "x-idempotency-key"];

/// What a client sent beside its body, to be passed on.
#[derive(Clone)]
pub struct Forwarded {
    headers: HeaderMap,
    query: Option<String>,
}

/// Shows nothing, since either may hold a key.
impl std::fmt::Debug for Forwarded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Forwarded").finish_non_exhaustive()
    }
}

impl Forwarded {
    /// A key among the `headers` is sent only to an endpoint that has none of its own.
    pub fn new(headers: HeaderMap, query: Option<&str>) -> Self {
        Self {
            headers,
            query: query.map(String::from),
        }
    }

    pub(crate) fn add_keys_to(&self, secrets: &mut Secrets) {
        let values = KEY_HEADERS
            .iter()
            .filter_map(|name| self.headers.get(*name)?.to_str().ok());
        values.for_each(|value| secrets.add_from_header(value));
    }
}

/// One of the user's own headers. An error does not show its value.
pub(crate) fn parsed((name, value): &(String, String)) -> Result<(HeaderName, HeaderValue), Error> {
    let header = name.trim().parse().ok().zip(secret(value.trim()));
    header
        .ok_or_else(|| Error::Settings("a header must look like `NAME: VALUE`, on one line".into()))
}

fn secret(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn is_azure(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    [".azure.com", ".azure.us", ".azure.cn", ".azure-api.net"]
        .iter()
        .any(|end| host.ends_with(end))
        || url.path().starts_with("/openai/deployments/")
        || url.query_pairs().any(|(name, _)| name == "api-version")
}

/// `path` below `base`, with those parameters of a client's query that `base` does not set.
pub(crate) fn url_for(endpoint: &Endpoint, base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    let Some(query) = endpoint
        .forwarded
        .as_ref()
        .and_then(|forwarded| forwarded.query.as_deref())
    else {
        return url;
    };
    let mut given = base.clone();
    given.set_query(Some(query));
    let is_new = |name: &str| base.query_pairs().all(|(own, _)| own != name);
    url.query_pairs_mut()
        .extend_pairs(given.query_pairs().filter(|(name, _)| is_new(name)));
    url
}

/// `None` if the key cannot be in a header.
pub(crate) fn for_request(endpoint: &Endpoint, url: &Url) -> Option<HeaderMap> {
    let mut headers = endpoint
        .forwarded
        .as_ref()
        .map(|forwarded| forwarded.headers.clone())
        .unwrap_or_default();
    let (version, known_version) = ANTHROPIC_VERSION;
    if url.path().ends_with("/messages") || url.path().ends_with("/messages/count_tokens") {
        headers
            .entry(version)
            .or_insert(HeaderValue::from_static(known_version));
    }
    if let Some(key) = endpoint
        .api_key
        .as_deref()
        .map(str::trim)
        .filter(|key| !key.is_empty())
    {
        let [bearer, of_anthropic, of_azure] = KEY_HEADERS;
        KEY_HEADERS
            .iter()
            .for_each(|name| drop(headers.remove(*name)));
        let speaks_anthropic = headers.contains_key(version);
        if speaks_anthropic {
            headers.insert(of_anthropic, secret(key)?);
        }
        // Other servers that have Anthropic's API want a bearer all the same.
        if !(speaks_anthropic && url.host_str() == Some("api.anthropic.com")) {
            headers.insert(bearer, secret(&format!("Bearer {key}"))?);
        }
        // Azure takes a token, which is a JWT, only as a bearer.
        if is_azure(url) && !key.starts_with("eyJ") {
            headers.insert(of_azure, secret(key)?);
        }
    }
    for (name, value) in endpoint
        .headers
        .iter()
        .filter_map(|header| parsed(header).ok())
    {
        headers.insert(name, value);
    }
    Some(headers)
}

/// For one of several requests that may be the same.
pub(crate) fn ask_for_a_fresh_reply(headers: &mut HeaderMap) {
    IDEMPOTENCY
        .iter()
        .for_each(|name| drop(headers.remove(*name)));
    for (name, value) in NO_CACHE.into_iter().chain([("accept", "application/json")]) {
        headers.insert(name, HeaderValue::from_static(value));
    }
}
