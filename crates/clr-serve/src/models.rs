//! `GET /v1/models`: the one model that the server is fixed to, or else the upstream's.

use axum::{
    http::{StatusCode, request::Parts},
    response::Response,
};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::{
    headers::settings_for, outgoing::json_response, paths::stays_below, refusal::Refusal, relay,
    shared::Shared, table::OpenRoute,
};

async fn entries(
    (shared, route): (&Shared, &OpenRoute),
    request: &Parts,
) -> Result<Vec<Value>, Refusal> {
    let settings = settings_for((shared, route), request);
    let mut listed = match settings.sampler.model.as_str() {
        "" => {
            route
                .engine
                .with_settings(settings)
                .map_err(Refusal::bad_request)?
                .models()
                .await?
        }
        fixed => json!([{"id": fixed}]),
    };
    let list = listed.get_mut("data").map(Value::take).unwrap_or(listed);
    let mut entries: Vec<Value> = serde_json::from_value(list).unwrap_or_default();
    entries.retain(|entry| entry["id"].is_string());
    for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
        for (name, default) in [
            ("object", json!("model")),
            ("created", json!(0)),
            ("owned_by", json!("unknown")),
        ] {
            entry.entry(name).or_insert(default);
        }
    }
    Ok(entries)
}

/// All of them, or the one with this `id`.
pub(crate) async fn answer(
    (shared, route): (&Shared, &OpenRoute),
    request: &Parts,
    id: Option<&str>,
) -> Result<Response, Refusal> {
    let entries = entries((shared, route), request).await;
    let Some(id) = id else {
        let list = json!({"object": "list", "data": entries?, "has_more": false});
        return Ok(json_response(&list));
    };
    // Many servers have only the list. Others know aliases that they do not list.
    let name = percent_decode_str(id).decode_utf8_lossy();
    if let Some(entry) = entries.iter().flatten().find(|entry| entry["id"] == *name) {
        return Ok(json_response(entry));
    }
    if stays_below(id) && route.engine.settings().sampler.model.is_empty() {
        return relay::to_path(
            (shared, route),
            request,
            &format!("/models/{id}"),
            Default::default(),
        )
        .await;
    }
    let message = format!("there is no model `{name}`");
    Err(Refusal::new(
        StatusCode::NOT_FOUND,
        "model_not_found",
        message,
    ))
}
