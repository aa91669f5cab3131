//! What the many ways in which a request can fail mean for the next one.

use std::{
    io,
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{parse::pattern, secrets::Secrets};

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
        r"(?i)(exceed|\bover\b|beyond|longer than|larger than|too long for|fit in).{0,60}\bcontext (length|window|size|limit)|maximum context (length|window|size)|\bcontext (length|window|size|limit) (is |was |has been )?(exceeded|reached|full)|(prompt|input|request) (is )?too (long|large)|too many (input )?tokens|token count.* exceeds|maximum (prompt|input) length|reduce the length",
    )
});
static FIELD_WORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)unsupported (parameter|value)|unrecognized request argument"));
static FLAGGED_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)flagged|moderation|guardrail|content (policy|filter|management)")
});
/// A router says 404 where the model exists, but cannot take what one question holds.
static CAPABILITY_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(support|accept|handle)s?\b.{0,40}\b(image|audio|video|file|pdf|tool|vision|modalit|requested param)|(image|audio|video|file|tool).{0,30}not supported",
    )
});
/// The seed, named as a field that is not taken.
static SEED_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(unknown|unrecogni[sz]ed|unsupported|unexpected|extra|not support)\b[\w ]{0,40}[\s:\['"`\\]+(random_)?seed\b|\bseed['"`\\]* (parameter |field )?(is )?(not (supported|allowed|permitted)|unsupported)"#,
    )
});

/// An error about any other parameter is no overflow, whatever its words.
const SIZE_PARAMETERS: [&str; 7] = [
    "messages",
    "prompt",
    "input",
    "input_tokens",
    "input_text",
    "max_tokens",
    "max_completion_tokens",
];

/// Enough for any server's own words, and not for a proxy's whole error page.
const MOST_MESSAGE_BYTES: usize = 500;

const MOST_BYTES_SEARCHED: usize = 16 << 10;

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
    /// There was no room for the reply in the [`Memory`](crate::Memory).
    OutOfMemory,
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
    headers: Box<HeaderMap>,
    /// Whether any call of its conversation was tried again.
    pub(crate) was_retried: bool,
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

    /// The headers of the server's answer.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// Whether another try may work, and none was made here.
    pub fn is_worth_a_retry(&self) -> bool {
        matches!(self.kind, FailureKind::Passing | FailureKind::Unreachable) && !self.was_retried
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
            headers: Box::default(),
            was_retried: false,
            source: None,
        }
    }

    fn of_kind(kind: FailureKind, message: &str) -> Self {
        Self {
            kind,
            ..Self::rejected(message.into())
        }
    }

    pub(crate) fn out_of_memory() -> Self {
        Self::of_kind(
            FailureKind::OutOfMemory,
            "there was no room for the reply in the memory budget",
        )
    }

    pub(crate) fn of_an_unusable_key() -> Self {
        Self::of_kind(
            FailureKind::Fatal,
            "the key has characters that a header cannot hold",
        )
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
        if self.kind == FailureKind::Fatal
            && self.status == Some(400)
            && parameter(&self.error).is_some_and(is_own_field)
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
    pub(crate) fn of_response(
        status: u16,
        headers: &HeaderMap,
        body: &Value,
        text: &str,
        secrets: &Secrets,
    ) -> Self {
        // Gemini wraps its errors in a list.
        let body = body.get(0).unwrap_or(body);
        let error = [&body["error"], &body["choices"][0]["error"]]
            .into_iter()
            .find(|error| !error.is_null())
            .unwrap_or(body);
        let said = [&error["message"], error, &error["detail"]]
            .into_iter()
            .find_map(Value::as_str)
            .map_or_else(
                || {
                    if body.is_null() {
                        text.trim().into()
                    } else {
                        body.to_string()
                    }
                },
                String::from,
            );
        // Enough to hold whole any key that starts in the part that is shown.
        let said = &said[..said.floor_char_boundary(MOST_BYTES_SEARCHED)];
        let kind = match (
            classify(status, error, said),
            headers.get("x-should-retry").map(|value| value.as_bytes()),
        ) {
            (FailureKind::Passing, Some(b"false")) => FailureKind::Rejected,
            (FailureKind::Rejected | FailureKind::Fatal, Some(b"true")) => FailureKind::Passing,
            (kind, _) => kind,
        };
        let refuses_the_seed = [400, 422].contains(&status) && blames_the_seed(error, said);
        let said = secrets.blanked(said);
        let said = &said[..said.floor_char_boundary(MOST_MESSAGE_BYTES)];
        let mut error = if error["message"].is_string() {
            error.clone()
        } else {
            serde_json::json!({"message": said})
        };
        secrets.blank_all(&mut error);
        Self {
            kind,
            message: format!("the server answered {status}: {said}"),
            status: Some(status),
            error: Box::new(error),
            remedy: if refuses_the_seed {
                Remedy::DropSeed
            } else {
                Remedy::None
            },
            retry_after: retry_after(headers),
            headers: headers.clone().into(),
            was_retried: false,
            source: None,
        }
    }
}

/// The field of the request that an error names, without any path below it.
fn parameter(error: &Value) -> Option<&str> {
    error["param"]
        .as_str()?
        .split(['.', '['])
        .next()
        .filter(|name| !name.is_empty())
}

fn blames_the_seed(error: &Value, said: &str) -> bool {
    // Servers built on pydantic list the place of each fault.
    let faults = [&error["detail"], &error["message"]["detail"]]
        .into_iter()
        .filter_map(Value::as_array);
    let mut places = faults
        .flatten()
        .filter_map(|fault| fault["loc"].as_array()?.last()?.as_str());
    match parameter(error) {
        Some(name) => name == "seed",
        None => places.any(|place| place == "seed") || SEED_WORDS.is_match(said),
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
    let may_be_about_size = parameter(error).is_none_or(|name| SIZE_PARAMETERS.contains(&name));
    match status {
        None | Some(408 | 409 | 429 | 500..) => FailureKind::Passing,
        Some(400 | 403) if is_flagged => FailureKind::Rejected,
        Some(404) if CAPABILITY_WORDS.is_match(said) => FailureKind::Rejected,
        Some(300..=399 | 401..=405) => FailureKind::Fatal,
        Some(_)
            if FATAL_WORDS.is_match(said)
                || is_one_of(FIELD_CODES)
                || FIELD_WORDS.is_match(said) =>
        {
            FailureKind::Fatal
        }
        Some(413) => FailureKind::Overflow,
        Some(_) if may_be_about_size && OVERFLOW_WORDS.is_match(said) => FailureKind::Overflow,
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn failure(error: Value) -> Failure {
        Failure::of_response(
            400,
            &HeaderMap::new(),
            &json!({"error": error}),
            "",
            &Secrets::default(),
        )
    }

    #[test]
    fn only_an_error_about_size_is_an_overflow() {
        for (error, is_overflow) in [
            (
                json!({"message": "No.", "code": "context_length_exceeded"}),
                true,
            ),
            (
                json!({"message": "This model's maximum context length is 8 tokens."}),
                true,
            ),
            (
                json!({"message": "the request exceeds the available context size"}),
                true,
            ),
            (
                json!({"message": "Unknown field context_management"}),
                false,
            ),
            (
                json!({"message": "Tools are not allowed in this context."}),
                false,
            ),
            (
                json!({"message": "It exceeds the context window.", "param": "top_logprobs"}),
                false,
            ),
        ] {
            assert_eq!(
                failure(error.clone()).kind() == FailureKind::Overflow,
                is_overflow,
                "{error}"
            );
        }
    }

    #[test]
    fn only_an_error_about_the_seed_drops_it() {
        for (error, drops) in [
            (json!({"message": "No.", "param": "seed"}), true),
            (
                json!({"message": "Unrecognized request argument supplied: seed"}),
                true,
            ),
            (
                json!({"message": "'seed' is not supported with this model."}),
                true,
            ),
            (
                json!({"message": "Invalid schema for function 'plant_seed'."}),
                false,
            ),
            (
                json!({"message": "Your prompt about seed oils is invalid."}),
                false,
            ),
            (
                json!({"message": "Unknown property 'seed'.", "param": "tools[0]"}),
                false,
            ),
        ] {
            assert_eq!(
                failure(error.clone()).remedy == Remedy::DropSeed,
                drops,
                "{error}"
            );
        }
    }
}
