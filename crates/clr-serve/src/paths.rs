//! A request's route, and its path below that route's base URL.

use axum::http::request::Parts;
use percent_encoding::percent_decode_str;

use crate::routes::Route;

pub(crate) struct Path<'a> {
    /// The `NAME` of Azure's `/deployments/NAME`.
    pub(crate) deployment: Option<&'a str>,
    /// Such as `/chat/completions`.
    pub(crate) rest: &'a str,
}

/// Whether `name` stays below the path that it is added to, even if a server decodes it.
pub(crate) fn stays_below(name: &str) -> bool {
    let name = percent_decode_str(name).decode_utf8_lossy();
    let is_plain = |c: char| c.is_alphanumeric() || "-_.:@+=~/ ".contains(c);
    let leads_away = |part: &str| part.trim_matches(['.', ' ']).is_empty();
    name.chars().all(is_plain) && !name.split('/').any(leads_away)
}

/// What follows `base` in `path`.
fn below<'a>(path: &'a str, base: &str) -> Option<&'a str> {
    let rest = path.strip_prefix('/')?.strip_prefix(base)?;
    rest.starts_with('/').then_some(rest)
}

/// OpenAI's clients want `/v1` in their base URL, Anthropic's add it, and Azure's add `/openai`.
fn below_an_api(path: &str) -> Option<&str> {
    below(path, "v1").or(below(path, "openai"))
}

/// The `NAME` of the base URL `/NAME/v1`, or else that of the default route.
pub(crate) fn route_name(request: &Parts) -> &str {
    let path = request.uri.path();
    let name = path.split('/').nth(1).unwrap_or_default();
    let is_named =
        below_an_api(path).is_none() && below(path, name).and_then(below_an_api).is_some();
    if is_named { name } else { Route::DEFAULT }
}

impl<'a> Path<'a> {
    pub(crate) fn of(request: &'a Parts) -> Self {
        let path = request.uri.path().trim_end_matches('/');
        let mut rest = below(path, route_name(request)).unwrap_or(path);
        while let Some(shorter) = below_an_api(rest) {
            rest = shorter;
        }
        let deployed = rest.strip_prefix("/deployments/").and_then(|rest| {
            let (name, rest) = rest.split_at(rest.find('/')?);
            stays_below(name).then_some((name, rest))
        });
        Self {
            deployment: deployed.map(|(name, _)| name),
            rest: deployed.map_or(rest, |(_, rest)| rest),
        }
    }
}
