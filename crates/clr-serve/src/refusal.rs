//! Why a request gets no reply. An upstream's error passes as it is, and ours have the shape that OpenAI's and
//! Anthropic's clients read.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use clr_decide::Abstention;
use clr_llm::{Completion, Failure, FailureKind, Relayed, Unsolved};
use serde_json::{Value, json};

use crate::{
    headers::passed_on,
    outgoing::{JSON_HEADERS, in_pieces, json_response},
};

pub(crate) enum Refusal {
    Ours {
        status: StatusCode,
        body: Value,
        retry: Retry,
    },
    Upstream(Box<Relayed>),
}

/// What a client is told about trying again.
#[derive(Clone, Copy)]
pub(crate) enum Retry {
    /// Nothing, so it goes by the status as it would with no proxy.
    AsUsual,
    Soon,
    Never,
}

const SHOULD_RETRY: &str = "x-should-retry";

pub(crate) fn trace(unsolved: &Unsolved) {
    match unsolved {
        Unsolved::Failed(failure) => trace_failure(failure),
        other => tracing::error!("there was no vote: {other}"),
    }
}

/// An upstream's own words may quote a prompt, so only its status is traced.
pub(crate) fn trace_failure(failure: &Failure) {
    match failure.status() {
        Some(status) => tracing::error!(status, kind = ?failure.kind(), "an upstream call failed"),
        None => tracing::error!("an upstream call failed: {failure}"),
    }
}

/// The body of an error, as far as the `text` of a response with this `status` has one.
pub(crate) fn error_in(status: StatusCode, text: &str) -> Value {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let error = match [&body["error"], &body]
        .into_iter()
        .find(|own| own["message"].is_string())
    {
        Some(error) => error.clone(),
        None => json!({"message": format!("{status}: {text}"), "type": "upstream_error"}),
    };
    let mut event = json!({"type": "error", "error": error});
    if let Some(vote) = body.get("clr") {
        event["clr"] = vote.clone();
    }
    event
}

/// The response to a request whose vote abstains. The likeliest reply is not at the top of its body, so that no
/// client can take it for an answer.
pub(crate) fn abstaining(why: &Abstention, mut likeliest: Completion) -> Response {
    let message = format!("the vote abstains, since {why}");
    let error =
        json!({"message": message, "type": "abstention", "param": null, "code": "abstained"});
    let vote = (likeliest.body.as_object_mut()).and_then(|fields| fields.remove("clr"));
    let body = json!({"type": "error", "error": error, "clr": vote, "reply": likeliest.body});
    let pieces = likeliest.bulk.put_into(body.to_string());
    (
        StatusCode::UNPROCESSABLE_ENTITY,
        likeliest.headers,
        JSON_HEADERS,
        [(SHOULD_RETRY, "false")],
        in_pieces(pieces),
    )
        .into_response()
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        let kind = if status.is_server_error() {
            "server_error"
        } else {
            "invalid_request_error"
        };
        let error = json!({"message": message.into(), "type": kind, "param": null, "code": code});
        Self::Ours {
            status,
            body: json!({"type": "error", "error": error}),
            retry: Retry::AsUsual,
        }
    }

    pub(crate) fn bad_request(message: impl ToString) -> Self {
        Self::new(
            StatusCode::BAD_REQUEST,
            "invalid_request",
            message.to_string(),
        )
    }

    pub(crate) fn too_large(message: impl ToString) -> Self {
        Self::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            message.to_string(),
        )
    }

    pub(crate) fn out_of_memory() -> Self {
        Self::busy("as many bytes as it may hold")
    }

    pub(crate) fn busy(load: impl std::fmt::Display) -> Self {
        let message = format!("the server already has {load}, which is its limit");
        Self::new(
            StatusCode::TOO_MANY_REQUESTS,
            "rate_limit_exceeded",
            message,
        )
        .with(Retry::Soon)
    }

    pub(crate) fn with(mut self, advice: Retry) -> Self {
        if let Self::Ours { retry, .. } = &mut self {
            *retry = advice;
        }
        self
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        trace_failure(&failure);
        let failure = match failure.into_answer() {
            Ok(answer) => return Self::Upstream(answer.into()),
            Err(failure) => failure,
        };
        let status = match failure.kind() {
            FailureKind::OutOfMemory => return Self::out_of_memory(),
            _ if failure.is_timeout() => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::BAD_GATEWAY,
        };
        Self::new(
            status,
            "upstream_error",
            format!("the upstream server gave no reply: {failure}"),
        )
    }
}

impl From<Unsolved> for Refusal {
    fn from(unsolved: Unsolved) -> Self {
        if !matches!(unsolved, Unsolved::Failed(_)) {
            trace(&unsolved);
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
        let (response, retry) = match self {
            Self::Upstream(answer) => return passed_on(*answer),
            Self::Ours {
                status,
                body,
                retry,
            } => ((status, json_response(&body)), retry),
        };
        match retry {
            Retry::AsUsual => response.into_response(),
            Retry::Never => ([(SHOULD_RETRY, "false")], response).into_response(),
            Retry::Soon => {
                let headers = [(SHOULD_RETRY, "true"), ("retry-after", "1")];
                (headers, response).into_response()
            }
        }
    }
}
