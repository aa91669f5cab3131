//! Keeps strangers, and web pages in the user's own browser, from spending the upstream's credit.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, StatusCode, header, uri::Authority},
    middleware::Next,
    response::Response,
};
use clr_llm::Settings;

use crate::{refusal::Refusal, server::Shared};

pub(crate) fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) fn client_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = text(headers, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}

/// A page whose own name has been pointed at this machine still sends that name.
fn names_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else {
        return false;
    };
    let name = authority.host();
    name.eq_ignore_ascii_case("localhost")
        || name
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

pub(crate) async fn admit(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let headers = request.headers();
    let forbidden = |message: &str| Err(Refusal::new(StatusCode::FORBIDDEN, "forbidden", message));
    // Browsers leave the origin out of a plain GET, but say where it comes from all the same.
    let site = text(headers, HeaderName::from_static("sec-fetch-site"));
    if headers.contains_key(header::ORIGIN) || site.is_some_and(|site| site != "none") {
        return forbidden("requests from web pages are refused");
    }
    match &shared.options.api_key {
        // Hashes compare in constant time.
        Some(key)
            if client_key(headers).map(|given| blake3::hash(given.as_bytes()))
                != Some(blake3::hash(key.as_bytes())) =>
        {
            return Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "invalid_api_key",
                "this server needs its own key, as a bearer token",
            ));
        }
        None if !text(headers, header::HOST).is_some_and(names_loopback) => {
            return forbidden("without a key, the host must be localhost or a loopback address");
        }
        _ => {}
    }
    Ok(next.run(request).await)
}

/// The engine's settings. Where the server has no key of any kind, the client's goes to the
/// sampler's server, and to no other.
pub(crate) fn settings_for(shared: &Shared, headers: &HeaderMap) -> Settings {
    let mut settings = shared.engine.settings().clone();
    if let (None, None, Some(key)) = (
        &shared.options.api_key,
        &settings.sampler.api_key,
        client_key(headers),
    ) {
        let upstream = settings.sampler.base_url.clone();
        let generators = settings
            .generators
            .iter_mut()
            .map(|generator| &mut generator.endpoint);
        for endpoint in [&mut settings.sampler, &mut settings.verifier]
            .into_iter()
            .chain(generators)
        {
            if endpoint.base_url == upstream {
                endpoint.api_key.get_or_insert_with(|| key.into());
            }
        }
    }
    settings
}
