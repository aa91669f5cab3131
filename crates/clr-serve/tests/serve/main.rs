//! The server in this process, over HTTP on loopback, in front of a scripted upstream. All replies are invented.

mod client;
mod drawing;
mod load;
#[allow(dead_code, reason = "other crates' tests use the rest")]
#[path = "../../../clr-llm/tests/common/mock.rs"]
mod mock;
mod relaying;
mod shadows;
mod stored;
mod streams;

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use client::*;
use clr_llm::{Endpoint, Engine, Settings};
use clr_serve::{Options, Route, Server};
use mock::*;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

/// The server ends with its runtime. That has one thread, so whatever blocks it shows.
fn serve_with(mock: &Mock, change: impl FnOnce(&mut Settings, &mut Options)) -> (Client, Runtime) {
    serve_route(mock, change, |_| ())
}

fn serve_route(
    mock: &Mock,
    change: impl FnOnce(&mut Settings, &mut Options),
    change_route: impl FnOnce(&mut Route),
) -> (Client, Runtime) {
    let mut settings = Settings::for_serving(Endpoint::new(&mock.url, ""), 8);
    let mut options = Options::default();
    change(&mut settings, &mut options);
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let _entered = runtime.enter();
    let mut route = Route::new(Engine::new(settings).unwrap());
    change_route(&mut route);
    let server = Server::bind("127.0.0.1:0".parse().unwrap(), route, options).unwrap();
    let client = Client(server.address().to_string());
    runtime.spawn(server.run(std::future::pending()));
    (client, runtime)
}

fn serve(mock: &Mock) -> (Client, Runtime) {
    serve_with(mock, |_, _| ())
}

fn seed(request: &Request) -> usize {
    request.body["seed"].as_u64().unwrap() as usize
}

fn content(reply: &Value) -> &Value {
    &reply["choices"][0]["message"]["content"]
}

fn response(id: &str, text: &str) -> Value {
    let part = json!({"type": "output_text", "text": text});
    json!({"id": id, "status": "completed", "output": [{"type": "message", "content": [part]}]})
}

/// `yes`, in whichever API was asked.
fn yes(request: &Request) -> String {
    match request.head.split(' ').nth(1).unwrap() {
        "/v1/responses" => http("200 OK", response("resp_1", "yes")),
        "/v1/messages" => http(
            "200 OK",
            json!({"content": [{"type": "text", "text": "yes"}]}),
        ),
        _ => says("yes"),
    }
}

fn posts(mock: &Mock) -> usize {
    mock.requests()
        .iter()
        .filter(|own| own.head.starts_with("POST"))
        .count()
}

/// The value of this line of `/metrics`.
fn metric(client: &Client, name: &str) -> u64 {
    let page = client.send("GET /metrics", JSON, "").body;
    page.lines()
        .find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
        .unwrap_or(0)
}

#[track_caller]
fn soon(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60));
        sleep(Duration::from_millis(10));
    }
}
