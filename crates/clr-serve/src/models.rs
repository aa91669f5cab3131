//! `GET /v1/models`: the one model that the server is fixed to, or else the upstream's.

use axum::{
    http::{StatusCode, request::Parts},
    response::Response,
};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::{
    bodies::json_response, headers::settings_for, paths::stays_below, refusal::Refusal, relay,
    server::Shared,
};

async fn entries(shared: &Shared, request: &Parts) -> Result<Vec<Value>, Refusal> {
    let settings = settings_for(shared, request);
    let mut listed = match settings.sampler.model.as_str() {
        "" => {
            shared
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
    shared: &Shared,
    request: &Parts,
    id: Option<&str>,
) -> Result<Response, Refusal> {
    // The upstream may know a model by an alias that it does not list, or have only the list.
    if let Some(id) =
        id.filter(|id| stays_below(id) && shared.engine.settings().sampler.model.is_empty())
    {
        let own = relay::route(
            shared,
            request,
            &format!("/models/{id}"),
            Default::default(),
        )
        .await?;
        if own.status().is_success() {
            return Ok(own);
        }
    }
    let entries = entries(shared, request).await?;
    let Some(id) = id.map(|id| percent_decode_str(id).decode_utf8_lossy()) else {
        return Ok(json_response(
            &json!({"object": "list", "data": entries, "has_more": false}),
        ));
    };
    let entry = entries.iter().find(|entry| entry["id"] == *id);
    entry.map(json_response).ok_or_else(|| {
        Refusal::new(
            StatusCode::NOT_FOUND,
            "model_not_found",
            format!("there is no model `{id}`"),
        )
    })
}
