//! The bodies of requests, within the limits on their size, their time and the server's memory.

use std::time::Duration;

use axum::{
    body::Body,
    http::{HeaderMap, StatusCode, header},
};
use clr_llm::Allowance;
use futures_util::StreamExt;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::{headers::text, options::Options, refusal::Refusal};

/// A body is held as it came and, for a moment, as it is parsed.
const COPIES: usize = 2;
/// A full buffer grows by so many times its size.
const GROWTH: usize = 15;
/// What any request takes besides, in buffers and bookkeeping.
const OVERHEAD_BYTES: usize = 64 << 10;

/// Many clients read no answer until they have sent everything, and would see only a broken
/// connection.
pub(crate) fn discard(body: Body) {
    const PATIENCE: Duration = Duration::from_secs(5);
    tokio::spawn(timeout(
        PATIENCE,
        body.into_data_stream().all(async |chunk| chunk.is_ok()),
    ));
}

fn never_fits() -> Refusal {
    Refusal::too_large("this request alone needs more than the server's memory budget allows")
}

/// Takes so many more `bytes` for a request.
pub(crate) fn make_room(allowance: &Allowance, bytes: usize) -> Result<(), Refusal> {
    match allowance.admit(bytes) {
        true => Ok(()),
        false if allowance.could_admit(bytes) => Err(Refusal::out_of_memory()),
        false => Err(never_fits()),
    }
}

async fn collect(
    body: &mut Body,
    stated: usize,
    most: usize,
    allowance: &Allowance,
) -> Result<Vec<u8>, Refusal> {
    let check = |len: usize| match len > most {
        true => Err(Refusal::too_large(format_args!(
            "a request may have at most {most} bytes"
        ))),
        false => Ok(()),
    };
    check(stated)?;
    if !allowance.could_admit(stated.saturating_mul(COPIES).saturating_add(OVERHEAD_BYTES)) {
        return Err(never_fits());
    }
    // Only what has come is counted, since anyone can announce a large body.
    make_room(allowance, OVERHEAD_BYTES)?;
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let chunk = frame
            .map_err(Refusal::bad_request)?
            .into_data()
            .unwrap_or_default();
        check(bytes.len() + chunk.len())?;
        make_room(allowance, chunk.len() * COPIES)?;
        if bytes.capacity() - bytes.len() < chunk.len() {
            // Each step leaves the old buffer unused, so the steps are large, but end at what was announced.
            let rest = stated.checked_sub(bytes.len()).filter(|&rest| rest > 0);
            bytes.reserve_exact(
                (GROWTH * bytes.len())
                    .min(rest.unwrap_or(most))
                    .max(chunk.len()),
            );
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub(crate) async fn read(
    headers: &HeaderMap,
    mut body: Body,
    options: &Options,
    allowance: &Allowance,
) -> Result<Vec<u8>, Refusal> {
    let stated = text(headers, header::CONTENT_LENGTH).and_then(|length| length.parse().ok());
    let collecting = collect(
        &mut body,
        stated.unwrap_or(0),
        options.max_body_bytes,
        allowance,
    );
    match timeout(options.body_timeout, collecting).await {
        Ok(read) => read.inspect_err(|_| discard(body)),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "timeout",
            "the request's body did not arrive in time",
        )),
    }
}
