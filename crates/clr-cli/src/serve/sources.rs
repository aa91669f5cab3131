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

/// All that stays the same while the server runs.
pub(super) struct Sources {
    given: Layer,
    config: Option<PathBuf>,
    /// That of the file handles.
    share: usize,
}

/// The upstream and the verifier of some settings.
fn servers(layer: &Layer) -> [Option<String>; 2] {
    let url = |name| {
        Some(
            layer
                .value(name)?
                .to_str()?
                .trim_end_matches('/')
                .to_string(),
        )
    };
    [
        url("base_url"),
        url("verifier_base_url").or(url("base_url")),
    ]
}

/// The settings of a route that states its `own` over those of `all`. The keys in the environment are meant for
/// the upstream and the verifier that are at `home`.
fn of_a_route(mut all: Layer, own: &Layer, home: &[Option<String>; 2]) -> Layer {
    let [upstream, verifier] = servers(&all.clone().under(own));
    // One server's key is never sent to another.
    if upstream != home[0] {
        all.remove(&["header", "generator"]);
        all.set("api_key_env", "");
    }
    if verifier != home[1] {
        all.set("verifier_api_key_env", "");
    }
    let is_off = |name: &str| own.0.get(name).is_some_and(Vec::is_empty);
    // As in a request, what serves a strategy goes with it.
    if is_off("strategy") {
        all.remove(&["min_confidence", "generator", "scorer", "signal"]);
    }
    all.under(own)
}

/// Those that all routes start from, or else the only ones that any route names.
fn home(all: &Layer, sections: &[Section]) -> [Option<String>; 2] {
    let of_route = |section: &Section| servers(&all.clone().under(&section.layer));
    let of_routes: Vec<_> = sections.iter().map(of_route).collect();
    let shared = servers(all);
    [0, 1].map(|role| {
        let named: BTreeSet<_> = of_routes.iter().map(|own| &own[role]).collect();
        let sole = named.first().filter(|_| named.len() == 1);
        let has_its_own = shared[role].is_some() || all.value("generator").is_some();
        match sole {
            Some(&sole) if !has_its_own => sole.clone(),
            _ => shared[role].clone(),
        }
    })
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

    fn route(&self, layer: &Layer) -> Result<Route, Failure> {
        if !has_an_upstream(layer) {
            return Err("there is no upstream; set `base_url`".into());
        }
        layer.read::<RouteArgs>()?.route(self.share)
    }

    /// Reads the file, and every strategy and prompt that is named.
    pub(super) fn load(&self) -> Result<(ServerArgs, Routes), Failure> {
        let config = self.config.as_deref().map(Config::read).transpose()?;
        let config = config.unwrap_or_default();
        let all = config.top.under(&self.given);
        let home = home(&all, &config.routes);
        let mut routes = Routes::default();
        routes.config = config.text;
        for Section {
            name,
            location,
            layer,
        } in config.routes
        {
            let route = self.route(&of_a_route(all.clone(), &layer, &home));
            let route =
                route.map_err(|cause| location.error(format_args!("route {name}: {cause}")))?;
            routes.by_name.insert(name, route);
        }
        let is_wanted = has_an_upstream(&all) || routes.by_name.is_empty();
        if is_wanted && !routes.by_name.contains_key(Route::DEFAULT) {
            let route = self.route(&all).map_err(|cause| match &self.config {
                Some(path) => Location::of(path).error(cause).into(),
                None => cause,
            })?;
            routes.by_name.insert(Route::DEFAULT.into(), route);
        }
        Ok((all.read()?, routes))
    }
}
