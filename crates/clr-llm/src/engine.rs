//! The engine for one conversation: its settings, and its connections.

use std::{fmt, sync::Arc};

use bytes::Bytes;
use clr_decide::Learned;
use clr_record::{Conversation, is_same_name};
use reqwest::{Body, Method};
use serde_json::Value;

use crate::{
    asker::Asker,
    budget::Budget,
    driver::{self, Unsolved},
    error::Error,
    failure::{Failure, FailureKind, Relayed},
    request::{self, Request},
    servers::Servers,
    settings::Settings,
    solution::Solution,
    sources::Generator,
    store::Stage,
    transport::sound_reply_in,
};

/// A strategy's generator that nobody has declared is the model of that name on the sampler's
/// server.
fn declare_generators(settings: &mut Settings) {
    let Some(Learned::Strategy(strategy)) = &settings.strategy else {
        return;
    };
    for name in strategy.generators() {
        if !settings
            .generators
            .iter()
            .any(|generator| is_same_name(&generator.name, name))
        {
            let mut endpoint = settings.sampler.clone();
            endpoint.model = name.into();
            settings.generators.push(Generator::new(name, endpoint));
        }
    }
}

/// Samples, verifies and votes. Any number of conversations may use one at the same time, and share
/// only its connections and its limit on requests in flight.
///
/// ```no_run
/// use clr_llm::{Budget, Conversation, Endpoint, Engine, Settings};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let settings = Settings::new(Endpoint::new("http://127.0.0.1:8000/v1", "my-model"), 8);
/// let budget = Budget::new(&settings.limits);
/// let engine = Engine::new(settings)?;
/// let solution = engine.solve(&Conversation::asking("What is 6 times 7?"), &budget).await?;
/// println!("{:?} from {} calls", solution.decision.outcome.answer, solution.calls);
/// # Ok(()) }
/// ```
pub struct Engine {
    pub(crate) settings: Settings,
    pub(crate) servers: Arc<Servers>,
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

impl Engine {
    /// Checks the settings. It sends nothing.
    pub fn new(mut settings: Settings) -> Result<Self, Error> {
        declare_generators(&mut settings);
        settings.fill_rules(&settings.held_rules()?);
        settings.validate()?;
        Ok(Self {
            servers: Servers::new(&settings)?.into(),
            settings,
        })
    }

    /// Makes a new engine count its requests in flight together with those of `other`, against the limit of that.
    pub fn share_concurrency_with(&mut self, other: &Self) {
        if let Some(servers) = Arc::get_mut(&mut self.servers) {
            servers.permits = other.servers.permits.clone();
        }
    }

    /// Whether one more request would have to wait for another to end.
    pub fn is_busy(&self) -> bool {
        self.servers.permits.available_permits() == 0
    }

    /// Its settings, with the rules that its strategy holds filled in.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// An engine on the same connections with a changed copy of its [`settings`](Self::settings),
    /// for one request or a few. It refuses any URL that this one does not have, and keeps the
    /// concurrency and the timeout.
    pub fn with_settings(&self, mut settings: Settings) -> Result<Self, Error> {
        declare_generators(&mut settings);
        // This engine's own strategy has filled the rules already. Filling them again would undo
        // a change that turns one off.
        let held = settings.held_rules()?;
        if held != self.settings.held_rules()? {
            settings.fill_rules(&held);
        }
        settings.validate()?;
        if !self.servers.suffice_for(&settings) {
            return Err(Error::Settings(
                "an engine's servers cannot be changed".into(),
            ));
        }
        Ok(Self {
            servers: self.servers.clone(),
            settings,
        })
    }

    /// Solves `conversation`. If some requests fail, or a cap or the deadline comes, what has
    /// arrived decides. Dropping the future drops its requests.
    pub async fn solve(
        &self,
        conversation: &Conversation,
        budget: &Budget,
    ) -> Result<Solution, Unsolved> {
        self.solve_for(Asker::Caller, conversation, budget).await
    }

    /// [`solve`](Self::solve) for a client that tries again by itself. Until a sample has come, no request
    /// is repeated here.
    pub async fn solve_for_a_client(
        &self,
        conversation: &Conversation,
        budget: &Budget,
    ) -> Result<Solution, Unsolved> {
        self.solve_for(Asker::Client, conversation, budget).await
    }

    /// [`solve`](Self::solve), where a client has had the sampler's reply already. Its `body` is the first sample.
    /// No other is left stored upstream, and the solution has no completion.
    pub async fn solve_in_shadow(
        &self,
        conversation: &Conversation,
        body: Value,
        budget: &Budget,
    ) -> Result<Solution, Unsolved> {
        let unreadable = || Failure::new(FailureKind::Unreadable, "the reply cannot be read");
        let reply = sound_reply_in(conversation.api(), &body);
        let mut reply = reply.ok_or_else(|| Unsolved::Failed(unreadable()))?;
        reply.condense();
        let id = body["id"].as_str().map(String::from).unwrap_or_default();
        drop(body);
        budget.ledger().bill.add_reply(Stage::Sample, &reply);
        let asker = Asker::Shadow {
            reply: &reply,
            id: &id,
        };
        self.solve_for(asker, conversation, budget).await
    }

    pub(crate) async fn solve_for(
        &self,
        asker: Asker<'_>,
        conversation: &Conversation,
        budget: &Budget,
    ) -> Result<Solution, Unsolved> {
        let solution =
            driver::solve(&self.settings, &self.servers, conversation, budget, asker).await?;
        if asker.waits() {
            budget.ledger().bill.add_solved(&solution);
        }
        Ok(solution)
    }

    /// Whether the request for a sample differs from `conversation` in what a server might refuse.
    pub fn changes(&self, conversation: &Conversation) -> bool {
        request::changes(&self.settings, conversation)
    }

    /// Completes once the replies that lost their votes have been deleted upstream.
    pub async fn tidied(&self) {
        self.servers.chores.close();
        self.servers.chores.wait().await;
    }

    /// What the sampler's server says to `GET /models`.
    pub async fn models(&self) -> Result<Value, Failure> {
        let sampler = &self.settings.sampler;
        self.servers.chat(&sampler.base_url).models(sampler).await
    }

    /// Sends `body` once to `path` below the sampler's base URL, with the headers that its endpoint
    /// forwards.
    pub async fn relay(&self, method: Method, path: &str, body: Bytes) -> Result<Relayed, Failure> {
        self.servers
            .relay(&self.settings.sampler, method, path, body.into())
            .await
    }

    /// Sends `conversation` once, as it came but for the model and the sampling fields that are set
    /// here. A sole generator takes the sampler's place.
    pub async fn relay_conversation(
        &self,
        conversation: &Conversation,
    ) -> Result<Relayed, Failure> {
        let settings = &self.settings;
        let endpoint = match &settings.generators[..] {
            [first, rest @ ..] if rest.is_empty() || settings.sampler.model.is_empty() => {
                &first.endpoint
            }
            _ => &settings.sampler,
        };
        let request = Request::as_it_came(conversation, &endpoint.model, settings);
        self.servers
            .relay(
                endpoint,
                Method::POST,
                request.api.path(),
                Body::wrap(request.body()),
            )
            .await
    }
}
