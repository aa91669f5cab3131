//! Keeps strangers, and web pages in the user's own browser, from spending the upstream's credit.

use axum::http::{HeaderMap, StatusCode, header, uri::Authority};
use clr_llm::is_loopback;

use crate::{
    headers::{CLR_KEY, client_key, text},
    options::Options,
    refusal::Refusal,
};

/// A page whose own name has been pointed at this machine still sends that name.
fn names_loopback(host: &str) -> bool {
    let authority = host.parse::<Authority>();
    authority.is_ok_and(|authority| is_loopback(authority.host()))
}

pub(crate) fn admit(options: &Options, headers: &HeaderMap) -> Result<(), Refusal> {
    let forbidden = |message: &str| Err(Refusal::new(StatusCode::FORBIDDEN, "forbidden", message));
    // Browsers leave the origin out of a plain GET, but say where it comes from all the same.
    let site = text(headers, "sec-fetch-site");
    if headers.contains_key(header::ORIGIN) || site.is_some_and(|site| site != "none") {
        return forbidden("requests from web pages are refused");
    }
    // Hashes compare in constant time.
    let hash = |key: &str| blake3::hash(key.as_bytes());
    let given = text(headers, CLR_KEY)
        .map(str::trim)
        .or(client_key(headers));
    match &options.api_key {
        Some(key) if given.map(hash) != Some(hash(key)) => Err(Refusal::new(
            StatusCode::UNAUTHORIZED,
            "invalid_api_key",
            "this server needs its own key, as a bearer token, in x-api-key or in X-Clr-Key",
        )),
        None if !text(headers, header::HOST).is_some_and(names_loopback) => {
            forbidden("without a key, the host must be localhost or a loopback address")
        }
        _ => Ok(()),
    }
}

/// A page can post forms and plain text to any site without asking, but not JSON. Only an upload may
/// be a form.
pub(crate) fn check_media_type(headers: &HeaderMap, may_be_a_form: bool) -> Result<(), Refusal> {
    let given = text(headers, header::CONTENT_TYPE).and_then(|given| given.split(';').next());
    let is = |wanted: &str| given.is_some_and(|given| given.trim().eq_ignore_ascii_case(wanted));
    if is("application/json") || may_be_a_form && is("multipart/form-data") {
        return Ok(());
    }
    Err(Refusal::new(
        StatusCode::UNSUPPORTED_MEDIA_TYPE,
        "invalid_request",
        "the content type must be application/json",
    ))
}
