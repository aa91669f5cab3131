//! A request that is sent once, and whose reply is passed on as it comes.

use axum::{
    body::Bytes,
    http::{HeaderValue, request::Parts},
    response::Response,
};
use clr_llm::{Conversation, Engine, Failure, Relayed};

use crate::{
    headers::{passed_on, settings_for},
    policy::Reason,
    refusal::{Refusal, Retry},
    shared::Shared,
    table::OpenRoute,
};

fn marked(
    (shared, route): (&Shared, &OpenRoute),
    relayed: Result<Relayed, Failure>,
    reason: Reason,
) -> Result<Response, Refusal> {
    shared.metrics.count_relay(&route.name, reason.into());
    let mut response = passed_on(relayed?);
    if response.status().is_server_error() {
        tracing::error!(status = response.status().as_u16(), "the upstream failed");
    }
    let headers = response.headers_mut();
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    headers.insert("x-clr-relayed", HeaderValue::from_static(reason.into()));
    Ok(response)
}

/// A request to a `path` below the base URL that has no vote.
pub(crate) async fn to_path(
    (shared, route): (&Shared, &OpenRoute),
    request: &Parts,
    path: &str,
    body: Bytes,
) -> Result<Response, Refusal> {
    let engine = route
        .engine
        .with_settings(settings_for((shared, route), request))
        .map_err(Refusal::bad_request)?;
    marked(
        (shared, route),
        engine.relay(request.method.clone(), path, body).await,
        Reason::Path,
    )
}

pub(crate) async fn conversation(
    (shared, route): (&Shared, &OpenRoute),
    engine: &Engine,
    conversation: &Conversation,
    reason: Reason,
) -> Result<Response, Refusal> {
    let relayed = marked(
        (shared, route),
        engine.relay_conversation(conversation).await,
        reason,
    );
    // It may have had its effect before its connection broke.
    relayed.map_err(|refusal| match reason {
        Reason::SideEffects => refusal.with(Retry::Never),
        _ => refusal,
    })
}
