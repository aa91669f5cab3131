//! A request that is sent once, and whose reply is passed on as it comes.

use axum::{
    body::{Body, Bytes},
    http::{HeaderValue, header, request::Parts},
    response::Response,
};
use clr_llm::{Conversation, Engine, Failure, Relayed};
use strum::IntoStaticStr;

use crate::{
    headers::{returned, settings_for},
    refusal::Refusal,
    server::Shared,
};

/// Why there is no vote. A header and a metric say it.
#[derive(Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Reason {
    /// Nothing on its route is voted on.
    Route,
    SideEffects,
    OneSample,
    Temperature,
}

fn passed_on(
    shared: &Shared,
    relayed: Result<Relayed, Failure>,
    reason: Reason,
) -> Result<Response, Refusal> {
    shared.metrics.count_relay(reason.into());
    let (upstream, body) = relayed?.into_parts();
    if upstream.status.is_server_error() {
        tracing::error!(status = upstream.status.as_u16(), "the upstream failed");
    }
    let mut response = Response::new(Body::new(body));
    *response.status_mut() = upstream.status;
    let headers = response.headers_mut();
    *headers = returned(&upstream.headers);
    let should_retry = header::HeaderName::from_static("x-should-retry");
    for name in [
        header::CONTENT_TYPE,
        header::CONTENT_ENCODING,
        header::CONTENT_DISPOSITION,
        header::CACHE_CONTROL,
        should_retry,
    ] {
        headers.extend(
            upstream
                .headers
                .get(&name)
                .map(|value| (name.clone(), value.clone())),
        );
    }
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    headers.insert("x-clr-relayed", HeaderValue::from_static(reason.into()));
    Ok(response)
}

/// A request on a route that has no vote, to `path` below the base URL.
pub(crate) async fn route(
    shared: &Shared,
    request: &Parts,
    path: &str,
    body: Bytes,
) -> Result<Response, Refusal> {
    let engine = shared
        .engine
        .with_settings(settings_for(shared, request))
        .map_err(Refusal::bad_request)?;
    passed_on(
        shared,
        engine.relay(request.method.clone(), path, body).await,
        Reason::Route,
    )
}

pub(crate) async fn conversation(
    shared: &Shared,
    engine: &Engine,
    conversation: &Conversation,
    reason: Reason,
) -> Result<Response, Refusal> {
    let relayed = passed_on(
        shared,
        engine.relay_conversation(conversation).await,
        reason,
    );
    // It may have had its effect before its connection broke.
    relayed.map_err(|refusal| {
        if matches!(reason, Reason::SideEffects) {
            refusal.not_to_be_retried()
        } else {
            refusal
        }
    })
}
