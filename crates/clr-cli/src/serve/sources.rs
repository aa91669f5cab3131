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

/// `lower` with `upper` laid over it. One server's key is never sent to another, so whatever `lower` holds for the
/// servers at `home` is turned off for any other.
fn overlaid(mut lower: Layer, upper: &Layer, home: &[Option<String>; 2]) -> Layer {
    let [upstream, verifier] = servers(&lower.clone().under(upper));
    if upstream != home[0] {
        lower.turn_off(&["api_key_env", "header", "generator"]);
    }
    if verifier != home[1] {
        lower.turn_off(&["verifier_api_key_env"]);
    }
    // As in a request, what serves a strategy goes with it.
    if upper.is_off("strategy") {
        lower.turn_off(&["min_confidence", "generator", "scorer", "signal"]);
    }
    lower.under(upper)
}

/// What all routes start from: the `top` of the file, under what is `given` by flags and variables.
fn shared(top: Layer, given: &Layer) -> Layer {
    let home = servers(&top);
    if home[0].is_none() {
        return top.under(given);
    }
    let mut all = overlaid(top, given, &home);
    // The usual keys in the environment go with an upstream that is given beside them.
    if servers(&all) != home {
        all.0
            .retain(|name, values| !(KEYS.contains(&name.as_str()) && values.is_empty()));
    }
    all
}

/// Those that all routes start from, or else the only ones that any route names.
fn home(all: &Layer, sections: &[Section]) -> [Option<String>; 2] {
    let of_route = |section: &Section| servers(&all.clone().under(&section.layer));
    let of_routes: Vec<_> = sections.iter().map(of_route).collect();
    let of_all = servers(all);
    [0, 1].map(|role| {
        let named: BTreeSet<_> = of_routes.iter().map(|own| &own[role]).collect();
        let sole = named.first().filter(|_| named.len() == 1);
        let has_its_own = of_all[role].is_some() || all.value("generator").is_some();
        match sole {
            Some(&sole) if !has_its_own => sole.clone(),
            _ => of_all[role].clone(),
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
        let home = home(&all, &config.routes);
        let mut routes = Routes::default();
        routes.config = config.text;
        for Section {
            name,
            location,
            layer,
        } in config.routes
        {
            let route = self.route(overlaid(all.clone(), &layer, &home));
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
