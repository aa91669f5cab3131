//! The arguments of `clr solve`, and the settings that they make.

use std::{env, fs, path::PathBuf, time::Duration};

use clr_io::Location;
use clr_llm::{Endpoint, Settings};

use crate::answers::{AnswerArgs, probability};

#[derive(clap::Args)]
#[command(
    after_help = "The key is read from OPENAI_API_KEY, and that of another verifier from CLR_VERIFIER_API_KEY."
)]
pub(crate) struct Args {
    /// Questions, each with `id`, `problem` and optionally `gold`; `-` is standard input
    #[arg(required_unless_present = "question", requires = "out")]
    pub(super) file: Option<PathBuf>,
    /// One question, instead of a file
    #[arg(long, value_name = "TEXT", conflicts_with = "file")]
    pub(super) question: Option<String>,
    /// Such as http://127.0.0.1:8000/v1
    #[arg(
        long,
        env = "OPENAI_BASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    base_url: String,
    /// The model that writes the solutions
    #[arg(long, value_name = "NAME")]
    model: String,
    /// Samples for each problem
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    k: u16,
    /// Claims for each sample
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..=100))]
    m: u16,
    /// The problems file to write; its journal goes beside it [with --question: a new temporary
    /// file]
    #[arg(long, value_name = "FILE")]
    pub(super) out: Option<PathBuf>,
    /// Verify every sample, as `clr eval` and `clr fit` need
    #[arg(long)]
    verify_all: bool,
    /// Stop sampling once the lead is statistically safe (approximate)
    #[arg(long)]
    adaptive: bool,
    /// Pick the answer with a model from `clr fit`, which also gives a confidence
    #[arg(long, value_name = "FILE")]
    pub(super) strategy: Option<PathBuf>,
    /// Abstain when that confidence is below this
    #[arg(long, value_name = "P", requires = "strategy", value_parser = probability)]
    min_confidence: Option<f64>,
    /// Print a line of JSON for each problem
    #[arg(long)]
    pub(super) json: bool,

    /// Another model to check the claims
    #[arg(long, value_name = "NAME", help_heading = "Requests")]
    verifier_model: Option<String>,
    /// Another server to check the claims
    #[arg(long, value_name = "URL", help_heading = "Requests")]
    verifier_base_url: Option<String>,
    /// A file with your own sampling prompt, holding {problem} and perhaps {m}
    #[arg(long, value_name = "FILE", help_heading = "Requests")]
    sample_prompt: Option<PathBuf>,
    /// A file with your own verifying prompt, holding {problem}, {claims} and perhaps {m}
    #[arg(long, value_name = "FILE", help_heading = "Requests")]
    verify_prompt: Option<PathBuf>,
    /// Ask for JSON by schema instead of free text
    #[arg(long, help_heading = "Requests")]
    json_schema: bool,
    /// Each request's own seed is derived from this
    #[arg(long, default_value_t = 0, help_heading = "Requests")]
    seed: u64,
    /// Sent only if given
    #[arg(long, help_heading = "Requests")]
    temperature: Option<f64>,
    /// Sent only if given
    #[arg(long, help_heading = "Requests")]
    top_p: Option<f64>,
    /// Sent only if given
    #[arg(long, help_heading = "Requests")]
    top_k: Option<u32>,
    /// The token limit of one reply; sent only if given
    #[arg(long, value_name = "N", help_heading = "Requests")]
    max_tokens: Option<u32>,
    /// Its name in a request; OpenAI's reasoning models need max_completion_tokens
    #[arg(
        long,
        default_value = "max_tokens",
        value_name = "NAME",
        help_heading = "Requests"
    )]
    max_tokens_field: String,

    /// Requests in flight, across problems
    #[arg(long, default_value_t = 8, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000), help_heading = "Limits")]
    concurrency: u16,
    /// End this run after so many requests, retries included
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_calls: Option<u64>,
    /// End this run after so many tokens, prompts included
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_total_tokens: Option<u64>,
    /// How often a request is tried again
    #[arg(long, default_value_t = 6, value_name = "N", help_heading = "Limits")]
    retries: usize,
    /// How long one request may take
    #[arg(long, default_value_t = 1800, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Limits")]
    timeout: u32,

    #[command(flatten)]
    pub(super) answers: AnswerArgs,
}

fn read_prompt(path: Option<&PathBuf>) -> Result<Option<String>, clr_io::Error> {
    let Some(path) = path else { return Ok(None) };
    let text = fs::read_to_string(path).map_err(|cause| Location::of(path).io_error(cause))?;
    Ok(Some(text))
}

impl Args {
    fn verifier(&self, sampler: &Endpoint) -> Endpoint {
        let url = self.verifier_base_url.as_ref().unwrap_or(&self.base_url);
        let mut verifier = Endpoint::new(url, self.verifier_model.as_ref().unwrap_or(&self.model));
        verifier.api_key = env::var("CLR_VERIFIER_API_KEY").ok();
        // One server's key is never sent to another.
        if verifier.api_key.is_none() && *url == sampler.base_url {
            verifier.api_key = sampler.api_key.clone();
        }
        verifier
    }

    pub(super) fn settings(&self) -> Result<Settings, clr_io::Error> {
        let mut sampler = Endpoint::new(&self.base_url, &self.model);
        sampler.api_key = env::var("OPENAI_API_KEY").ok();
        let mut settings = Settings::new(sampler, self.k.into());
        settings.verifier = self.verifier(&settings.sampler);
        settings.m = self.m.into();
        settings.verify_all = self.verify_all;
        settings.adaptive = self.adaptive;
        settings.answers = self.answers.rules();
        if let Some(path) = &self.strategy {
            settings.fitted_model = Some(clr_io::read_json(path)?);
        }
        settings.min_confidence = self.min_confidence.unwrap_or(0.0);

        settings.sample_prompt = read_prompt(self.sample_prompt.as_ref())?;
        settings.verify_prompt = read_prompt(self.verify_prompt.as_ref())?;
        settings.json_schema = self.json_schema;
        settings.seed = self.seed;
        settings.temperature = self.temperature;
        settings.top_p = self.top_p;
        settings.top_k = self.top_k;
        settings.max_tokens = self.max_tokens;
        settings.max_tokens_field = self.max_tokens_field.clone();

        settings.limits.concurrency = self.concurrency.into();
        settings.limits.max_calls = self.max_calls;
        settings.limits.max_total_tokens = self.max_total_tokens;
        settings.limits.retries = self.retries;
        settings.limits.timeout = Duration::from_secs(self.timeout.into());
        Ok(settings)
    }

    /// The flags with which `clr vote` gives the same answers on the output, each after a space.
    pub(super) fn voting_flags(&self) -> String {
        let mut flags = self.answers.comparing_flags();
        if let Some(path) = &self.strategy {
            flags += &format!(" --model {}", path.display());
        }
        if let Some(least) = self.min_confidence {
            flags += &format!(" --min-confidence {least}");
        }
        flags
    }
}
