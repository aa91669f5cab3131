//! A scripted chat server on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) struct Request {
    /// Counted from 0.
    pub(crate) number: usize,
    pub(crate) head: String,
    pub(crate) body: Value,
    stream: Option<Arc<TcpStream>>,
}

impl Request {
    pub(crate) fn prompt(&self) -> &str {
        let messages = self.body["messages"].as_array().unwrap();
        messages.last().unwrap()["content"].as_str().unwrap()
    }

    /// Returns once the client has closed its connection.
    pub(crate) fn wait_until_dropped(&self) {
        let _ = self.stream.as_deref().unwrap().read(&mut [0]);
    }

    /// Sends the start of the reply at once.
    #[allow(dead_code, reason = "only the server's tests stream")]
    pub(crate) fn send_early(&self, text: &str) {
        self.stream
            .as_deref()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    pub(crate) fn is_verification(&self) -> bool {
        self.prompt().contains("refute")
    }
}

pub(crate) struct Mock {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// `respond` gives the raw bytes to send before the connection closes.
    pub(crate) fn start(respond: impl Fn(&Request) -> String + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let shared = Arc::new((respond, mock.requests.clone()));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || {
                    let (head, body) = read_request(&stream)?;
                    let mut requests = shared.1.lock().unwrap();
                    let request = Request {
                        number: requests.len(),
                        head,
                        body,
                        stream: Some(stream.try_clone().ok()?.into()),
                    };
                    requests.push(Request {
                        stream: None,
                        ..request.clone()
                    });
                    drop(requests);
                    stream.write_all(shared.0(&request).as_bytes()).ok()?;
                    stream.shutdown(std::net::Shutdown::Both).ok()
                });
            }
        });
        mock
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub(crate) fn wait_for(&self, count: usize) {
        let arrived = (0..6000).any(|_| {
            thread::sleep(std::time::Duration::from_millis(10));
            self.requests().len() >= count
        });
        assert!(arrived);
    }
}

fn read_request(stream: &TcpStream) -> Option<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).ok()? > 0 {}
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.unwrap_or("0").parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some((head, serde_json::from_slice(&body).unwrap_or_default()))
}

/// `status` may be followed by header lines.
pub(crate) fn http(status: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

pub(crate) fn completion(message: Value, finish_reason: &str) -> String {
    http(
        "200 OK",
        json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}),
    )
}

pub(crate) fn says(content: &str) -> String {
    completion(json!({"content": content}), "stop")
}

/// Seed 0 gives 42 with a sound claim. The others give 41, with a flawed one that the verifier
/// refutes.
pub(crate) fn sound_minority(request: &Request) -> String {
    says(match request.body["seed"] == 0 {
        _ if request.is_verification() && request.prompt().contains("1. flawed") => {
            "Claim 1: REFUTED"
        }
        _ if request.is_verification() => "Claim 1: VALID",
        true => "Private working. \\boxed{42}\nClaims:\n1. sound",
        false => "Private working. \\boxed{41}\nClaims:\n1. flawed",
    })
}

pub(crate) fn never() -> String {
    loop {
        thread::park();
    }
}
