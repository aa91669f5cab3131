//! What a run asks for, and the limits that it keeps to.

use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use clr_decide::{AnswerKind, Learned, Method, Procedure, Rules, SignalChoice, Verify};
use clr_record::{Conversation, Signal, is_same_name, log_probs};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    error::Error,
    headers::{self, Forwarded},
    sources::{Generator, Scorer},
};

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
    /// Sent as a bearer token, and blanked in whatever error the server gives.
    pub api_key: Option<String>,
    /// Names and values to send with every request. The values are blanked as keys are.
    pub headers: Vec<(String, String)>,
    /// What a client of ours sent, to be passed on.
    pub forwarded: Option<Arc<Forwarded>>,
}

impl Endpoint {
    /// An endpoint without a key.
    pub fn new(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            model: model.into(),
            api_key: None,
            headers: Vec::new(),
            forwarded: None,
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

/// Where a sample's claims come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Claims {
    /// Inline for a plain question, and separate for a conversation.
    #[default]
    Auto,
    /// The call that solves the problem lists them too, as in the paper.
    Inline,
    /// A call of their own draws them from the reply, and only if it is to be verified.
    Separate,
}

impl FromStr for Claims {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name(name, "claims must be auto, inline or separate")
    }
}

/// What a user asks to have checked, under the names that `--verify` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Checks {
    /// Claims are checked, and each sample is weighed by its verdicts.
    Claims,
    /// Samples are only counted.
    None,
}

impl FromStr for Checks {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name(name, "verify must be claims or none")
    }
}

/// The variant that serde knows by `name`, in any letter case.
fn by_name<T: DeserializeOwned>(name: &str, rule: &str) -> Result<T, Error> {
    serde_json::from_value(name.to_lowercase().into()).map_err(|_| Error::Settings(rule.into()))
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
    /// If there are any, they write the solutions in place of the sampler.
    pub generators: Vec<Generator>,
    /// Each gives a signal on every sample that has an answer, or on those that a strategy names.
    pub scorers: Vec<Scorer>,
    /// Samples for each problem and generator, from 1 to 10,000 in all.
    pub k: usize,
    /// Each request's own seed is derived from this (0).
    pub seed: u64,
    /// Whether to send a seed where the conversation has none (true).
    pub sends_seed: bool,
    /// Whether claims are checked at all (true). Without that, members are counted.
    pub verifies: bool,
    /// Where the claims come from.
    pub claims: Claims,
    /// Ask for log-probs, which give free signals.
    pub logprobs: bool,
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
    /// Sent only if set. On vLLM and SGLang, -1 turns it off.
    pub top_k: Option<i64>,
    /// Sent only if set, under the name in `max_tokens_field`.
    pub max_tokens: Option<u32>,
    /// `max_tokens` at first. OpenAI's reasoning models need `max_completion_tokens`.
    pub max_tokens_field: String,
    /// How answers are found, compared and weighed. What they leave open, the strategy may say.
    /// Their exponent is also the number of claims for each sample, from 1 to 100.
    pub rules: Rules,
    /// The kind of answer where neither names one. Without it, that is `auto` for a conversation
    /// and `math` for a plain question.
    pub default_kind: Option<AnswerKind>,
    /// A fitted model picks the answer and gives a confidence. A strategy also says what to buy.
    pub strategy: Option<Learned>,
    /// With either, abstain below this confidence.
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
    /// After this long, a question is decided on what has arrived.
    pub deadline: Option<Duration>,
    /// After so many requests for one question, it is decided on what has arrived.
    pub max_question_calls: Option<u64>,
    /// After so many tokens for one question, prompts included, it is decided on what has arrived.
    pub max_question_tokens: Option<u64>,
    /// At a job's own caps, decide the open questions on what has arrived, rather than leave them.
    pub votes_at_cap: bool,
}

impl Settings {
    /// `k` samples from `sampler`, which also verifies.
    pub fn new(sampler: Endpoint, k: usize) -> Self {
        Self {
            verifier: sampler.clone(),
            sampler,
            k,
            seed: 0,
            generators: Vec::new(),
            scorers: Vec::new(),
            sends_seed: true,
            verifies: true,
            claims: Claims::Auto,
            logprobs: false,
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
            rules: Rules::default(),
            default_kind: None,
            strategy: None,
            min_confidence: 0.0,
            limits: Limits {
                concurrency: 8,
                max_calls: None,
                max_total_tokens: None,
                retries: 6,
                timeout: Duration::from_secs(1800),
                deadline: None,
                max_question_calls: None,
                max_question_tokens: None,
                votes_at_cap: false,
            },
        }
    }

    /// The defaults of `clr serve`, where a caller waits: it stops early, verifies nothing, sends no
    /// seed, tries a request again only twice, and takes answers of any kind.
    pub fn for_serving(sampler: Endpoint, k: usize) -> Self {
        let mut settings = Self {
            adaptive: true,
            verifies: false,
            sends_seed: false,
            default_kind: Some(AnswerKind::Auto),
            ..Self::new(sampler, k)
        };
        settings.limits.concurrency = 4096;
        settings.limits.retries = 2;
        settings
    }

    /// Turns the checking of claims on or off as `asked`. If nobody asked, it is turned on where
    /// the vote needs verdicts, so call this after the strategy and the signals are set.
    pub fn set_checks(&mut self, asked: Option<Checks>) {
        self.verifies = match asked {
            Some(checks) => checks == Checks::Claims,
            None => self.verifies || self.needs_verdicts(),
        };
    }

    /// The rules that the strategy holds, if there is one.
    pub(crate) fn held_rules(&self) -> Result<Rules, Error> {
        let held = self.strategy.as_ref().map(Learned::rules).transpose();
        let held = held.map_err(|error| Error::Settings(error.to_string()))?;
        Ok(held.unwrap_or_default())
    }

    /// How many claims each sample is asked for, which is also the exponent.
    pub(crate) fn m(&self) -> usize {
        self.rules.config().m
    }

    /// The kind of answer, where that does not depend on the conversation.
    pub(crate) fn kind(&self) -> Option<AnswerKind> {
        self.rules.kind.or(self.default_kind)
    }

    /// The sampler's, the verifier's and each generator's.
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        let generators = self.generators.iter().map(|generator| &generator.endpoint);
        [&self.sampler, &self.verifier]
            .into_iter()
            .chain(generators)
    }

    pub(crate) fn scorer(&self, name: &str) -> Option<&Scorer> {
        self.scorers
            .iter()
            .find(|scorer| is_same_name(&scorer.name, name))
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
            (1..=MOST_SAMPLES).contains(&self.k.saturating_mul(self.generators.len().max(1))),
            "k must be from 1 to 10,000",
        )?;
        require(
            (1..=MOST_CLAIMS).contains(&self.m()),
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
        require(
            self.verifies || !self.verify_all,
            "to verify all samples, claims must be checked",
        )?;
        require(
            self.limits.deadline != Some(Duration::ZERO),
            "the deadline must be above 0",
        )?;
        for header in self.endpoints().flat_map(|endpoint| &endpoint.headers) {
            headers::parsed(header)?;
        }
        self.check_names()?;
        self.procedure()
            .validate()
            .map_err(|error| Error::Settings(error.to_string()))
    }

    fn check_names(&self) -> Result<(), Error> {
        let scorers = || self.scorers.iter().map(|scorer| scorer.name.as_str());
        let names: Vec<&str> = self
            .generators
            .iter()
            .map(|generator| generator.name.as_str())
            .chain(scorers())
            .collect();
        if let Some(place) = (0..names.len()).find(|&place| {
            names[..place]
                .iter()
                .any(|earlier| is_same_name(earlier, names[place]))
        }) {
            return Err(Error::Settings(format!(
                "the name `{}` is given twice",
                names[place]
            )));
        }
        let is_collected = |name: &str| match name {
            _ if scorers().any(|scorer| is_same_name(scorer, name)) => true,
            Signal::VERDICTS => self.verifies,
            _ => name.starts_with(log_probs::PREFIX),
        };
        match self.signals_read().find(|name| !is_collected(name)) {
            Some(Signal::VERDICTS) => Err(Error::Settings(
                "the vote reads verdicts, so claims must be checked".into(),
            )),
            Some(name) => Err(Error::Settings(format!(
                "the vote reads the signal `{name}`, so it needs a scorer of that name"
            ))),
            None => Ok(()),
        }
    }

    fn signals_read(&self) -> impl Iterator<Item = &str> {
        self.strategy
            .iter()
            .flat_map(Learned::signals)
            .chain(self.rules.signals.iter().map(SignalChoice::name))
    }

    /// Whether `verify_all`, the strategy or the chosen signals take claims to be checked.
    fn needs_verdicts(&self) -> bool {
        let has_a_scorer = self
            .scorers
            .iter()
            .any(|scorer| scorer.name == Signal::VERDICTS);
        self.verify_all || !has_a_scorer && self.signals_read().any(|name| name == Signal::VERDICTS)
    }

    pub(crate) fn wants_log_probs(&self) -> bool {
        self.logprobs
            || self
                .signals_read()
                .any(|name| name.starts_with(log_probs::PREFIX))
    }

    pub(crate) fn has_inline_claims(&self, conversation: &Conversation) -> bool {
        match self.claims {
            Claims::Auto => conversation.is_plain() && self.verifies,
            Claims::Inline => true,
            Claims::Separate => false,
        }
    }

    pub(crate) fn procedure(&self) -> Procedure {
        let mut procedure = Procedure::new(self.k);
        procedure.stops_early = self.adaptive;
        procedure.verify = match self.verify_all {
            true => Verify::All,
            false if self.verifies && !self.rules.ignores_verdicts() => Verify::Lazily,
            false => Verify::None,
        };
        procedure.generators = self
            .generators
            .iter()
            .map(|generator| generator.name.clone())
            .collect();
        procedure.scorers = self
            .scorers
            .iter()
            .map(|scorer| scorer.name.clone())
            .collect();
        procedure.rules = self.rules.clone();
        if self.strategy.is_none() {
            procedure.rules.scale_signals_for(Method::Clr);
        }
        procedure.learned = self.strategy.clone();
        procedure.min_confidence = self.min_confidence;
        procedure
    }

    pub(crate) fn procedure_for(&self, conversation: &Conversation) -> Procedure {
        let mut procedure = self.procedure();
        // Our own prompt asks for a marked answer.
        procedure.rules.kind = self.kind().or(Some(match conversation.is_plain() {
            true => AnswerKind::Math,
            false => AnswerKind::Auto,
        }));
        procedure.rules = procedure.rules.for_question(&conversation.question_end());
        procedure
    }
}
