//! `POST /v1/chat/completions`: checks a request, has it voted on, and sends the winner.
//!
//! The vote lives in the handler or in the body that it returns. Either is dropped when the client
//! leaves, and that drops the upstream calls.

use std::{io, pin::Pin, sync::Arc, time::Duration};

use axum::{
    body::{Body, to_bytes},
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use clr_llm::{Budget, Conversation, Engine, Settings, Solution};
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::{sync::OwnedSemaphorePermit, time::timeout};

use crate::{
    completion::{Head, event, json_response, new_id},
    guard::{client_key, settings_for, text},
    overrides,
    refusal::Refusal,
    server::Shared,
};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// A status is held back this long, so that an upstream's error can still come with its own. Node
/// gives up on a whole reply after 300 s of silence, and LangChain on a stream after 120 s.
const STREAM_PATIENCE: Duration = Duration::from_secs(5);
const WHOLE_PATIENCE: Duration = Duration::from_secs(120);
const KEEP_ALIVE: Duration = Duration::from_secs(15);

type Voting = Pin<Box<dyn Future<Output = Result<Value, Refusal>> + Send>>;

/// Many clients read no answer until they have sent everything, and would see only a broken
/// connection.
fn discard(body: Body) {
    const PATIENCE: Duration = Duration::from_secs(5);
    tokio::spawn(timeout(
        PATIENCE,
        body.into_data_stream().all(async |chunk| chunk.is_ok()),
    ));
}

async fn read_conversation(
    headers: &HeaderMap,
    body: Body,
    most_bytes: usize,
) -> Result<Conversation, Refusal> {
    // A page can post forms and plain text to any site without asking, but not JSON.
    let media_type = text(headers, header::CONTENT_TYPE).and_then(|given| given.split(';').next());
    if !media_type.is_some_and(|given| given.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "invalid_request",
            "the content type must be application/json",
        ));
    }
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("a request may have at most {most_bytes} bytes"),
        )
    };
    let stated: Option<u64> =
        text(headers, header::CONTENT_LENGTH).and_then(|length| length.parse().ok());
    if stated.is_some_and(|length| length > most_bytes as u64) {
        discard(body);
        return Err(too_large());
    }
    let Ok(bytes) = timeout(BODY_TIMEOUT, to_bytes(body, most_bytes)).await else {
        return Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "timeout",
            "the request's body did not arrive in time",
        ));
    };
    let bytes = bytes.map_err(|_| too_large())?;
    let json = str::from_utf8(&bytes).map_err(Refusal::bad_request)?;
    let conversation = Conversation::from_request(json).map_err(Refusal::bad_request)?;
    if conversation.has_field("n") && conversation.field("n") != Some(1.0) {
        return Err(Refusal::bad_request(
            "`n` must be 1, since the vote picks one reply",
        ));
    }
    if conversation.has_field("stream") && conversation.field::<bool>("stream").is_none() {
        return Err(Refusal::bad_request("`stream` must be true or false"));
    }
    Ok(conversation)
}

/// The request's model fills in wherever the server names none.
fn choose_models(conversation: &Conversation, settings: &mut Settings) -> Result<(), Refusal> {
    let asked: String = conversation.field("model").unwrap_or_default();
    if settings.sampler.model.is_empty() {
        if asked.is_empty() && settings.generators.is_empty() {
            return Err(Refusal::bad_request("the request must name its `model`"));
        }
        settings.sampler.model = asked;
    }
    if settings.verifier.model.is_empty() {
        settings.verifier.model.clone_from(&settings.sampler.model);
    }
    Ok(())
}

/// One request that has been let in.
struct Admitted {
    shared: Arc<Shared>,
    engine: Engine,
    conversation: Conversation,
    head: Head,
    client_key: Option<String>,
    _seat: OwnedSemaphorePermit,
}

impl Admitted {
    async fn vote(self) -> Result<Value, Refusal> {
        let budget = Budget::new(&self.engine.settings().limits);
        let mut solution = self.engine.solve(&self.conversation, &budget).await?;
        let mut completion = solution.take_completion();
        self.head.mend(
            &mut completion,
            self.conversation.field("logprobs") == Some(true),
        )?;
        match self.log(solution).await {
            Ok(None) => {}
            Ok(Some(id)) => completion["clr"]["log_id"] = id.into(),
            Err(cause) => {
                let notes = completion["clr"]["notes"].as_array_mut();
                notes.into_iter().for_each(|notes| {
                    notes.push(format!("the vote could not be logged: {cause}").into())
                });
            }
        }
        Ok(completion)
    }

    /// The problem's id in the log, if there is one.
    async fn log(&self, solution: Solution) -> io::Result<Option<String>> {
        let Some(log) = &self.shared.log else {
            return Ok(None);
        };
        let mut problem = solution.decision.problem;
        problem.id = new_id("");
        let settings = self.engine.settings();
        let generators = settings
            .generators
            .iter()
            .map(|generator| &generator.endpoint.api_key);
        let keys = [
            &self.client_key,
            &settings.sampler.api_key,
            &settings.verifier.api_key,
        ]
        .into_iter()
        .chain(generators);
        let keys: Vec<&str> = keys.filter_map(Option::as_deref).collect();
        log.append(serde_json::to_string(&problem)?, &keys).await?;
        Ok(Some(problem.id))
    }
}

pub(crate) async fn answer(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let Ok(seat) = shared.seats.clone().try_acquire_owned() else {
        discard(body);
        return Err(Refusal::busy(shared.options.max_in_flight));
    };
    let mut conversation = read_conversation(&headers, body, shared.options.max_body_bytes).await?;
    let mut settings = settings_for(&shared, &headers);
    overrides::apply(&mut conversation, &mut settings)?;
    choose_models(&conversation, &mut settings)?;

    let head = Head::new(&settings.sampler.model);
    let streams = conversation.field("stream") == Some(true);
    let includes_usage = conversation
        .field::<Value>("stream_options")
        .is_some_and(|options| options["include_usage"] == true);
    let admitted = Admitted {
        engine: shared
            .engine
            .with_settings(settings)
            .map_err(Refusal::bad_request)?,
        client_key: client_key(&headers).map(String::from),
        head: head.clone(),
        shared,
        conversation,
        _seat: seat,
    };
    let voting: Voting = Box::pin(admitted.vote());
    if streams {
        streamed(voting, head, includes_usage).await
    } else {
        whole(voting).await
    }
}

/// `filler` at intervals, and then what `finish` makes of the vote.
fn eventually(
    voting: Voting,
    filler: String,
    finish: impl FnOnce(Result<Value, Refusal>) -> io::Result<String>,
) -> impl Stream<Item = io::Result<String>> {
    stream::unfold(Some((voting, filler, finish)), async |waiting| {
        let (mut voting, filler, finish) = waiting?;
        Some(match timeout(KEEP_ALIVE, &mut voting).await {
            Ok(voted) => (finish(voted), None),
            Err(_) => (Ok(filler.clone()), Some((voting, filler, finish))),
        })
    })
}

async fn whole(mut voting: Voting) -> Result<Response, Refusal> {
    if let Ok(voted) = timeout(WHOLE_PATIENCE, &mut voting).await {
        return Ok(json_response(&voted?));
    }
    // Under a 200, clients take an error's body for a completion, so the connection is broken off.
    let finish = |voted: Result<Value, Refusal>| {
        voted
            .map(|completion| completion.to_string())
            .map_err(|refusal| io::Error::other(refusal.body().to_string()))
    };
    let body = Body::from_stream(eventually(voting, " ".into(), finish));
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}

async fn streamed(
    mut voting: Voting,
    head: Head,
    includes_usage: bool,
) -> Result<Response, Refusal> {
    let body = match timeout(STREAM_PATIENCE, &mut voting).await {
        Ok(voted) => {
            let completion = voted?;
            let head = Head::of(&completion);
            Body::from(head.opening() + &head.rest(completion, includes_usage))
        }
        Err(_) => {
            let opening = stream::iter([Ok(head.opening())]);
            let filler = head.keep_alive();
            let finish = move |voted: Result<Value, Refusal>| {
                Ok(voted.map_or_else(
                    |refusal| event(&refusal.body()),
                    |completion| head.rest(completion, includes_usage),
                ))
            };
            Body::from_stream(opening.chain(eventually(voting, filler, finish)))
        }
    };
    let headers = [
        ("content-type", "text/event-stream; charset=utf-8"),
        ("cache-control", "no-cache"),
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, body).into_response())
}
