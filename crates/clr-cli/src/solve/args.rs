//! The arguments of `clr solve`, and the settings that they make.

use std::path::PathBuf;

use clr_llm::Settings;

use crate::{live::EngineArgs, status::Failure};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Questions, each with `id`, `problem` or `messages`, and optionally `gold`; `-` is standard
    /// input
    #[arg(required_unless_present = "question", requires = "out")]
    pub(super) file: Option<PathBuf>,
    /// One question, instead of a file
    #[arg(long, value_name = "TEXT", conflicts_with = "file")]
    pub(super) question: Option<String>,
    /// The model that writes the solutions
    #[arg(long, value_name = "NAME", required_unless_present = "generator")]
    model: Option<String>,
    /// The problems file to write; its journal goes beside it [with --question: a new temporary
    /// file]
    #[arg(long, value_name = "FILE")]
    pub(super) out: Option<PathBuf>,
    /// Stop sampling once the lead is statistically safe (approximate). --stop-at and --first imply it
    #[arg(long)]
    adaptive: bool,
    /// Print a line of JSON for each problem
    #[arg(long)]
    pub(super) json: bool,
    /// Each request's own seed is derived from this
    #[arg(long, default_value_t = 0, help_heading = "Requests")]
    seed: u64,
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
    #[command(flatten)]
    pub(super) engine: EngineArgs,
}

impl Args {
    pub(super) fn settings(&self) -> Result<Settings, Failure> {
        let mut settings = self.engine.settings(self.model.as_deref(), Settings::new)?;
        settings.adaptive |= self.adaptive;
        settings.seed = Some(self.seed);
        settings.limits.concurrency = self.concurrency.into();
        settings.limits.max_calls = self.max_calls;
        settings.limits.max_total_tokens = self.max_total_tokens;
        settings.limits.votes_at_cap = self.question.is_some();
        settings.limits.retries = self.retries;
        Ok(settings)
    }
}
