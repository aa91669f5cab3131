//! Errors in the shape that OpenAI's and Anthropic's clients read, whether they are ours or the upstream's.

use axum::{
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use clr_llm::{Failure, FailureKind, Unsolved};
use serde_json::{Value, json};

use crate::{bodies::json_response, headers::returned};

#[derive(Debug)]
pub(crate) struct Refusal {
    status: StatusCode,
    error: Value,
    /// In seconds.
    retry_after: Option<u64>,
    should_retry: bool,
    /// The upstream's that come back.
    headers: Box<HeaderMap>,
}

/// An upstream's own words may quote a prompt, so only its status is traced.
pub(crate) fn trace(failure: &Failure) {
    match failure.status() {
        Some(status) => tracing::error!(status, kind = ?failure.kind(), "an upstream call failed"),
        None => tracing::error!("an upstream call failed: {failure}"),
    }
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        let kind = if status.is_server_error() {
            "server_error"
        } else {
            "invalid_request_error"
        };
        let error = json!({"message": message.into(), "type": kind, "param": null, "code": code});
        Self {
            status,
            error,
            retry_after: None,
            headers: Box::default(),
            should_retry: false,
        }
    }

    pub(crate) fn bad_request(message: impl ToString) -> Self {
        Self::new(
            StatusCode::BAD_REQUEST,
            "invalid_request",
            message.to_string(),
        )
    }

    pub(crate) fn out_of_memory() -> Self {
        Self::busy("as many bytes as it may hold")
    }

    pub(crate) fn not_to_be_retried(self) -> Self {
        Self {
            should_retry: false,
            ..self
        }
    }

    pub(crate) fn busy(load: impl std::fmt::Display) -> Self {
        let message = format!("the server already has {load}, which is its limit");
        Self {
            retry_after: Some(1),
            should_retry: true,
            ..Self::new(
                StatusCode::TOO_MANY_REQUESTS,
                "rate_limit_exceeded",
                message,
            )
        }
    }

    pub(crate) fn body(&self) -> Value {
        json!({"type": "error", "error": self.error})
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        trace(&failure);
        if failure.kind() == FailureKind::OutOfMemory {
            return Self::out_of_memory();
        }
        let Some(sent) = failure.status() else {
            let status = if failure.is_timeout() {
                StatusCode::GATEWAY_TIMEOUT
            } else {
                StatusCode::BAD_GATEWAY
            };
            return Self {
                should_retry: failure.is_worth_a_retry() && !failure.is_timeout(),
                ..Self::new(
                    status,
                    "upstream_error",
                    format!("the upstream server did not answer: {failure}"),
                )
            };
        };
        let mut error = failure.error().clone();
        // A gateway that had already sent its 200 puts the real status in the body.
        let statuses = [Some(sent.into()), error["code"].as_u64()]
            .into_iter()
            .flatten();
        let mut statuses = statuses.filter(|status| (400..600).contains(status));
        let status = statuses
            .next()
            .and_then(|status| StatusCode::from_u16(status as u16).ok());
        for (name, default) in [
            ("type", "upstream_error".into()),
            ("param", Value::Null),
            ("code", Value::Null),
        ] {
            error[name] = match error[name].take() {
                Value::Null => default,
                text @ Value::String(_) => text,
                other => other.to_string().into(),
            };
        }
        Self {
            status: status.unwrap_or(StatusCode::BAD_GATEWAY),
            error,
            retry_after: failure
                .retry_after()
                .map(|wait| wait.as_secs_f64().ceil() as u64),
            should_retry: failure.is_worth_a_retry(),
            headers: returned(failure.headers()).into(),
        }
    }
}

impl From<Unsolved> for Refusal {
    fn from(unsolved: Unsolved) -> Self {
        if !matches!(unsolved, Unsolved::Failed(_)) {
            tracing::error!("there was no vote: {unsolved}");
        }
        match unsolved {
            Unsolved::Failed(failure) => failure.into(),
            Unsolved::Deadline => Self::new(
                StatusCode::GATEWAY_TIMEOUT,
                "deadline",
                unsolved.to_string(),
            ),
            other => Self::new(StatusCode::BAD_GATEWAY, "no_vote", other.to_string()),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, json_response(&self.body())).into_response();
        let headers = response.headers_mut();
        headers.extend(*self.headers);
        headers.insert(
            "x-should-retry",
            HeaderValue::from_static(if self.should_retry { "true" } else { "false" }),
        );
        headers.extend(
            self.retry_after
                .map(|seconds| (header::RETRY_AFTER, seconds.into())),
        );
        response
    }
}
