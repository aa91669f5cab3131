//! What a run asks for, and the limits that it keeps to.

use std::{fmt, time::Duration};

use clr_decide::{AnswerRules, Model, Procedure, Verify};

use crate::error::Error;

/// Far above any use, and low enough that a slip of the finger is caught before it is paid for.
const MOST_SAMPLES: usize = 10_000;
const MOST_CLAIMS: usize = 100;
const MOST_IN_FLIGHT: usize = 10_000;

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

/// What a run asks for. A resumed run must have the same, apart from URLs, keys, [`Limits`], and
/// how replies are read and voted on.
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
    /// How answers are found and compared.
    pub answers: AnswerRules,
    /// Picks the answer in place of the plain vote, and gives a confidence.
    pub fitted_model: Option<Model>,
    /// With a fitted model, abstain below this confidence.
    pub min_confidence: f64,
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
            answers: AnswerRules::default(),
            fitted_model: None,
            min_confidence: 0.0,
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
        let holds =
            |prompt: &Option<String>, slot| prompt.as_ref().is_none_or(|text| text.contains(slot));
        require(
            (1..=MOST_SAMPLES).contains(&self.k),
            "k must be from 1 to 10,000",
        )?;
        require(
            (1..=MOST_CLAIMS).contains(&self.m),
            "m must be from 1 to 100",
        )?;
        require(
            (1..=MOST_IN_FLIGHT).contains(&self.limits.concurrency),
            "concurrency must be from 1 to 10,000",
        )?;
        require(
            self.temperature.is_none_or(f64::is_finite),
            "temperature must be finite",
        )?;
        require(
            self.top_p.is_none_or(f64::is_finite),
            "top_p must be finite",
        )?;
        require(
            holds(&self.sample_prompt, "{problem}"),
            "the sampling prompt must hold {problem}",
        )?;
        require(
            holds(&self.verify_prompt, "{problem}") && holds(&self.verify_prompt, "{claims}"),
            "the verifying prompt must hold {problem} and {claims}",
        )?;
        self.procedure()
            .validate()
            .map_err(|error| Error::Settings(error.to_string()))
    }

    pub(crate) fn procedure(&self) -> Procedure {
        let mut procedure = Procedure::new(self.k);
        procedure.m = self.m;
        procedure.stops_early = self.adaptive;
        procedure.verify = if self.verify_all {
            Verify::All
        } else {
            Verify::Lazily
        };
        procedure.answers = self.answers.clone();
        procedure.model = self.fitted_model.clone();
        procedure.min_confidence = self.min_confidence;
        procedure
    }
}
