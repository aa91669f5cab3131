//! The routes of a server: sets of settings, of which a client picks one by its base URL.

use std::{collections::BTreeMap, path::PathBuf};

use clr_llm::Engine;

use crate::{error::Error, policy::When};

/// How the requests to one base URL are answered. Start from `new` and set fields.
#[derive(Debug)]
#[non_exhaustive]
pub struct Route {
    /// Wherever its settings name no model, a request's own is used. Without any key, the client's is passed
    /// to the sampler's server.
    pub engine: Engine,
    /// Which requests are voted on.
    pub vote: When,
    /// If it is set, clients get the first sample, and this share of the votes is finished afterwards.
    pub shadow: Option<f64>,
    /// A problems file to which every vote is appended. Routes may share one.
    pub log: Option<PathBuf>,
    /// Where the engine's strategy was read from, for `/health` to say.
    pub strategy_file: Option<PathBuf>,
}

impl Route {
    /// The name of the route whose base URL is `/v1`.
    pub const DEFAULT: &str = "default";

    /// One that votes where a vote can help, and keeps no log.
    pub fn new(engine: Engine) -> Self {
        Self {
            engine,
            vote: When::Auto,
            shadow: None,
            log: None,
            strategy_file: None,
        }
    }

    /// Whether `name` can stand before `/v1` in a base URL.
    pub fn check_name(name: &str) -> Result<(), Error> {
        const LONGEST: usize = 64;
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        let is_fit = (1..=LONGEST).contains(&name.len())
            && name.bytes().all(is_plain)
            && !["v1", "openai"].contains(&name);
        is_fit.then_some(()).ok_or(Error::RouteName(name.into()))
    }
}

/// All that a server answers with. An [`Engine`] or a [`Route`] alone makes the default route.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Routes {
    /// The route `NAME` has the base URL `/NAME/v1`, and [the default one](Route::DEFAULT) has `/v1` too.
    pub by_name: BTreeMap<String, Route>,
    pub(crate) config_hash: Option<blake3::Hash>,
}

impl Routes {
    /// Has `/health` give the hash of the file that they were read from. Its `text` may hold a key, and is not kept.
    pub fn note_config(&mut self, text: &str) {
        self.config_hash = Some(blake3::hash(text.as_bytes()));
    }
}

impl From<Route> for Routes {
    fn from(route: Route) -> Self {
        Self {
            by_name: [(Route::DEFAULT.into(), route)].into(),
            config_hash: None,
        }
    }
}

impl From<Engine> for Routes {
    fn from(engine: Engine) -> Self {
        Route::new(engine).into()
    }
}
