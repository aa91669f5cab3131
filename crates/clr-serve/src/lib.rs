#![doc = include_str!("../README.md")]

mod admitted;
mod apis;
mod bodies;
mod connections;
mod dispatch;
mod error;
mod guard;
mod headers;
mod health;
mod heavy;
mod log;
mod metrics;
mod models;
mod options;
mod outgoing;
mod overrides;
mod paths;
mod policy;
mod refusal;
mod relay;
mod routes;
mod server;
mod shadow;
mod shared;
mod table;
mod visit;
mod vote;
mod waiting;

pub use error::Error;
pub use options::Options;
pub use policy::{Policy, When};
pub use routes::{Route, Routes};
pub use server::{Reloader, Server};
