//! `clr serve`, over HTTP on loopback, in front of a scripted upstream.

mod apis;
mod limits;
mod log;
mod relay;
mod votes;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Child,
};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{command, mock::Mock};

const CHAT: &str = "POST /v1/chat/completions";
const JSON: &str = "host: localhost\r\ncontent-type: application/json";

pub(crate) struct Served {
    child: Child,
    address: String,
    pub(crate) folder: TempDir,
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(crate) struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl Answer {
    fn read(mut stream: TcpStream) -> Self {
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

    fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    fn events(&self) -> Vec<Value> {
        let data = self
            .body
            .lines()
            .filter_map(|line| line.strip_prefix("data: "));
        data.map(|data| serde_json::from_str(data).unwrap_or(data.into()))
            .collect()
    }
}

fn asking(fields: Value) -> String {
    let mut body = json!({"model": "toy", "messages": [{"role": "user", "content": "Which?"}]});
    body.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    body.to_string()
}

impl Served {
    pub(crate) fn start(mock: &Mock, flags: &str, variables: &[(&str, &str)]) -> Self {
        let folder = tempdir().unwrap();
        let retries = if flags.contains("--retries") {
            ""
        } else {
            "--retries 0"
        };
        let arguments = format!("serve --base-url {} --port 0 {retries} {flags}", mock.url);
        let arguments = arguments.split_whitespace().collect::<Vec<_>>().join(" ");
        let child = command(&arguments, folder.path())
            .envs(variables.iter().copied())
            .spawn();
        Self::once_listening(child.unwrap(), folder)
    }

    fn once_listening(mut child: Child, folder: TempDir) -> Self {
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line
            .split('/')
            .nth(2)
            .unwrap_or_else(|| panic!("{line}"))
            .into();
        Self {
            child,
            address,
            folder,
        }
    }

    fn open(&self, route: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!(
            "{route} HTTP/1.1\r\nconnection: close\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn send(&self, route: &str, headers: &str, body: &str) -> Answer {
        Answer::read(self.open(route, headers, body))
    }

    pub(crate) fn post(&self, path: &str, body: &Value) -> Answer {
        self.send(&format!("POST {path}"), JSON, &body.to_string())
    }

    #[cfg(unix)]
    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Ends the server, and gives what it wrote to standard error after its first line.
    #[cfg(unix)]
    fn stop(&mut self) -> String {
        self.signal("TERM");
        let mut text = String::new();
        self.child
            .stderr
            .take()
            .unwrap()
            .read_to_string(&mut text)
            .unwrap();
        assert!(self.child.wait().unwrap().success(), "{text}");
        text
    }

    pub(crate) fn chat(&self, fields: Value) -> Answer {
        self.send(CHAT, JSON, &asking(fields))
    }
}
