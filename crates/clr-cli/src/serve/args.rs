//! The settings of `clr serve`. Each is written here once, as a flag, and is thereby a variable and a key of the
//! file too.

use std::{env, path::PathBuf, time::Duration};

use clap::{Arg, ArgAction, Command, builder::BoolishValueParser};
use clr_llm::{Endpoint, Engine, Limits, Settings, parsers::seconds};
use clr_serve::{Options, Policy, Route};

use crate::{
    live::{EngineArgs, showing_defaults},
    status::Failure,
};

pub(super) const KEY_VARIABLE: &str = "CLR_SERVE_API_KEY";

// What is about the listening server itself.
#[derive(clap::Args, PartialEq)]
#[command(next_help_heading = "The server, which no route can change")]
pub(super) struct ServerArgs {
    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = 8080, value_name = "N")]
    pub(super) port: u16,
    /// The address to listen on. Any but loopback needs CLR_SERVE_API_KEY
    #[arg(long, default_value = "127.0.0.1", value_name = "ADDRESS")]
    pub(super) host: String,
    /// Write a line to standard error for each request, with its route, path, status and time
    #[arg(long)]
    pub(super) access_log: bool,
    /// Requests being answered at once; the next gets a 429
    #[arg(long, default_value_t = Options::default().max_in_flight, value_name = "N")]
    max_in_flight: usize,
    /// A larger request gets a 413
    #[arg(long, default_value_t = Options::default().max_body_bytes, value_name = "N")]
    max_body_bytes: usize,
    /// The budget for all requests and replies that are held at once; past it a request gets a 429
    #[arg(long, default_value_t = Options::default().max_memory_bytes, value_name = "N")]
    max_memory_bytes: usize,
    /// Close a connection whose next headers take longer, or whose client reads nothing for so long
    #[arg(long, default_value = "30", value_name = "SECONDS", value_parser = seconds)]
    idle_timeout: Duration,
    /// A body that takes longer to come gets a 408
    #[arg(long, default_value = "60", value_name = "SECONDS", value_parser = seconds)]
    body_timeout: Duration,
    /// How long requests and shadows may go on after SIGTERM or Ctrl-C
    #[arg(long, default_value = "25", value_name = "SECONDS", value_parser = seconds)]
    shutdown_timeout: Duration,
}

// What each route can have its own of.
#[derive(clap::Args)]
pub(super) struct RouteArgs {
    /// Use this model, whichever a request names
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    #[command(flatten)]
    policy: Policy,
    /// Append every question, its samples and their signals to this problems file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Calls in flight to one upstream; the rest wait
    #[arg(long, default_value_t = default_limits().concurrency as u16, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000), help_heading = "Limits")]
    concurrency: u16,
    /// How often an upstream call is tried again, once another sample has come
    #[arg(long, default_value_t = default_limits().retries, value_name = "N", help_heading = "Limits")]
    retries: usize,
    #[command(flatten)]
    engine: EngineArgs,
}

#[derive(clap::Args)]
#[command(
    after_help = "Without a key for the upstream, each client's own is passed on. \
    The key that clients must send is read from CLR_SERVE_API_KEY."
)]
pub(crate) struct Args {
    /// A TOML file whose keys are these flags, with underscores. Those under `[routes.NAME]` hold for the base
    /// URL /NAME/v1. SIGHUP loads it again
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    // These two are read again for each route, from the flags and the file together.
    #[command(flatten)]
    _route: RouteArgs,
    #[command(flatten)]
    _server: ServerArgs,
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
    .mut_arg("base_url", |flag| flag.required_unless_present("config"))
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

impl ServerArgs {
    /// `share` is that of the file handles.
    pub(super) fn options(&self, share: usize) -> Options {
        let mut options = Options::default();
        options.api_key = env::var(KEY_VARIABLE).ok();
        options.max_in_flight = self.max_in_flight;
        options.max_connections = options.max_connections.max(self.max_in_flight).min(share);
        options.max_body_bytes = self.max_body_bytes;
        options.max_memory_bytes = self.max_memory_bytes;
        options.idle_timeout = self.idle_timeout;
        options.body_timeout = self.body_timeout;
        options.shutdown_timeout = self.shutdown_timeout;
        options
    }
}

impl RouteArgs {
    /// Reads the route's strategy and prompts. `share` is that of the file handles.
    pub(super) fn route(self, share: usize) -> Result<Route, Failure> {
        let mut settings = self
            .engine
            .settings(self.model.as_deref(), Settings::for_serving)?;
        self.policy.apply_to(&mut settings)?;
        let limits = &mut settings.limits;
        limits.concurrency = share.min(self.concurrency.into());
        limits.retries = self.retries;
        let mut route = Route::new(Engine::new(settings)?);
        route.vote = self.policy.vote.unwrap_or_default();
        route.shadow = self.policy.shadow;
        route.log = self.log;
        route.strategy_file = self.engine.strategy;
        Ok(route)
    }
}
