//! What the many ways in which a request can fail mean for the next one.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

/// Codes or types of error after which no request will work, whatever the status.
const FATAL_CODES: [&str; 4] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "invalid_api_key",
    "model_not_found",
];
const OVERFLOW_CODES: [&str; 2] = ["context_length_exceeded", "exceed_context_size_error"];
/// Enough for any server's own words, and not for a proxy's whole error page.
const MOST_MESSAGE_BYTES: usize = 500;

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// Worth another try: a rate limit, a time-out, or a fault of the server's.
    Passing,
    /// No connection was made. Worth another try.
    Unreachable,
    /// The request does not fit the model's context.
    Overflow,
    /// The server will never take this request.
    Rejected,
    /// No request will work: a bad key, no credit, or an unknown model or path.
    Fatal,
}

/// Why a request brought no reply. It displays as the server's own message, without any key.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    kind: FailureKind,
    message: String,
    status: Option<u16>,
    /// How long the server asks us to wait.
    pub(crate) retry_after: Option<Duration>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Failure {
    /// What it means.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The HTTP status, if the server answered at all.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// Whether the fault lies in this one request, so that trying it again is no use.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.kind, FailureKind::Overflow | FailureKind::Rejected)
    }

    pub(crate) fn of_connection(error: reqwest::Error) -> Self {
        let kind = if error.is_builder() {
            FailureKind::Fatal
        } else if error.is_connect() {
            FailureKind::Unreachable
        } else {
            FailureKind::Passing
        };
        // A URL may hold a key.
        let error = error.without_url();
        Self {
            kind,
            message: with_causes(&error),
            status: None,
            retry_after: None,
            source: Some(error.into()),
        }
    }

    /// `error` is the part of the body that describes the fault, and `said` its words.
    pub(crate) fn of_response(status: u16, headers: &HeaderMap, error: &Value, said: &str) -> Self {
        let said = &said[..said.floor_char_boundary(MOST_MESSAGE_BYTES)];
        Self {
            kind: classify(status, error, said),
            message: format!("the server answered {status}: {said}"),
            status: Some(status),
            retry_after: retry_after(headers),
            source: None,
        }
    }
}

pub(crate) fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

fn classify(status: u16, error: &Value, said: &str) -> FailureKind {
    let is_one_of = |codes: &[&str]| {
        codes
            .iter()
            .any(|code| error["code"] == *code || error["type"] == *code)
    };
    if is_one_of(&FATAL_CODES) {
        return FailureKind::Fatal;
    }
    if is_one_of(&OVERFLOW_CODES) {
        return FailureKind::Overflow;
    }
    // A gateway that has already sent its 200 puts the real status in the body.
    let code_in_body = || {
        error["code"]
            .as_u64()
            .or_else(|| error["code"].as_str()?.parse().ok())
    };
    let status = if status == 200 {
        code_in_body()
    } else {
        Some(status.into())
    };
    match status {
        Some(300..=399 | 401..=405) => FailureKind::Fatal,
        None | Some(408 | 409 | 429 | 500..) => FailureKind::Passing,
        // vLLM and SGLang have no code for it.
        Some(_) if said.to_lowercase().contains("context") => FailureKind::Overflow,
        Some(_) => FailureKind::Rejected,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    if let Some(wait) = header("retry-after-ms").and_then(seconds) {
        return Some(wait / 1000);
    }
    let text = header("retry-after")?;
    let until_date = || {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    seconds(text).or_else(until_date)
}
