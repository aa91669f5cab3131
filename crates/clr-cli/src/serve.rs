//! `clr serve`: a server that answers with the winner of a vote.

use std::{env, net::ToSocketAddrs, path::PathBuf, time::Duration};

use clap::{Arg, ArgAction, Command, builder::BoolishValueParser};
use clr_llm::{Endpoint, Engine, Limits, Settings};
use clr_serve::{Error, Options, Server, When};
use tracing::Level;

use crate::{
    live::{EngineArgs, allow_many_connections, ctrl_c, seconds, showing_defaults},
    output::note,
    status::{Failure, Ran, Status},
};

const KEY_VARIABLE: &str = "CLR_SERVE_API_KEY";
/// If so many lines wait for a reader of standard error, more are dropped.
const MOST_LINES_WAITING: usize = 4096;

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
    /// When to vote: auto, always or never. auto relays a stream that has no tools and no format, and a
    /// temperature above 1, unless you name a kind of answer, choices, a verifier or a strategy
    #[arg(long, default_value = "auto", value_name = "WHEN", value_parser = when)]
    vote: When,
    /// Append every question, its samples and their signals to this problems file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Write a line to standard error for each request, with its route, status and time
    #[arg(long)]
    access_log: bool,
    /// Draw all K samples, and not only until the lead is safe
    #[arg(long)]
    no_adaptive: bool,
    /// Requests being answered at once; the next gets a 429
    #[arg(long, default_value_t = Options::default().max_in_flight, value_name = "N", help_heading = "Limits")]
    max_in_flight: usize,
    /// A larger request gets a 413
    #[arg(long, default_value_t = Options::default().max_body_bytes, value_name = "N", help_heading = "Limits")]
    max_body_bytes: usize,
    /// The budget for all requests and replies that are held at once; past it a request gets a 429
    #[arg(long, default_value_t = Options::default().max_memory_bytes, value_name = "N", help_heading = "Limits")]
    max_memory_bytes: usize,
    /// Close a connection whose next headers take longer, or whose client reads nothing for so long
    #[arg(long, default_value = "30", value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    idle_timeout: Duration,
    /// A body that takes longer to come gets a 408
    #[arg(long, default_value = "60", value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    body_timeout: Duration,
    /// How long requests may go on after SIGTERM or Ctrl-C
    #[arg(long, default_value = "25", value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    shutdown_timeout: Duration,
    /// Upstream calls in flight; the rest wait
    #[arg(long, default_value_t = default_limits().concurrency as u16, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000), help_heading = "Limits")]
    concurrency: u16,
    /// How often an upstream call is tried again, once another sample has come
    #[arg(long, default_value_t = default_limits().retries, value_name = "N", help_heading = "Limits")]
    retries: usize,
    #[command(flatten)]
    engine: EngineArgs,
}

fn when(text: &str) -> Result<When, &'static str> {
    text.parse().map_err(|_| "expected auto, always or never")
}

fn default_limits() -> Limits {
    Settings::for_serving(Endpoint::new("", ""), 1).limits
}

/// Gives the flags their variables, and shows the defaults of serving.
pub(crate) fn with_its_defaults(command: Command) -> Command {
    showing_defaults(
        command,
        "none",
        default_limits().timeout,
        "auto",
        "0.8, but 0.95 where anything is verified",
    )
    .mut_args(with_a_variable)
}

/// Lets `CLR_SERVE_MAX_IN_FLIGHT` stand for `--max-in-flight`. Several values go on a line each.
fn with_a_variable(flag: Arg) -> Arg {
    let Some(name) = flag.get_long().filter(|_| flag.get_env().is_none()) else {
        return flag;
    };
    let variable = format!("CLR_SERVE_{}", name.to_uppercase().replace('-', "_"));
    let flag = flag.env(variable).hide_env_values(true);
    match flag.get_action() {
        ArgAction::SetTrue => flag.value_parser(BoolishValueParser::new()),
        ArgAction::Append if flag.get_value_delimiter().is_none() => flag.value_delimiter('\n'),
        _ => flag,
    }
}

impl Args {
    /// `share` is that of the file handles.
    fn options(&self, share: usize) -> Options {
        let mut options = Options::default();
        options.api_key = env::var(KEY_VARIABLE).ok();
        options.vote = self.vote;
        options.log = self.log.clone();
        options.max_in_flight = self.max_in_flight;
        options.max_connections = options.max_connections.max(self.max_in_flight).min(share);
        options.max_body_bytes = self.max_body_bytes;
        options.max_memory_bytes = self.max_memory_bytes;
        options.idle_timeout = self.idle_timeout;
        options.body_timeout = self.body_timeout;
        options.shutdown_timeout = self.shutdown_timeout;
        options
    }

    fn settings(&self, share: usize) -> Result<Settings, Failure> {
        let mut settings = self
            .engine
            .settings(self.model.as_deref(), Settings::for_serving)?;
        settings.adaptive &= !self.no_adaptive;
        let limits = &mut settings.limits;
        limits.concurrency = share.min(self.concurrency.into());
        limits.retries = self.retries;
        Ok(settings)
    }
}

/// Listens from the moment of the call, so that no signal is missed.
#[cfg(unix)]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    // Tools that rotate logs send this. The log is opened anew for each line, so it needs no answer.
    drop(signal(SignalKind::hangup())?);
    let mut signal = signal(SignalKind::terminate())?;
    Ok(async move { signal.recv().await.unwrap_or_default() })
}

#[cfg(not(unix))]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

pub(crate) fn run(args: &Args) -> Ran {
    // With huge pages, each thread holds megabytes that the memory budget does not count.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let share = Options::share_of_handles(allow_many_connections());
    let engine = Engine::new(args.settings(share)?)?;
    let host = args.host.trim_matches(['[', ']']);
    let address = (host, args.port)
        .to_socket_addrs()
        .ok()
        .and_then(Iterator::min);
    let address = address.ok_or_else(|| format!("`{host}` is no address of this machine"))?;
    let options = args.options(share);
    // A full pipe must not stop the server.
    let (stderr, _flushing) = tracing_appender::non_blocking::NonBlockingBuilder::default()
        .buffered_lines_limit(MOST_LINES_WAITING)
        .finish(std::io::stderr());
    let level = if args.access_log {
        Level::INFO
    } else {
        Level::WARN
    };
    tracing_subscriber::fmt()
        .with_writer(stderr)
        .with_max_level(level)
        .with_target(false)
        .init();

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
