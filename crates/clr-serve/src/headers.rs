//! Which headers go from a client to the upstream, and which come back.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{
        HeaderMap, HeaderName, HeaderValue,
        header::{self, AsHeaderName},
        request::Parts,
    },
    response::Response,
};
use clr_llm::{Forwarded, KEY_HEADERS, Relayed, Settings};
use serde_json::Value;

use crate::{paths::Path, shared::Shared, table::OpenRoute};

/// A request's options, and how the headers that give its vote start.
pub(crate) const CLR: &str = "x-clr";

/// The server's key, where the usual headers carry the client's own.
pub(crate) const CLR_KEY: &str = "x-clr-key";

/// These are about the client's own connection or its body, which is written anew.
const NOT_FORWARDED: &str = "host connection keep-alive te trailer transfer-encoding upgrade expect \
    proxy-authorization proxy-connection content-length content-encoding accept-encoding cookie forwarded \
    x-http-method-override x-original-url x-rewrite-url";
/// How the names start of those that come back.
const RETURNED: [&str; 10] = [
    "x-should-retry",
    "x-request-id",
    "request-id",
    "apim-request-id",
    "x-ratelimit-",
    "ratelimit",
    "anthropic-ratelimit-",
    "retry-after",
    "openai-processing-ms",
    "openai-version",
];
/// The fields of `clr` that headers repeat. None holds a model's text.
const OF_THE_VOTE: [&str; 10] = [
    "votes",
    "samples",
    "calls",
    "decided_by",
    "stopped_by",
    "tied",
    "changed",
    "agreement",
    "confidence",
    "log_id",
];

pub(crate) fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) fn client_key(headers: &HeaderMap) -> Option<&str> {
    let bearer = text(headers, header::AUTHORIZATION).and_then(|given| given.split_once(' '));
    let bearer = bearer
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, key)| key);
    let apart = || {
        KEY_HEADERS[1..]
            .iter()
            .find_map(|name| text(headers, *name))
    };
    bearer.or_else(apart).map(str::trim)
}

/// Whether a client has a key of its own for the upstream, beside the server's in [`CLR_KEY`].
fn brings_its_key(headers: &HeaderMap, server_key: &str) -> bool {
    let mut given = KEY_HEADERS.iter().flat_map(|name| headers.get_all(*name));
    let is_the_server_s = |value: &HeaderValue| {
        let words = value.to_str().unwrap_or_default().trim();
        words.ends_with(&format!(" {server_key}")) || words == server_key
    };
    text(headers, CLR_KEY).is_some() && client_key(headers).is_some() && !given.any(is_the_server_s)
}

/// The route's settings for one request. Its headers and its query go to the sampler's server, and to no
/// other. So does its key, if it brings one or the server has no key of any kind.
pub(crate) fn settings_for((shared, route): (&Shared, &OpenRoute), request: &Parts) -> Settings {
    let mut settings = route.engine.settings().clone();
    let server_key = shared.options.api_key.as_deref();
    let is_a_tenant = server_key.is_some_and(|key| brings_its_key(&request.headers, key));
    let passes_keys = is_a_tenant || server_key.is_none() && settings.sampler.api_key.is_none();
    let of_the_connection = text(&request.headers, header::CONNECTION).unwrap_or_default();
    let is_forwarded = |name: &str| {
        let mut kept_back = NOT_FORWARDED.split(' ').chain(of_the_connection.split(','));
        !kept_back.any(|own| own.trim().eq_ignore_ascii_case(name))
            && ![CLR, CLR_KEY].contains(&name)
            && !name.starts_with("x-forwarded-")
            && (passes_keys || !KEY_HEADERS.contains(&name))
    };
    let headers = request
        .headers
        .iter()
        .filter(|(name, _)| is_forwarded(name.as_str()));
    let headers = headers.map(|(name, value)| (name.clone(), value.clone()));
    let mut forwarded = Forwarded::default();
    forwarded.headers = headers.collect();
    forwarded.query = request.uri.query().map(String::from);
    forwarded.deployment = Path::of(request).deployment.map(String::from);
    let forwarded = Arc::new(forwarded);

    let upstream = settings.sampler.base_url.clone();
    let generators = settings
        .generators
        .iter_mut()
        .map(|generator| &mut generator.endpoint);
    for endpoint in [&mut settings.sampler, &mut settings.verifier]
        .into_iter()
        .chain(generators)
    {
        if endpoint.base_url == upstream {
            if is_a_tenant {
                let is_a_key = |name: &str| KEY_HEADERS.contains(&&*name.trim().to_lowercase());
                endpoint.api_key = None;
                endpoint.headers.retain(|(name, _)| !is_a_key(name));
            }
            let own = endpoint.forwarded.insert(forwarded.clone());
            // A deployment is a model, so one that the server names takes its place.
            if own.deployment.is_some() && !endpoint.model.is_empty() {
                Arc::make_mut(own).deployment = Some(endpoint.model.clone());
            }
        }
    }
    settings
}

/// Those of the upstream's `headers` that name the request, its rate limits or whether to try again.
pub(crate) fn returned(headers: &HeaderMap) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| {
        RETURNED
            .iter()
            .any(|start| name.as_str().starts_with(start))
    });
    kept.map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

/// An upstream's response, with those of its headers that come back or describe its body.
pub(crate) fn passed_on(relayed: Relayed) -> Response {
    let (upstream, body) = relayed.into_parts();
    let mut response = Response::new(Body::new(body));
    *response.status_mut() = upstream.status;
    let headers = response.headers_mut();
    *headers = returned(&upstream.headers);
    for name in [
        header::CONTENT_TYPE,
        header::CONTENT_ENCODING,
        header::CONTENT_DISPOSITION,
        header::CACHE_CONTROL,
    ] {
        let value = upstream.headers.get(&name).cloned();
        headers.extend(value.map(|value| (name, value)));
    }
    response
}

/// The `clr` field of a reply, for clients that drop it: `decided_by` is `x-clr-decided-by`.
pub(crate) fn of_the_vote(clr: &Value) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    OF_THE_VOTE.into_iter().filter_map(|field| {
        let value = match &clr[field] {
            Value::Null => return None,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let name = format!("{CLR}-{}", field.replace('_', "-"));
        Some((name.try_into().ok()?, value.try_into().ok()?))
    })
}
