#![doc = include_str!("../README.md")]

mod apis;
mod bodies;
mod connections;
mod guard;
mod headers;
mod log;
mod metrics;
mod models;
mod overrides;
mod refusal;
mod relay;
mod routes;
mod server;
mod vote;
mod waiting;

pub use server::{Error, Options, Server};
