#![doc = include_str!("../README.md")]

mod chat;
mod completion;
mod guard;
mod log;
mod models;
mod overrides;
mod refusal;
mod server;

pub use server::{Error, Options, Server};
