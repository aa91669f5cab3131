//! A request to one of the APIs: checks it, and has it voted on, shadowed or relayed.
//!
//! A vote that a client waits for lives in the handler or in the body that it returns. Either is dropped when
//! the client leaves, and that drops the upstream calls.

use std::sync::Arc;

use axum::{
    http::{StatusCode, request::Parts},
    response::Response,
};
use clr_llm::{
    Allowance, Api, Conversation, Engine, Failure, Settings, Solution, Unsolved, bytes_to_vote_on,
};
use serde_json::Value;

use crate::{
    admitted::Admitted,
    apis::{Dialect, dialect_of},
    bodies::make_room,
    headers, overrides,
    policy::{Reason, reason_to_relay},
    refusal::{self, Refusal, trace_failure},
    relay, shadow,
    shared::Shared,
    table::OpenRoute,
    visit::Visit,
    waiting::{Answer, Waiting},
};

/// The request's model fills in wherever the server names none.
fn choose_models(conversation: &Conversation, settings: &mut Settings) {
    if settings.sampler.model.is_empty() {
        settings.sampler.model = conversation.field("model").unwrap_or_default();
    }
    if settings.verifier.model.is_empty() {
        settings.verifier.model.clone_from(&settings.sampler.model);
    }
}

fn add_note(reply: &mut Value, note: String) {
    reply["clr"]["notes"]
        .as_array_mut()
        .into_iter()
        .for_each(|notes| notes.push(note.clone().into()));
}

impl Admitted {
    async fn answer(self, dialect: &dyn Dialect) -> Result<Answer, Refusal> {
        match self
            .engine
            .solve_for_a_client(&self.conversation, &self.budget)
            .await
        {
            Ok(solution) => self.serve(solution, dialect).await,
            Err(Unsolved::Failed(failure)) if self.may_work_directly(&failure) => {
                trace_failure(&failure);
                let relayed = relay::conversation(
                    (&self.shared, &self.route),
                    &self.engine,
                    &self.conversation,
                    Reason::Fallback,
                );
                relayed.await.map(Answer::Ready)
            }
            Err(unsolved) => Err(unsolved.into()),
        }
    }

    /// Where we changed nothing and have the upstream's whole answer, that is what the client would get. And
    /// a relayed reply would pass any limit unchecked.
    fn may_work_directly(&self, failure: &Failure) -> bool {
        let has_no_answer = failure.status().is_none();
        failure.may_lie_in_the_form()
            && (has_no_answer || self.engine.changes(&self.conversation))
            && !self.engine.settings().may_abstain()
    }

    async fn serve(
        &self,
        mut solution: Solution,
        dialect: &dyn Dialect,
    ) -> Result<Answer, Refusal> {
        let mut winner = solution.take_completion().ok_or_else(|| {
            Refusal::new(StatusCode::BAD_GATEWAY, "no_vote", "no sample has a reply")
        })?;
        let reply = &mut winner.body;
        if let Some(note) = self.on_the_model(&solution) {
            add_note(reply, note);
        }
        let abstention = solution.decision.abstention.clone();
        match (
            self.record(solution, reply["id"].as_str(), false).await,
            &self.log_id,
        ) {
            (Ok(()), None) => {}
            (Ok(()), Some(id)) => reply["clr"]["log_id"] = id.as_str().into(),
            (Err(cause), _) => add_note(reply, format!("the vote could not be logged: {cause}")),
        }
        // Last, since a stream may have opened meanwhile.
        dialect.mend(reply);
        winner.headers = headers::returned(&winner.headers);
        winner.headers.extend(headers::of_the_vote(&reply["clr"]));
        Ok(match abstention {
            Some(why) => Answer::Ready(refusal::abstaining(&why, winner)),
            None => Answer::Voted(winner.into()),
        })
    }

    /// A note, if a strategy or a generator took the place of the model that was asked for.
    fn on_the_model(&self, solution: &Solution) -> Option<String> {
        let asked: String = self.conversation.field("model")?;
        let name = solution.decision.problem.samples[solution.decision.shown]
            .generator
            .as_ref()?;
        let generator = self
            .engine
            .settings()
            .generators
            .iter()
            .find(|generator| generator.name == *name)?;
        (*name != asked && generator.endpoint.model != asked).then(|| {
            format!(
                "this server chooses its own models, so {name:?} wrote the reply and not {asked:?}"
            )
        })
    }
}

/// What is to be done with a request.
enum Treatment {
    Vote,
    Relay(Reason),
    /// It is relayed by this engine, which has the request's own model, and voted on afterwards.
    Shadow(Box<Engine>),
}

/// The request, an engine with its settings, and what is to be done with it.
fn prepare(
    (shared, route): (&Shared, &OpenRoute),
    request: &Parts,
    api: Api,
    body: Vec<u8>,
    allowance: &Allowance,
) -> Result<(Conversation, Engine, Treatment), Refusal> {
    let json = String::from_utf8(body).map_err(Refusal::bad_request)?;
    let mut conversation = Conversation::of_api(api, &json).map_err(Refusal::bad_request)?;
    drop(json);
    if conversation.has_field("stream") && conversation.field::<bool>("stream").is_none() {
        return Err(Refusal::bad_request("`stream` must be true or false"));
    }
    let mut settings = headers::settings_for((shared, route), request);
    let own = overrides::apply(&request.headers, &mut conversation, &mut settings)?;
    choose_models(&conversation, &mut settings);
    let with = |settings| (route.engine.with_settings(settings)).map_err(Refusal::bad_request);
    let engine = with(settings)?;
    let when = own.vote.unwrap_or(route.vote);
    let reason = reason_to_relay(&conversation, engine.settings(), when);
    let treatment = match (own.shadow.or(route.shadow), reason) {
        (Some(share), _) => {
            let mut direct = engine.settings().clone();
            direct.drop_strategy();
            let direct = with(direct)?;
            if reason.is_some() || fastrand::f64() >= share {
                let reason = reason.unwrap_or(Reason::Shadow);
                return Ok((conversation, direct, Treatment::Relay(reason)));
            }
            Treatment::Shadow(direct.into())
        }
        (None, Some(reason)) => Treatment::Relay(reason),
        (None, None) => {
            make_room(allowance, bytes_to_vote_on(&conversation))?;
            Treatment::Vote
        }
    };
    Ok((conversation, engine, treatment))
}

pub(crate) async fn answer(
    (shared, route): (&Arc<Shared>, &Arc<OpenRoute>),
    visit: &Arc<Visit>,
    request: &Parts,
    api: Api,
    body: Vec<u8>,
    allowance: Arc<Allowance>,
) -> Result<Response, Refusal> {
    let preparing = async { prepare((shared, route), request, api, body, &allowance) };
    let (conversation, engine, treatment) =
        shared.threads.apart_if_large(&allowance, preparing).await?;
    match treatment {
        Treatment::Relay(reason) => {
            relay::conversation((shared, route), &engine, &conversation, reason).await
        }
        Treatment::Shadow(direct) => {
            let response =
                relay::conversation((shared, route), &direct, &conversation, Reason::Shadow)
                    .await?;
            let room = Arc::new(shared.shadows.memory.allowance());
            let admitted =
                Admitted::new((shared, route), request, engine, conversation, room.clone());
            Ok(shadow::behind(response, admitted, room))
        }
        Treatment::Vote => {
            let room = allowance.clone();
            let admitted = Admitted::new((shared, route), request, engine, conversation, room);
            keep_waiting(admitted, visit, request, allowance).await
        }
    }
}

/// Has the client wait for its vote.
async fn keep_waiting(
    admitted: Admitted,
    visit: &Arc<Visit>,
    request: &Parts,
    allowance: Arc<Allowance>,
) -> Result<Response, Refusal> {
    let (conversation, settings) = (&admitted.conversation, admitted.engine.settings());
    let dialect: Arc<dyn Dialect> =
        dialect_of(conversation, &request.headers, &settings.sampler.model).into();
    let streams = conversation.field("stream") == Some(true);
    let (shared, held, speaking) = (admitted.shared.clone(), allowance.clone(), dialect.clone());
    let waiting = Waiting {
        answering: Box::pin(async move {
            let answering = admitted.answer(&*speaking);
            shared.threads.apart_if_large(&held, answering).await
        }),
        visit: visit.clone(),
        allowance,
    };
    if streams {
        waiting.streamed(dialect).await
    } else {
        waiting.whole().await
    }
}
