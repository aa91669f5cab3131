//! Keeps a client waiting for its vote, and then sends the winner whole or as a stream.

use std::{io, pin::Pin, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use clr_llm::Allowance;
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::time::timeout;

use crate::{
    apis::Dialect,
    bodies::{as_json, held},
    refusal::Refusal,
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

pub(crate) struct Voted {
    pub(crate) reply: Value,
    /// They are lost if the status had to go first.
    pub(crate) headers: HeaderMap,
}

pub(crate) struct Waiting {
    pub(crate) voting: Pin<Box<dyn Future<Output = Result<Voted, Refusal>> + Send>>,
    pub(crate) allowance: Arc<Allowance>,
}

impl Waiting {
    /// `filler` at intervals, and then what `finish` makes of the vote.
    fn eventually(
        self,
        filler: String,
        finish: impl FnOnce(Result<Voted, Refusal>) -> io::Result<String>,
    ) -> impl Stream<Item = io::Result<Bytes>> {
        stream::unfold(Some((self, Bytes::from(filler), finish)), async |state| {
            let (mut waiting, filler, finish) = state?;
            Some(match timeout(KEEP_ALIVE, &mut waiting.voting).await {
                Ok(voted) => (
                    finish(voted).map(|text| held(text, waiting.allowance)),
                    None,
                ),
                Err(_) => (Ok(filler.clone()), Some((waiting, filler, finish))),
            })
        })
    }

    pub(crate) async fn whole(mut self) -> Result<Response, Refusal> {
        if let Ok(voted) = timeout(WHOLE_PATIENCE, &mut self.voting).await {
            let Voted { reply, headers } = voted?;
            let text = serde_json::to_string(&reply).unwrap_or_default();
            return Ok((headers, as_json(held(text, self.allowance))).into_response());
        }
        // Under a 200, clients take an error's body for a reply, so the connection is broken off.
        let finish = |voted: Result<Voted, Refusal>| match voted {
            Ok(voted) => Ok(voted.reply.to_string()),
            Err(refusal) => Err(io::Error::other(refusal.body().to_string())),
        };
        Ok(as_json(Body::from_stream(
            self.eventually(" ".into(), finish),
        )))
    }

    pub(crate) async fn streamed(mut self, dialect: Arc<dyn Dialect>) -> Result<Response, Refusal> {
        if let Ok(voted) = timeout(STREAM_PATIENCE, &mut self.voting).await {
            let Voted { reply, headers } = voted?;
            let body = Body::from(held(dialect.events(reply), self.allowance));
            return Ok((headers, STREAM_HEADERS, body).into_response());
        }
        let opening = stream::iter([Ok(dialect.opening().into())]);
        let filler = dialect.keep_alive();
        let finish = move |voted: Result<Voted, Refusal>| match voted {
            Ok(voted) => Ok(dialect.events(voted.reply)),
            Err(refusal) => Ok(dialect.error_event(refusal.body())),
        };
        let body = Body::from_stream(opening.chain(self.eventually(filler, finish)));
        Ok((STREAM_HEADERS, body).into_response())
    }
}
