//! A plain HTTP client, which the command's tests use too.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

pub(crate) const CHAT: &str = "POST /v1/chat/completions";
pub(crate) const JSON: &str = "host: localhost\r\ncontent-type: application/json";

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Answer {
    pub(crate) fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        // A server that refuses a request unread may reset the connection after its answer.
        let _ = stream.read_to_string(&mut text);
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self {
            status: head[9..12].parse().unwrap(),
            head: head.into(),
            body: body.into(),
        }
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub(crate) fn events(&self) -> Vec<Value> {
        let data = self
            .body
            .lines()
            .filter_map(|line| line.strip_prefix("data: "));
        data.map(|data| serde_json::from_str(data).unwrap_or(data.into()))
            .collect()
    }
}

pub(crate) fn asking(fields: Value) -> String {
    let mut body = json!({"model": "toy", "messages": [{"role": "user", "content": "Which?"}]});
    body.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    body.to_string()
}

/// It has the address of a server.
pub(crate) struct Client(pub(crate) String);

impl Client {
    pub(crate) fn open(&self, route: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.0).unwrap();
        let request = format!(
            "{route} HTTP/1.1\r\nconnection: close\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    pub(crate) fn send(&self, route: &str, headers: &str, body: &str) -> Answer {
        Answer::read(self.open(route, headers, body))
    }

    pub(crate) fn post(&self, path: &str, body: &Value) -> Answer {
        self.send(&format!("POST {path}"), JSON, &body.to_string())
    }

    pub(crate) fn chat(&self, fields: Value) -> Answer {
        self.send(CHAT, JSON, &asking(fields))
    }
}
