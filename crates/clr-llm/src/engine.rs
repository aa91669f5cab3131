//! The engine for one conversation: its settings, and its connections.

use std::{collections::HashMap, fmt, sync::Arc};

use clr_decide::Learned;
use clr_record::{Conversation, is_same_name};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{
    bill::Stop,
    budget::Budget,
    buyer::{Buyer, Setting},
    error::Error,
    failure::Failure,
    settings::Settings,
    solution::Solution,
    sources::{Generator, Way},
    transport::{Clients, Transport},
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
    pub(crate) permits: Semaphore,
}

impl Servers {
    fn new(settings: &Settings) -> Result<Self, Error> {
        let mut clients = Clients::new(settings.limits.timeout);
        let mut servers = Self {
            chat: HashMap::new(),
            scorers: HashMap::new(),
            permits: Semaphore::new(settings.limits.concurrency),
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
    let generators = settings
        .generators
        .iter()
        .map(|generator| &generator.endpoint);
    [&settings.sampler, &settings.verifier]
        .into_iter()
        .chain(generators)
        .map(|endpoint| &endpoint.base_url)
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
        settings.validate()?;
        Ok(Self {
            servers: Servers::new(&settings)?.into(),
            settings,
        })
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// An engine with other `settings` on the same connections, for one request or a few. It
    /// refuses any URL that this one does not have, and keeps the concurrency and the timeout.
    pub fn with_settings(&self, mut settings: Settings) -> Result<Self, Error> {
        declare_generators(&mut settings);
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
        let solution = Buyer::new(self, conversation, budget, Setting::Alone)
            .solve()
            .await?;
        budget
            .ledger()
            .bill
            .add_solved(&solution, self.most_samples());
        Ok(solution)
    }

    /// What the sampler's server says to `GET /models`.
    #[doc(hidden)]
    pub async fn models(&self) -> Result<Value, Failure> {
        let sampler = &self.settings.sampler;
        self.servers
            .chat(&sampler.base_url)
            .models(sampler.api_key.as_deref())
            .await
    }

    pub(crate) fn most_samples(&self) -> usize {
        self.settings.procedure().most_samples()
    }
}
