//! A request to one of the APIs: checks it, and has it voted on or relayed.
//!
//! The vote lives in the handler or in the body that it returns. Either is dropped when the client
//! leaves, and that drops the upstream calls.

use std::{io, sync::Arc, time::SystemTime};

use axum::{
    http::{StatusCode, request::Parts},
    response::Response,
};
use clr_llm::{
    Allowance, Api, Budget, Conversation, Engine, Failure, Secrets, Settings, Solution, Unsolved,
    bytes_to_vote_on,
};
use serde_json::Value;

use crate::{
    apis::{Dialect, dialect_of, new_id},
    bodies::make_room,
    headers,
    metrics::Visit,
    overrides,
    policy::{Reason, reason_to_relay},
    refusal::{Refusal, trace},
    relay,
    server::Shared,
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

/// One request that is being voted on.
struct Admitted {
    shared: Arc<Shared>,
    engine: Engine,
    conversation: Conversation,
    dialect: Arc<dyn Dialect>,
    budget: Budget,
}

/// What was spent counts even if the client has left.
impl Drop for Admitted {
    fn drop(&mut self) {
        self.shared.metrics.count_spending(&self.budget);
    }
}

fn add_note(reply: &mut Value, note: String) {
    reply["clr"]["notes"]
        .as_array_mut()
        .into_iter()
        .for_each(|notes| notes.push(note.clone().into()));
}

impl Admitted {
    async fn answer(self) -> Result<Answer, Refusal> {
        match self
            .engine
            .solve_for_a_client(&self.conversation, &self.budget)
            .await
        {
            Ok(solution) => self.serve(solution).await,
            Err(Unsolved::Failed(failure)) if self.may_work_directly(&failure) => {
                trace(&failure);
                let Self {
                    shared,
                    engine,
                    conversation,
                    ..
                } = &self;
                let relayed = relay::conversation(shared, engine, conversation, Reason::Fallback);
                relayed.await.map(Answer::Relayed)
            }
            Err(unsolved) => Err(unsolved.into()),
        }
    }

    /// Where we changed nothing and have the upstream's whole answer, that is what the client would get.
    fn may_work_directly(&self, failure: &Failure) -> bool {
        let has_no_answer = failure.status().is_none();
        failure.may_lie_in_the_form() && (has_no_answer || self.engine.changes(&self.conversation))
    }

    async fn serve(&self, mut solution: Solution) -> Result<Answer, Refusal> {
        self.shared.metrics.count_vote(&solution.decision.outcome);
        solution.failures.last().into_iter().for_each(trace);
        let mut winner = solution.take_completion().ok_or_else(|| {
            Refusal::new(StatusCode::BAD_GATEWAY, "no_vote", "no sample has a reply")
        })?;
        let reply = &mut winner.body;
        let own_id = reply["id"].as_str().map(String::from);
        if let Some(note) = self.on_the_model(&solution) {
            add_note(reply, note);
        }
        match self.log(solution, own_id).await {
            Ok(None) => {}
            Ok(Some(id)) => reply["clr"]["log_id"] = id.into(),
            Err(cause) => add_note(reply, format!("the vote could not be logged: {cause}")),
        }
        // Last, since a stream may have opened meanwhile.
        self.dialect.mend(reply);
        winner.headers = headers::returned(&winner.headers);
        winner.headers.extend(headers::of_the_vote(&reply["clr"]));
        Ok(Answer::Voted(winner.into()))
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

    /// Gives the id of its line, if there is a log. An upstream's own ids may repeat.
    async fn log(
        &self,
        solution: Solution,
        reply_id: Option<String>,
    ) -> io::Result<Option<String>> {
        let Some(log) = &self.shared.log else {
            return Ok(None);
        };
        let mut problem = solution.decision.problem;
        problem.id = new_id("vote_");
        problem.keep_field("reply_id", &reply_id.unwrap_or_default());
        problem.keep_field(
            "time",
            &humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        );
        problem.keep_field("served", &solution.decision.shown.to_string());
        let secrets = Secrets::of(self.engine.settings());
        log.append(secrets.blanked_in_record(serde_json::to_string(&problem)?))
            .await?;
        Ok(Some(problem.id))
    }
}

/// The request, an engine with its settings, and why it is relayed if it is.
fn prepare(
    shared: &Shared,
    request: &Parts,
    api: Api,
    body: Vec<u8>,
    allowance: &Allowance,
) -> Result<(Conversation, Engine, Option<Reason>), Refusal> {
    let json = String::from_utf8(body).map_err(Refusal::bad_request)?;
    let mut conversation = Conversation::of_api(api, &json).map_err(Refusal::bad_request)?;
    drop(json);
    if conversation.has_field("stream") && conversation.field::<bool>("stream").is_none() {
        return Err(Refusal::bad_request("`stream` must be true or false"));
    }
    let mut settings = headers::settings_for(shared, request);
    let when = overrides::apply(&request.headers, &mut conversation, &mut settings)?;
    choose_models(&conversation, &mut settings);
    let engine = shared
        .engine
        .with_settings(settings)
        .map_err(Refusal::bad_request)?;
    let reason = reason_to_relay(
        &conversation,
        engine.settings(),
        when.unwrap_or(shared.options.vote),
    );
    if reason.is_none() {
        make_room(allowance, bytes_to_vote_on(&conversation))?;
    }
    Ok((conversation, engine, reason))
}

pub(crate) async fn answer(
    shared: &Arc<Shared>,
    visit: &Arc<Visit>,
    request: &Parts,
    api: Api,
    body: Vec<u8>,
    allowance: Arc<Allowance>,
) -> Result<Response, Refusal> {
    let preparing = async { prepare(shared, request, api, body, &allowance) };
    let (conversation, engine, reason) =
        shared.threads.apart_if_large(&allowance, preparing).await?;
    if let Some(reason) = reason {
        return relay::conversation(shared, &engine, &conversation, reason).await;
    }
    let settings = engine.settings();
    let dialect: Arc<dyn Dialect> =
        dialect_of(&conversation, &request.headers, &settings.sampler.model).into();
    let streams = conversation.field("stream") == Some(true);
    let admitted = Admitted {
        shared: shared.clone(),
        budget: Budget::new(&settings.limits).within(allowance.clone()),
        dialect: dialect.clone(),
        engine,
        conversation,
    };
    let (shared, held) = (shared.clone(), allowance.clone());
    let waiting = Waiting {
        answering: Box::pin(async move {
            shared
                .threads
                .apart_if_large(&held, admitted.answer())
                .await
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
