//! Keeps a client waiting for its vote, and then sends the winner whole or as a stream.

use std::{io, pin::Pin, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, to_bytes},
    http::StatusCode,
    response::{IntoResponse, IntoResponseParts, Response},
};
use clr_llm::{Allowance, Completion};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use serde_json::Value;
use tokio::time::timeout;

use crate::{
    apis::Dialect,
    outgoing::{JSON_HEADERS, held, in_pieces},
    refusal::{Refusal, error_in},
    visit::Visit,
};

/// A status is held back this long, so that an upstream's error can still come with its own. Node
/// gives up on a whole reply after 300 s of silence, and LangChain on a stream after 120 s.
const STREAM_PATIENCE: Duration = Duration::from_secs(5);
const WHOLE_PATIENCE: Duration = Duration::from_secs(120);
const KEEP_ALIVE: Duration = Duration::from_secs(15);

const STREAM_HEADERS: [(&str, &str); 3] = [
    ("content-type", "text/event-stream; charset=utf-8"),
    ("cache-control", "no-cache"),
    ("x-accel-buffering", "no"),
];

/// The most of an upstream's own response that is passed on after our status has gone.
const MOST_LATE_BYTES: usize = 64 << 20;

pub(crate) enum Answer {
    /// Its headers are lost if the status had to go first.
    Voted(Box<Completion>),
    /// A relayed reply, or an abstention.
    Ready(Response),
}

pub(crate) struct Waiting {
    pub(crate) answering: Pin<Box<dyn Future<Output = Result<Answer, Refusal>> + Send>>,
    pub(crate) allowance: Arc<Allowance>,
    pub(crate) visit: Arc<Visit>,
}

/// An answer that comes after the status 200 has gone.
enum Late {
    Voted(Box<Completion>),
    Relayed(String),
    /// The body of an error.
    Failed(Value),
}

/// The pieces of what `write` makes of the `winner`.
fn written(
    winner: Completion,
    write: impl FnOnce(Value) -> String,
    allowance: &Arc<Allowance>,
) -> Vec<Bytes> {
    held(winner.bulk.put_into(write(winner.body)), allowance)
}

fn as_text(body: Value) -> String {
    serde_json::to_string(&body).unwrap_or_default()
}

/// `filler` at intervals, and then the pieces of `rest`.
fn eventually(
    filler: impl Fn() -> String + Send,
    rest: impl Future<Output = io::Result<Vec<Bytes>>> + Send,
) -> impl Stream<Item = io::Result<Bytes>> {
    let batches = stream::unfold(Some((filler, Box::pin(rest))), async |state| {
        let (filler, mut rest) = state?;
        Some(match timeout(KEEP_ALIVE, &mut rest).await {
            Ok(pieces) => (pieces, None),
            Err(_) => (Ok(vec![filler().into()]), Some((filler, rest))),
        })
    });
    batches
        .map_ok(|pieces| stream::iter(pieces).map(Ok))
        .try_flatten()
}

impl Waiting {
    /// The response, if the answer comes within `patience`.
    async fn in_time(
        &mut self,
        patience: Duration,
        write: impl FnOnce(Value) -> String,
        headers: impl IntoResponseParts,
    ) -> Option<Result<Response, Refusal>> {
        let answer = timeout(patience, &mut self.answering).await.ok()?;
        Some(answer.map(|answer| match answer {
            Answer::Ready(response) => response,
            Answer::Voted(mut winner) => {
                let own = std::mem::take(&mut winner.headers);
                let pieces = written(*winner, write, &self.allowance);
                (own, headers, in_pieces(pieces)).into_response()
            }
        }))
    }

    async fn late(&mut self) -> Late {
        let response = match (&mut self.answering).await {
            Ok(Answer::Voted(winner)) => return Late::Voted(winner),
            Ok(Answer::Ready(response)) => response,
            Err(refusal) => refusal.into_response(),
        };
        let status = response.status();
        let (status, text) = match to_bytes(response.into_body(), MOST_LATE_BYTES).await {
            Ok(bytes) => (status, String::from_utf8_lossy(&bytes).into()),
            Err(cause) => (StatusCode::BAD_GATEWAY, cause.to_string()),
        };
        self.visit.note(status);
        match status.is_success() {
            true => Late::Relayed(text),
            false => Late::Failed(error_in(status, &text)),
        }
    }

    pub(crate) async fn whole(mut self) -> Result<Response, Refusal> {
        if let Some(response) = self.in_time(WHOLE_PATIENCE, as_text, JSON_HEADERS).await {
            return response;
        }
        let rest = async move {
            match self.late().await {
                Late::Voted(winner) => Ok(written(*winner, as_text, &self.allowance)),
                Late::Relayed(text) => Ok(held(vec![text.into()], &self.allowance)),
                // Under a 200, clients take an error's body for a reply, so the connection is broken off.
                Late::Failed(body) => Err(io::Error::other(body.to_string())),
            }
        };
        let body = Body::from_stream(eventually(|| " ".into(), rest));
        Ok((JSON_HEADERS, body).into_response())
    }

    pub(crate) async fn streamed(mut self, dialect: Arc<dyn Dialect>) -> Result<Response, Refusal> {
        let as_events = |winner| dialect.events(winner);
        if let Some(response) = self
            .in_time(STREAM_PATIENCE, as_events, STREAM_HEADERS)
            .await
        {
            return response;
        }
        let (opening, waiting) = (
            stream::iter([Ok(dialect.opening().into())]),
            dialect.clone(),
        );
        let rest = async move {
            let text = match self.late().await {
                Late::Voted(winner) => {
                    return Ok(written(
                        *winner,
                        |winner| dialect.events(winner),
                        &self.allowance,
                    ));
                }
                Late::Relayed(events) => dialect.after_opening(events),
                Late::Failed(body) => dialect.error_events(body),
            };
            Ok(held(vec![text.into()], &self.allowance))
        };
        let body = Body::from_stream(opening.chain(eventually(move || waiting.keep_alive(), rest)));
        Ok((STREAM_HEADERS, body).into_response())
    }
}
