//! The routes that are in force, with their logs open.

use std::{
    collections::BTreeMap,
    path::{self, PathBuf},
    sync::Arc,
};

use clr_llm::{Engine, Secrets};

use crate::{
    error::Error,
    log::Log,
    metrics::Metrics,
    policy::When,
    routes::{Route, Routes},
};

/// A route that takes requests. Each of those holds it to its end, whatever is loaded meanwhile.
pub(crate) struct OpenRoute {
    pub(crate) name: String,
    pub(crate) engine: Engine,
    pub(crate) vote: When,
    pub(crate) shadow: Option<f64>,
    pub(crate) log: Option<Arc<Log>>,
    pub(crate) strategy_file: Option<PathBuf>,
}

/// The routes that are in force.
#[derive(Default)]
pub(crate) struct Table {
    pub(crate) by_name: BTreeMap<String, Arc<OpenRoute>>,
    /// The keys of all of them.
    pub(crate) secrets: Secrets,
    pub(crate) config_hash: Option<blake3::Hash>,
}

impl Table {
    /// Opens `routes` in the place of these. Routes go on sharing their logs, and their limit on calls in flight
    /// if they have the same one on the same upstream.
    pub(crate) fn replaced_by(&self, routes: Routes, metrics: &Metrics) -> Result<Self, Error> {
        let mut table = Self {
            config_hash: routes.config_hash,
            ..Self::default()
        };
        let upstream = |engine: &Engine| {
            let settings = engine.settings();
            let url = settings.sampler.base_url.trim_end_matches('/');
            (url.to_string(), settings.limits.concurrency)
        };
        for (name, mut route) in routes.by_name {
            Route::check_name(&name)?;
            let others = || self.by_name.values().chain(table.by_name.values());
            let own = upstream(&route.engine);
            if let Some(other) = others().find(|other| upstream(&other.engine) == own) {
                route.engine.share_concurrency_with(&other.engine);
            }
            let open = |path: &PathBuf| {
                let path = path::absolute(path)?;
                let mut logs = others().filter_map(|other| other.log.clone());
                match logs.find(|log| log.path == path) {
                    Some(log) => Ok(log),
                    None => Log::open(path, metrics.log_failures.clone()).map(Arc::new),
                }
            };
            let log = route
                .log
                .map(|path| open(&path).map_err(|cause| Error::Log(path, cause)));
            let route = OpenRoute {
                log: log.transpose()?,
                name: name.clone(),
                engine: route.engine,
                vote: route.vote,
                shadow: route.shadow,
                strategy_file: route.strategy_file,
            };
            table.secrets.add_all_of(route.engine.settings());
            table.by_name.insert(name, route.into());
        }
        table.by_name.keys().for_each(|name| metrics.begin(name));
        Ok(table)
    }
}
