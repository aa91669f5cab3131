//! The engine for one conversation: its settings, and its connections.

use std::{collections::HashMap, fmt, sync::Arc};

use bytes::Bytes;
use clr_decide::Learned;
use clr_record::{Conversation, is_same_name};
use reqwest::{Body, Method};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{
    bill::Stop,
    budget::Budget,
    driver::{Asker, Driver},
    error::Error,
    failure::Failure,
    request::Request,
    settings::{Endpoint, Settings},
    solution::Solution,
    sources::{Generator, Way},
    transport::{Clients, Relayed, Transport},
};

/// Why a conversation has no outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unsolved {
    /// Its budget stopped buying.
    #[error("{0}")]
    Stopped(Stop),
    /// Every request that it needed was refused, or ran out of retries.
    #[error(transparent)]
    Failed(Failure),
    /// No reply came before the deadline.
    #[error("no reply came before the deadline")]
    Deadline,
    /// What was bought cannot be voted on.
    #[error(transparent)]
    Vote(#[from] clr_vote::Error),
}

/// The connections, which are fixed when an engine is made.
pub(crate) struct Servers {
    /// By base URL.
    chat: HashMap<String, Transport>,
    scorers: HashMap<String, Transport>,
    /// One for each request in flight.
    pub(crate) permits: Arc<Semaphore>,
}

impl Servers {
    fn new(settings: &Settings) -> Result<Self, Error> {
        let mut clients = Clients::new(settings.limits.timeout);
        let mut servers = Self {
            chat: HashMap::new(),
            scorers: HashMap::new(),
            permits: Semaphore::new(settings.limits.concurrency).into(),
        };
        for url in base_urls(settings) {
            servers.chat.insert(url.clone(), clients.for_chat(url)?);
        }
        for url in scorer_urls(settings) {
            servers
                .scorers
                .insert(url.clone(), clients.for_scorer(url)?);
        }
        Ok(servers)
    }

    pub(crate) fn chat(&self, base_url: &str) -> &Transport {
        &self.chat[base_url]
    }

    pub(crate) fn scorer(&self, url: &str) -> &Transport {
        &self.scorers[url]
    }
}

fn base_urls(settings: &Settings) -> impl Iterator<Item = &String> {
    settings.endpoints().map(|endpoint| &endpoint.base_url)
}

fn scorer_urls(settings: &Settings) -> impl Iterator<Item = &String> {
    settings
        .scorers
        .iter()
        .filter_map(|scorer| match &scorer.way {
            Way::Url(url) => Some(url),
            Way::Function(_) => None,
        })
}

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
        settings.rules = settings.rules.or(&settings.held_rules()?);
        settings.validate()?;
        Ok(Self {
            servers: Servers::new(&settings)?.into(),
            settings,
        })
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
            settings.rules = settings.rules.or(&held);
        }
        settings.validate()?;
        let are_known = base_urls(&settings).all(|url| self.servers.chat.contains_key(url))
            && scorer_urls(&settings).all(|url| self.servers.scorers.contains_key(url));
        if !are_known {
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
        let solution = Driver::new(self, conversation, budget, Asker::Caller)
            .solve()
            .await?;
        budget
            .ledger()
            .bill
            .add_solved(&solution, self.most_samples());
        Ok(solution)
    }

    /// What the sampler's server says to `GET /models`.
    pub async fn models(&self) -> Result<Value, Failure> {
        let sampler = &self.settings.sampler;
        self.servers.chat(&sampler.base_url).models(sampler).await
    }

    /// Sends `body` once to `path` below the sampler's base URL, with the headers that its endpoint
    /// forwards.
    pub async fn relay(&self, method: Method, path: &str, body: Bytes) -> Result<Relayed, Failure> {
        self.relay_to(&self.settings.sampler, method, path, body.into())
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
        self.relay_to(
            endpoint,
            Method::POST,
            request.api.path(),
            Body::wrap(request.body()),
        )
        .await
    }

    async fn relay_to(
        &self,
        endpoint: &Endpoint,
        method: Method,
        path: &str,
        body: Body,
    ) -> Result<Relayed, Failure> {
        let permit = self.servers.permits.clone().acquire_owned().await.ok();
        self.servers
            .chat(&endpoint.base_url)
            .relay(endpoint, method, path, body, permit)
            .await
    }

    pub(crate) fn most_samples(&self) -> usize {
        self.settings.procedure().most_samples()
    }
}
