//! A request to one of the APIs: checks it, and has it voted on or relayed.
//!
//! The vote lives in the handler or in the body that it returns. Either is dropped when the client
//! leaves, and that drops the upstream calls.

use std::{io, sync::Arc, time::SystemTime};

use axum::{
    http::{StatusCode, request::Parts},
    response::Response,
};
use clr_llm::{Allowance, Api, Budget, Conversation, Engine, Secrets, Settings, Solution};
use serde_json::Value;

use crate::{
    apis::{Dialect, dialect_of},
    headers, overrides,
    refusal::{Refusal, trace},
    relay::{self, Reason},
    server::Shared,
    waiting::{Voted, Waiting},
};

/// The request's model fills in wherever the server names none.
fn choose_models(conversation: &Conversation, settings: &mut Settings) -> Result<(), Refusal> {
    let asked: String = conversation.field("model").unwrap_or_default();
    if settings.sampler.model.is_empty() {
        // A stored prompt names its own.
        if asked.is_empty() && settings.generators.is_empty() && !conversation.has_field("prompt") {
            return Err(Refusal::bad_request("the request must name its `model`"));
        }
        settings.sampler.model = asked;
    }
    if settings.verifier.model.is_empty() {
        settings.verifier.model.clone_from(&settings.sampler.model);
    }
    Ok(())
}

/// Why a stream need not wait for whole replies, if there would be only one.
fn needs_no_vote(conversation: &Conversation, settings: &Settings) -> Option<Reason> {
    let is_plain = settings.strategy.is_none() && settings.generators.len() < 2;
    let is_cold = conversation.field("temperature").or(settings.temperature) == Some(0.0);
    if is_plain && settings.k == 1 || settings.limits.max_question_calls == Some(1) {
        Some(Reason::OneSample)
    } else {
        (is_plain && is_cold && !settings.verifies && settings.scorers.is_empty())
            .then_some(Reason::Temperature)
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
    async fn vote(self) -> Result<Voted, Refusal> {
        let mut solution = self.engine.solve(&self.conversation, &self.budget).await?;
        self.shared.metrics.count_vote(&solution.decision.outcome);
        solution.failures.last().into_iter().for_each(trace);
        if !solution.has_a_completion() {
            tracing::error!("the upstream's reply is too large or cannot be read");
            return Err(Refusal::new(
                StatusCode::BAD_GATEWAY,
                "upstream_error",
                "the upstream's reply is too large or cannot be read",
            ));
        }
        let mut headers = headers::returned(solution.headers());
        let mut reply = solution.take_completion();
        self.dialect.mend(&mut reply);
        if let Some(note) = self.on_the_model(&solution) {
            add_note(&mut reply, note);
        }
        match self.log(solution, &reply["id"]).await {
            Ok(false) => {}
            Ok(true) => reply["clr"]["log_id"] = reply["id"].clone(),
            Err(cause) => {
                tracing::error!("a vote could not be logged: {cause}");
                self.shared.metrics.log_failures.inc();
                add_note(&mut reply, format!("the vote could not be logged: {cause}"));
            }
        }
        headers.extend(headers::of_the_vote(&reply["clr"]));
        Ok(Voted { reply, headers })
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

    /// Under the `id` that the client gets. It says whether there is a log.
    async fn log(&self, solution: Solution, id: &Value) -> io::Result<bool> {
        let Some(log) = &self.shared.log else {
            return Ok(false);
        };
        let mut problem = solution.decision.problem;
        problem.id = id.as_str().map_or(id.to_string(), String::from);
        problem.keep_field(
            "time",
            &humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        );
        problem.keep_field("served", &solution.decision.shown.to_string());
        let secrets = Secrets::of(self.engine.settings());
        log.append(secrets.blanked_in_record(serde_json::to_string(&problem)?))
            .await?;
        Ok(true)
    }
}

pub(crate) async fn answer(
    shared: &Arc<Shared>,
    request: &Parts,
    api: Api,
    body: Vec<u8>,
    allowance: Arc<Allowance>,
) -> Result<Response, Refusal> {
    let json = String::from_utf8(body).map_err(Refusal::bad_request)?;
    let mut conversation = Conversation::of_api(api, &json).map_err(Refusal::bad_request)?;
    drop(json);
    if conversation.has_field("stream") && conversation.field::<bool>("stream").is_none() {
        return Err(Refusal::bad_request("`stream` must be true or false"));
    }
    let mut settings = headers::settings_for(shared, request);
    overrides::apply(&request.headers, &mut conversation, &mut settings)?;
    choose_models(&conversation, &mut settings)?;
    let dialect: Arc<dyn Dialect> = dialect_of(&conversation, &settings.sampler.model).into();
    let streams = conversation.field("stream") == Some(true);
    let wants_several = conversation.has_field("n") && conversation.field("n") != Some(1.0);
    let reason = if dialect.has_side_effects(&conversation) {
        Some(Reason::SideEffects)
    } else {
        needs_no_vote(&conversation, &settings).filter(|_| streams || wants_several)
    };
    let engine = shared
        .engine
        .with_settings(settings)
        .map_err(Refusal::bad_request)?;
    if let Some(reason) = reason {
        return relay::conversation(shared, &engine, &conversation, reason).await;
    }
    if wants_several {
        return Err(Refusal::bad_request(
            "`n` must be 1, since the vote picks one reply",
        ));
    }
    let admitted = Admitted {
        shared: shared.clone(),
        budget: Budget::new(&engine.settings().limits).within(allowance.clone()),
        dialect: dialect.clone(),
        engine,
        conversation,
    };
    let waiting = Waiting {
        voting: Box::pin(admitted.vote()),
        allowance,
    };
    if streams {
        waiting.streamed(dialect).await
    } else {
        waiting.whole().await
    }
}
