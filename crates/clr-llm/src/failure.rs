//! What the many ways in which a request can fail mean for the next one.

use std::{
    io,
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::parse::pattern;

/// Codes, types or reasons of an error after which no request will work, whatever the status.
const FATAL_CODES: &str = "insufficient_quota credit_balance_exhausted billing_hard_limit_reached \
    billing_not_active billing_error invalid_api_key api_key_invalid api_key_expired \
    authentication_error unauthenticated account_deactivated model_not_found failed_precondition";
const OVERFLOW_CODES: &str = "context_length_exceeded exceed_context_size_error request_too_large";
/// Of a field that the model does not take, and that all requests share unless it is a question's
/// own.
const FIELD_CODES: &str = "unsupported_parameter unsupported_value unknown_parameter";
const FLAGGED_CODES: &str = "content_filter content_policy_violation invalid_prompt";

/// Where a provider has no code, its words tell.
static FATAL_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)credit balance|(insufficient|not enough|out of|no) (credit|fund|balance)|(invalid|incorrect) (x-)?api.?key|api.?key (is )?(not valid|invalid|expired)|(usage|spending) limit",
    )
});
static OVERFLOW_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)context|(prompt|input|request) (is )?too (long|large)|too many (input )?tokens|token count.* exceeds|maximum (prompt|input) length|reduce the length",
    )
});
static FIELD_WORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)unsupported (parameter|value)|unrecognized request argument"));
static FLAGGED_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)flagged|moderation|guardrail|content (policy|filter|management)")
});
static SEED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(\b|_)seed\b"));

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

/// What our own side can do about a failure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Remedy {
    None,
    /// The server takes no `seed`.
    DropSeed,
    /// This process has no file handle to spare just now.
    WaitForHandle,
}

/// Why a request brought no reply. It displays as the server's own message, without any key.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    kind: FailureKind,
    message: String,
    status: Option<u16>,
    /// The part of the body that describes the fault.
    error: Box<Value>,
    pub(crate) remedy: Remedy,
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

    /// The server's own description of the fault, as it sent it but without any key. It is null if
    /// the server did not answer.
    pub fn error(&self) -> &Value {
        &self.error
    }

    /// How long the server asked its client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// Whether no reply came in time.
    pub fn is_timeout(&self) -> bool {
        self.source
            .as_ref()
            .and_then(|source| source.downcast_ref())
            .is_some_and(reqwest::Error::is_timeout)
    }

    pub(crate) fn rejected(message: String) -> Self {
        Self {
            kind: FailureKind::Rejected,
            message,
            status: None,
            error: Box::default(),
            remedy: Remedy::None,
            retry_after: None,
            source: None,
        }
    }

    pub(crate) fn of_scorer(self, name: &str) -> Self {
        Self {
            message: format!("the scorer {name}: {}", self.message),
            remedy: if self.remedy == Remedy::DropSeed {
                Remedy::None
            } else {
                self.remedy
            },
            ..self
        }
    }

    /// A field that is a question's own is no reason to stop the others.
    pub(crate) fn blaming(mut self, is_own_field: impl Fn(&str) -> bool) -> Self {
        let param = self.error["param"]
            .as_str()
            .and_then(|param| param.split(['.', '[']).next());
        if self.kind == FailureKind::Fatal
            && self.status == Some(400)
            && param.is_some_and(is_own_field)
        {
            self.kind = FailureKind::Rejected;
        }
        self
    }

    pub(crate) fn of_connection(error: reqwest::Error) -> Self {
        /// ENFILE and EMFILE, and WSAEMFILE on Windows.
        const OUT_OF_HANDLES: &[i32] = if cfg!(windows) { &[10024] } else { &[23, 24] };
        let kind = if error.is_builder() {
            FailureKind::Fatal
        } else if error.is_connect() {
            FailureKind::Unreachable
        } else {
            FailureKind::Passing
        };
        // A URL may hold a key.
        let error = error.without_url();
        let code =
            causes(&error).find_map(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
        Self {
            kind,
            remedy: if code.is_some_and(|code| OUT_OF_HANDLES.contains(&code)) {
                Remedy::WaitForHandle
            } else {
                Remedy::None
            },
            message: with_causes(&error),
            source: Some(error.into()),
            ..Self::rejected(String::new())
        }
    }

    /// `body` is `text` parsed, or null.
    pub(crate) fn of_response(status: u16, headers: &HeaderMap, body: &Value, text: &str) -> Self {
        // Gemini wraps its errors in a list.
        let body = body.get(0).unwrap_or(body);
        let error = [&body["error"], &body["choices"][0]["error"]]
            .into_iter()
            .find(|error| !error.is_null())
            .unwrap_or(body);
        let said = [&error["message"], error, &error["detail"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or(text.trim());
        let said = &said[..said.floor_char_boundary(MOST_MESSAGE_BYTES)];
        let kind = match (
            classify(status, error, said),
            headers.get("x-should-retry").map(|value| value.as_bytes()),
        ) {
            (FailureKind::Passing, Some(b"false")) => FailureKind::Rejected,
            (FailureKind::Rejected | FailureKind::Fatal, Some(b"true")) => FailureKind::Passing,
            (kind, _) => kind,
        };
        let refuses_the_seed = [400, 422].contains(&status) && SEED.is_match(text);
        Self {
            kind,
            message: format!("the server answered {status}: {said}"),
            status: Some(status),
            error: Box::new(if error["message"].is_string() {
                error.clone()
            } else {
                serde_json::json!({"message": said})
            }),
            remedy: if refuses_the_seed {
                Remedy::DropSeed
            } else {
                Remedy::None
            },
            retry_after: retry_after(headers),
            source: None,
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

fn classify(status: u16, error: &Value, said: &str) -> FailureKind {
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
    if is_one_of(FATAL_CODES) {
        return FailureKind::Fatal;
    }
    if is_one_of(OVERFLOW_CODES) {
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
    let is_flagged = is_one_of(FLAGGED_CODES)
        || FLAGGED_WORDS.is_match(said)
        || !error["metadata"]["flagged_input"].is_null();
    match status {
        None | Some(408 | 409 | 429 | 500..) => FailureKind::Passing,
        Some(400 | 403) if is_flagged => FailureKind::Rejected,
        Some(300..=399 | 401..=405) => FailureKind::Fatal,
        Some(_)
            if FATAL_WORDS.is_match(said)
                || is_one_of(FIELD_CODES)
                || FIELD_WORDS.is_match(said) =>
        {
            FailureKind::Fatal
        }
        Some(413) => FailureKind::Overflow,
        Some(_) if OVERFLOW_WORDS.is_match(said) => FailureKind::Overflow,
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
