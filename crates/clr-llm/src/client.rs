//! One request to a server, and what its many kinds of failure mean.

use std::time::{Duration, SystemTime};

use reqwest::{Url, header::HeaderMap};
use serde_json::Value;

use crate::{Endpoint, Error, journal::Reply};

const MAX_REPLY_BYTES: usize = 16 << 20;
const MAX_MESSAGE_BYTES: usize = 500;

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) kind: FailureKind,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FailureKind {
    /// Worth another try, perhaps after the wait that the server asks for.
    Passing(Option<Duration>),
    /// No connection was made. Worth another try.
    Unreachable,
    /// This request will never work, as when it overflows the context.
    Rejected,
    /// No request will work: a bad key, no credit, or an unknown model or path.
    Fatal,
}

pub(crate) struct Client {
    http: reqwest::Client,
    url: Url,
    api_key: Option<String>,
}

impl Client {
    pub(crate) fn new(endpoint: &Endpoint, timeout: Duration) -> Result<Self, Error> {
        let url = Url::parse(&endpoint.base_url)
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()));
        let mut url = url.ok_or_else(|| {
            Error::Settings("the base URL must look like http://127.0.0.1:8000/v1".into())
        })?;
        url.set_path(&format!(
            "{}/chat/completions",
            url.path()
                .trim_end_matches('/')
                .trim_end_matches("/chat/completions")
        ));
        // A redirect would send the problems to a host that the user never named.
        let builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(30));
        // Plain HTTP must work on a machine that has no certificates.
        let builder = if url.scheme() == "http" {
            builder.tls_certs_only([])
        } else {
            builder
        };
        let http = builder
            .timeout(timeout)
            .build()
            .map_err(|error| Error::Settings(causes(&error)))?;
        Ok(Self {
            http,
            url,
            api_key: endpoint
                .api_key
                .as_deref()
                .map(str::trim)
                .filter(|key| !key.is_empty())
                .map(String::from),
        })
    }

    pub(crate) async fn send(&self, body: &Value) -> Result<Reply, Failure> {
        let mut request = self.http.post(self.url.clone()).json(body);
        if let Some(key) = &self.api_key {
            request = request.bearer_auth(key);
        }
        let broken = |error: reqwest::Error| {
            let kind = match () {
                () if error.is_builder() => FailureKind::Fatal,
                () if error.is_connect() => FailureKind::Unreachable,
                () => FailureKind::Passing(None),
            };
            Failure {
                kind,
                message: causes(&error.without_url()),
            }
        };
        let mut response = request.send().await.map_err(broken)?;
        let status = response.status().as_u16();
        let wait = retry_after(response.headers());
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_REPLY_BYTES
            && let Some(chunk) = response.chunk().await.map_err(broken)?
        {
            bytes.extend_from_slice(&chunk);
        }
        if bytes.len() > MAX_REPLY_BYTES && status == 200 {
            // It was paid for, so it is kept as a sample that failed, and not bought again.
            return Ok(Reply {
                finish_reason: Some("oversized".into()),
                ..Reply::default()
            });
        }
        let text = String::from_utf8_lossy(&bytes);
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let choice = &body["choices"][0];
        let error = [&body["error"], &choice["error"]]
            .into_iter()
            .find(|error| !error.is_null());
        let was_aborted = ["error", "abort"]
            .iter()
            .any(|reason| choice["finish_reason"] == *reason);
        if status == 200 && choice.is_object() && error.is_none() && !was_aborted {
            return Ok(self.reply(choice, &body["usage"]));
        }
        let error = error.unwrap_or(&body);
        let said = self.without_key(
            error["message"]
                .as_str()
                .or(error.as_str())
                .unwrap_or(text.trim()),
        );
        let message = format!(
            "the server answered {status}: {}",
            &said[..said.floor_char_boundary(MAX_MESSAGE_BYTES)]
        );
        Err(Failure {
            kind: classify(status, error, wait),
            message,
        })
    }

    /// Reasoning in fields of its own is never read.
    fn reply(&self, choice: &Value, usage: &Value) -> Reply {
        let content = match &choice["message"]["content"] {
            Value::Array(parts) => parts
                .iter()
                .filter(|part| part["type"] == "text")
                .filter_map(|part| part["text"].as_str())
                .collect(),
            content => content.as_str().unwrap_or_default().to_string(),
        };
        Reply {
            content: self.without_key(&content),
            finish_reason: choice["finish_reason"]
                .as_str()
                .map(|reason| self.without_key(reason)),
            prompt_tokens: usage["prompt_tokens"].as_u64(),
            completion_tokens: usage["completion_tokens"].as_u64(),
        }
    }

    /// Local servers are given placeholders such as `x` or `EMPTY`, whose removal would damage answers.
    fn without_key(&self, text: &str) -> String {
        self.api_key
            .as_deref()
            .filter(|key| key.len() >= 8)
            .map_or(text.into(), |key| text.replace(key, "[key]"))
    }
}

fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

fn classify(status: u16, error: &Value, wait: Option<Duration>) -> FailureKind {
    let says = |names: &[&str]| {
        names
            .iter()
            .any(|name| error["code"] == *name || error["type"] == *name)
    };
    let code = error["code"]
        .as_u64()
        .or_else(|| error["code"].as_str()?.parse().ok());
    match if status == 200 {
        code.unwrap_or(500)
    } else {
        status.into()
    } {
        _ if says(&[
            "insufficient_quota",
            "credit_balance_exhausted",
            "invalid_api_key",
            "model_not_found",
        ]) =>
        {
            FailureKind::Fatal
        }
        _ if says(&["context_length_exceeded", "exceed_context_size_error"]) => {
            FailureKind::Rejected
        }
        300..=399 | 401..=405 => FailureKind::Fatal,
        408 | 409 | 429 | 500.. => FailureKind::Passing(wait),
        _ => FailureKind::Rejected,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str, unit: f64| {
        Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok()
    };
    let until = |text: &str| {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    (header("retry-after-ms").and_then(|text| seconds(text, 1e-3)))
        .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or(until(text))))
}
