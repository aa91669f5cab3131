use std::{fmt, time::Duration};

use serde_json::{Value, json};

use crate::{Error, prompts};

/// A model on a server.
#[derive(Clone)]
#[non_exhaustive]
pub struct Endpoint {
    /// What comes before `/chat/completions`, such as `http://127.0.0.1:8000/v1`.
    pub base_url: String,
    /// The model's name there.
    pub model: String,
    /// Sent as a bearer token, and removed from whatever the server says.
    pub api_key: Option<String>,
}

impl Endpoint {
    /// An endpoint without a key.
    pub fn new(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            model: model.into(),
            api_key: None,
        }
    }
}

/// Shows neither the key nor the URL, which may hold one.
impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}

/// What a run asks for. A resumed run must have the same, apart from URLs, keys and [`Limits`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Writes the solutions.
    pub sampler: Endpoint,
    /// Checks the claims. At first it is the sampler.
    pub verifier: Endpoint,
    /// Samples for each problem, from 1 to 10,000.
    pub k: usize,
    /// Claims for each sample, and the exponent (5). From 1 to 100.
    pub m: usize,
    /// Each request's own seed is derived from this (0).
    pub seed: u64,
    /// Verify every sample, and not only until the winner is certain.
    pub verify_all: bool,
    /// Stop sampling once the lead is safe. This is approximate.
    pub adaptive: bool,
    /// Ask for JSON by schema instead of free text.
    pub json_schema: bool,
    /// Replaces the sampling prompt. It must hold `{problem}`, and may hold `{m}`.
    pub sample_prompt: Option<String>,
    /// Replaces the verifying prompt. It must hold `{problem}` and `{claims}`, and may hold `{m}`.
    pub verify_prompt: Option<String>,
    /// Sent only if set.
    pub temperature: Option<f64>,
    /// Sent only if set.
    pub top_p: Option<f64>,
    /// Sent only if set.
    pub top_k: Option<u32>,
    /// Sent only if set, under the name in `max_tokens_field`.
    pub max_tokens: Option<u32>,
    /// `max_tokens` at first. OpenAI's reasoning models need `max_completion_tokens`.
    pub max_tokens_field: String,
    /// How hard and how long to try.
    pub limits: Limits,
}

/// Bounds on one run of a job. They may change when it resumes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Requests in flight, across problems (8). From 1 to 10,000.
    pub concurrency: usize,
    /// The most requests to send, retries included.
    pub max_calls: Option<u64>,
    /// Send no more once replies have reported this many tokens, prompts included.
    pub max_total_tokens: Option<u64>,
    /// How often a request is tried again (6).
    pub retries: usize,
    /// How long one request may take (30 minutes).
    pub timeout: Duration,
}

impl Settings {
    /// `k` samples from `sampler`, which also verifies.
    pub fn new(sampler: Endpoint, k: usize) -> Self {
        Self {
            verifier: sampler.clone(),
            sampler,
            k,
            m: 5,
            seed: 0,
            verify_all: false,
            adaptive: false,
            json_schema: false,
            sample_prompt: None,
            verify_prompt: None,
            temperature: None,
            top_p: None,
            top_k: None,
            max_tokens: None,
            max_tokens_field: "max_tokens".into(),
            limits: Limits {
                concurrency: 8,
                max_calls: None,
                max_total_tokens: None,
                retries: 6,
                timeout: Duration::from_secs(1800),
            },
        }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let require = |holds: bool, rule: &str| {
            if holds {
                Ok(())
            } else {
                Err(Error::Settings(rule.into()))
            }
        };
        require(
            (1..=10_000).contains(&self.k) && (1..=100).contains(&self.m),
            "k must be from 1 to 10,000, and m from 1 to 100",
        )?;
        require(
            (1..=10_000).contains(&self.limits.concurrency),
            "concurrency must be from 1 to 10,000",
        )?;
        require(
            [self.temperature, self.top_p]
                .iter()
                .flatten()
                .all(|value| value.is_finite()),
            "temperature and top_p must be finite",
        )?;
        require(
            prompts::sample_template(self).contains("{problem}"),
            "the sampling prompt must hold {problem}",
        )?;
        let verify = prompts::verify_template(self);
        require(
            verify.contains("{problem}") && verify.contains("{claims}"),
            "the verifying prompt must hold {problem} and {claims}",
        )
    }

    /// What must stay the same for journalled replies to be of use. Our own prompts are left out, so that a run
    /// still resumes after they are reworded.
    pub(crate) fn identity(&self) -> Value {
        json!({
            "model": self.sampler.model, "verifier_model": self.verifier.model, "k": self.k, "m": self.m, "seed": self.seed,
            "verify_all": self.verify_all, "adaptive": self.adaptive, "json_schema": self.json_schema,
            "sample_prompt": self.sample_prompt, "verify_prompt": self.verify_prompt,
            "temperature": self.temperature, "top_p": self.top_p, "top_k": self.top_k, "max_tokens": self.max_tokens,
        })
    }
}
