//! Which routes there are, and what every request goes through.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{Method, Request, StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use clr_llm::{Api, is_an_id};
use serde_json::json;

use crate::{
    bodies::{self, json_response, keeping},
    connections::Room,
    guard,
    metrics::Visit,
    models,
    paths::Path,
    refusal::Refusal,
    relay,
    server::Shared,
    vote,
};

/// These change nothing upstream and read nothing of the account, so they are relayed.
const STATELESS: [&str; 9] = [
    "/embeddings",
    "/moderations",
    "/completions",
    "/rerank",
    "/audio/speech",
    "/images/generations",
    "/responses/input_tokens",
    "/responses/compact",
    "/messages/count_tokens",
];
/// So do these, whose bodies are forms.
const UPLOADS: [&str; 4] = [
    "/audio/transcriptions",
    "/audio/translations",
    "/images/edits",
    "/images/variations",
];

#[derive(Clone, Copy)]
enum Route<'a> {
    Health,
    Metrics,
    Vote(Api),
    Stateless(&'static str),
    Upload(&'static str),
    /// With its whole path.
    StoredResponse(&'a str),
    /// With the id of one, as it is in the path.
    Models(Option<&'a str>),
    Closed,
}

impl<'a> Route<'a> {
    fn of(request: &'a Parts) -> Self {
        let path = Path::of(request).route;
        let among = |paths: &[&'static str]| paths.iter().copied().find(|known| *known == path);
        let is_stored = |action: &str| {
            let rest = path.strip_prefix("/responses/");
            rest.and_then(|rest| rest.strip_suffix(action))
                .is_some_and(is_an_id)
        };
        match (&request.method, path) {
            (&Method::GET | &Method::HEAD, "/health") => Self::Health,
            (&Method::GET, "/metrics") => Self::Metrics,
            (&Method::GET, "/models") => Self::Models(None),
            (&Method::GET, _) if let Some(id) = path.strip_prefix("/models/") => {
                Self::Models(Some(id))
            }
            (&Method::GET | &Method::DELETE, _) if is_stored("") => Self::StoredResponse(path),
            (&Method::GET, _) if is_stored("/input_items") => Self::StoredResponse(path),
            (&Method::POST, _) if is_stored("/cancel") => Self::StoredResponse(path),
            (&Method::POST, _)
                if let Some(api) = Api::ALL.into_iter().find(|api| api.path() == path) =>
            {
                Self::Vote(api)
            }
            (&Method::POST, _) if let Some(path) = among(&STATELESS) => Self::Stateless(path),
            (&Method::POST, _) if let Some(path) = among(&UPLOADS) => Self::Upload(path),
            _ => Self::Closed,
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Health => "/health",
            Self::Metrics => "/metrics",
            Self::Vote(api) => api.path(),
            Self::Stateless(path) | Self::Upload(path) => path,
            Self::StoredResponse(_) => "/responses/{id}",
            Self::Models(_) => "/models",
            Self::Closed => "other",
        }
    }
}

fn closed(request: &Parts) -> Refusal {
    let message = format!(
        "there is no route {} {}; this server has the routes for inference, and none for an account or its files",
        request.method,
        request.uri.path()
    );
    Refusal::new(StatusCode::NOT_FOUND, "not_found", message)
}

/// It takes `body` only to read it.
async fn follow(
    shared: &Arc<Shared>,
    room: Room,
    route: Route<'_>,
    visit: &Arc<Visit>,
    request: &Parts,
    body: &mut Body,
) -> Result<Response, Refusal> {
    if let Route::Closed = route {
        return Err(closed(request));
    }
    guard::admit(&shared.options, &request.headers)?;
    if let Route::Metrics = route {
        return Ok(shared.metrics.page(shared.memory.taken()));
    }
    if room == Room::Full {
        return Err(Refusal::busy(format_args!(
            "{} connections",
            shared.options.max_connections
        )));
    }
    let seat = shared.seats.clone().try_acquire_owned();
    let seat =
        seat.map_err(|_| Refusal::busy(format_args!("{} requests", shared.options.max_in_flight)))?;
    // A request to cancel has no body.
    if request.method == Method::POST && !matches!(route, Route::StoredResponse(_)) {
        guard::check_media_type(&request.headers, matches!(route, Route::Upload(_)))?;
    }
    let allowance = Arc::new(shared.memory.allowance());
    let bytes = bodies::read(
        &request.headers,
        std::mem::take(body),
        &shared.options,
        &allowance,
    )
    .await?;
    let response = match route {
        Route::Vote(api) => {
            vote::answer(shared, visit, request, api, bytes, allowance.clone()).await
        }
        Route::Stateless(path) | Route::Upload(path) | Route::StoredResponse(path) => {
            relay::route(shared, request, path, bytes.into()).await
        }
        Route::Models(id) => models::answer(shared, request, id).await,
        Route::Health | Route::Metrics | Route::Closed => Err(closed(request)),
    };
    Ok(keeping(response?, move || {
        let _ = (&seat, &allowance);
    }))
}

pub(crate) async fn answer(shared: Arc<Shared>, room: Room, request: Request<Body>) -> Response {
    let (request, mut body) = request.into_parts();
    let route = Route::of(&request);
    if let Route::Health = route {
        return json_response(&json!({"status": "ok"}));
    }
    let visit = Arc::new(Visit::begin(shared.clone(), route.label()));
    let response = follow(&shared, room, route, &visit, &request, &mut body)
        .await
        .unwrap_or_else(|refusal| {
            bodies::discard(body);
            refusal.into_response()
        });
    visit.note(response.status());
    keeping(response, move || visit.note(StatusCode::BAD_GATEWAY))
}
