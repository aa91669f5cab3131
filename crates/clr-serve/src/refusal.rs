//! Errors in the shape that OpenAI's clients read, whether they are ours or the upstream's.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use clr_llm::{Failure, Unsolved};
use serde_json::{Value, json};

use crate::completion::json_response;

#[derive(Debug)]
pub(crate) struct Refusal {
    status: StatusCode,
    error: Value,
    /// In seconds.
    retry_after: Option<u64>,
    should_retry: bool,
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

    pub(crate) fn busy(most: usize) -> Self {
        let message =
            format!("the server is already answering {most} requests, which is its limit");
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
        json!({"error": self.error})
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let Some(sent) = failure.status() else {
            let status = if failure.is_timeout() {
                StatusCode::GATEWAY_TIMEOUT
            } else {
                StatusCode::BAD_GATEWAY
            };
            return Self::new(
                status,
                "upstream_error",
                format!("the upstream server did not answer: {failure}"),
            );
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
            // Our own retries are spent.
            should_retry: false,
        }
    }
}

impl From<Unsolved> for Refusal {
    fn from(unsolved: Unsolved) -> Self {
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
