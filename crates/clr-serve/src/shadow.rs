//! A vote that no client waits for.
//!
//! The request is relayed, and its reply is copied on its way to the client. Once that has it, the copy is the
//! first sample of a vote in a task of its own. Shadows have their own part of the memory, so they never take a
//! client's room, and each gives up as soon as clients need what it holds.

use std::{sync::Arc, time::Duration};

use axum::{body::Body, http::HeaderValue, response::Response};
use clr_llm::{Allowance, Failure, bytes_to_vote_on};
use clr_record::json::parse_leniently;
use http_body_util::BodyExt;
use serde_json::Value;
use strum::IntoStaticStr;
use tokio::{runtime::Handle, time::timeout};

use crate::{admitted::Admitted, apis, refusal::trace};

/// A shadow looks at the load whenever a request finds the server crowded, and at least so often.
const WATCH: Duration = Duration::from_millis(50);

/// A tree of JSON takes up to about so many times its text.
const GROWTH_IN_PARSING: usize = 16;

/// How a shadow ended. A metric says it.
#[derive(Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum End {
    Finished,
    /// Clients needed its room, or its part of the provider's rate limit.
    Shed,
    /// The client's reply was an error, or did not come to its end.
    Failed,
}

struct Shadow {
    admitted: Admitted,
    allowance: Arc<Allowance>,
}

impl Shadow {
    async fn until_in_the_way(&self) {
        let Admitted { shared, engine, .. } = &self.admitted;
        loop {
            let _ = timeout(WATCH, shared.shadows.crowding.notified()).await;
            if shared.is_crowded(engine, 0) {
                return;
            }
        }
    }

    /// The body of the reply whose `bytes` the client got.
    fn body_of(&self, bytes: Vec<u8>) -> Result<Value, End> {
        let text = String::from_utf8_lossy(&bytes);
        let is_a_stream = !text.trim_start().starts_with('{');
        let longest = match is_a_stream {
            true => text.lines().map(str::len).max().unwrap_or(0),
            false => text.len(),
        };
        if !self.allowance.admit(longest * GROWTH_IN_PARSING) {
            return Err(End::Shed);
        }
        let body = match is_a_stream {
            true => apis::gathered(self.admitted.conversation.api(), &text),
            false => parse_leniently(&text, |text| serde_json::from_str(text)).ok(),
        };
        self.allowance.settle_at(text.len());
        body.ok_or(End::Failed)
    }

    async fn vote(&self, bytes: Vec<u8>) -> Result<(), End> {
        let Admitted {
            shared,
            engine,
            conversation,
            budget,
            ..
        } = &self.admitted;
        let body = self.body_of(bytes)?;
        // The vote holds the words of the question too.
        let needed = 2 * conversation.bytes() + bytes_to_vote_on(conversation);
        // Its own request may still be counted.
        if !self.allowance.admit(needed) || shared.is_crowded(engine, 1) {
            return Err(End::Shed);
        }
        let reply_id = body["id"].as_str().map(String::from);
        let solved = tokio::select! {
            solved = engine.solve_in_shadow(conversation, body, budget) => solved,
            () = self.until_in_the_way() => return Err(End::Shed),
        };
        let solution = solved.map_err(|unsolved| {
            trace(&unsolved);
            End::Failed
        })?;
        if solution.failures.iter().any(Failure::is_a_rate_limit) {
            return Err(End::Shed);
        }
        // The log counts its own failures.
        let _ = (self.admitted)
            .record(solution, reply_id.as_deref(), true)
            .await;
        Ok(())
    }

    fn end(&self, end: End) {
        let Admitted { shared, route, .. } = &self.admitted;
        shared.metrics.count_shadow(&route.name, end.into());
    }
}

/// Copies a reply, and starts its shadow when it is dropped. Clients stop reading at a stream's last event, so
/// that is the only sure sign of its end.
struct Listener {
    shadow: Option<Shadow>,
    bytes: Vec<u8>,
}

impl Listener {
    fn hear(&mut self, piece: &[u8]) {
        // A buffer that grows may be twice its contents.
        let has_no_room = |shadow: &mut Shadow| !shadow.allowance.admit(2 * piece.len());
        if let Some(shadow) = self.shadow.take_if(has_no_room) {
            shadow.end(End::Shed);
            self.bytes = Vec::new();
        } else if self.shadow.is_some() {
            self.bytes.extend_from_slice(piece);
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let (Some(shadow), Ok(runtime)) = (self.shadow.take(), Handle::try_current()) else {
            return;
        };
        let (shared, bytes) = (
            shadow.admitted.shared.clone(),
            std::mem::take(&mut self.bytes),
        );
        let running = shared.shadows.running.clone();
        let voting = async move {
            let voting = shared
                .threads
                .apart_if_large(&shadow.allowance, shadow.vote(bytes));
            shadow.end(voting.await.err().unwrap_or(End::Finished));
        };
        running.spawn_on(voting, &runtime);
    }
}

/// The upstream's `response` to the `admitted` request, after which that is voted on within `allowance`.
pub(crate) fn behind(
    mut response: Response,
    admitted: Admitted,
    allowance: Arc<Allowance>,
) -> Response {
    let shadow = Shadow {
        admitted,
        allowance,
    };
    if !response.status().is_success() {
        shadow.end(End::Failed);
        return response;
    }
    if let Some(Ok(id)) = shadow.admitted.log_id.as_ref().map(HeaderValue::try_from) {
        response.headers_mut().insert("x-clr-log-id", id);
    }
    let mut listener = Listener {
        shadow: Some(shadow),
        bytes: Vec::new(),
    };
    response.map(|body| {
        Body::new(body.inspect_frame(move |frame| {
            listener.hear(frame.data_ref().map_or(&[], |piece| piece));
        }))
    })
}
