//! `GET /health`: that the server is up, and what is in force.

use std::collections::BTreeMap;

use axum::{http::HeaderMap, response::Response};
use serde_json::{Value, json};

use crate::{guard, outgoing::json_response, shared::Shared, table::OpenRoute};

/// It has no URL and no header, since those may hold a key.
fn described(route: &OpenRoute) -> Value {
    let settings = route.engine.settings();
    let strategy = settings.strategy.as_ref().map(|learned| {
        let file = route
            .strategy_file
            .as_ref()
            .map(|path| path.to_string_lossy());
        json!({"file": file, "blake3": learned.hash()})
    });
    json!({
        "model": Some(&settings.sampler.model).filter(|name| !name.is_empty()),
        "vote": route.vote,
        "shadow": route.shadow,
        "k": settings.k,
        "strategy": strategy,
        "rules": settings.rules.to_fields(),
        "min_confidence": settings.min_confidence,
        "min_share": settings.min_share,
    })
}

/// Anyone may ask whether it is up. Only a client that may call it is told what it has loaded.
pub(crate) fn answer(shared: &Shared, headers: &HeaderMap) -> Response {
    let (table, mut health) = (shared.table(), json!({"status": "ok"}));
    let mut routes = table.by_name.values();
    let has_files = table.config_hash.is_some() || routes.any(|own| own.strategy_file.is_some());
    if has_files && guard::admit(&shared.options, headers).is_ok() {
        let routes = table.by_name.iter();
        let routes: BTreeMap<_, _> = routes.map(|(name, own)| (name, described(own))).collect();
        health["config"] = json!(table.config_hash.map(|hash| hash.to_string()));
        health["routes"] = json!(routes);
    }
    json_response(&health)
}
