//! `clr serve`: an OpenAI-compatible server that answers with the winner of a vote.

use std::{env, net::ToSocketAddrs, path::PathBuf};

use clr_llm::{Engine, Settings};
use clr_serve::{Error, Options, Server};

use crate::{
    live::{EngineArgs, Verify, allow_many_connections, ctrl_c},
    output::note,
    status::{Failure, Ran, Status},
};

const KEY_VARIABLE: &str = "CLR_SERVE_API_KEY";

#[derive(clap::Args)]
#[command(
    after_help = "The upstream's key is read from OPENAI_API_KEY; without one, each client's own is passed on. \
    The key that clients must send is read from CLR_SERVE_API_KEY."
)]
pub(crate) struct Args {
    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = 8080, value_name = "N")]
    port: u16,
    /// The address to listen on. Any but loopback needs CLR_SERVE_API_KEY
    #[arg(long, default_value = "127.0.0.1", value_name = "ADDRESS")]
    host: String,
    /// Use this model, whichever a request names
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Append every question, its samples and their signals to this problems file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Draw all K samples, and not only until the lead is safe
    #[arg(long)]
    no_adaptive: bool,
    /// Requests being answered at once; the next gets a 429
    #[arg(long, default_value_t = Options::default().max_in_flight, value_name = "N", help_heading = "Limits")]
    max_in_flight: usize,
    /// A larger request gets a 413
    #[arg(long, default_value_t = Options::default().max_body_bytes, value_name = "N", help_heading = "Limits")]
    max_body_bytes: usize,
    /// Upstream calls in flight; the rest wait
    #[arg(long, default_value_t = 4096, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000), help_heading = "Limits")]
    concurrency: u16,
    /// How often an upstream call is tried again
    #[arg(long, default_value_t = 2, value_name = "N", help_heading = "Limits")]
    retries: usize,
    #[command(flatten)]
    engine: EngineArgs,
}

impl Args {
    fn settings(&self) -> Result<Settings, Failure> {
        let mut settings = self.engine.settings(self.model.as_deref())?;
        settings.verifies = self
            .engine
            .verify
            .map_or(settings.needs_verdicts(), |verify| verify == Verify::Claims);
        settings.answers.kind = self
            .engine
            .answers
            .kind()
            .unwrap_or(clr_decide::AnswerKind::Auto);
        settings.adaptive = !self.no_adaptive;
        settings.sends_seed = false;
        settings.limits.concurrency = self.concurrency.into();
        settings.limits.retries = self.retries;
        Ok(settings)
    }
}

/// Listens from the moment of the call, so that no signal is missed.
#[cfg(unix)]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    let mut signal = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    Ok(async move { signal.recv().await.unwrap_or_default() })
}

#[cfg(not(unix))]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

pub(crate) fn run(args: &Args) -> Ran {
    let engine = Engine::new(args.settings()?)?;
    let host = args.host.trim_matches(['[', ']']);
    let address = (host, args.port)
        .to_socket_addrs()
        .ok()
        .and_then(Iterator::min);
    let address = address.ok_or_else(|| format!("`{host}` is no address of this machine"))?;
    let mut options = Options::default();
    options.api_key = env::var(KEY_VARIABLE).ok();
    options.log = args.log.clone();
    options.max_in_flight = args.max_in_flight;
    options.max_body_bytes = args.max_body_bytes;
    allow_many_connections();

    tokio::runtime::Runtime::new()?.block_on(async {
        let server = Server::bind(address, engine, options).map_err(|error| match error {
            Error::NeedsKey(_) => format!("{error}; set {KEY_VARIABLE}"),
            _ => error.to_string(),
        })?;
        let terminated = termination()?;
        note(format_args!("listening on http://{}/v1", server.address()));
        let shutdown = async {
            tokio::select! {
                () = terminated => {}
                () = ctrl_c() => {}
            }
            note("finishing the requests in flight; Ctrl-C ends them");
            tokio::spawn(async {
                ctrl_c().await;
                std::process::exit(130);
            });
        };
        server.run(shutdown).await?;
        Ok(Status::Clean)
    })
}
