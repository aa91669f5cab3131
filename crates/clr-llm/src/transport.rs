//! One request to one server: a reply, or a typed failure. It never tries again.

use std::{collections::HashMap, time::Duration};

use clr_record::{Api, Ending, Reply, Score};
use http_body_util::BodyExt;
use reqwest::{
    Body, Client, Method, RequestBuilder, Response, StatusCode, Url,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
    redirect,
};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    completion::{Received, Splitter},
    endpoint::{Endpoint, is_loopback},
    error::Error,
    failure::{Failure, FailureKind, Relayed, with_causes},
    headers,
    memory::{Allowance, Loan},
    request::Request,
    secrets::Secrets,
    sources::ToScore,
};

/// Several times the longest completion that any model writes, and likewise with its log-probs.
const MOST_REPLY_BYTES: usize = 16 << 20;
const MOST_BYTES_WITH_LOG_PROBS: usize = 256 << 20;
/// A smaller one is parsed whole, which is quicker than to look for its bulk.
const SMALL_REPLY_BYTES: usize = 8 << 10;
/// Far above any error's.
const MOST_ERROR_BYTES: usize = 1 << 20;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// An idle connection holds a file handle, which one to another server may be waiting for.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// A reply's words are held in its text, in its sample and in its answer.
const COPIES_OF_A_REPLY: usize = 3;

/// What sets one HTTP client apart from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ClientKind {
    is_local: bool,
    is_plain: bool,
}

/// Makes transports, which share their connections.
pub(crate) struct Clients {
    timeout: Duration,
    by_kind: HashMap<ClientKind, Client>,
}

/// Whether a connection to `url` stays on this machine, where a proxy elsewhere could not follow it.
fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    is_loopback(host) || host.ends_with(".localhost") || ["0.0.0.0", "[::]"].contains(&host)
}

impl Clients {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            by_kind: HashMap::new(),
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
        let client_kind = ClientKind {
            is_local: is_local(&url),
            is_plain: url.scheme() == "http",
        };
        if !self.by_kind.contains_key(&client_kind) {
            let mut builder = Client::builder()
                // A redirect would send the problems to a host that the user never named.
                .redirect(redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .pool_idle_timeout(IDLE_TIMEOUT)
                // A relayed stream may flow for any time. Every other request has a limit of its own.
                .read_timeout(self.timeout);
            if client_kind.is_plain {
                // Plain HTTP must work on a machine that has no certificates.
                builder = builder.tls_certs_only([]);
            }
            if client_kind.is_local {
                builder = builder.no_proxy();
            }
            self.by_kind.insert(
                client_kind,
                builder
                    .build()
                    .map_err(|error| Error::Settings(with_causes(&error)))?,
            );
        }
        Ok(Transport {
            http: self.by_kind[&client_kind].clone(),
            url,
            timeout: self.timeout,
        })
    }
}

pub(crate) struct Transport {
    http: Client,
    url: Url,
    timeout: Duration,
}

/// A whole reply.
pub(crate) struct Bought {
    pub(crate) reply: Reply,
    /// Its completion, as a tree for a moment and as it is kept.
    pub(crate) body: Value,
    pub(crate) received: Received,
}

fn out_of_memory() -> Failure {
    let message = "there was no room for the reply in the memory budget";
    Failure::new(FailureKind::OutOfMemory, message)
}

/// Reads at most `limit` bytes. Only a reply that `has_bulk` may have any set aside.
async fn receive(
    mut response: Response,
    limit: usize,
    has_bulk: bool,
    loan: &mut Loan<'_>,
) -> Result<Received, Failure> {
    // Room for all of it comes first, or many large replies would each get only a part.
    let stated = response
        .content_length()
        .map_or(0, |length| length.min(limit as u64) as usize);
    let has_bulk = has_bulk && !(1..SMALL_REPLY_BYTES).contains(&stated);
    let (mut splitter, mut length) = (Splitter::default(), 0);
    loop {
        let [text, aside] = splitter.sizes();
        if !loan.resize(stated.max(text * COPIES_OF_A_REPLY + aside)) {
            return Err(out_of_memory());
        }
        let Some(chunk) = response.chunk().await.map_err(Failure::of_connection)? else {
            return Ok(splitter.finish(std::mem::take(response.headers_mut())));
        };
        length += chunk.len();
        if length > limit {
            let message = format!("the reply has over {limit} bytes");
            return Err(Failure::new(FailureKind::Oversized, message));
        }
        match has_bulk {
            true => splitter.add(&chunk),
            false => splitter.add_whole(&chunk),
        }
    }
}

/// What a `response` that is no success says. `secrets` are the keys that its request held.
async fn failure_in(mut response: Response, secrets: &Secrets) -> Failure {
    let (status, mut start) = (response.status(), Splitter::default());
    while start.sizes()[0] < MOST_ERROR_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        start.add_whole(&chunk);
    }
    let received = start.finish(std::mem::take(response.headers_mut()));
    let body = received.tree();
    Failure::of_response(status, received.headers, &body, &received.text, secrets)
}

/// The JSON of a `response` that is no reply of a model's.
async fn json_in(response: Response, secrets: &Secrets) -> Result<Value, Failure> {
    let status = response.status();
    if !status.is_success() {
        return Err(failure_in(response, secrets).await);
    }
    let received = receive(response, MOST_REPLY_BYTES, false, &mut Loan::new(None)).await?;
    match received.tree() {
        body if body["error"].is_null() => Ok(body),
        body => Err(Failure::of_response(
            status,
            received.headers,
            &body,
            &received.text,
            secrets,
        )),
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    request.send().await.map_err(Failure::of_connection)
}

impl Transport {
    /// A request to `path` below the base URL, with its headers as `adjust` leaves them.
    fn to(
        &self,
        endpoint: &Endpoint,
        method: Method,
        path: &str,
        adjust: impl FnOnce(&mut HeaderMap),
    ) -> Result<RequestBuilder, Failure> {
        let url = headers::url_for(endpoint, &self.url, path);
        let mut headers = headers::for_request(endpoint, &url).ok_or_else(|| {
            let message = "the key has characters that a header cannot hold";
            Failure::new(FailureKind::Fatal, message)
        })?;
        adjust(&mut headers);
        Ok(self.http.request(method, url).headers(headers))
    }

    /// `number` tells this call from others of its conversation, if there can be any.
    pub(crate) async fn complete(
        &self,
        request: &Request<'_>,
        endpoint: &Endpoint,
        number: Option<u64>,
        allowance: Option<&Allowance>,
    ) -> Result<Bought, Failure> {
        let sending = self.to(endpoint, Method::POST, request.api.path(), |headers| {
            for name in [CONTENT_TYPE, ACCEPT] {
                headers.insert(name, HeaderValue::from_static("application/json"));
            }
            if let Some(number) = number {
                headers::ask_for_a_fresh_reply(headers, number);
            }
        })?;
        let mut response = send(
            sending
                .timeout(self.timeout)
                .body(Body::wrap(request.body())),
        )
        .await?;
        headers::restore_request_id(response.headers_mut(), endpoint);
        if response.status() != StatusCode::OK {
            return Err(failure_in(response, &Secrets::of_endpoint(endpoint)).await);
        }
        let is_a_stream = |kind: &HeaderValue| kind.as_bytes().starts_with(b"text/event-stream");
        if response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(is_a_stream)
        {
            let message = "the server sent a stream where a whole reply was asked for";
            return Err(Failure::new(FailureKind::Unreadable, message));
        }
        let limit = if request.asks_for_log_probs() {
            MOST_BYTES_WITH_LOG_PROBS
        } else {
            MOST_REPLY_BYTES
        };
        // Anthropic's has no log-probs, and a tool's arguments could be taken for them.
        let has_bulk = request.api != Api::Messages;
        let [mut for_its_text, mut for_its_tree] = [allowance; 2].map(Loan::new);
        let received = receive(response, limit, has_bulk, &mut for_its_text).await?;
        if allowance.is_some_and(Allowance::is_large) {
            // The next turn of a large conversation may be run apart from small ones.
            tokio::task::yield_now().await;
        }
        if allowance.is_some() && !for_its_tree.resize(received.bytes_to_read()) {
            return Err(out_of_memory());
        }
        let bought = read_reply(request.api, received, endpoint)?;
        for_its_text.keep();
        Ok(bought)
    }

    pub(crate) async fn score(&self, given: &ToScore) -> Result<Score, Failure> {
        let mut secrets = Secrets::default();
        secrets.add_from_url(self.url.as_str());
        let request = self.http.post(self.url.clone()).timeout(self.timeout);
        let body = json_in(send(request.json(given)).await?, &secrets).await?;
        Score::read(&body)
            .ok()
            .filter(|_| body.is_object())
            .ok_or_else(|| {
                let shapes = r#"{"score": number or [numbers]} or {"outputs": [...]}"#;
                Failure::new(
                    FailureKind::Rejected,
                    format!("a scorer must answer {shapes}"),
                )
            })
    }

    /// The list of models beside the completions.
    pub(crate) async fn models(&self, endpoint: &Endpoint) -> Result<Value, Failure> {
        let request = self.to(endpoint, Method::GET, "/models", |_| ())?;
        let response = send(request.timeout(self.timeout)).await?;
        json_in(response, &Secrets::of_endpoint(endpoint)).await
    }

    /// Deletes what is stored at `path`, once one of the `permits` is free.
    pub(crate) async fn delete(
        &self,
        endpoint: &Endpoint,
        path: &str,
        permits: &Semaphore,
    ) -> Result<Value, Failure> {
        let _permit = permits.acquire().await;
        let is_fresh = |headers: &mut HeaderMap| headers::ask_for_a_fresh_reply(headers, 0);
        let request = self.to(endpoint, Method::DELETE, path, is_fresh)?;
        json_in(
            send(request.timeout(CONNECT_TIMEOUT)).await?,
            &Secrets::default(),
        )
        .await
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
        let secrets = Secrets::of_endpoint(endpoint);
        failure_in(response, &secrets).await.into_answer()
    }
}

fn has_no_error(body: &Value) -> bool {
    body["error"].is_null() && body["choices"][0]["error"].is_null()
}

pub(crate) fn sound_reply_in(api: Api, body: &Value) -> Option<Reply> {
    let is_sound = |reply: &Reply| has_no_error(body) && reply.ending() != Ending::Failed;
    api.reply_in(body).filter(is_sound)
}

/// The reply in what came with the status 200.
fn read_reply(api: Api, received: Received, endpoint: &Endpoint) -> Result<Bought, Failure> {
    let body = received.tree();
    if let Some(mut reply) = sound_reply_in(api, &body) {
        if let Some(json) = received.log_probs().filter(|_| api == Api::Chat) {
            reply.read_written_log_probs(&String::from_utf8_lossy(&json));
        }
        reply.condense();
        return Ok(Bought {
            reply,
            body,
            received,
        });
    }
    let field = format!("\"{}\"", api.output_field());
    if body.is_null() && received.text.contains(&field)
        || !received.is_whole() && has_no_error(&body)
    {
        return Err(Failure::new(
            FailureKind::Unreadable,
            "the reply cannot be read",
        ));
    }
    let (Received { headers, text, .. }, secrets) = (received, Secrets::of_endpoint(endpoint));
    Err(Failure::of_response(
        StatusCode::OK,
        headers,
        &body,
        &text,
        &secrets,
    ))
}
