//! The servers that an engine may call.

use std::{collections::HashMap, sync::Arc};

use reqwest::{Body, Method};
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use crate::{
    endpoint::Endpoint,
    error::Error,
    failure::{Failure, Relayed},
    settings::Settings,
    sources::Way,
    transport::{Clients, Transport},
};

/// The connections, which are fixed when an engine is made.
pub(crate) struct Servers {
    /// By base URL.
    chat: HashMap<String, Transport>,
    scorers: HashMap<String, Transport>,
    /// One for each request in flight.
    pub(crate) permits: Arc<Semaphore>,
    /// Requests that go on after their conversation has ended.
    pub(crate) chores: TaskTracker,
}

impl Servers {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Error> {
        let mut clients = Clients::new(settings.limits.timeout);
        let mut servers = Self {
            chat: HashMap::new(),
            scorers: HashMap::new(),
            permits: Semaphore::new(settings.limits.concurrency).into(),
            chores: TaskTracker::new(),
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

    /// Whether there is a connection for every URL of `settings`.
    pub(crate) fn suffice_for(&self, settings: &Settings) -> bool {
        base_urls(settings).all(|url| self.chat.contains_key(url))
            && scorer_urls(settings).all(|url| self.scorers.contains_key(url))
    }

    /// Sends `body` once, to `path` below the base URL of `endpoint`.
    pub(crate) async fn relay(
        &self,
        endpoint: &Endpoint,
        method: Method,
        path: &str,
        body: Body,
    ) -> Result<Relayed, Failure> {
        let permit = self.permits.clone().acquire_owned().await.ok();
        self.chat(&endpoint.base_url)
            .relay(endpoint, method, path, body, permit)
            .await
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
