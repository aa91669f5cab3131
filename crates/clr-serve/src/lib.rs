#![doc = include_str!("../README.md")]

mod admitted;
mod apis;
mod bodies;
mod connections;
mod dispatch;
mod guard;
mod headers;
mod health;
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
mod shadow;
mod vote;
mod waiting;

pub use policy::{Policy, When};
pub use routes::{Route, Routes};
pub use server::{Error, Options, Reloader, Server};
