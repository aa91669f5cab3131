//! Bodies in and out, within the limits on their size, their time and the server's memory.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use clr_llm::Allowance;
use futures_util::StreamExt;
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::time::timeout;

use crate::{headers::text, refusal::Refusal, server::Options};

/// A body is held as it came and, for a moment, as it is parsed.
const COPIES: usize = 2;
/// What any request takes besides, in buffers and bookkeeping.
const OVERHEAD_BYTES: usize = 64 << 10;

/// Many clients read no answer until they have sent everything, and would see only a broken
/// connection.
pub(crate) fn discard(body: Body) {
    const PATIENCE: Duration = Duration::from_secs(5);
    tokio::spawn(timeout(
        PATIENCE,
        body.into_data_stream().all(async |chunk| chunk.is_ok()),
    ));
}

async fn collect(
    body: &mut Body,
    stated: usize,
    most: usize,
    allowance: &Allowance,
) -> Result<Vec<u8>, Refusal> {
    let make_room = |len: usize, more: usize| match len {
        _ if len > most => Err(Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("a request may have at most {most} bytes"),
        )),
        _ if !allowance.admit(more) => Err(Refusal::out_of_memory()),
        _ => Ok(()),
    };
    make_room(
        stated,
        stated.saturating_mul(COPIES).saturating_add(OVERHEAD_BYTES),
    )?;
    let mut bytes = Vec::with_capacity(stated);
    while let Some(frame) = body.frame().await {
        let chunk = frame
            .map_err(Refusal::bad_request)?
            .into_data()
            .unwrap_or_default();
        if bytes.len() + chunk.len() > stated {
            make_room(bytes.len() + chunk.len(), chunk.len() * COPIES)?;
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub(crate) async fn read(
    headers: &HeaderMap,
    mut body: Body,
    options: &Options,
    allowance: &Allowance,
) -> Result<Vec<u8>, Refusal> {
    let stated = text(headers, header::CONTENT_LENGTH).and_then(|length| length.parse().ok());
    let collecting = collect(
        &mut body,
        stated.unwrap_or(0),
        options.max_body_bytes,
        allowance,
    );
    match timeout(options.body_timeout, collecting).await {
        Ok(read) => read.inspect_err(|_| discard(body)),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "timeout",
            "the request's body did not arrive in time",
        )),
    }
}

/// A reply counts against the server's memory until its client has read it.
pub(crate) fn held(text: String, allowance: Arc<Allowance>) -> Bytes {
    struct Held(String, #[expect(dead_code)] Arc<Allowance>);
    impl AsRef<[u8]> for Held {
        fn as_ref(&self) -> &[u8] {
            self.0.as_bytes()
        }
    }
    allowance.settle_at(text.len());
    Bytes::from_owner(Held(text, allowance))
}

/// `response`, which keeps `guard` until its body has been sent or dropped.
pub(crate) fn keeping(response: Response, guard: impl Send + 'static) -> Response {
    response.map(|body| {
        Body::new(body.map_err(move |error| {
            let _ = &guard;
            error
        }))
    })
}

pub(crate) fn as_json(body: impl Into<Body>) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body.into()).into_response()
}

pub(crate) fn json_response(body: &Value) -> Response {
    as_json(body.to_string())
}
