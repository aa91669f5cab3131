//! The arguments that `clr solve` and `clr serve` share, and the settings that they make.

use std::{fs, path::PathBuf, time::Duration};

use clap::{Arg, Command};
use clr_decide::SignalChoice;
use clr_io::Location;
use clr_llm::{Claims, Effort, Endpoint, Scorer, Settings};

use super::sources::{GeneratorArg, endpoint, key_in, scorer};
use crate::{answers::AnswerArgs, status::Failure};

const DEFAULT_K: usize = 8;

#[derive(clap::Args)]
pub(crate) struct EngineArgs {
    /// The model server, such as http://127.0.0.1:8000/v1
    #[arg(
        long,
        env = "OPENAI_BASE_URL",
        hide_env_values = true,
        value_name = "URL",
        required_unless_present = "generator"
    )]
    base_url: Option<String>,
    /// The environment variable that holds its key. An empty name means no key [default: OPENAI_API_KEY]
    #[arg(long, value_name = "VARIABLE")]
    api_key_env: Option<String>,
    #[command(flatten)]
    effort: Effort,
    /// How many claims each sample makes, which is also the exponent of its mean verdict
    /// [default: 5, or what the strategy says]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=100))]
    m: Option<u16>,
    /// A strategy from `clr tune`, or a model from `clr fit`. Either gives a confidence
    #[arg(long, value_name = "FILE")]
    pub(crate) strategy: Option<PathBuf>,

    /// One of several models (repeatable): NAME or NAME=URL, and after commas any of model=M,
    /// key=VARIABLE, price=P a call, and prompt-price=P and completion-price=P a million tokens
    #[arg(long, value_name = "NAME[=URL][,...]", help_heading = "Signals")]
    generator: Vec<GeneratorArg>,
    /// A service that scores each reply, such as a reward model (repeatable)
    #[arg(long, value_name = "NAME=URL", value_parser = scorer, help_heading = "Signals")]
    scorer: Vec<Scorer>,
    /// Ask for log-probs, and keep the signals that they give
    #[arg(long, help_heading = "Signals")]
    logprobs: bool,
    /// Vote by this signal in place of the claims' verdicts; SCALE is logit, log, relative or LOW..HIGH
    #[arg(long, value_name = "NAME[:SCALE]", help_heading = "Signals")]
    signal: Vec<SignalChoice>,

    /// Where claims come from: inline, in the call that solves; separate, from a call of their own;
    /// or auto, which is inline only for a plain question
    #[arg(
        long,
        value_name = "FORM",
        default_value = "auto",
        help_heading = "Requests"
    )]
    claims: Claims,
    /// A header for --base-url. One that is named like a credential is kept as secret as a key (repeatable)
    #[arg(long, value_name = "'NAME: VALUE'", help_heading = "Requests")]
    header: Vec<String>,
    /// Another model to draw and check the claims
    #[arg(long, value_name = "NAME", help_heading = "Requests")]
    verifier_model: Option<String>,
    /// Another server to draw and check the claims
    #[arg(long, value_name = "URL", help_heading = "Requests")]
    verifier_base_url: Option<String>,
    /// The environment variable that holds the verifier's key [default: CLR_VERIFIER_API_KEY]
    #[arg(long, value_name = "VARIABLE", help_heading = "Requests")]
    verifier_api_key_env: Option<String>,
    /// A file with your own sampling prompt, holding {problem} and perhaps {m}
    #[arg(long, value_name = "FILE", help_heading = "Requests")]
    sample_prompt: Option<PathBuf>,
    /// A file with your own verifying prompt, holding {problem}, {claims} and perhaps {m}
    #[arg(long, value_name = "FILE", help_heading = "Requests")]
    verify_prompt: Option<PathBuf>,
    /// In the built-in prompts, ask for JSON by schema instead of free text
    #[arg(long, help_heading = "Requests")]
    json_schema: bool,
    /// The sampling temperature. A conversation's own wins [default: the server's]
    #[arg(long, help_heading = "Requests")]
    temperature: Option<f64>,
    /// The probability mass to sample from. A conversation's own wins [default: the server's]
    #[arg(long, help_heading = "Requests")]
    top_p: Option<f64>,
    /// How many tokens to sample from; -1 means all on vLLM and SGLang [default: the server's]
    #[arg(long, allow_negative_numbers = true, value_parser = -1..=i64::from(u32::MAX), help_heading = "Requests")]
    top_k: Option<i64>,
    /// The token limit of one reply [default: the server's]
    #[arg(long, value_name = "N", help_heading = "Requests")]
    max_tokens: Option<u32>,
    /// The name of that limit in a request; OpenAI's reasoning models need max_completion_tokens
    #[arg(
        long,
        default_value = "max_tokens",
        value_name = "NAME",
        help_heading = "Requests"
    )]
    max_tokens_field: String,

    /// How long one request may take
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Limits")]
    timeout: Option<u32>,
    #[command(flatten)]
    answers: AnswerArgs,
}

/// Shows the defaults of one command on the flags that both have. They are not clap's own, since a
/// flag that is not given may be settled by a strategy or by another flag.
pub(crate) fn showing_defaults(
    command: Command,
    verify: &str,
    timeout: Duration,
    answer: &str,
    stop_at: &str,
) -> Command {
    let showing = |default: String| {
        move |flag: Arg| {
            let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
            let text = help.split(" [default").next().unwrap_or_default();
            flag.help(format!("{text} [default: {default}]"))
        }
    };
    command
        .mut_arg("k", showing(DEFAULT_K.to_string()))
        .mut_arg("verify", showing(verify.into()))
        .mut_arg("timeout", showing(timeout.as_secs().to_string()))
        .mut_arg("answer", showing(answer.into()))
        .mut_arg("stop_at", showing(stop_at.into()))
}

fn read_prompt(path: Option<&PathBuf>) -> Result<Option<String>, clr_io::Error> {
    let Some(path) = path else { return Ok(None) };
    let text = fs::read_to_string(path).map_err(|cause| Location::of(path).io_error(cause))?;
    Ok(Some(text))
}

impl EngineArgs {
    /// The `defaults` of a command, changed as the flags say. The first generator stands in for a
    /// server or a verifier that is not named.
    pub(crate) fn settings(
        &self,
        model: Option<&str>,
        defaults: fn(Endpoint, usize) -> Settings,
    ) -> Result<Settings, Failure> {
        let mut sampler = Endpoint::new(
            self.base_url.clone().unwrap_or_default(),
            model.unwrap_or_default(),
        );
        sampler.api_key = key_in(self.api_key_env.as_deref(), "OPENAI_API_KEY")?;
        // Clap's own error would show the value.
        for header in &self.header {
            let (name, value) = header
                .split_once(':')
                .ok_or("--header must look like 'NAME: VALUE'")?;
            sampler.headers.push((name.into(), value.into()));
        }
        let generators: Vec<_> = self
            .generator
            .iter()
            .map(|given| given.generator(&sampler))
            .collect::<Result<_, _>>()?;
        let first = generators
            .first()
            .map(|generator| generator.endpoint.clone());
        let checker = first
            .clone()
            .filter(|_| model.is_none() || self.base_url.is_none())
            .unwrap_or(sampler.clone());
        let verifier_model = self
            .verifier_model
            .as_deref()
            .or(model)
            .unwrap_or(&checker.model);
        let verifier = endpoint(
            self.verifier_base_url.as_deref(),
            verifier_model,
            key_in(self.verifier_api_key_env.as_deref(), "CLR_VERIFIER_API_KEY")?,
            &checker,
        );
        if let Some(first) = first.filter(|_| self.base_url.is_none()) {
            sampler = first;
        }

        let mut settings = defaults(sampler, DEFAULT_K);
        settings.verifier = verifier;
        settings.generators = generators;
        settings.scorers = self.scorer.clone();
        settings.logprobs = self.logprobs;
        settings.rules = self.answers.rules();
        settings.rules.signals = self.signal.clone();
        settings.rules.m = self.m.map(usize::from);
        settings.claims = self.claims;
        settings.strategy = self
            .strategy
            .as_deref()
            .map(clr_io::read_json)
            .transpose()?;
        self.effort.apply_to(&mut settings)?;
        self.shape_requests(&mut settings)?;
        let timeout = self
            .timeout
            .map(|seconds| Duration::from_secs(seconds.into()));
        settings.limits.set_timeout(timeout);
        Ok(settings)
    }

    fn shape_requests(&self, settings: &mut Settings) -> Result<(), Failure> {
        settings.wording.sample_prompt = read_prompt(self.sample_prompt.as_ref())?;
        settings.wording.verify_prompt = read_prompt(self.verify_prompt.as_ref())?;
        settings.wording.json_schema = self.json_schema;
        settings.sampling.temperature = self.temperature;
        settings.sampling.top_p = self.top_p;
        settings.sampling.top_k = self.top_k;
        settings.sampling.max_tokens = self.max_tokens;
        settings.sampling.max_tokens_field = self.max_tokens_field.clone();
        Ok(())
    }

    /// The flags with which `clr vote` gives the same answers on the output, each after a space.
    pub(crate) fn voting_flags(&self) -> String {
        let mut flags = String::new();
        flags.extend(
            self.strategy
                .iter()
                .map(|path| format!(" --strategy {}", path.display())),
        );
        flags.extend(
            self.effort
                .min_confidence
                .map(|least| format!(" --min-confidence {least}")),
        );
        flags
    }
}
