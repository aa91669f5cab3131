//! `GET /v1/models`: the one model that the server is fixed to, or else the upstream's.

use std::sync::Arc;

use axum::{
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::Response,
};
use serde_json::{Value, json};

use crate::{completion::json_response, guard::settings_for, refusal::Refusal, server::Shared};

async fn entries(shared: &Shared, headers: &HeaderMap) -> Result<Vec<Value>, Refusal> {
    let settings = settings_for(shared, headers);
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

pub(crate) async fn all(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    Ok(json_response(
        &json!({"object": "list", "data": entries(&shared, &headers).await?}),
    ))
}

pub(crate) async fn one(
    State(shared): State<Arc<Shared>>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    match entries(&shared, &headers)
        .await?
        .iter()
        .find(|entry| entry["id"] == id)
    {
        Some(entry) => Ok(json_response(entry)),
        None => Err(Refusal::new(
            StatusCode::NOT_FOUND,
            "model_not_found",
            format!("there is no model `{id}`"),
        )),
    }
}
