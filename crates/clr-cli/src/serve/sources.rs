//! From the flags, the environment and the file to a server and its routes.
//!
//! A route's own keys come first, then the flags, then the environment, and then the top of the file.

use std::{collections::BTreeSet, path::PathBuf};

use clap::ArgMatches;
use clr_io::Location;
use clr_serve::{Route, Routes};

use super::{
    args::{Args, RouteArgs, ServerArgs},
    file::{Config, Section},
    layer::{Layer, flags_of},
};
use crate::status::Failure;

/// The settings that name the variable of a key.
const KEYS: [&str; 2] = ["api_key_env", "verifier_api_key_env"];

/// All that stays the same while the server runs.
pub(super) struct Sources {
    given: Layer,
    config: Option<PathBuf>,
    /// That of the file handles.
    share: usize,
}

/// A server that a route calls. One server's key is never sent to another.
struct Role {
    /// The first of these settings that is stated names it.
    named_by: &'static [&'static str],
    /// The settings that are meant for it alone, since they may hold its key.
    belongings: &'static [&'static str],
}

const ROLES: [Role; 2] = [
    Role {
        named_by: &["base_url"],
        belongings: &["api_key_env", "header", "generator"],
    },
    Role {
        named_by: &["verifier_base_url", "base_url"],
        belongings: &["verifier_api_key_env"],
    },
];

impl Role {
    fn url(&self, layer: &Layer) -> Option<String> {
        let url = self.named_by.iter().find_map(|name| layer.value(name))?;
        Some(url.to_string_lossy().trim_end_matches('/').into())
    }

    /// The server that the belongings in `all` are meant for: the one that it names, or else the only one that
    /// any route names.
    fn home(&self, all: &Layer, sections: &[Section]) -> Option<String> {
        if self.url(all).is_some() || has_an_upstream(all) {
            return self.url(all);
        }
        let of_route = |section: &Section| self.url(&all.clone().under(&section.layer));
        let mut named: BTreeSet<_> = sections.iter().map(of_route).collect();
        named.pop_first().filter(|_| named.is_empty()).flatten()
    }
}

/// What all routes start from: the `top` of the file, under what is `given` by flags and variables. A server
/// that is given in the place of the file's gets the usual key, and nothing of the file's.
fn shared(mut top: Layer, given: &Layer) -> Layer {
    let both = top.clone().under(given);
    for role in &ROLES {
        if role.url(&top).is_some() && role.url(&top) != role.url(&both) {
            top.remove(role.belongings);
        }
    }
    top.under(given)
}

/// The settings of a route that states its `own` over those of `all`. `homes` has one for each of the [`ROLES`].
fn of_a_route(mut all: Layer, own: &Layer, homes: &[Option<String>]) -> Layer {
    let both = all.clone().under(own);
    for (role, home) in ROLES.iter().zip(homes) {
        if role.url(&both) != *home {
            all.turn_off(role.belongings);
        }
    }
    // As in a request, what serves a strategy goes with it.
    if own.is_off("strategy") {
        all.turn_off(&["min_confidence", "generator", "scorer", "signal"]);
    }
    all.under(own)
}

fn has_an_upstream(layer: &Layer) -> bool {
    layer
        .value("base_url")
        .or(layer.value("generator"))
        .is_some()
}

impl Sources {
    pub(super) fn new(args: Args, matches: &ArgMatches, share: usize) -> Self {
        let of_routes = Layer::given(matches, &flags_of::<RouteArgs>());
        Self {
            given: of_routes.under(&Layer::given(matches, &flags_of::<ServerArgs>())),
            config: args.config,
            share,
        }
    }

    fn route(&self, mut layer: Layer) -> Result<Route, Failure> {
        if !has_an_upstream(&layer) {
            return Err("there is no upstream; set `base_url`".into());
        }
        // Without the flag, the usual variable would be read.
        for name in KEYS {
            if layer.is_off(name) {
                layer.0.insert(name.into(), vec!["".into()]);
            }
        }
        layer.read::<RouteArgs>()?.route(self.share)
    }

    /// Reads the file, and every strategy and prompt that is named.
    pub(super) fn load(&self) -> Result<(ServerArgs, Routes), Failure> {
        let config = self.config.as_deref().map(Config::read).transpose()?;
        let config = config.unwrap_or_default();
        let all = shared(config.top, &self.given);
        let homes = ROLES.map(|role| role.home(&all, &config.routes));
        let mut routes = Routes::default();
        if let Some(text) = &config.text {
            routes.note_config(text);
        }
        for Section {
            name,
            location,
            layer,
        } in config.routes
        {
            let route = self.route(of_a_route(all.clone(), &layer, &homes));
            let route =
                route.map_err(|cause| location.error(format_args!("route {name}: {cause}")))?;
            routes.by_name.insert(name, route);
        }
        let is_wanted = has_an_upstream(&all) || routes.by_name.is_empty();
        if is_wanted && !routes.by_name.contains_key(Route::DEFAULT) {
            let route = self
                .route(all.clone())
                .map_err(|cause| match &self.config {
                    Some(path) => Location::of(path).error(cause).into(),
                    None => cause,
                })?;
            routes.by_name.insert(Route::DEFAULT.into(), route);
        }
        Ok((all.read()?, routes))
    }
}
