//! The bodies of responses, which count against the server's memory until they are read.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use axum::{
    body::{Body, Bytes},
    http::{HeaderName, header},
    response::{IntoResponse, Response},
};
use clr_llm::Allowance;
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use serde_json::Value;

/// The `pieces` of a reply, which count against the server's memory until its client has read them.
pub(crate) fn held(pieces: Vec<Bytes>, allowance: &Arc<Allowance>) -> Vec<Bytes> {
    struct Held(Bytes, #[expect(dead_code)] Arc<Allowance>);
    impl AsRef<[u8]> for Held {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    // A stream may repeat one piece.
    let distinct: HashMap<_, _> = pieces
        .iter()
        .map(|piece| (piece.as_ptr(), piece.len()))
        .collect();
    allowance.settle_at(distinct.values().sum());
    let hold = |piece| Bytes::from_owner(Held(piece, allowance.clone()));
    pieces.into_iter().map(hold).collect()
}

/// A response that is made of `pieces`, and states its length.
pub(crate) fn in_pieces(pieces: Vec<Bytes>) -> Response {
    let length: usize = pieces.iter().map(Bytes::len).sum();
    let body = Body::from_stream(stream::iter(pieces).map(Ok::<_, Infallible>));
    ([(header::CONTENT_LENGTH, length)], body).into_response()
}

/// `response`, which keeps `on_break` until its body has been sent or dropped, and calls it if that fails.
pub(crate) fn keeping(response: Response, on_break: impl Fn() + Send + 'static) -> Response {
    response.map(|body| {
        Body::new(body.map_err(move |error| {
            on_break();
            error
        }))
    })
}

pub(crate) const JSON_HEADERS: [(HeaderName, &str); 1] =
    [(header::CONTENT_TYPE, "application/json")];

pub(crate) fn json_response(body: &Value) -> Response {
    (JSON_HEADERS, body.to_string()).into_response()
}
