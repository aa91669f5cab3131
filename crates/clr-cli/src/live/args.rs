//! The arguments that `clr solve` and `clr serve` share, and the settings that they make.

use std::{env, fs, path::PathBuf, time::Duration};

use clap::{Arg, Command};
use clr_decide::SignalChoice;
use clr_io::Location;
use clr_llm::{Checks, Claims, Endpoint, Scorer, Settings};

use super::sources::{GeneratorArg, endpoint, scorer};
use crate::{
    answers::{AnswerArgs, probability},
    status::Failure,
};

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
    /// The most samples for each problem, from each generator
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    k: u16,
    /// Stop drawing samples once the lead is this sure; above 0.5 and below 1
    #[arg(long, value_name = "P")]
    stop_at: Option<f64>,
    /// The size of the first round, after which the pool doubles. More is quicker and dearer [default:
    /// the fewest that could end the vote]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    first: Option<u16>,
    /// How many claims each sample makes, which is also the exponent of its mean verdict
    /// [default: 5, or what the strategy says]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=100))]
    m: Option<u16>,
    /// What to verify: `claims` weighs each sample by its verdicts, and `none` only counts answers
    #[arg(long, value_name = "WHAT")]
    verify: Option<Checks>,
    /// Verify every sample, even after the winner is certain. Use it to collect data for `clr eval`,
    /// `fit` and `tune`
    #[arg(long)]
    verify_all: bool,
    /// A strategy from `clr tune`, or a model from `clr fit`. Either gives a confidence
    #[arg(long, value_name = "FILE")]
    pub(crate) strategy: Option<PathBuf>,
    /// Abstain when that confidence is below this
    #[arg(long, value_name = "P", requires = "strategy", value_parser = probability)]
    min_confidence: Option<f64>,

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

    /// Decide a question on what has arrived after so long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    deadline: Option<Duration>,
    /// Decide a question on what has arrived after so many requests, retries included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_question_calls: Option<u64>,
    /// Decide a question on what has arrived after so many tokens, prompts included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_question_tokens: Option<u64>,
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
        .mut_arg("verify", showing(verify.into()))
        .mut_arg("timeout", showing(timeout.as_secs().to_string()))
        .mut_arg("answer", showing(answer.into()))
        .mut_arg("stop_at", showing(stop_at.into()))
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0")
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
        sampler.api_key = env::var("OPENAI_API_KEY")
            .ok()
            .filter(|key| !key.trim().is_empty());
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
            env::var("CLR_VERIFIER_API_KEY").ok(),
            &checker,
        );
        if let Some(first) = first.filter(|_| self.base_url.is_none()) {
            sampler = first;
        }

        let mut settings = defaults(sampler, self.k.into());
        settings.verifier = verifier;
        settings.generators = generators;
        settings.scorers = self.scorer.clone();
        settings.logprobs = self.logprobs;
        settings.rules = self.answers.rules();
        settings.rules.signals = self.signal.clone();
        settings.rules.m = self.m.map(usize::from);
        settings.stop_at = self.stop_at;
        settings.first = self.first.map(usize::from);
        settings.adaptive |= self.stop_at.is_some() || self.first.is_some();
        settings.claims = self.claims;
        settings.strategy = self
            .strategy
            .as_deref()
            .map(clr_io::read_json)
            .transpose()?;
        settings.min_confidence = self.min_confidence.unwrap_or(0.0);
        settings.set_checks(self.verify, self.verify_all)?;
        self.shape_requests(&mut settings)?;
        let timeout = self
            .timeout
            .map(|seconds| Duration::from_secs(seconds.into()));
        settings.limits.set_times(timeout, self.deadline);
        settings.limits.max_question_calls = self.max_question_calls;
        settings.limits.max_question_tokens = self.max_question_tokens;
        Ok(settings)
    }

    fn shape_requests(&self, settings: &mut Settings) -> Result<(), Failure> {
        settings.sample_prompt = read_prompt(self.sample_prompt.as_ref())?;
        settings.verify_prompt = read_prompt(self.verify_prompt.as_ref())?;
        settings.json_schema = self.json_schema;
        settings.temperature = self.temperature;
        settings.top_p = self.top_p;
        settings.top_k = self.top_k;
        settings.max_tokens = self.max_tokens;
        settings.max_tokens_field = self.max_tokens_field.clone();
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
            self.min_confidence
                .map(|least| format!(" --min-confidence {least}")),
        );
        flags
    }
}
