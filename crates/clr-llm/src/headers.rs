//! The headers and the query of a request to a model server: a client's, the user's, and the key.

use reqwest::{
    Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};

use crate::{endpoint::Endpoint, error::Error, forwarded::KEY_HEADERS};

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

/// A server may take these for the id of its reply, or refuse a second request that has the same.
const REQUEST_IDS: [&str; 2] = ["x-request-id", "x-client-request-id"];

/// Whether a header of the user's is named like a key, or has the form of one.
pub(crate) fn is_a_credential(name: &str, value: &str) -> bool {
    const WORDS: &str =
        "key apikey accesskey sig signature cookie credential credentials jwt pat pass";
    const PARTS: [&str; 4] = ["auth", "token", "secret", "passw"];
    const STARTS: [&str; 3] = ["bearer ", "basic ", "sk-"];
    let [name, value] = [name, value].map(|text| text.trim().to_lowercase());
    let is_a_word = |word: &str| WORDS.split(' ').any(|known| known == word);
    name.split(['-', '_']).any(is_a_word)
        || name.ends_with("key")
        || PARTS.iter().any(|part| name.contains(part))
        || STARTS.iter().any(|start| value.starts_with(start))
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
    let forwarded = endpoint.forwarded.as_deref();
    let above = base.path().trim_end_matches('/');
    url.set_path(&match forwarded.and_then(|own| own.deployment.as_ref()) {
        Some(name) if above.is_empty() => format!("/openai/deployments/{name}{path}"),
        Some(name) if !above.contains("/deployments/") => {
            format!("{above}/deployments/{name}{path}")
        }
        _ => format!("{above}{path}"),
    });
    let Some(query) = forwarded.and_then(|own| own.query.as_deref()) else {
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

/// For the call with this `number`, among several that may be the same.
pub(crate) fn ask_for_a_fresh_reply(headers: &mut HeaderMap, number: u64) {
    IDEMPOTENCY
        .iter()
        .for_each(|name| drop(headers.remove(*name)));
    for (name, value) in NO_CACHE {
        headers.insert(name, HeaderValue::from_static(value));
    }
    for name in REQUEST_IDS {
        if let Some(id) = headers.get_mut(name) {
            let own = [id.as_bytes(), format!("-{number}").as_bytes()].concat();
            *id = HeaderValue::from_bytes(&own).unwrap_or(id.clone());
        }
    }
}

/// Where `received` repeats the id of one call, the client gets its own again.
pub(crate) fn restore_request_id(received: &mut HeaderMap, endpoint: &Endpoint) {
    let [name, ..] = REQUEST_IDS;
    if let Some(given) = endpoint
        .forwarded
        .as_ref()
        .and_then(|own| own.headers.get(name))
        && let Some(id) = received.get_mut(name)
        && id
            .as_bytes()
            .starts_with(&[given.as_bytes(), b"-"].concat())
    {
        *id = given.clone();
    }
}
