//! What the many ways in which a request can fail mean for the next one.
//!
//! It goes by the status and by codes, and never by an error's words, which may quote the question.

use std::{
    io,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

use crate::secrets::Secrets;

/// An upstream's reply, whose body has yet to come. That of an error holds no key.
pub type Relayed = http::Response<UnsyncBoxBody<Bytes, Failure>>;

/// Codes, types or reasons of an error after which no request will work, whatever the status.
const FATAL_CODES: &str = "insufficient_quota credit_balance_exhausted billing_hard_limit_reached \
    billing_not_active billing_error invalid_api_key api_key_invalid api_key_expired \
    authentication_error unauthenticated account_deactivated model_not_found failed_precondition";
/// Those of a question that is too long, or that a filter has flagged.
const QUESTION_CODES: &str = "context_length_exceeded exceed_context_size_error request_too_large \
    content_filter content_policy_violation invalid_prompt";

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
    /// The server will never take this question, which is too long or was flagged.
    Unfit,
    /// The server will not take this request, and its codes do not tell whether it would take others.
    Rejected,
    /// No request will work: a bad key, no credit, or an unknown model.
    Fatal,
    /// The reply came, and is broken, or is a stream.
    Unreadable,
    /// The reply is larger than any that a model writes.
    Oversized,
    /// There was no room for the reply in the [`Memory`](crate::Memory).
    OutOfMemory,
}

/// Why a request brought no reply. It displays as the server's own message, without any key.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    kind: FailureKind,
    message: String,
    answer: Option<Box<Answer>>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

/// What a server sent in place of a reply.
#[derive(Debug)]
struct Answer {
    /// Of an error inside a 200, the status that it names.
    status: StatusCode,
    headers: HeaderMap,
    /// Without any key.
    text: String,
    /// The field of the request that it blames.
    parameter: Option<String>,
}

fn whole(status: StatusCode, headers: HeaderMap, text: String) -> Relayed {
    let body = Full::from(text).map_err(|never| match never {});
    let mut relayed = http::Response::new(body.boxed_unsync());
    (*relayed.status_mut(), *relayed.headers_mut()) = (status, headers);
    relayed
}

impl Failure {
    /// What it means.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The HTTP status, if the server answered with an error or with no reply.
    pub fn status(&self) -> Option<u16> {
        Some(self.answer.as_ref()?.status.as_u16())
    }

    /// The server's answer as it came, but without any key.
    ///
    /// # Errors
    ///
    /// It gives itself back if there was none, or that was a redirect.
    pub fn into_answer(mut self) -> Result<Relayed, Self> {
        match self.answer.take_if(|own| !own.status.is_redirection()) {
            Some(answer) => Ok(whole(answer.status, answer.headers, answer.text)),
            None => Err(self),
        }
    }

    /// Whether the same server might take the request in another form, or read whole by its client.
    pub fn may_lie_in_the_form(&self) -> bool {
        match self.kind {
            FailureKind::Passing | FailureKind::Rejected => {
                let is_about_load = |status| matches!(status, 408 | 409 | 429 | 500 | 502..);
                self.status().is_some_and(|status| !is_about_load(status))
            }
            FailureKind::Unreachable | FailureKind::Unfit | FailureKind::Fatal => false,
            FailureKind::Unreadable | FailureKind::Oversized | FailureKind::OutOfMemory => true,
        }
    }

    /// Whether the server asks for fewer requests.
    pub fn is_a_rate_limit(&self) -> bool {
        self.status() == Some(429)
    }

    /// Whether the server may have refused the request for this field.
    pub(crate) fn may_be_about(&self, field: &str) -> bool {
        let blames_it = |own: &Answer| own.parameter.as_ref().is_none_or(|name| name == field);
        self.kind == FailureKind::Rejected
            && matches!(self.status(), Some(400 | 422))
            && self.answer.as_deref().is_some_and(blames_it)
    }

    /// How long the server asked its client to wait.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        retry_after(&self.answer.as_ref()?.headers)
    }

    /// Whether no reply came in time.
    pub fn is_timeout(&self) -> bool {
        self.source
            .as_ref()
            .and_then(|source| source.downcast_ref())
            .is_some_and(reqwest::Error::is_timeout)
    }

    /// Whether this process has no file handle to spare just now.
    pub(crate) fn is_for_lack_of_a_handle(&self) -> bool {
        /// ENFILE and EMFILE, and WSAEMFILE on Windows.
        const CODES: &[i32] = if cfg!(windows) { &[10024] } else { &[23, 24] };
        let code = causes(self).find_map(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
        code.is_some_and(|code| CODES.contains(&code))
    }

    pub(crate) fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            answer: None,
            source: None,
        }
    }

    pub(crate) fn of_scorer(self, name: &str) -> Self {
        Self {
            message: format!("the scorer {name}: {}", self.message),
            ..self
        }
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
        let message = with_causes(&error);
        Self {
            source: Some(error.into()),
            ..Self::new(kind, message)
        }
    }

    /// `body` is `text` parsed, or null.
    pub(crate) fn of_response(
        sent: StatusCode,
        headers: HeaderMap,
        body: &Value,
        text: &str,
        secrets: &Secrets,
    ) -> Self {
        // Gemini wraps its errors in a list.
        let body = body.get(0).unwrap_or(body);
        let named = [&body["error"], &body["choices"][0]["error"]];
        let named = named.into_iter().find(|error| !error.is_null());
        let error = named.unwrap_or(body);
        // A gateway that has already sent its 200 puts the real status in the body.
        let status = match named {
            Some(error) if sent.is_success() => status_in(error).unwrap_or(StatusCode::BAD_GATEWAY),
            _ => sent,
        };
        let should_retry = headers.get("x-should-retry").map(|value| value.as_bytes());
        let kind = match (classify(status, error), should_retry) {
            (FailureKind::Passing, Some(b"false")) => FailureKind::Rejected,
            (FailureKind::Rejected | FailureKind::Fatal, Some(b"true")) => FailureKind::Passing,
            (kind, _) => kind,
        };
        let places = [&error["message"], error, &error["detail"]];
        let said = places.into_iter().find_map(Value::as_str);
        let said = secrets.blanked(said.unwrap_or(text.trim()));
        let said = &said[..said.floor_char_boundary(MOST_MESSAGE_BYTES)];
        let answer = Answer {
            status,
            headers,
            text: secrets.blanked(text),
            parameter: error["param"]
                .as_str()
                .filter(|name| !name.is_empty())
                .map(String::from),
        };
        Self {
            answer: Some(answer.into()),
            ..Self::new(
                kind,
                format!("the server answered {}: {said}", sent.as_u16()),
            )
        }
    }
}

fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

pub(crate) fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error)
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

fn status_in(error: &Value) -> Option<StatusCode> {
    let code = &error["code"];
    let number = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
    let number = u16::try_from(number)
        .ok()
        .filter(|own| (400..600).contains(own))?;
    StatusCode::from_u16(number).ok()
}

fn classify(status: StatusCode, error: &Value) -> FailureKind {
    let own_codes = [
        &error["code"],
        &error["type"],
        &error["status"],
        &error["details"][0]["reason"],
    ];
    let is_one_of = |codes: &str| {
        own_codes
            .iter()
            .filter_map(|own| own.as_str())
            .any(|own| codes.split(' ').any(|code| code.eq_ignore_ascii_case(own)))
    };
    match status.as_u16() {
        _ if is_one_of(FATAL_CODES) => FailureKind::Fatal,
        _ if is_one_of(QUESTION_CODES) => FailureKind::Unfit,
        ..300 | 408 | 409 | 429 | 500.. => FailureKind::Passing,
        300..=399 | 401 | 402 | 405 => FailureKind::Fatal,
        413 => FailureKind::Unfit,
        _ => FailureKind::Rejected,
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
