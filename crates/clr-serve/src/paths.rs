//! A request's path, below whichever base URL its client was given.

use axum::http::request::Parts;
use percent_encoding::percent_decode_str;

pub(crate) struct Path<'a> {
    /// The `NAME` of Azure's `/deployments/NAME`.
    pub(crate) deployment: Option<&'a str>,
    /// Such as `/chat/completions`.
    pub(crate) route: &'a str,
}

/// Whether `name` stays below the path that it is added to, even if a server decodes it.
pub(crate) fn stays_below(name: &str) -> bool {
    let name = percent_decode_str(name).decode_utf8_lossy();
    let is_plain = |c: char| c.is_alphanumeric() || "-_.:@+=~/ ".contains(c);
    let leads_away = |part: &str| part.trim_matches(['.', ' ']).is_empty();
    name.chars().all(is_plain) && !name.split('/').any(leads_away)
}

impl<'a> Path<'a> {
    pub(crate) fn of(request: &'a Parts) -> Self {
        // OpenAI's clients want `/v1` in their base URL, Anthropic's add it, and Azure's add `/openai`.
        let mut route = request.uri.path().trim_end_matches('/');
        let below =
            |path: &'a str, base| path.strip_prefix(base).filter(|rest| rest.starts_with('/'));
        while let Some(rest) = below(route, "/v1").or(below(route, "/openai")) {
            route = rest;
        }
        let deployed = route.strip_prefix("/deployments/").and_then(|rest| {
            let (name, route) = rest.split_at(rest.find('/')?);
            stays_below(name).then_some((name, route))
        });
        Self {
            deployment: deployed.map(|(name, _)| name),
            route: deployed.map_or(route, |(_, route)| route),
        }
    }
}
