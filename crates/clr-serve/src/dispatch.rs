//! Which paths there are, and what every request goes through.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{Method, Request, StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use clr_llm::{Api, is_an_id};

use crate::{
    bodies, guard, health, models,
    outgoing::keeping,
    paths::{Path, route_name},
    refusal::Refusal,
    relay,
    routes::Route,
    shared::Shared,
    table::OpenRoute,
    visit::Visit,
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
enum Action<'a> {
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

impl<'a> Action<'a> {
    fn of(request: &'a Parts) -> Self {
        let path = Path::of(request).rest;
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
        "there is no {} {}; this server has the paths for inference, below /v1 or /ROUTE/v1, and none for an account or its files",
        request.method,
        request.uri.path()
    );
    Refusal::new(StatusCode::NOT_FOUND, "not_found", message)
}

fn no_route(shared: &Shared, name: &str) -> Refusal {
    let table = shared.table();
    let base_url = |name: &String| match name.as_str() {
        Route::DEFAULT => "/v1".into(),
        name => format!("/{name}/v1"),
    };
    let known: Vec<String> = table.by_name.keys().map(base_url).collect();
    let message = format!(
        "there is no route `{name}`; the base URLs of this server end in {}",
        known.join(", ")
    );
    Refusal::new(StatusCode::NOT_FOUND, "not_found", message)
}

/// It takes `body` only to read it.
async fn follow(
    shared: &Arc<Shared>,
    room: Room,
    (route, action): (Option<Arc<OpenRoute>>, Action<'_>),
    visit: &Arc<Visit>,
    request: &Parts,
    body: &mut Body,
) -> Result<Response, Refusal> {
    if let Action::Closed = action {
        return Err(closed(request));
    }
    guard::admit(&shared.options, &request.headers)?;
    if let Action::Metrics = action {
        return Ok(shared.metrics.page(shared.bytes_taken()));
    }
    let route = route.ok_or_else(|| no_route(shared, route_name(request)))?;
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
    if request.method == Method::POST && !matches!(action, Action::StoredResponse(_)) {
        guard::check_media_type(&request.headers, matches!(action, Action::Upload(_)))?;
    }
    let allowance = Arc::new(shared.memory.allowance());
    let bytes = bodies::read(
        &request.headers,
        std::mem::take(body),
        &shared.options,
        &allowance,
    )
    .await?;
    shared.make_way(&route.engine);
    let response = match action {
        Action::Vote(api) => {
            vote::answer(
                (shared, &route),
                visit,
                request,
                api,
                bytes,
                allowance.clone(),
            )
            .await
        }
        Action::Stateless(path) | Action::Upload(path) | Action::StoredResponse(path) => {
            relay::to_path((shared, &route), request, path, bytes.into()).await
        }
        Action::Models(id) => models::answer((shared, &route), request, id).await,
        Action::Health | Action::Metrics | Action::Closed => Err(closed(request)),
    };
    Ok(keeping(response?, move || {
        let _ = (&seat, &allowance);
    }))
}

pub(crate) async fn answer(shared: Arc<Shared>, room: Room, request: Request<Body>) -> Response {
    let (request, mut body) = request.into_parts();
    let action = Action::of(&request);
    if let Action::Health = action {
        return health::answer(&shared, &request.headers);
    }
    let route = shared.table().by_name.get(route_name(&request)).cloned();
    let visit = Arc::new(Visit::begin(shared.clone(), route.clone(), action.label()));
    let response = follow(&shared, room, (route, action), &visit, &request, &mut body)
        .await
        .unwrap_or_else(|refusal| {
            bodies::discard(body);
            refusal.into_response()
        });
    visit.note(response.status());
    keeping(response, move || visit.note(StatusCode::BAD_GATEWAY))
}

/// Whether a connection is within the limit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Room {
    Enough,
    /// It gets `/health`, `/metrics` or a 429, and is closed.
    Full,
}
