//! `clr serve`: a server that answers with the winner of a vote.

mod args;
mod file;
mod layer;
mod sources;

use std::net::ToSocketAddrs;

use clap::ArgMatches;
use clr_serve::{Error, Options, Reloader, Server};
use tracing::Level;

use crate::{
    live::{allow_many_connections, ctrl_c},
    output::{note, plain},
    status::{Failure, Ran, Status},
};
pub(crate) use args::{Args, with_its_defaults};
use args::{KEY_VARIABLE, ServerArgs};
use sources::Sources;

/// If so many lines wait for a reader of standard error, more are dropped.
const MOST_LINES_WAITING: usize = 4096;

/// Loads the routes again, for a server that was started with `running`.
fn reload(sources: &Sources, running: &ServerArgs, reloader: &Reloader) {
    let load = || -> Result<ServerArgs, Failure> {
        let (server, routes) = sources.load()?;
        reloader.load(routes)?;
        Ok(server)
    };
    match load() {
        Ok(server) if server == *running => tracing::warn!("the routes were loaded again"),
        Ok(_) => tracing::warn!(
            "the routes were loaded again, but the server's own settings change only at a restart"
        ),
        Err(cause) => tracing::error!("the old routes stay: {}", plain(&cause.to_string())),
    }
}

/// Listens from the moment of the call, and then does `work` on each SIGHUP.
#[cfg(unix)]
fn on_hangup(work: impl Fn() + Send + 'static) -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut hangups, runtime) = (
        signal(SignalKind::hangup())?,
        tokio::runtime::Handle::current(),
    );
    // On a thread of its own, since reading a file may block for any time.
    std::thread::Builder::new().spawn(move || {
        while runtime.block_on(hangups.recv()).is_some() {
            work();
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
fn on_hangup(_: impl Fn()) -> std::io::Result<()> {
    Ok(())
}

/// Listens from the moment of the call, so that no signal is missed.
#[cfg(unix)]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut signal = signal(SignalKind::terminate())?;
    Ok(async move { signal.recv().await.unwrap_or_default() })
}

#[cfg(not(unix))]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

pub(crate) fn run(args: Args, matches: &ArgMatches) -> Ran {
    // With huge pages, each thread holds megabytes that the memory budget does not count.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let share = Options::share_of_handles(allow_many_connections());
    let sources = Sources::new(args, matches, share);
    let (args, routes) = sources.load()?;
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
        let server = Server::bind(address, routes, options).map_err(|error| match error {
            Error::NeedsKey(_) => format!("{error}; set {KEY_VARIABLE}"),
            _ => error.to_string(),
        })?;
        let (terminated, reloader) = (termination()?, server.reloader());
        on_hangup(move || reload(&sources, &args, &reloader))?;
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
