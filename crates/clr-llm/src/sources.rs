//! Where samples and signals come from, beyond the one sampler and its verifier.

use std::{fmt, panic::AssertUnwindSafe, sync::Arc};

use clr_record::{Reply, Score};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::endpoint::Endpoint;

/// What a sample costs, in any one unit. Start from `default()` and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Price {
    /// The price of one call.
    pub call: f64,
    /// For a million tokens of the prompt.
    pub prompt: f64,
    /// For a million tokens of the reply.
    pub completion: f64,
}

impl Price {
    pub(crate) fn of(self, reply: &Reply) -> f64 {
        let tokens = self.prompt * reply.prompt_tokens.unwrap_or(0) as f64
            + self.completion * reply.length() as f64;
        self.call + tokens / 1e6
    }
}

/// One of several models that write solutions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generator {
    /// What the output and a strategy call it.
    pub name: String,
    /// Its server, model and key.
    pub endpoint: Endpoint,
    /// Without one, a sample's cost is what the server reports, if it does.
    pub price: Option<Price>,
}

impl Generator {
    /// One without a price.
    pub fn new(name: impl Into<String>, endpoint: Endpoint) -> Self {
        Self {
            name: name.into(),
            endpoint,
            price: None,
        }
    }
}

/// What a scorer is given. Serde writes the body that one on a server gets.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToScore {
    /// The JSON of each message of the conversation.
    pub messages: Vec<Box<RawValue>>,
    /// The sample's text, or the JSON of its tool calls if it has none.
    pub reply: String,
}

type Scoring = dyn Fn(ToScore) -> BoxFuture<'static, Result<Score, String>> + Send + Sync;

#[derive(Clone)]
pub(crate) enum Way {
    Url(String),
    /// It is only ever called, so no panic can leave it half changed by us.
    Function(Arc<AssertUnwindSafe<Box<Scoring>>>),
}

/// The [fingerprints](Scorer::fingerprint) of some scorers, by their names.
pub(crate) type Fingerprints = std::collections::HashMap<String, String>;

/// Gives a signal on a reply: a reward model, a test runner, a judge.
#[derive(Clone)]
pub struct Scorer {
    pub(crate) name: String,
    pub(crate) way: Way,
}

impl Scorer {
    /// A service that takes a [`ToScore`] and gives `{"score": number or [numbers]}`,
    /// `{"outputs": [...]}` or both. It is sent no key.
    pub fn at(name: impl Into<String>, url: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            way: Way::Url(url.into()),
        }
    }

    /// The name of its signal.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Tells its URL from others without showing it, since it may hold a key.
    pub(crate) fn fingerprint(&self) -> Option<String> {
        const DIGITS: usize = 12;
        match &self.way {
            Way::Url(url) => Some(blake3::hash(url.as_bytes()).to_hex()[..DIGITS].into()),
            Way::Function(_) => None,
        }
    }

    /// A function, which gives a score or says why it failed.
    pub fn function<F>(
        name: impl Into<String>,
        score: impl Fn(ToScore) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Score, String>> + Send + 'static,
    {
        Self {
            name: name.into(),
            way: Way::Function(Arc::new(AssertUnwindSafe(Box::new(move |given| {
                Box::pin(score(given))
            })))),
        }
    }
}

/// Does not show the URL, which may hold a key.
impl fmt::Debug for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scorer")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
