//! One request to one server: a reply, or a typed failure. It never tries again.

use std::{
    collections::{HashMap, HashSet},
    net::IpAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bytes::Bytes;
use clr_record::{Api, Ending, Reply, Score, json::parse_leniently};
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use reqwest::{
    Body, Client, Method, RequestBuilder, Response, StatusCode, Url,
    header::{CONTENT_TYPE, HeaderMap, HeaderValue},
    redirect,
};
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    error::Error,
    failure::{Failure, with_causes},
    headers,
    memory::Allowance,
    request::Request,
    secrets::Secrets,
    settings::Endpoint,
    sources::ToScore,
};

/// An upstream's reply, whose body has yet to come. That of an error holds no key.
pub type Relayed = http::Response<UnsyncBoxBody<Bytes, Failure>>;

/// A reply as its server sent it.
#[derive(Debug, Default)]
pub(crate) struct Completion {
    /// Null if it was too large or could not be read.
    pub(crate) body: Value,
    pub(crate) headers: HeaderMap,
}

/// Several times the longest completion that any model writes, and likewise with its log-probs.
const MOST_REPLY_BYTES: usize = 16 << 20;
const MOST_BYTES_WITH_LOG_PROBS: usize = 256 << 20;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// An idle connection holds a file handle, which one to another server may be waiting for.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// So many models are remembered to refuse a seed. Clients of a server choose the names.
const MOST_SEEDLESS_MODELS: usize = 1024;

/// A reply is held as its text, as a tree, and as a sample.
const COPIES_OF_A_REPLY: usize = 3;

/// What sets one HTTP client apart from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    is_loopback: bool,
    is_plain: bool,
}

/// Makes transports, which share their connections.
pub(crate) struct Clients {
    timeout: Duration,
    by_route: HashMap<Route, Client>,
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

impl Clients {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            by_route: HashMap::new(),
        }
    }

    pub(crate) fn for_chat(&mut self, base_url: &str) -> Result<Transport, Error> {
        let mut transport = self.at(
            base_url,
            "the base URL must look like http://127.0.0.1:8000/v1",
        )?;
        let base = transport
            .url
            .path()
            .trim_end_matches('/')
            .trim_end_matches(Api::Chat.path())
            .to_string();
        transport.url.set_path(&base);
        Ok(transport)
    }

    pub(crate) fn for_scorer(&mut self, url: &str) -> Result<Transport, Error> {
        self.at(
            url,
            "a scorer's URL must look like http://127.0.0.1:9000/score",
        )
    }

    fn at(&mut self, url: &str, rule: &str) -> Result<Transport, Error> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or_else(|| Error::Settings(rule.into()))?;
        let route = Route {
            is_loopback: is_loopback(&url),
            is_plain: url.scheme() == "http",
        };
        if !self.by_route.contains_key(&route) {
            let mut builder = Client::builder()
                // A redirect would send the problems to a host that the user never named.
                .redirect(redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .pool_idle_timeout(IDLE_TIMEOUT)
                .timeout(self.timeout);
            if route.is_plain {
                // Plain HTTP must work on a machine that has no certificates.
                builder = builder.tls_certs_only([]);
            }
            if route.is_loopback {
                builder = builder.no_proxy();
            }
            self.by_route.insert(
                route,
                builder
                    .build()
                    .map_err(|error| Error::Settings(with_causes(&error)))?,
            );
        }
        Ok(Transport {
            http: self.by_route[&route].clone(),
            url,
            seedless_models: Mutex::default(),
        })
    }
}

pub(crate) struct Transport {
    http: Client,
    url: Url,
    seedless_models: Mutex<HashSet<String>>,
}

/// All of a response, as it came.
struct Received {
    status: StatusCode,
    headers: HeaderMap,
    text: String,
    /// Null if the text is no JSON.
    body: Value,
    is_oversized: bool,
}

impl Received {
    /// It stops a little past `limit`.
    async fn read(
        mut response: Response,
        limit: usize,
        allowance: Option<&Allowance>,
    ) -> Result<Self, Failure> {
        let mut bytes = Vec::new();
        while bytes.len() <= limit
            && let Some(chunk) = response.chunk().await.map_err(Failure::of_connection)?
        {
            if allowance.is_some_and(|allowance| !allowance.take(chunk.len() * COPIES_OF_A_REPLY)) {
                return Err(Failure::out_of_memory());
            }
            bytes.extend_from_slice(&chunk);
        }
        let is_oversized = bytes.len() > limit;
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into());
        Ok(Self {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body: parse_leniently(text.trim_start_matches('\u{feff}'), |text| {
                serde_json::from_str(text)
            })
            .unwrap_or_default(),
            is_oversized,
            text,
        })
    }

    /// `secrets` are the keys that the request held.
    fn failure(&self, secrets: &Secrets) -> Failure {
        Failure::of_response(
            self.status.as_u16(),
            &self.headers,
            &self.body,
            &self.text,
            secrets,
        )
    }

    fn into_body(self, secrets: &Secrets) -> Result<Value, Failure> {
        if self.status.is_success() && self.body["error"].is_null() {
            Ok(self.body)
        } else {
            Err(self.failure(secrets))
        }
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    request.send().await.map_err(Failure::of_connection)
}

impl Transport {
    fn seedless_models(&self) -> MutexGuard<'_, HashSet<String>> {
        self.seedless_models
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn refuses_seeds(&self, model: &str) -> bool {
        self.seedless_models().contains(model)
    }

    pub(crate) fn note_that_seeds_are_refused(&self, model: &str) {
        let mut models = self.seedless_models();
        if models.len() < MOST_SEEDLESS_MODELS {
            models.insert(model.into());
        }
    }

    /// A request to `path` below the base URL, with its headers as `adjust` leaves them.
    fn to(
        &self,
        endpoint: &Endpoint,
        method: Method,
        path: &str,
        adjust: impl FnOnce(&mut HeaderMap),
    ) -> Result<RequestBuilder, Failure> {
        let url = headers::url_for(endpoint, &self.url, path);
        let mut headers =
            headers::for_request(endpoint, &url).ok_or_else(Failure::of_an_unusable_key)?;
        adjust(&mut headers);
        Ok(self.http.request(method, url).headers(headers))
    }

    /// The reply, and the whole completion that holds it.
    pub(crate) async fn complete(
        &self,
        request: &Request<'_>,
        endpoint: &Endpoint,
        allowance: Option<&Allowance>,
    ) -> Result<(Reply, Completion), Failure> {
        let limit = if request.asks_for_log_probs() {
            MOST_BYTES_WITH_LOG_PROBS
        } else {
            MOST_REPLY_BYTES
        };
        let sending = self.to(endpoint, Method::POST, request.api.path(), |headers| {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            headers::ask_for_a_fresh_reply(headers);
        })?;
        let received = Received::read(
            send(sending.body(Body::wrap(request.body()))).await?,
            limit,
            allowance,
        )
        .await?;
        let failure = || received.failure(&Secrets::of_endpoint(endpoint));
        let Received { body, text, .. } = &received;
        if received.status != StatusCode::OK
            || !body["error"].is_null()
            || !body["choices"][0]["error"].is_null()
        {
            return Err(failure());
        }
        if received.is_oversized
            || body.is_null() && text.contains(&format!("\"{}\"", request.api.output_field()))
        {
            // It was paid for, so it is kept as a sample without an answer, and not bought again.
            let mut reply = Reply::default();
            reply.finish_reason = Some(
                if received.is_oversized {
                    "oversized"
                } else {
                    "unreadable"
                }
                .into(),
            );
            return Ok((reply, Completion::default()));
        }
        let reply = request
            .api
            .reply_in(body)
            .filter(|reply| reply.ending() != Ending::Failed);
        let mut reply = reply.ok_or_else(failure)?;
        reply.condense();
        Ok((
            reply,
            Completion {
                body: received.body,
                headers: received.headers,
            },
        ))
    }

    pub(crate) async fn score(&self, given: &ToScore) -> Result<Score, Failure> {
        let mut secrets = Secrets::default();
        secrets.add_from_url(self.url.as_str());
        let response = send(self.http.post(self.url.clone()).json(given)).await?;
        let body = Received::read(response, MOST_REPLY_BYTES, None)
            .await?
            .into_body(&secrets)?;
        Score::read(&body)
            .ok()
            .filter(|_| body.is_object())
            .ok_or_else(|| {
                let shapes = r#"{"score": number or [numbers]} or {"outputs": [...]}"#;
                Failure::rejected(format!("a scorer must answer {shapes}"))
            })
    }

    /// The list of models beside the completions.
    pub(crate) async fn models(&self, endpoint: &Endpoint) -> Result<Value, Failure> {
        let response = send(self.to(endpoint, Method::GET, "/models", |_| ())?).await?;
        Received::read(response, MOST_REPLY_BYTES, None)
            .await?
            .into_body(&Secrets::of_endpoint(endpoint))
    }

    /// The reply keeps `permit` until it has been read.
    pub(crate) async fn relay(
        &self,
        endpoint: &Endpoint,
        method: Method,
        path: &str,
        body: Body,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Relayed, Failure> {
        /// Far above any error's.
        const MOST_ERROR_BYTES: usize = 1 << 20;
        let is_json_unless_said = |headers: &mut HeaderMap| {
            headers
                .entry(CONTENT_TYPE)
                .or_insert(HeaderValue::from_static("application/json"));
        };
        let response = send(
            self.to(endpoint, method, path, is_json_unless_said)?
                .body(body),
        )
        .await?;
        if response.status().is_success() {
            let failed = move |cause| {
                let _ = &permit;
                Failure::of_connection(cause)
            };
            return Ok(
                http::Response::from(response).map(|body| body.map_err(failed).boxed_unsync())
            );
        }
        let received = Received::read(response, MOST_ERROR_BYTES, None).await?;
        let secrets = Secrets::of_endpoint(endpoint);
        if received.status.is_redirection() {
            return Err(received.failure(&secrets));
        }
        let text = Full::from(secrets.blanked(&received.text));
        let mut relayed = http::Response::new(text.map_err(|never| match never {}).boxed_unsync());
        (*relayed.status_mut(), *relayed.headers_mut()) = (received.status, received.headers);
        Ok(relayed)
    }
}
