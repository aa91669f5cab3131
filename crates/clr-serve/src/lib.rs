#![doc = include_str!("../README.md")]

mod apis;
mod bodies;
mod connections;
mod guard;
mod headers;
mod heavy;
mod log;
mod metrics;
mod models;
mod overrides;
mod paths;
mod policy;
mod refusal;
mod relay;
mod routes;
mod server;
mod vote;
mod waiting;

pub use policy::When;
pub use server::{Error, Options, Server};
