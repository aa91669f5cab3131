//! One request to one server: a reply, or a typed failure. It never tries again.

use std::{collections::HashMap, net::IpAddr, sync::atomic::AtomicBool, time::Duration};

use clr_record::{Ending, Reply, Signal, json::parse_leniently};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url, header::HeaderMap, redirect};
use serde_json::Value;

use crate::{
    error::Error,
    failure::{Failure, with_causes},
    request::Request,
    sources::ToScore,
};

/// Several times the longest completion that any model writes, and likewise with its log-probs.
const MOST_REPLY_BYTES: usize = 16 << 20;
const MOST_BYTES_WITH_LOG_PROBS: usize = 256 << 20;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// An idle connection holds a file handle, which one to another server may be waiting for.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// Local servers are given placeholders such as `x` or `EMPTY`, whose removal would damage answers.
const SHORTEST_REAL_KEY: usize = 8;

const PATH: &str = "/chat/completions";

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

fn is_azure(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    [".azure.com", ".azure.us", ".azure.cn", ".azure-api.net"]
        .iter()
        .any(|end| host.ends_with(end))
        || url.path().starts_with("/openai/deployments/")
        || url.query_pairs().any(|(name, _)| name == "api-version")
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
            .trim_end_matches(PATH);
        transport.url.set_path(&format!("{base}{PATH}"));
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
            is_azure: is_azure(&url),
            url,
            refuses_seeds: AtomicBool::new(false),
        })
    }
}

pub(crate) struct Transport {
    http: Client,
    url: Url,
    is_azure: bool,
    pub(crate) refuses_seeds: AtomicBool,
}

/// All of a response, without any key.
struct Received {
    status: StatusCode,
    headers: HeaderMap,
    text: String,
    /// Null if the text is no JSON.
    body: Value,
    is_oversized: bool,
}

impl Received {
    fn failure(&self) -> Failure {
        Failure::of_response(self.status.as_u16(), &self.headers, &self.body, &self.text)
    }

    fn into_body(self) -> Result<Value, Failure> {
        if self.status.is_success() && self.body["error"].is_null() {
            Ok(self.body)
        } else {
            Err(self.failure())
        }
    }
}

/// Stops a little past `limit`.
async fn read_body(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

impl Transport {
    async fn exchange(
        &self,
        mut request: RequestBuilder,
        key: Option<&str>,
        limit: usize,
    ) -> Result<Received, Failure> {
        let key = key.map(str::trim).filter(|key| !key.is_empty());
        if let Some(key) = key {
            request = request.bearer_auth(key);
            // Azure takes a key in a header of its own, and a token, which is a JWT, only as a
            // bearer.
            if self.is_azure && !key.starts_with("eyJ") {
                request = request.header("api-key", key);
            }
        }
        let mut response = request.send().await.map_err(Failure::of_connection)?;
        let bytes = read_body(&mut response, limit)
            .await
            .map_err(Failure::of_connection)?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        if let Some(key) = key.filter(|key| key.len() >= SHORTEST_REAL_KEY && text.contains(key)) {
            text = text.replace(key, "[key]");
        }
        Ok(Received {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body: parse_leniently(text.trim_start_matches('\u{feff}'), |text| {
                serde_json::from_str(text)
            })
            .unwrap_or_default(),
            is_oversized: bytes.len() > limit,
            text,
        })
    }

    /// The reply, and the whole completion that holds it.
    pub(crate) async fn complete(
        &self,
        request: &Request<'_>,
        key: Option<&str>,
    ) -> Result<(Reply, Value), Failure> {
        let limit = if request.asks_for_log_probs() {
            MOST_BYTES_WITH_LOG_PROBS
        } else {
            MOST_REPLY_BYTES
        };
        let received = self
            .exchange(self.http.post(self.url.clone()).json(request), key, limit)
            .await?;
        let Received { body, text, .. } = &received;
        if received.status != StatusCode::OK
            || !body["error"].is_null()
            || !body["choices"][0]["error"].is_null()
        {
            return Err(received.failure());
        }
        if received.is_oversized || body.is_null() && text.contains("\"choices\"") {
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
            return Ok((reply, Value::Null));
        }
        let replies = Reply::all_in(&body["choices"], &body["usage"])
            .filter(|_| body["choices"][0].is_object());
        match replies
            .into_iter()
            .flatten()
            .next()
            .filter(|reply| reply.ending() != Ending::Failed)
        {
            Some(mut reply) => {
                reply.condense();
                Ok((reply, received.body))
            }
            None => Err(received.failure()),
        }
    }

    pub(crate) async fn score(&self, given: &ToScore) -> Result<Option<Signal>, Failure> {
        let body = self
            .exchange(
                self.http.post(self.url.clone()).json(given),
                None,
                MOST_REPLY_BYTES,
            )
            .await?
            .into_body()?;
        let score = body.get("score").and_then(|score| Signal::read(score).ok());
        score.ok_or_else(|| {
            Failure::rejected(r#"a scorer must answer {"score": number or [numbers]}"#.into())
        })
    }

    /// The list of models beside the completions.
    pub(crate) async fn models(&self, key: Option<&str>) -> Result<Value, Failure> {
        let mut url = self.url.clone();
        url.set_path(&format!(
            "{}/models",
            self.url.path().trim_end_matches(PATH)
        ));
        self.exchange(self.http.get(url), key, MOST_REPLY_BYTES)
            .await?
            .into_body()
    }
}
